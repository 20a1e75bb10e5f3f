//! Counts, content, headers, dead letters and metrics.

use potok::prelude::*;
use potok::testing::{Harness, Pipeline, Rejected, TestRecord, secs};
use serde_json::{Value, json};

use super::{complaint, sorter, word_count};
use crate::support::*;

fn sorted(texts: &[&str]) -> Result<Pipeline> {
    let mut it = Pipeline::builder(&sorter()).dead_letters().start()?;
    texts.iter().for_each(|text| it.say("k", 1, text));
    it.run()?;
    Ok(it)
}

#[test]
fn counts_are_of_what_was_not_taken() -> Result {
    let mut it = sorted(&["1", "2", "x"])?;
    it.assert_count("out", 2);
    assert_eq!(
        complaint(|| it.assert_count("other", 2)),
        "the count differs (- wanted, + got):\n- {\"other\":2}\n+ {\"other\":1}"
    );
    it.assert_values("out", [1, 2]);
    it.assert_count("out", 0);
    Ok(())
}

#[test]
fn all_went_to_an_output_only_if_the_others_and_the_dead_letters_are_empty() -> Result {
    sorted(&["1", "2"])?.assert_all_to("out", 2);
    let mut it = sorted(&["1", "x", "!"])?;
    assert_eq!(
        complaint(|| it.assert_all_to("out", 1)),
        r#"not all went to `out` as wanted (- wanted, + got):
+ {"dead letters":1}
+ {"other":1}
  {"out":1}"#
    );
    Ok(())
}

