//! Pausing, draining and stopping a whole pipeline.

use potok_integration_tests::{PARTITIONS, Process, assert_holds};

use crate::alarms::{ON_TIME, event, rang, repartitioned, timer};
use crate::fixtures::{RUNNING, TASKS};
use crate::scenario::{A_WHILE, Scenario, await_version, keys, round};

/// Two copies that have numbered one round.
fn two_copies() -> (Scenario, [Process; 2]) {
    let mut run = Scenario::new(PARTITIONS, "number: { function: number, input: in }");
    let mut first = run.start();
    run.check(round("", "1"));
    let mut second = run.instance("b").start();
    second.await_events(RUNNING, TASKS / 2);
    first.await_events("task released", TASKS / 2);
    (run, [first, second])
}

#[test]
fn paused_copies_keep_their_tasks_and_do_nothing_until_they_are_resumed() {
    let (mut run, mut copies) = two_copies();
    let paused = run.order("pause", &[]);
    copies.iter_mut().for_each(|copy| await_version(copy, &paused));
    run.ask(round("", "2"));
    run.assert_output_stays_at(keys().count());

    run.order("resume", &[]);
    run.await_output();
    assert_eq!(copies.each_ref().map(|copy| copy.events(RUNNING).len()), [TASKS, TASKS / 2]);
    copies.iter_mut().for_each(Process::stop);
    run.assert_final_output();
}

#[test]
fn a_drain_empties_the_repartition_and_leaves_timers_and_new_input() {
    const EVENTS: usize = 1_200;
    let mut run = repartitioned(PARTITIONS);
    // The limit keeps messages in the repartition topic until the drain begins.
    run.edit("input: events", "input: events, limits: { rate: 100 }");
    let mut process = run.start();
    run.ask((0..EVENTS).map(|key| (event(&key.to_string(), 0), ON_TIME)));
    run.feed(keys().map(|key| timer(&key, 0, 5_000)));

    run.order("drain", &[]);
    let (group, repartition) = (run.pipeline.name.clone(), run.pipeline.internal_topic("repartition.alarm.events"));
    assert_eq!(run.kafka.committed(&group, &repartition), run.kafka.ends(&repartition));
    let read = run.kafka.committed(&group, &run.input);
    run.ask([(event("other", 6_000), ON_TIME)]);
    run.assert_output_stays_at(EVENTS);
    assert_eq!(run.kafka.committed(&group, &run.input), read);

    run.order("resume", &[]);
    keys().for_each(|key| run.expect(&key, rang(5_000)));
    run.finish(&mut process);
}

#[test]
fn stopped_copies_exit_and_a_new_one_waits_for_the_start() {
    let (mut run, mut copies) = two_copies();
    run.order("stop", &[]);
    copies.iter_mut().for_each(|copy| copy.await_exit(0));
    run.assert_final_output();

    run.ask(round("", "2"));
    let mut process = run.start();
    process.await_event("waiting for the `start` command");
    assert_holds("the copy waits", A_WHILE, || process.is_running() && process.events(RUNNING).is_empty());
    run.order("start", &[]);
    run.finish(&mut process);
}
