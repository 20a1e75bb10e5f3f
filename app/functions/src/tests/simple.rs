//! The functions of one message at a time, and `deduplicate` and `latest`.

use potok::Span;
use potok_testkit::{TestRecord, secs};

use super::{Rig, builder};

#[test]
fn filter_passes_tombstones_and_can_retract() {
    let input = ["a 1 {'n':1}", "b 1 {'n':2.50}", "a 1 -", "c 1 {}", "d 1 {'n':'x'}"];
    let causes = ["`n > 1`: there is no field `n`", "a string cannot be compared with an int"];
    Rig::new("- filter: n > 1").send("in", &input).gives("out", &["b {'n':2.50}", "a -"]).rejects(&causes);
    Rig::new("- filter: { where: n > 1, retract: true }")
        .send("in", &input)
        .gives("out", &["a -", "b {'n':2.50}", "a -"]);
    Rig::new("- filter: n").send("in", &input[..1]).rejects(&["it gives an int, and not true or false"]);
}

#[test]
fn map_builds_changes_or_replaces_a_value() {
    let input = ["a 1 {'id':7,'n':2,'inner':{'x':1}}", "b 1 -"];
    for (params, wanted) in [
        ("{ fields: { z: n * 2, a: { list: [id, 1.5, null, true] } } }", "a {'z':4,'a':{'list':[7,1.5,null,true]}}"),
        ("{ set: { id: n, more: id }, drop: [inner, absent] }", "a {'id':2,'n':2,'more':7}"),
        ("inner", "a {'x':1}"),
        ("this.?absent", "a -"),
    ] {
        Rig::new(&format!("- map: {params}")).send("in", &input).gives("out", &[wanted, "b -"]);
    }
    Rig::new("- map: { drop: [a] }").send("in", &["a 1 5"]).rejects(&["the value is an int, which has no fields"]);
}

