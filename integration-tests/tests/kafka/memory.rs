//! The memory budget.

use potok_integration_tests::{Kafka, Record};

use crate::fixtures::Latest;

const BUDGET: u64 = 64 << 20;
const KEYS: usize = 300_000;

/// New values for every `step`th key. The keys alone are larger than the budget.
fn values(step: usize, value: &str) -> Vec<Record> {
    (0..KEYS).step_by(step).map(|key| Record::new(format!("{key:x<300}"), format!("{value}-{key}"))).collect()
}

#[test]
fn state_may_be_larger_than_the_budget() {
    let mut latest = Latest::new(&Kafka::shared());
    let instance = latest.pipeline.instance("a").env("POTOK_MEMORY", "64MiB");
    latest.write(values(1, "first"));
    latest.write(values(17, "second"));

    for value in ["before the restore", "after the restore"] {
        let mut process = instance.start();
        latest.write(values(23, value));
        latest.await_output();
        let peak = process.peak_memory() - process.program_memory();
        println!("peak: {} MiB", peak >> 20);
        assert!(peak < 2 * BUDGET, "{value}, the process took {} MiB", peak >> 20);
        process.stop();
        instance.wipe();
    }
}
