//! Getting state back from the disk and the changelog.

use std::time::Duration;

use potok_integration_tests::{Kafka, Process, Record, assert_holds, wait_until};

use crate::fixtures::{Latest, REBUILDING, RESTORED, await_compaction, create_eagerly_compacted, junk};

const MANY_KEYS: usize = 2000;

fn restored_records(process: &Process) -> usize {
    process.events(RESTORED).iter().map(|event| event.number("records") as usize).sum()
}

#[test]
fn after_a_kill_only_the_tail_is_replayed() {
    let mut latest = Latest::new(&Kafka::shared());
    let instance = latest.pipeline.instance("a");
    latest.write_rounds(1, MANY_KEYS);
    let mut process = instance.start();
    latest.await_output();
    // Stopping makes a checkpoint.
    process.stop();
    let mut process = instance.start();
    latest.step();
    process.kill();

    let mut process = instance.start();
    latest.write_rounds(1, MANY_KEYS);
    latest.finish(&mut process);
    assert!(process.events(REBUILDING).is_empty());
    assert!(restored_records(&process) < MANY_KEYS / 4, "more than the tail was replayed");
}

#[test]
fn after_a_kill_without_the_disk_everything_is_restored() {
    let mut latest = Latest::new(&Kafka::shared());
    let instance = latest.pipeline.instance("a");
    latest.write_rounds(1, MANY_KEYS);
    let mut process = instance.start();
    latest.await_output();
    process.kill();
    instance.wipe();

    let mut process = instance.start();
    latest.write_rounds(1, MANY_KEYS);
    latest.finish(&mut process);
    assert!(restored_records(&process) >= MANY_KEYS);
}

#[test]
fn a_restore_finishes_past_markers_aborted_records_and_compacted_gaps() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let changelog = latest.changelog.clone();
    create_eagerly_compacted(&kafka, &changelog, "600000");
    let instance = latest.pipeline.instance("a");
    latest.write_round();
    instance.run_to_end(0);

    let end_in_a_marker = || kafka.await_stable(&changelog);
    let end_in_aborted_records = || kafka.begin().write(&changelog, junk("aborted")).abort();
    let leave_gaps = || await_compaction(&kafka, &changelog);
    for prepare in [&end_in_a_marker as &dyn Fn(), &end_in_aborted_records, &leave_gaps] {
        prepare();
        instance.wipe();
        latest.write_round();
        instance.run_to_end(0);
        latest.assert_final_output();
    }
}

#[test]
fn a_restore_waits_for_an_open_transaction_below_committed_state() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let mut first = latest.pipeline.instance("a").start();
    latest.step();
    let dead_writer = kafka.begin().write(&latest.changelog, junk("never committed"));
    latest.finish(&mut first);
    let outputs = kafka.read(&latest.output).len();

    latest.write_round();
    let mut second = latest.pipeline.instance("b").start();
    assert_holds("the restore waits", Duration::from_secs(5), || kafka.read(&latest.output).len() == outputs);
    dead_writer.abort();
    latest.finish(&mut second);
}

#[test]
fn a_key_stays_deleted_when_its_tombstone_is_compacted_away_behind_an_old_disk() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let changelog = latest.changelog.clone();
    create_eagerly_compacted(&kafka, &changelog, "8000");
    let has_tombstone = || kafka.read(&changelog).iter().any(|record| record.value.is_none());
    let away = latest.pipeline.instance("away");
    latest.finish(&mut away.start());

    let mut other = latest.pipeline.instance("other").start();
    latest.write(vec![Record::tombstone("key-0")]);
    latest.await_output();
    wait_until("the tombstone to reach the changelog", has_tombstone);
    other.stop();
    wait_until("the tombstone to expire", || {
        await_compaction(&kafka, &changelog);
        !has_tombstone()
    });

    let mut back = away.start();
    latest.finish(&mut back);
    back.await_event(REBUILDING);
}
