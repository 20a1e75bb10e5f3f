//! Several copies of one pipeline.

use std::collections::BTreeSet;

use potok_integration_tests::{Kafka, Process};

use crate::fixtures::{Latest, RUNNING, TASKS, WordCount, short_timeouts};

const RELEASED: &str = "task released";

fn tasks(process: &Process, event: &str) -> BTreeSet<u64> {
    process.events(event).iter().map(|event| event.number("task")).collect()
}

#[test]
fn a_second_copy_takes_half_and_the_other_tasks_stay_loaded() {
    let mut latest = Latest::new(&Kafka::shared());
    let mut first = latest.pipeline.instance("a").start();
    latest.step();

    let mut second = latest.pipeline.instance("b").start();
    second.await_events(RUNNING, TASKS / 2);
    latest.step();
    assert_eq!(tasks(&second, RUNNING).len(), TASKS / 2);
    assert_eq!(tasks(&first, RELEASED), tasks(&second, RUNNING));
    assert_eq!(first.events(RUNNING).len(), TASKS, "a task that did not move was loaded again");

    second.stop();
    latest.finish(&mut first);
    assert_eq!(first.events(RUNNING).len(), TASKS + TASKS / 2, "a task that did not move was loaded again");
}

#[test]
fn two_copies_finish_a_word_count_together() {
    let kafka = Kafka::shared();
    let mut count = WordCount::new(&kafka);
    count.write_text(20_000);

    let processes = ["a", "b"].map(|name| count.pipeline.instance(name).start_with(&["--until-end"]));
    for mut process in processes {
        process.await_exit(0);
    }

    count.assert_final_output();
    for topic in [&count.input, &count.pipeline.internal_topic("repartition.count.words")] {
        kafka.await_no_lag(&count.pipeline.name, topic);
    }
}

#[test]
fn a_copy_that_was_frozen_past_its_session_commits_nothing() {
    let mut latest = Latest::new(&Kafka::shared());
    latest.pipeline.configure("kafka", short_timeouts());
    let mut sleeper = latest.pipeline.instance("a").start();
    latest.step();
    latest.write_rounds(500, Latest::KEYS);
    sleeper.freeze();

    let mut successor = latest.pipeline.instance("b").start();
    latest.step();
    let loaded = sleeper.events(RUNNING).len();
    sleeper.thaw();
    latest.write_round();

    sleeper.await_events(RUNNING, loaded + TASKS / 2);
    latest.step();
    successor.stop();
    latest.finish(&mut sleeper);
}
