//! Graphs that are refused at load, each with its line and its mend.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

/// Refuses a graph. Without more streams, its settings are on line 6 and its nodes from line 8 on.
fn refused(streams: &str, settings: &str, nodes: &[&str], others: &str) -> [String; 2] {
    let nodes: String = nodes.iter().map(|node| format!("      {node}\n")).collect();
    refusal(&format!("{}    {settings}\n    nodes:\n{nodes}  {others}", spec_with("", streams, "it:")))
}

fn nodes(nodes: &[&str]) -> [String; 2] {
    refused("", "", nodes, "")
}

const WHOLE: &str = "a: { function: split, input: in }";
const HEAD: &str = "a: { function: split, input: in, outputs: { out: mid } }";
const TAIL: &str = "b: { function: split, input: mid }";

#[test]
fn a_node_that_reads_nothing() {
    assert_eq!(nodes(&[WHOLE, "b: { function: split }"]), ["9: `it.b` reads nothing", "add `input: STREAM`"]);
}

#[test]
fn a_stream_that_nobody_writes() {
    assert_eq!(
        nodes(&["b: { function: split, input: mud }", HEAD]),
        ["8: nobody writes stream `mud`", "declare it under `streams` with a `topic`, or did you mean `mid`?"]
    );
}

#[test]
fn a_stream_with_two_writers() {
    assert_eq!(
        nodes(&[WHOLE, "b: { function: split, input: in }"]),
        [
            "9: stream `out` has two writers, `it.a` and `it.b`",
            "give each its own stream with `outputs: { FIELD: STREAM }`"
        ]
    );
}

#[test]
fn a_writer_and_a_reader_that_disagree_on_the_type() {
    assert_eq!(
        nodes(&[HEAD, "b: { function: batch_size, input: mid }"]),
        [
            "9: stream `mid` is a `alloc::string::String` in `it.a`, and a `u8` in `it.b`",
            "use one type on both sides, or put a node between them that converts it"
        ]
    );
}

#[test]
fn a_stream_that_is_neither_read_nor_an_output() {
    assert_eq!(
        nodes(&[HEAD, "b: { function: split, input: in }"]),
        [
            "8: `it.a` writes stream `mid`, which is neither read nor an output",
            "read it, declare it under `streams` with a `topic`, or discard it with `outputs: { out: null }`"
        ]
    );
}

#[test]
fn an_input_that_no_node_reads() {
    assert_eq!(
        refused("", "reads: [in, more]", &[WHOLE], ""),
        ["6: no node of `it` reads its input `more`", "remove it from `reads`, or give it to a node as `input`"]
    );
}

#[test]
fn an_output_that_no_node_writes() {
    assert_eq!(
        refused("", "writes: [more]", &[WHOLE], ""),
        ["6: no node of `it` writes its output `more`", "remove it from `writes`, or name it in a node's `outputs`"]
    );
}

#[test]
fn a_cycle() {
    assert_eq!(
        nodes(&[
            WHOLE,
            "b: { function: split, input: back, outputs: { out: forth } }",
            "c: { function: split, input: forth, outputs: { out: back } }"
        ]),
        [
            "10: the streams form a cycle: `it.c` -> `it.b` -> `it.c`",
            "remove one of its streams; a function can come back to a key with a timer"
        ]
    );
}

#[test]
fn an_id_with_other_characters() {
    assert_eq!(
        nodes(&["a.b: { function: split, input: in }"]),
        ["8: `a.b` is not a valid node name", "use 1 to 64 ASCII letters, digits, `_` and `-`"]
    );
}

#[test]
fn an_internal_stream_that_another_computation_reads() {
    assert_eq!(refused("", "", &[HEAD], TAIL), ["9: stream `mid` is internal to `it`", "add `writes: [mid]` to `it`"]);
}

#[derive(Clone, Serialize, Deserialize)]
struct Order {
    id: String,
}

#[function]
struct TakeOrder {
    out: Output<String>,
}

impl Process for TakeOrder {
    type Input = Order;

    fn process(&mut self, order: Order, at: At) -> Result {
        self.out.emit(at, order.id);
        Ok(())
    }
}

#[test]
fn an_input_that_lacks_the_key() {
    assert_eq!(
        refused("", "key: user", &["a: { function: take_order, input: in }"], ""),
        [
            "6: input `in` lacks the key `user`: `model::refusals::Order` has no field `user`: it has `id`",
            "key the computation by a field that every input has"
        ]
    );
}

#[test]
fn a_key_change_on_an_internal_stream() {
    assert_eq!(
        refused("mid: { key: . }", "", &[HEAD, TAIL], ""),
        [
            "4: stream `mid` is read inside `it`, where the key cannot change",
            "remove `key`, or move the reader to a computation of its own"
        ]
    );
}

#[test]
fn a_graph_with_a_function_parameters_or_timers_of_its_own() {
    for (name, value) in [("function", "split"), ("params", "{ n: 1 }"), ("timers", "{ alarm: wall_clock }")] {
        assert_eq!(
            refused("", &format!("{name}: {value}"), &[WHOLE], ""),
            [&format!("6: `{name}` cannot stand beside `nodes`"), "move it into the node that it is for"]
        );
    }
}

#[test]
fn an_event_time_on_an_internal_stream() {
    assert_eq!(
        refused("mid: { event_time: . }", "", &[HEAD, TAIL], ""),
        [
            "4: stream `mid` is internal, so its event time and watermark come from its parents",
            "set `event_time` and `disorder` on the input topic, or on the output of a computation in mode `source`"
        ]
    );
}

#[test]
fn a_swift_output_that_depends_on_a_timer() {
    let node = "a: { function: alarms, input: in, outputs: { out: { stream: out, depends_on: [alarm] } } }";
    assert_eq!(
        refused("", "mode: swift", &[node], ""),
        [
            "8: in `swift`, an output cannot depend on the timer or visit `alarm`",
            "remove it from `depends_on`, or use `mode: transform`"
        ]
    );
}

#[test]
fn a_function_that_is_not_registered() {
    assert_eq!(
        nodes(&["a: { function: splitt, input: in }"]),
        ["8: this program has no function `splitt`", "did you mean `split`?"]
    );
}
