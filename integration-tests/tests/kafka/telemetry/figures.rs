//! What the metrics say when something is wrong, or changes.

use potok_integration_tests::{Kafka, PARTITIONS, Proxy, Record, wait_until};
use serde_json::json;

use super::collector::{Collector, labels};
use super::traces::{SAMPLED, await_spans, with_parent};
use crate::alarms::{LATE, ON_TIME, direct, event, rang, timer};
use crate::fixtures::{Latest, TASKS, junk, short_timeouts};
use crate::scenario::{Scenario, keys, round};

const FRAGILE: &str = "it: { function: fragile, input: in, timers: { bell: wall_clock } }";
const NUMBER: &str = "number: { function: number, input: in }";

#[test]
fn a_bad_record_shows_as_a_blocked_task_with_its_lag_and_then_as_a_dead_letter() {
    let run = Scenario::new(PARTITIONS, FRAGILE);
    let (collector, record) = (Collector::start(), |value| Record::new("private-key", value).in_partition(2));
    // The first is in a batch that is taken back, and is counted and traced once all the same.
    run.write([with_parent(record("a"), SAMPLED), with_parent(record("bad"), SAMPLED), record("b"), record("c")]);
    let _process = collector.watch(run.instance("a")).start();
    let blocked = [("potok.task.phase task=2 phase=blocked", 1), ("potok.tasks phase=running", TASKS - 1)];
    collector.await_values("a", &blocked);
    collector.await_values("a", &[("potok.input.lag partition=2", 3), ("potok.input.messages", 1), ("potok.ready", 1)]);
    collector.await_positive("a", &["potok.errors", "potok.state.cached task=2"]);

    run.order("dead-letters set-aside", &[&format!("{}:2:1", run.input)]);
    let after = [("potok.dead_letters computation=it", 1), ("potok.node.outputs", 3), ("potok.input.lag", 0)];
    collector.await_values("a", &after);
    collector.await_values("a", &[("potok.input.messages", 3), ("potok.tasks phase=running", TASKS)]);
    assert_eq!(collector.value("a", "potok.task.phase phase=blocked"), None);
    let spans = await_spans(&collector, 4);
    let failed: Vec<_> = spans.iter().map(|span| labels(&span.attributes).contains_key("error.type")).collect();
    assert_eq!(failed, [false, false, false, true]);
    let all: Vec<_> = spans.iter().map(|span| labels(&span.attributes)).collect();
    assert!(!format!("{all:?} {:?}", collector.export("a")).contains("private-key"));
}

#[test]
fn the_slowest_partition_holds_time_back_and_timers_and_late_messages_are_counted() {
    let (mut run, collector) = (direct(2), Collector::start());
    run.edit("idle_after: 1s", "idle_after: 1h");
    let at = |record: Record, partition| record.in_partition(partition);
    run.write([at(timer("a", 1_000, 2_000), 0), at(timer("a", 1_000, 99_000), 0)]);
    run.expect("a", rang(2_000));
    run.ask([
        (at(event("a", 9_000), 0), ON_TIME),
        (at(event("a", 3_000), 0), LATE),
        (at(event("b", 4_000), 1), ON_TIME),
    ]);
    let copy = collector.watch(run.instance("a"));
    let mut process = copy.start();
    collector.await_values(
        "a",
        &[
            ("potok.input.lag", 0),
            ("potok.input.holds_time_back partition=1", 1),
            ("potok.input.holds_time_back partition=0", 0),
            ("potok.input.idle", 0),
            ("potok.late_messages", 1),
            ("potok.timers.fired node=alarm", 1),
            ("potok.user.set node=alarm", 2),
            ("potok.user.last_due node=alarm", 99_000),
        ],
    );
    run.finish(&mut process);

    copy.wipe();
    let _process = copy.start();
    let restored = [("potok.ready", 1), ("potok.timers.pending timer=alarm.bell", 1), ("potok.restore.progress", 2)];
    collector.await_values("a", &restored);
    collector.await_positive("a", &["potok.state.size task=0", "potok.watermark.delay"]);
    let delays = collector.export("a").series.into_iter().filter(|(name, ..)| name == "potok.watermark.delay");
    let mut delays: Vec<_> = delays.map(|(_, labels, delay)| (labels["partition"].clone(), delay)).collect();
    delays.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!((delays[1].1 - delays[0].1).round(), 5.0);
}

