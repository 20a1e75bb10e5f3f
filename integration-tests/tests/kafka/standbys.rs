//! Copies that keep the state of tasks that they do not own.

use potok_integration_tests::{Kafka, Process, wait_until};

use crate::fixtures::{Latest, RESTORED, RUNNING, TASKS, short_timeouts};

const KEYS: usize = 2_000;

/// The changelog records that its tasks had to read before they could run.
fn restored(process: &Process) -> u64 {
    process.events(RESTORED).iter().map(|event| event.number("records")).sum()
}

#[test]
fn a_standby_reads_only_tails_when_it_joins_and_when_it_takes_over() {
    let mut latest = Latest::new(&Kafka::shared());
    latest.pipeline.configure("kafka", short_timeouts());
    let mut first = latest.pipeline.instance("a").start();
    latest.write_rounds(1, KEYS);
    latest.await_output();

    let mut second = latest.pipeline.instance("b").env("POTOK_STANDBY", "true").start();
    second.await_events(RUNNING, TASKS / 2);
    assert!(restored(&second) < 100, "{}", restored(&second));

    // The session that is left to run out gives the standby time to hear of these.
    latest.write_rounds(1, KEYS);
    latest.await_output();
    first.kill();
    wait_until("the standby to take over", || second.events(RUNNING).len() >= TASKS);
    assert!(restored(&second) < 100, "{}", restored(&second));
    latest.write_rounds(1, KEYS);
    latest.finish(&mut second);
}
