//! The sync hook, message ids, and the weaker guarantee.

use std::collections::{BTreeMap, BTreeSet};

use potok_integration_tests::{Kafka, PARTITIONS, Proxy, Record, unique_name};
use serde_json::json;

use crate::alarms::{repartitioned, timer};
use crate::fixtures::WordCount;
use crate::scenario::{Scenario, keys};

/// How often each key comes with each id.
fn ids(records: &[Record]) -> BTreeMap<(String, Vec<u8>), usize> {
    let mut ids = BTreeMap::new();
    for record in records {
        let (_, id) = record.headers.iter().find(|(name, _)| name == "id").expect("the record has an id");
        *ids.entry((record.key_text(), id.clone().unwrap())).or_default() += 1;
    }
    ids
}

/// Answers each of the keys, with a kill that falls after output is sent and before it is committed.
fn kill_before_a_commit(run: &mut Scenario, answer: &str) {
    let proxy = Proxy::start(&run.kafka);
    let mut process = run.instance("a").bootstrap(proxy.address()).start();
    run.check([(Record::new("first", "first"), answer)]);
    let _never_delivered = proxy.hold_commit(|| run.ask(keys().map(|key| (Record::new(key.clone(), key), answer))));
    run.destroy(&mut process);
    assert!(run.kafka.read_uncommitted(&run.output).len() > 1, "no output was sent before the commit");
    assert_eq!(run.kafka.read(&run.output).len(), 1, "output is visible without its commit");
    run.finish(&mut run.start());
}

#[test]
fn what_the_sync_hook_emits_is_in_the_transaction() {
    kill_before_a_commit(&mut Scenario::new(1, "flush: { function: flush, input: in }"), "flushed");
}

#[test]
fn work_that_is_done_again_has_the_same_ids() {
    let mut run = Scenario::new(1, "number: { function: number, input: in }");
    run.edit("-out, format: text", "-out, format: text, id_header: id");
    kill_before_a_commit(&mut run, "1");

    let (committed, sent) = (ids(&run.kafka.read(&run.output)), ids(&run.kafka.read_uncommitted(&run.output)));
    assert!(sent.keys().eq(committed.keys()), "an aborted message has an id that no committed one has");
    assert_eq!(committed.keys().map(|(_, id)| id).collect::<BTreeSet<_>>().len(), keys().count() + 1);
}

#[test]
fn a_replay_through_a_repartition_gives_the_same_ids() {
    let kafka = Kafka::shared();
    let mut count = WordCount::new(&kafka);
    count.pipeline.edit(&count.output, &format!("{}, id_header: id", count.output));
    count.write_text(200);
    count.pipeline.instance("a").run_to_end(0);
    count.assert_final_output();
    let words = kafka.read(&count.output).len();

    count.pipeline.instance("a").env("POTOK_NAME", unique_name()).env("POTOK_WORKERS", "1").run_to_end(0);
    let ids = ids(&kafka.read_at_least(&count.output, 2 * words));
    assert_eq!(ids.into_values().collect::<Vec<_>>(), vec![2; words]);
}

#[test]
fn at_least_once_loses_nothing_across_a_kill() {
    const TIMERS: i64 = 4_000;
    let mut run = repartitioned(PARTITIONS);
    run.pipeline.configure("guarantee", json!("at_least_once"));
    run.edit("mode: source", "mode: source, limits: { rate: 300 }");
    run.write((0..TIMERS).map(|at| timer(&at.to_string(), at, at + 500)));

    let mut process = run.start();
    run.kafka.read_at_least(&run.output, 200);
    run.destroy(&mut process);
    run.instance("a").start_with(&["--until-end", "--fire-timers"]).await_exit(0);

    let fired: BTreeSet<_> = run.kafka.read(&run.output).iter().map(Record::key_text).collect();
    let lost: Vec<_> = (0..TIMERS).filter(|at| !fired.contains(&at.to_string())).collect();
    assert!(lost.is_empty(), "these timers never fired: {lost:?}");
}