#[test]
fn rebalances_have_their_causes_and_each_partition_is_reported_by_its_owner() {
    let (mut run, collector) = (Scenario::new(PARTITIONS, NUMBER), Collector::start());
    let _first = collector.watch(run.instance("a")).start();
    run.check(round("", "1"));
    let mut second = collector.watch(run.instance("b")).env("POTOK_STANDBY", "true").start();
    let halves = [("potok.tasks phase=running", TASKS / 2), ("potok.tasks phase=standby", TASKS / 2)];
    collector.await_values("b", &halves);
    collector.await_values("b", &[("potok.rebalances cause=started", 1), ("potok.standby.lag", 0)]);
    collector.await_positive("b", &["potok.state.entries", "potok.standby.age"]);
    collector
        .await_values("a", &[halves[0], ("potok.tasks phase=standby", 0), ("potok.rebalances cause=copy_joined", 1)]);
    for copy in ["a", "b"] {
        collector.await_values(copy, &[("potok.input.lag", 0)]);
        let lags = collector.export(copy).series.into_iter().filter(|(name, ..)| name == "potok.input.lag");
        assert_eq!(lags.count(), TASKS / 2);
    }
    second.stop();
    collector.await_values("a", &[("potok.rebalances cause=copy_left", 1), ("potok.tasks phase=running", TASKS)]);

    // An epoch that is taken back is not counted.
    run.kafka.fence(&format!("{}.a.0", run.pipeline.name));
    run.check(round("", "2"));
    collector.await_positive("a", &["potok.aborts cause=commit_failed"]);
    run.order("pause", &[]);
    collector.await_values("a", &[("potok.tasks phase=paused", TASKS), ("potok.lifecycle state=paused", 1)]);
    collector.await_values("a", &[("potok.input.messages", 2 * keys().count())]);
}

#[test]
fn an_outage_shows_while_it_lasts_and_then_as_a_lost_session() {
    let (mut run, collector) = (Scenario::new(1, NUMBER), Collector::start());
    run.pipeline.configure("kafka", short_timeouts());
    let proxy = Proxy::start(&run.kafka);
    let _process = collector.watch(run.instance("a")).bootstrap(proxy.address()).start();
    collector.await_values("a", &[("potok.kafka.up", 1), ("potok.tasks phase=running", 1)]);
    proxy.disconnect();
    collector.await_values("a", &[("potok.kafka.up", 0), ("potok.phase phase=joining", 1), ("potok.ready", 1)]);
    proxy.reconnect();
    collector.await_positive("a", &["potok.rebalances cause=session_lost", "potok.kafka.up"]);
}

#[test]
fn a_restore_that_waits_shows_how_far_it_is_and_the_lag_behind_it() {
    let (kafka, collector) = (Kafka::shared(), Collector::start());
    let mut latest = Latest::new(&kafka);
    let copy = collector.watch(latest.pipeline.instance("a"));
    latest.write_round();
    latest.pipeline.instance("earlier").run_to_end(0);
    let open = kafka.begin().write(&latest.changelog, junk("never committed"));
    latest.write_round();

    let _process = copy.start();
    collector.await_positive("a", &["potok.restore.remaining", "potok.tasks phase=restoring", "potok.input.lag"]);
    collector.await_values("a", &[("potok.ready", 0), ("potok.phase phase=active", 1)]);
    wait_until("a part to be restored", || {
        collector.value("a", "potok.restore.progress task=0").is_some_and(|share| 0.0 < share && share < 1.0)
    });
    open.abort();
    collector.await_values("a", &[("potok.ready", 1), ("potok.restore.remaining", 0), ("potok.input.lag", 0)]);
}

#[test]
fn a_task_is_retrying_while_its_service_is_down() {
    let (mut run, collector) = (Scenario::new(1, "it: { function: dependent, input: in }"), Collector::start());
    let file = run.pipeline.file("up", "");
    run.pipeline.configure("services", json!({ "flaky": { "type": "flaky", "file": file } }));
    std::fs::remove_file(file).unwrap();
    run.ask(round("", "1"));
    let _process = collector.watch(run.instance("a")).start();
    collector.await_values("a", &[("potok.tasks phase=retrying", 1), ("potok.node.outputs", 0)]);
    collector.await_positive("a", &["potok.node.time"]);
    run.pipeline.file("up", "");
    collector.await_values("a", &[("potok.tasks phase=running", 1), ("potok.node.outputs", keys().count())]);
}

#[test]
#[ignore = "takes half a minute: integration-tests/run --long"]
fn a_task_whose_function_hangs_is_stalled_and_an_idle_one_is_not() {
    let (run, collector) = (Scenario::new(2, FRAGILE), Collector::start());
    run.write([Record::new("key", "hang").in_partition(1)]);
    let _process = collector.watch(run.instance("a")).start();
    collector.await_values("a", &[("potok.task.phase task=1 phase=stalled", 1), ("potok.input.lag", 1)]);
    assert_eq!(collector.value("a", "potok.task.phase task=0 phase=running"), Some(1.0));
}
