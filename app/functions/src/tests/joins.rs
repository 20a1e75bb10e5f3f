//! `lookup`, `join` and `join_tables`.

use potok_testkit::{Pipeline, secs};

use super::{Rig, spec};

#[test]
fn lookup_adds_the_row_of_the_key_or_of_an_expression() {
    let input = ["a 1 {'r':'b'}", "c 1 {'r':null}", "a 1 -"];
    for (params, wanted) in [
        ("other", &["a {'r':'b','other':1.10}", "c {'r':null,'other':null}", "a -"][..]),
        ("{ in: other, key: r, as: r, type: inner }", &["a {'r':{'x':2}}", "a -"]),
    ] {
        let mut rig = Rig::new(&format!("- lookup: {params}"));
        rig.send("other", &["a 1 1.10", "b 1 {'x':2}", "c 1 3", "c 1 -"]).send("in", &input).gives("out", wanted);
        rig.0.assert_metric("it.lookup", "unmatched", 1);
    }
}

#[test]
fn lookup_reads_the_state_of_latest() {
    let keep = "computations:\n  keep: { function: latest, input: other, output: null }\n";
    let mut rig =
        Rig(Pipeline::new(&spec("- lookup: { in: keep.value, as: other }").replace("computations:\n", keep)).unwrap());
    rig.send("other", &["a 2 0.10", "a 1 5"]).send("in", &["a 1 {}"]).gives("out", &["a {'other':0.10}"]);
}

#[test]
fn join_gives_each_pair_once_with_the_later_time() {
    let mut rig = Rig::new("- join: { with: other, within: 10s, as: r }");
    rig.send("in", &["a 20 {'l':1}", "a 20 {'l':2}", "a 20 -", "b 20 {'l':3}", "a 20 7"])
        .rejects(&["has no fields"])
        .restart();
    rig.send("other", &["a 9 0", "a 10 1", "a 20 -", "a 30 2", "a 31 3"]);
    let times = |rig: &mut Rig| {
        rig.0
            .take_records::<potok::Value>("out")
            .into_iter()
            .map(|it| (it.time.millis() / 1000, it.value.unwrap().to_string()))
            .collect::<Vec<_>>()
    };
    let wanted =
        [(20, 1, 1), (20, 2, 1), (30, 1, 2), (30, 2, 2)].map(|(time, l, r)| (time, format!(r#"{{"l":{l},"r":{r}}}"#)));
    assert_eq!(times(&mut rig), wanted);
    rig.finish().gives("out", &[]);
    ["it.join.left", "it.join.right"].into_iter().for_each(|state| rig.0.assert_empty(state));
}

#[test]
fn a_left_join_waits_out_the_whole_time() {
    let mut rig = Rig::new("- join: { with: other, within: 10s, type: left }");
    rig.send("in", &["a 20 {}", "b 20 {}"]).0.advance_watermark(secs(30)).unwrap();
    rig.gives("out", &[])
        .send("other", &["a 30 1"])
        .gives("out", &["a {'other':1}"])
        .0
        .advance_watermark(secs(31))
        .unwrap();
    rig.gives("out", &["b {'other':null}"]);
}

fn tables(kind: &str) -> Rig {
    Rig::new(&format!("- join_tables: {{ with: other, on: c, as: row, type: {kind} }}\n- map: [c, row]"))
}

fn assert_nothing_is_left(rig: &mut Rig) {
    for state in [
        "it.join_tables.refers_to",
        "it-join_tables.join_tables.sides",
        "it-join_tables-match.referrers",
        "it-join_tables-match.row",
    ] {
        rig.0.assert_empty(state);
    }
}

#[test]
fn an_inner_join_of_tables_follows_both_sides_and_retracts() {
    let mut rig = tables("inner");
    rig.send("in", &["o1 1 {'c':1}", "o2 1 {'c':1}", "o3 1 {'c':null}"]).gives("out", &[]);
    rig.send("other", &["1 2 'ann'", "2 2 'bob'"]).gives("out", &["o1 [1,'ann']", "o2 [1,'ann']"]).restart();
    rig.send("in", &["o1 3 {'c':2}"]).gives("out", &["o1 [2,'bob']"]);
    rig.send("other", &["1 4 'anna'"]).gives("out", &["o2 [1,'anna']"]);
    rig.send("other", &["1 5 -", "1 5 -"]).gives("out", &["o2 -"]);
    rig.send("in", &["o1 6 {'c':9}"]).gives("out", &["o1 -"]);
    rig.send("in", &["o1 7 {'c':2}"])
        .send("in", &["o1 8 -", "o2 8 -", "o3 8 null"])
        .gives("out", &["o1 [2,'bob']", "o1 -"]);
    assert_nothing_is_left(rig.send("other", &["2 9 -"]).gives("out", &[]));
}

#[test]
fn a_left_join_of_tables_keeps_a_row_without_a_partner() {
    let mut rig = tables("left");
    rig.send("in", &["o1 1 {'c':1}"]).send("in", &["o2 1 {'c':null}"]).gives("out", &["o1 [1,null]", "o2 [null,null]"]);
    rig.send("other", &["1 2 'ann'"]).send("other", &["1 3 -"]).gives("out", &["o1 [1,'ann']", "o1 [1,null]"]);
    assert_nothing_is_left(rig.send("in", &["o1 4 -", "o2 4 -", "o3 4 -"]).gives("out", &["o1 -", "o2 -"]));
}

#[test]
fn a_join_of_tables_is_a_node_or_a_computation_too() {
    let node = "function: join_tables, input: in, output: joined, params: { with: other, on: c }";
    for computation in [format!("{{ {node} }}"), format!("{{ writes: [joined], nodes: {{ j: {{ {node} }} }} }}")] {
        let spec = spec("- map: other")
            .replace("input: in", "input: joined")
            .replace("computations:\n", &format!("computations:\n  j2: {computation}\n"));
        Rig(Pipeline::new(&spec).unwrap())
            .send("other", &["1 1 'ann'"])
            .send("in", &["o 1 {'c':1}"])
            .gives("out", &["o 'ann'"]);
    }
}

#[test]
fn a_row_whose_result_was_a_dead_letter_is_joined_once_it_is_mended() {
    let mut rig = Rig::new("- join_tables: { with: other, on: c }\n- map: other / n");
    rig.send("other", &["1 1 6"]).send("in", &["o 2 {'c':1,'n':0}"]).rejects(&["it divides by zero"]);
    rig.send("in", &["o 3 {'c':1,'n':2}"]).send("in", &["o 4 {'c':1,'n':3}"]).gives("out", &["o 3", "o 2"]);
}
