//! `aggregate`.

use super::{Rig, spec};

fn windowed(window: &str, more: &str) -> Rig {
    let fields = "['millis(windowStart()) / 1000', 'millis(windowEnd()) / 1000', sum(this)]";
    Rig::new(&format!("- aggregate: {{ window: {window}, fields: {fields}{more} }}"))
}

#[test]
fn running_totals_pass_over_nulls_and_end_with_a_tombstone() {
    let mut rig = Rig::new(
        "- aggregate: { fields: [key(), count(), count(n), sum(n), min(n), max(n), mean(n), first(n), last(n)] }",
    );
    rig.send("in", &["a 5 {'n':null}", "a 5 {'n':2}"]);
    rig.gives("out", &["a ['a',1,0,0,null,null,null,null,null]", "a ['a',2,1,2,2,2,2,2,2]"]).restart();
    rig.send("in", &["a 4 {'n':5}", "a 5 {'n':0.50}", "a 1 -", "a 1 {'n':1}"]);
    rig.gives(
        "out",
        &["a ['a',3,2,7,2,5,3.5,5,2]", "a ['a',4,3,7.50,0.50,5,2.50,5,0.50]", "a -", "a ['a',1,1,1,1,1,1,1,1]"],
    );
}

#[test]
fn a_sum_that_overflows_is_a_bad_record_and_leaves_no_trace() {
    let mut rig = Rig::new("- aggregate: { fields: [count(), sum(this)] }");
    rig.send("in", &["a 1 9223372036854775807", "a 1 1", "a 1 'x'", "a 1 -7", "b 1 1e999", "b 1 9e999"]);
    rig.rejects(&["`sum(this)`: 9223372036854775807 + 1 overflows", "a string is not a number", "overflows"]);
    let huge = format!("b [1,1{}]", "0".repeat(999));
    rig.gives("out", &["a [1,9223372036854775807]", "a [2,9223372036854775800]", &huge]);
    let mut doubles = Rig::new("- aggregate: { fields: sum(double(this)) }");
    doubles.send("in", &["a 1 1e308", "a 1 1e308"]).rejects(&["overflows"]);
}

#[test]
fn a_tumbling_window_closes_when_the_watermark_reaches_its_end() {
    let mut rig = windowed("{ tumbling: 10s }", ", late: side");
    rig.send("in", &["a 10 1", "a 24 2", "a 19 4", "a 19 -", "b 12 8"]).gives("out", &[]).gives("side", &[]).restart();
    rig.send("in", &["b 25 16", "a 19 32", "a 20 64"]).gives("side", &["a 32"]);
    let mut closed = rig.0.take_records::<Vec<i64>>("out");
    closed.sort_by_key(|record| record.key.clone());
    let closed: Vec<_> = closed.into_iter().map(|record| (record.time.millis(), record.value.unwrap())).collect();
    assert_eq!(closed, [(19_999, vec![10, 20, 5]), (19_999, vec![10, 20, 8])]);
    rig.finish().0.assert_count("out", 2);
    rig.0.assert_metric("it.aggregate", "too_late", 1);
    rig.0.assert_empty("it.aggregate.windows");
}

#[test]
fn a_message_counts_in_its_hopping_windows_that_are_open() {
    let mut rig = windowed("{ hopping: 20s, every: 10s, offset: 1s }", "");
    rig.send("in", &["a 25 1", "a 37 2", "a 22 4", "a 12 8"]).finish();
    rig.gives("out", &["a [11,31,1]", "a [21,41,7]", "a [31,51,2]"]).0.assert_metric("it.aggregate", "too_late", 1);
}

#[test]
fn a_message_between_two_sessions_joins_them() {
    let mut rig = windowed("{ session: 3s }", ", late: side");
    rig.send("in", &["a 10 1", "a 14 2", "a 12 4", "a 17 8"])
        .restart()
        .send("in", &["a 30 16", "a 21 32", "a 24 64"])
        .finish();
    rig.gives("out", &["a [10,17,7]", "a [17,20,8]", "a [24,27,64]", "a [30,33,16]"]).gives("side", &["a 32"]);
}

#[test]
fn updates_come_with_each_message() {
    let mut rig = windowed("{ tumbling: 10s }", ", updates: true");
    rig.send("in", &["a 10 1", "a 11 2"])
        .finish()
        .gives("out", &["a [10,20,1]", "a [10,20,3]"])
        .0
        .assert_empty("it.aggregate.windows");
}

#[test]
fn a_windows_result_lies_in_the_longer_window_that_holds_it() {
    let level = |name, length| {
        format!("- {{ name: {name}, aggregate: {{ window: {{ tumbling: {length} }}, fields: sum(this) }} }}\n")
    };
    let mut rig = Rig::new(&(level("short", "10s") + &level("long", "20s")));
    rig.send("in", &["a 20 1", "a 39 2", "a 40 4", "a 45 8", "a 46 16"])
        .gives("out", &["a 3"])
        .finish()
        .gives("out", &["a 28"]);
}

#[test]
fn totals_outlive_a_change_of_the_fields() {
    let mut rig = Rig::new("- aggregate: { fields: [sum(n*2), max(n)] }");
    rig.send("in", &["a 1 {'n':5}"]).gives("out", &["a [10,5]"]);
    rig.0.assert_state("it.aggregate.totals", [("a", serde_json::json!({ "sum(n*2)": 10, "max(n)": 5 }))]);
    rig.0.upgrade(&spec("- aggregate: { fields: [count(), sum( (n) * 2 )] }")).unwrap();
    rig.send("in", &["a 1 {'n':1}"]).gives("out", &["a [1,12]"]);
}

#[test]
fn a_result_that_fails_is_one_dead_letter_and_later_windows_go_on() {
    let mut rig = Rig::new("- aggregate: { window: { session: 2s }, fields: 10 / sum(this) }");
    rig.send("in", &["a 10 0", "a 20 5", "a 11 1"]).finish().gives("out", &["a 2"]).rejects(&["it divides by zero"]);
}
