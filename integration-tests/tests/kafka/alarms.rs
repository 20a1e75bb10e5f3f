//! Pipelines of the function `alarm`, and its input.

use potok_integration_tests::Record;
use serde_json::json;

use crate::scenario::Scenario;

pub(crate) const ON_TIME: &str = "on time";
pub(crate) const LATE: &str = "late";

const INPUT: &str = "in: { topic: in, format: json, event_time: at }";

/// The alarm reads the input topic.
pub(crate) fn direct(partitions: i32) -> Scenario {
    Scenario::with_streams(partitions, &[INPUT], &["alarm: { function: alarm, input: in }"])
}

/// The alarm is behind a repartition topic.
pub(crate) fn repartitioned(partitions: i32) -> Scenario {
    let computations =
        ["forward: { function: forward, mode: source, input: in }", "alarm: { function: alarm, input: events }"];
    Scenario::with_streams(partitions, &[INPUT, "events: { key: id }"], &computations)
}

/// An event that is answered with [`ON_TIME`] or [`LATE`].
pub(crate) fn event(key: &str, at: i64) -> Record {
    Record::new(key, json!({ "id": key, "at": at }).to_string())
}

/// An event that sets a timer.
pub(crate) fn timer(key: &str, at: i64, due: i64) -> Record {
    Record::new(key, json!({ "id": key, "at": at, "ring": due }).to_string())
}

/// The answer when a timer fires.
pub(crate) fn rang(due: i64) -> String {
    format!("rang {due}")
}