#[test]
fn values_differ_line_by_line() -> Result {
    let mut it = sorted(&["a", "b", "c"])?;
    assert_eq!(
        complaint(|| it.assert_values("other", ["a", "c"])),
        r#"the records of `other` differ: wanted 2, got 3 (- wanted, + got):
  {"value":"a"}
+ {"value":"b"}
  {"value":"c"}"#
    );
    let mut it = sorted(&["a"])?;
    assert!(complaint(|| it.assert_records("other", [])).ends_with(r#"+ {"key":"k","value":"a"}"#));
    Ok(())
}

#[test]
fn each_part_of_a_record_is_compared_if_it_is_stated() -> Result {
    let right = TestRecord::new(1.5).key("k").time(secs(1)).header("was", "1.50").without_header("h").partition(0);
    sorted(&["1.50"])?.assert_records("out", [right]);
    sorted(&["1.50"])?.assert_records("out", [TestRecord::any()]);
    let wrong = [
        (TestRecord::tombstone(), r#"{"value":null}"#, r#"{"value":1.5}"#),
        (TestRecord::any().without_key(), r#"{"key":null}"#, r#"{"key":"k"}"#),
        (TestRecord::any().time(secs(2)), r#"{"time":2000}"#, r#"{"time":1000}"#),
        (TestRecord::any().header("h", "v"), r#"{"headers":{"h":"v"}}"#, r#"{"headers":{"h":null}}"#),
        (TestRecord::any().without_header("was"), r#"{"headers":{"was":null}}"#, r#"{"headers":{"was":"1.50"}}"#),
        (TestRecord::any().partition(1), r#"{"partition":1}"#, r#"{"partition":0}"#),
        (TestRecord::any().parents(["in#1"]), r#"{"parents":["in#1"]}"#, r#"{"parents":["in#0"]}"#),
    ];
    for (record, wanted, got) in wrong {
        let mut it = sorted(&["1.50"])?;
        let shown = complaint(|| it.assert_records("out", [record]));
        assert!(shown.ends_with(&format!("\n- {wanted}\n+ {got}")), "{shown}");
    }
    Ok(())
}

#[function]
struct EchoJson {
    out: Output<Value>,
}

impl Process for EchoJson {
    type Input = Value;

    fn process(&mut self, value: Value, at: At) -> Result {
        self.out.emit(at, value);
        Ok(())
    }
}

#[test]
fn some_fields_of_a_value_can_be_stated() -> Result {
    let mut it = Harness::<EchoJson>::new("")?;
    let mut echo = |fields: Value| {
        it.send("k", secs(1), json!({ "id": 7, "user": { "name": "ann", "age": 30 } }));
        it.run().unwrap();
        it.assert_records("out", [TestRecord::containing(fields)]);
    };
    echo(json!({ "user": { "name": "ann" } }));
    let shown = complaint(|| echo(json!({ "id": 8, "user": { "nme": null } })));
    assert!(
        shown.ends_with("- {\"value\":{\"id\":8,\"user\":{\"nme\":null}}}\n+ {\"value\":{\"id\":7,\"user\":{}}}"),
        "{shown}"
    );
    Ok(())
}

#[test]
fn across_partitions_only_each_keys_order_counts() -> Result {
    let mut it = Pipeline::builder(&word_count()).partitions(4).start()?;
    let count = |word: &str, count: u32| TestRecord::new(format!("{word}={count}")).key(word);
    it.say("", 1, "d a c a b");
    it.run()?;
    it.assert_records_by_key("out", [count("d", 1), count("a", 1), count("c", 1), count("a", 2), count("b", 1)]);
    it.say("", 1, "a a");
    it.run()?;
    assert!(complaint(|| it.assert_records_by_key("out", [count("a", 4), count("a", 3)])).contains("differ"));
    assert!(complaint(|| it.assert_records_by_key("out", [TestRecord::any()])).contains("give each its `key`"));
    Ok(())
}

#[test]
fn a_stream_with_no_topic_can_be_read() -> Result {
    let mut it = Pipeline::new(&word_count())?;
    it.say("line", 1, "a b");
    it.run()?;
    it.assert_records("words", [TestRecord::new("a").key("a").time(secs(1)), TestRecord::new("b").key("b")]);

    let nodes = "a: { function: split, input: in, outputs: { out: mid } }, b: { function: count, input: mid }";
    let mut it = Pipeline::new(&spec(&format!("it: {{ nodes: {{ {nodes} }} }}")))?;
    it.say("k", 1, "taken back");
    it.abort()?;
    it.assert_count("mid", 0);
    it.run()?;
    assert_eq!(it.take::<String>("mid"), ["taken", "back"]);
    Ok(())
}

#[test]
fn dead_letters_have_their_record_and_cause() -> Result {
    let rejected = Rejected {
        node: "it".to_owned(),
        cause: "it shouts".to_owned(),
        key: Some("k".to_owned()),
        value: Some(br#""!""#.to_vec()),
        parents: vec!["in#1".to_owned()],
    };
    assert_eq!(sorted(&["1", "!"])?.take_dead_letters(), [rejected]);

    let mut it = sorted(&["!"])?;
    it.send_all("in", [TestRecord::bytes("{")]);
    it.run()?;
    it.assert_dead_letters([(TestRecord::new("!").key("k"), "shouts"), (TestRecord::bytes("{"), "cannot be read")]);
    it.assert_dead_letters([]);
    it.assert_metric("it", "dead_letters", 2);

    let mut it = sorted(&["!"])?;
    assert_eq!(
        complaint(|| it.assert_dead_letters([(TestRecord::new("!"), "whispers")])),
        r#"the dead letters differ: wanted 1, got 1 (- wanted, + got):
- {"cause":"whispers","value":"!"}
+ {"cause":"it shouts","value":"!"}"#
    );
    let mut without = Pipeline::new(&sorter())?;
    assert!(complaint(|| without.assert_dead_letters([])).contains("add `dead_letters: true`"));
    Ok(())
}

#[test]
fn metrics_are_zero_until_measured_and_have_to_exist() -> Result {
    sorted(&[])?.assert_metric("it", "sorted", 0);
    let it = sorted(&["x", "2.5"])?;
    it.assert_metric("it", "sorted", 2);
    it.assert_metric("it", "last_number", 2.5);
    it.assert_metric("it/in", "late_messages", 0);
    assert_eq!(
        complaint(|| it.assert_metric("it", "sorted", 3)),
        "the metric `it.sorted` differs (- wanted, + got):\n- 3\n+ 2"
    );
    assert!(complaint(|| it.assert_metric("it", "sortd", 0)).ends_with("did you mean `it.sorted`?"));
    Ok(())
}
