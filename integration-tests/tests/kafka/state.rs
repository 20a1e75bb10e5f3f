//! Each kind of state, across a kill and a lost disk.

use std::collections::BTreeMap;

use potok_integration_tests::{PARTITIONS, Record, wait_until};

use crate::scenario::{Scenario, keys, now, round};

fn latest(state: &str) -> String {
    format!("keep: {{ function: latest, input: in, outputs: {{ previous: out }}, state: {{ held: {state} }} }}")
}

/// What compaction would leave of a topic, with its tombstones.
fn last_values(run: &Scenario, topic: &str) -> BTreeMap<String, Option<Vec<u8>>> {
    run.kafka.read(topic).into_iter().map(|record| (record.key_text(), record.value)).collect()
}

/// The last values in the changelog of the state `keep.held`.
fn held_in_changelog(run: &Scenario) -> Vec<Option<Vec<u8>>> {
    let entries = last_values(run, &run.pipeline.internal_topic("changelog"));
    entries.into_iter().filter(|(key, _)| key.contains("keep.held")).map(|(_, value)| value).collect()
}

#[test]
fn maps_and_lists_are_restored_with_their_removals() {
    let mut run = Scenario::new(PARTITIONS, "basket: { function: basket, input: in }");
    let mut process = run.start();
    run.check(round("+tea", "tea=1 | tea"));
    run.check(round("+cake", "cake=1 tea=1 | tea cake"));
    run.check(round("+tea", "cake=1 tea=2 | tea cake tea"));
    run.crash(&mut process);
    run.check(round("-cake", "tea=2 | cake tea"));
    run.crash(&mut process);
    run.check(round("+bun", "bun=1 tea=2 | cake tea bun"));
    run.finish(&mut process);
}

#[test]
fn expired_state_is_deleted_from_the_changelog() {
    let mut run = Scenario::new(PARTITIONS, &latest("{ ttl: 3s }"));
    let mut process = run.start();
    run.check(round("old", "none"));
    run.crash(&mut process);

    wait_until("a tombstone for each key", || held_in_changelog(&run) == vec![None; keys().count()]);
    run.check(round("new", "none"));
    run.finish(&mut process);
}

#[test]
fn restored_state_expires_when_it_was_due_to() {
    let mut run = Scenario::new(1, &latest("{ ttl: 1m, clock: event_time }"));
    let start = now() - 3_600_000;
    let at = |seconds: i64, key: &str| Record { timestamp: Some(start + seconds * 1_000), ..Record::new(key, "held") };
    let mut process = run.start();
    run.check([(at(0, "early"), "none"), (at(0, "late"), "none")]);
    run.crash(&mut process);
    run.check([
        (at(59, "tick"), "none"),
        (at(59, "early"), "held"),
        (at(61, "tock"), "none"),
        (at(61, "late"), "none"),
    ]);
    run.finish(&mut process);
}

#[test]
fn a_visitor_goes_on_from_its_cursor() {
    let run = Scenario::new(1, "roll: { function: roll_call, input: in, visit_every: 6s }");
    let count = keys().count();
    run.write(keys().map(|key| Record::new(key, "here")));
    run.instance("a").run_to_end(0);

    let mut process = run.start();
    wait_until("a pass to be under way", || (1..count * 3 / 4).contains(&(run.kafka.read(&run.output).len() % count)));
    run.crash(&mut process);
    let passes = run.kafka.read(&run.output).len() / count + 1;

    let visited: Vec<_> =
        run.kafka.read_at_least(&run.output, passes * count + 1).iter().map(Record::key_text).collect();
    let in_turn: Vec<_> = std::iter::repeat_with(keys).flatten().take(visited.len()).collect();
    assert_eq!(visited, in_turn);
}

#[test]
fn external_state_is_public_and_is_restored_from_its_topic() {
    let streams = ["in: { topic: in, format: text }", "held: { topic: held, format: json }"];
    let mut run = Scenario::with_streams(PARTITIONS, &streams, &[&latest("{ stream: held }")]);
    let mut process = run.start();
    run.check(round("red", "none"));
    run.check([(Record::new("cleared", "blue"), "none")]);
    run.check([(Record::tombstone("cleared"), "blue")]);

    let public = keys().map(|key| (key, Some(br#""red""#.to_vec()))).chain([("cleared".to_owned(), None)]).collect();
    let topic = run.pipeline.topic("held");
    run.kafka.await_stable(&topic);
    assert_eq!(last_values(&run, &topic), public);
    assert!(held_in_changelog(&run).is_empty(), "the state is in the changelog too");

    run.crash(&mut process);
    run.ask(round("green", "red").chain([(Record::new("cleared", "green"), "none".to_owned())]));
    run.finish(&mut process);
}

#[test]
fn an_ordered_source_keeps_state_for_each_partition() {
    let mut run = Scenario::new(PARTITIONS, "number: { function: number, mode: ordered_source, input: in }");
    let numbered = |numbers: std::ops::Range<i32>| {
        numbers.flat_map(|number| {
            (0..PARTITIONS).map(move |at| (Record::new(format!("{at}-{number}"), "").in_partition(at), number))
        })
    };
    let mut process = run.start();
    run.check(numbered(1..50));
    run.ask(numbered(50..500));
    run.crash(&mut process);
    run.ask(numbered(500..550));
    run.finish(&mut process);
}