#[test]
fn an_expression_reads_the_key_the_time_and_the_headers() {
    let mut rig = Rig::new("- map: [key(), eventTime(), header('trace'), header('none'), key, time]");
    rig.0.send_all("in", [TestRecord::bytes(r#"{"key":1,"time":2}"#).key("k").time(secs(3)).header("trace", "t")]);
    rig.send("in", &[]).gives("out", &["k ['k',3000,'t',null,1,2]"]);
}

#[test]
fn flat_map_gives_each_item_and_a_tombstone_once() {
    let input = ["a 1 {'l':[1,{'x':2}]}", "b 1 {'l':[]}", "c 1 {'l':null}", "d 1 -", "e 1 {'l':1}"];
    Rig::new("- flat_map: l").send("in", &input).gives("out", &["a 1", "a {'x':2}", "d -"]).rejects(&["not a list"]);
    let wanted = ["a {'l':1}", "a {'l':{'x':2}}", "d -"];
    Rig::new("- flat_map: { each: l, as: l }").send("in", &input).gives("out", &wanted);
}

#[test]
fn route_takes_the_first_case_or_all_and_sends_a_tombstone_everywhere() {
    let (input, cases) = (
        ["a 1 1", "b 1 5", "c 1 9", "d 1 -"],
        "[{ when: this > 8, to: other }, { when: this > 4, to: side }, { when: this > 6, to: side }]",
    );
    let mut first = Rig::new(&format!("- route: {cases}\n- map: this + 100"));
    first
        .send("in", &input)
        .gives("other", &["c 9", "d -"])
        .gives("side", &["b 5", "d -"])
        .gives("out", &["a 101", "d -"]);
    let mut all = Rig::new(&format!("- route: {{ all: true, cases: {cases} }}"));
    all.send("in", &input)
        .gives("other", &["c 9", "d -"])
        .gives("side", &["b 5", "c 9", "d -"])
        .gives("out", &["a 1", "d -"]);
}

#[test]
fn a_route_with_a_case_for_the_rest_needs_no_output() {
    let spec = super::spec("- route: [{ when: this > 4, to: side }, { to: out }]").replace("    output: out\n", "");
    let mut rig = Rig(potok_testkit::Pipeline::new(&spec).unwrap());
    rig.send("in", &["a 1 1", "b 1 5"]).gives("side", &["b 5"]).gives("out", &["a 1"]);
}

#[test]
fn merge_takes_both_in_time_order() {
    let mut rig = Rig::new("- merge: other");
    rig.0.send_at("other", "b", secs(2), 2);
    rig.send("in", &["a 1 1", "c 3 -"]).gives("out", &["a 1", "b 2", "c -"]);
}

#[test]
fn key_by_brings_a_key_together_in_any_mode() {
    for mode in ["transform", "swift", "source"] {
        let spec = super::spec("- key_by: [r, s]\n- deduplicate: 1h")
            .replace("    input:", &format!("    mode: {mode}\n    input:"));
        let mut rig = Rig(potok_testkit::Pipeline::builder(&spec).partitions(4).start().unwrap());
        let input = ["a", "b", "c", "d", "e"].map(|key| format!("{key} 1 {{'r':'eu','s':7}}"));
        rig.send("in", &input.each_ref().map(String::as_str)).gives("out", &[r#"["eu",7] {'r':'eu','s':7}"#]);
    }
}

#[test]
fn key_by_drops_a_tombstone_unless_it_needs_no_value() {
    let mut by_field = Rig::new("- key_by: id");
    by_field.send("in", &["a 1 -", "b 1 {'id':null}"]).gives("out", &[]).rejects(&["`id`: the key is null"]);
    by_field.0.assert_metric("it.key_by", "dropped_tombstones", 1);
    Rig::new("- key_by: key().upperAscii()").send("in", &["a 1 -"]).gives("out", &["A -"]);
}

#[test]
fn deduplicate_counts_from_what_it_passed_on_in_both_directions() {
    let mut rig = Rig::new("- deduplicate: 10s");
    rig.send("in", &["a 100 1", "b 100 2", "a 98 3", "a 109 4"]).gives("out", &["a 1", "b 2"]).restart();
    rig.send("in", &["a 110 5", "a 106 6", "a 119 7", "a 120 8"]).gives("out", &["a 5", "a 8"]);
    rig.send("in", &["a 121 -", "a 121 9"]).gives("out", &["a -", "a 9"]).0.assert_metric(
        "it.deduplicate",
        "duplicates",
        4,
    );
}

#[test]
fn deduplicate_by_an_id_forgets_it_in_time() {
    let mut rig = Rig::new("- deduplicate: { by: this, within: 10s }");
    let long = format!("a 100 {{'x':'{}','y':1}}", "x".repeat(100));
    let reordered = format!("a 100 {{'y':1,'x':'{}'}}", "x".repeat(100));
    rig.send("in", &["a 100 1", "a 100 2", "b 100 1", "a 101 1", &long, &reordered, "a 101 null"])
        .rejects(&["the id is null"]);
    rig.0.assert_count("out", 4);
    rig.0.take::<potok::Value>("out");
    rig.send("in", &["b 102 -", "b 102 1", "a 102 2"]).gives("out", &["b -", "b 1"]);
    rig.0.advance_watermark(secs(200)).unwrap();
    (0..3).for_each(|_| rig.0.advance_clock(Span::from_secs(60)).unwrap());
    rig.0.assert_empty("it.deduplicate.passed_ids");
}

#[test]
fn latest_drops_what_is_older() {
    let mut rig = Rig::new("- latest");
    rig.send("in", &["a 5 1", "a 4 2", "a 5 3", "b 1 4"]).gives("out", &["a 1", "a 3", "b 4"]).restart();
    rig.send("in", &["a 3 5", "a 1 -", "a 2 6"]).gives("out", &["a -", "a 6"]);
    rig.0.assert_state("it.latest.value", [("a", 6), ("b", 4)]);

    let mut rig = Rig(builder("- latest: { by: v, changes_only: true }").start().unwrap());
    rig.send("in", &["a 9 {'v':2}", "a 9 {'v':1}", "a 1 {'v':2}", "a 1 {'v':2.5}", "b 1 {'v':null}"]);
    rig.gives("out", &["a {'v':2}", "a {'v':2.5}"]).rejects(&["its version has no order"]);
}

#[test]
fn deduplicate_tells_records_apart_by_their_names() {
    let input = ["a 1 {'like':{'post':7}}", "a 1 {'unlike':{'post':7}}", "a 1 {'like':{'post':7}}"];
    let wanted = ["a {'like':{'post':7}}", "a {'unlike':{'post':7}}"];
    Rig::new("- deduplicate: { by: this, within: 10s }").send("in", &input).gives("out", &wanted);
}
