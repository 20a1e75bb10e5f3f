//! Signals that arrive in the middle of work.

use potok_integration_tests::{Kafka, Process, wait_until};
use serde_json::json;

use crate::fixtures::{Latest, RUNNING, WordCount};

/// Interrupts a word count three times, each as soon as it has written something, and lets it finish.
fn assert_exact_despite(interrupt: impl Fn(&mut Process)) {
    let kafka = Kafka::shared();
    let mut count = WordCount::new(&kafka);
    count.pipeline.create_topic("word-counts");
    let instance = count.pipeline.instance("a");
    for _ in 0..3 {
        count.write_text(10_000);
        let before = kafka.ends(&count.output);
        let mut process = instance.start();
        process.await_event(RUNNING);
        wait_until("more output", || kafka.ends(&count.output) != before);
        interrupt(&mut process);
    }
    instance.run_to_end(0);
    count.assert_final_output();
}

#[test]
fn sigterm_gives_status_zero_and_exact_output() {
    assert_exact_despite(Process::stop);
}

#[test]
fn sigkill_leaves_exact_output() {
    assert_exact_despite(Process::kill);
}

#[test]
fn sigterm_hands_the_tasks_over_without_waiting_for_the_session() {
    let mut latest = Latest::new(&Kafka::shared());
    // Longer than a test waits, and no longer than librdkafka's default `max.poll.interval.ms`.
    latest.pipeline.configure("kafka", json!({ "consumer": { "session.timeout.ms": "240000" } }));
    for name in ["a", "b"] {
        latest.finish(&mut latest.pipeline.instance(name).start());
    }
}
