//! What moves event time, and what must not.

use potok_integration_tests::{PARTITIONS, Process, Record, assert_holds, wait_until};

use crate::alarms::{LATE, ON_TIME, direct, event, rang, repartitioned, timer};
use crate::fixtures::{RUNNING, TASKS};
use crate::scenario::{A_WHILE, Scenario, await_version, keys, now};

const HOUR: i64 = 3_600_000;
const BACKLOG: i64 = 2_000;

/// A backlog of early events in each partition that is `behind`, and then one much later event in each of the others.
fn uneven_input(behind: &[i32]) -> Vec<(Record, &'static str)> {
    let at = |partition: i32, time| (event(&format!("{partition}-{time}"), time).in_partition(partition), ON_TIME);
    let backlog = behind.iter().flat_map(|partition| (1..=BACKLOG).map(move |time| at(*partition, time)));
    let ahead = (0..PARTITIONS).filter(|partition| !behind.contains(partition)).map(|partition| at(partition, HOUR));
    backlog.chain(ahead).collect()
}

/// Starts a copy, and waits until its partitions are idle: only then can one event fire the timers of them all.
fn start_idle(run: &mut Scenario) -> Process {
    let process = run.start();
    run.ask(keys().map(|key| (timer(&key, -2, -1), rang(-1))));
    run.check([(event("first", 0), ON_TIME)]);
    process
}

#[test]
fn an_event_stamped_hours_ahead_does_not_make_the_others_late() {
    let (mut run, now) = (direct(1), now());
    run.write([timer("pending", now, now + HOUR)]);
    let events = [(0, ON_TIME), (5 * HOUR, ON_TIME), (1, ON_TIME), (-1, LATE)];
    run.ask(events.map(|(offset, answer)| (event("key", now + offset), answer)));
    run.finish(&mut run.start());
}

#[test]
fn a_paused_partition_is_not_idle() {
    let mut run = repartitioned(PARTITIONS);
    let mut process = start_idle(&mut run);
    await_version(&mut process, &run.order("pause", &[]));
    let answered = run.kafka.read(&run.output).len();
    run.ask(uneven_input(&[0]));
    run.assert_output_stays_at(answered);
    run.order("resume", &[]);
    run.finish(&mut process);
}

#[test]
fn a_partition_that_is_restored_with_a_backlog_is_not_idle() {
    let mut run = repartitioned(PARTITIONS);
    // The backlog then lasts much longer than it takes to become idle.
    run.edit("mode: source", "mode: source, limits: { rate: 500 }");
    let mut process = start_idle(&mut run);
    run.destroy(&mut process);
    run.ask(uneven_input(&[0]));
    run.finish(&mut run.start());
}

#[test]
fn the_partitions_of_a_frozen_copy_are_not_idle() {
    let mut run = direct(PARTITIONS);
    let mut first = start_idle(&mut run);
    let mut second = run.instance("b").start();
    second.await_events(RUNNING, TASKS / 2);
    let behind: Vec<_> = second.events(RUNNING).iter().map(|event| event.number("task") as i32).collect();
    second.freeze();

    let answered = run.kafka.read_uncommitted(&run.output).len();
    run.ask(uneven_input(&behind));
    wait_until("the other copy to move on", || run.kafka.read_uncommitted(&run.output).len() > answered);
    assert_holds("the other copy keeps running", A_WHILE, || first.is_running());
    second.thaw();
    run.await_output();
    second.stop();
    run.finish(&mut first);
}

#[test]
fn watermarks_survive_a_kill_and_a_lost_disk() {
    for mut run in [direct(PARTITIONS), repartitioned(PARTITIONS)] {
        let mut process = run.start();
        run.ask(keys().map(|key| (timer(&key, 0, 9_000), rang(9_000))));
        run.check([(event("other", 10_000), ON_TIME)]);
        run.destroy(&mut process);

        run.ask(keys().map(|key| (event(&key, 8_000), LATE)));
        run.finish(&mut run.start());
    }
}

#[test]
fn time_stands_still_in_silence_unless_it_follows_the_clock() {
    let (mut run, now) = (repartitioned(PARTITIONS), now());
    let mut process = run.start();
    run.feed(keys().flat_map(|key| [timer(&key, now, now + 500), timer(&key, now, now + HOUR)]));
    run.assert_output_stays_at(0);
    process.stop();

    run.edit("idle_after: 1s", "idle_after: 1s, follow_clock: true");
    keys().for_each(|key| run.expect(&key, rang(now + 500)));
    run.finish(&mut run.start());
}
