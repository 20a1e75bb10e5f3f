//! The example `click-join`, live and replayed.

use std::ops::Range;

use potok_integration_tests::{Kafka, Output, PARTITIONS, Pipeline, Record, unique_name};
use serde_json::json;

use crate::scenario::KEEP_FOREVER;

const SHOWS: i64 = 600;
const SHOW_EVERY: i64 = 200;
const WINDOW: i64 = 30_000;
/// How long after its show each click comes, in turn.
const DELAYS: [Option<i64>; 6] = [Some(-2_000), Some(10_000), Some(WINDOW - 1), Some(WINDOW), Some(45_000), None];
const HISTORY: Range<i64> = -20_000..180_000;
/// Shorter than the window, so that a slice's clicks cannot expire before its shows are written.
const SLICE: i64 = 20_000;

fn delay(ad: i64) -> Option<i64> {
    DELAYS[ad as usize % DELAYS.len()]
}

fn record(ad: i64, at: i64) -> Record {
    Record::new(format!("show-{ad}"), json!({ "id": format!("show-{ad}"), "ad": ad, "at": at }).to_string())
}

/// Writes the clicks and the shows of a period, each out of order by less than the streams allow.
fn write(pipeline: &Pipeline, period: Range<i64>) {
    for (topic, delay) in [("clicks", delay as fn(_) -> _), ("shows", |_| Some(0))] {
        let times = (0..SHOWS).filter_map(|ad| Some((ad, ad * SHOW_EVERY + delay(ad)?)));
        let mut events: Vec<_> = times.filter(|(_, at)| period.contains(at)).collect();
        events.sort_by_key(|(ad, at)| at + ad * 7_919 % 4_000);
        pipeline.kafka.write(&pipeline.topic(topic), events.into_iter().map(|(ad, at)| record(ad, at)));
    }
}

fn attributions() -> Output {
    let mut expected = Output::default();
    for ad in 0..SHOWS {
        let clicked = delay(ad).is_some_and(|delay| delay < WINDOW);
        expected.push(&format!("show-{ad}"), format!(r#"{{"id":"show-{ad}","ad":{ad},"clicked":{clicked}}}"#));
    }
    expected
}

#[test]
fn history_older_than_the_outputs_retention_is_stamped_with_the_clock() {
    let pipeline = Pipeline::example(&Kafka::shared(), "click-join");
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let (last_year, yesterday) = (now - 365 * 86_400_000, now - 86_400_000);
    let shows = pipeline.topic("shows");
    pipeline.kafka.create_topic(&shows, 1, &[]);
    pipeline.kafka.create_topic(&pipeline.topic("clicks"), 1, &[]);
    pipeline.kafka.write(&shows, [record(1, last_year), record(2, yesterday)]);
    pipeline.kafka.write(&pipeline.topic("clicks"), [record(3, now)]);
    pipeline.kafka.write(&shows, [record(4, now)]);

    pipeline.instance("a").run_to_end(0);

    let mut outputs = pipeline.kafka.read_at_least(&pipeline.topic("attributions"), 2);
    outputs.sort_by_key(|output| output.key.clone());
    assert!(outputs[0].timestamp >= Some(now), "{outputs:?}");
    assert_eq!(outputs[1].timestamp, Some(yesterday + WINDOW));
}

#[test]
fn a_replay_of_history_gives_the_live_result_at_any_batch_size() {
    let mut pipeline = Pipeline::example(&Kafka::shared(), "click-join");
    pipeline.configure("time", json!({ "idle_after": "1s" }));
    pipeline.create_topic("shows");
    pipeline.create_topic("clicks");
    let (kafka, output) = (pipeline.kafka.clone(), pipeline.topic("attributions"));
    kafka.create_topic(&output, PARTITIONS, KEEP_FOREVER);
    let instance = pipeline.instance("live");
    let mut process = instance.start();
    for start in HISTORY.step_by(SLICE as usize) {
        write(&pipeline, start..start + SLICE);
        kafka.await_no_lag(&pipeline.name, &pipeline.topic("shows"));
        if start == 3 * SLICE {
            process.kill();
            instance.wipe();
            process = instance.start();
        }
    }
    kafka.write(&pipeline.topic("clicks"), [record(SHOWS, HISTORY.end)]);
    attributions().await_in(&kafka, &output);
    process.stop();
    attributions().assert_final_in(&kafka, &output);

    let live = pipeline.spec.clone();
    for size in [1, 1_000] {
        let name = unique_name();
        kafka.create_topic(&name, PARTITIONS, KEEP_FOREVER);
        pipeline.spec = live.replace(&output, &name);
        pipeline.edit("dynamic:", &format!("limits: {{ batch_size: {size} }}\n    dynamic:"));
        let replay = pipeline.instance(&format!("replay-{size}")).env("POTOK_NAME", &name);
        replay.start_with(&["--until-end", "--fire-timers"]).await_exit(0);
        attributions().assert_final_in(&kafka, &name);
    }
}
