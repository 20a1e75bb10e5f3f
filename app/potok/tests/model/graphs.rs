//! Several nodes in one computation.

use std::sync::{Arc, Mutex};

use potok::prelude::*;
use potok::testing::{Harness, Pipeline, secs};

use crate::support::*;

fn graph(nodes: &str) -> String {
    spec(&format!("it: {{ nodes: {{ {} }} }}", nodes.replace('\n', ",")))
}

#[function]
struct Sign {
    log: Service<Mutex<Vec<String>>>,
    out: Output<String>,
}

impl Process for Sign {
    type Input = String;

    fn process(&mut self, text: String, at: At) -> Result {
        self.log.lock().unwrap().push(at.task().node.to_owned());
        self.out.emit(at, text);
        Ok(())
    }
}

#[test]
fn nodes_run_in_topological_order_with_ties_by_id_and_need_no_topic() -> Result {
    let log = Arc::new(Mutex::new(Vec::<String>::new()));
    let yaml = graph(
        "z: { function: sign, input: in, outputs: { out: null } }
         a: { function: sign, input: mid }
         m: { function: sign, input: in, outputs: { out: mid } }",
    );
    let mut it = Pipeline::builder(&yaml).service("log", log.clone()).start()?;
    it.say("k", 1, "x");
    assert_eq!(it.ran(), ["x"]);
    assert_eq!(*log.lock().unwrap(), ["m", "a", "z"]);
    assert_eq!(it.topics(), ["test.changelog", "test.tasks", "test.control", "test.dead-letters", "in", "out"]);
    Ok(())
}

#[derive(Input)]
enum Both {
    Made(String),
    Original(String),
}

#[function]
struct Gather {
    out: Output<String>,
}

impl Process for Gather {
    type Input = Both;

    fn process(&mut self, (Both::Made(text) | Both::Original(text)): Both, at: At) -> Result {
        self.out.emit(at, text);
        Ok(())
    }
}

#[test]
fn a_node_sees_messages_in_the_order_of_their_causes_and_an_input_before_what_was_made_of_it() -> Result {
    let mut it = Pipeline::new(&graph(
        "split: { function: split, input: in, outputs: { out: words } }
         gather: { function: gather, inputs: { made: words, original: in } }",
    ))?;
    it.say("a", 2, "1 2");
    it.say("b", 1, "3 4");
    assert_eq!(it.ran(), ["1 2", "1", "2", "3 4", "3", "4"]);
    Ok(())
}

#[test]
fn two_nodes_that_run_one_function_have_their_own_parameters_state_and_timers() -> Result {
    let mut it = Pipeline::new(&graph(
        "slow: { function: delay, input: in, params: { by: 20s }, outputs: { out: slow } }
         fast: { function: delay, input: in, params: { by: 10s }, outputs: { out: fast } }
         both: { function: gather, inputs: { made: slow, original: fast }, outputs: { out: mid } }
         probe: { function: probe, input: mid }",
    ))?;
    it.say("a", 1, "x");
    it.say("a", 6, "y");
    it.advance_watermark(secs(99))?;
    assert_eq!(it.out(), ["x time 11 mark 11", "y time 16 mark 16", "x time 21 mark 21", "y time 26 mark 26"]);
    Ok(())
}

#[test]
fn an_output_without_a_permitted_parent_fails() -> Result {
    let mut it = Harness::<Gather>::new("outputs: { out: { stream: out, depends_on: [made] } }")?;
    it.send("a", secs(1), Both::Made("x".to_owned()));
    it.send("a", secs(2), Both::Original("y".to_owned()));
    let message = failure(it.run());
    let start =
        "`gather` failed at topic in-original partition 0 offset 0, key \"a\": output `out`: its parent is not one";
    assert!(message.starts_with(start), "{message}");
    assert_eq!(it.out(), ["x"]);
    Ok(())
}

#[test]
fn an_output_follows_only_the_watermarks_that_it_depends_on() -> Result {
    for (depends_on, expected) in [("[made]", "x time 9 mark 9"), ("[made, original]", "x time 9 mark ?")] {
        let computation = format!(
            "it: {{ nodes: {{ b: {{ function: probe, input: mid }}, a: {{ function: gather, \
             inputs: {{ made: in, original: quiet }}, outputs: {{ out: {{ stream: mid, depends_on: {depends_on} }} }} }} }} }}"
        );
        let mut it = Pipeline::new(&spec_with("disorder: 0", "quiet: { topic: quiet, format: json }", &computation))?;
        it.say("a", 9, "x");
        assert_eq!(it.ran(), [expected]);
    }
    Ok(())
}

#[function]
struct Rekey {
    out: Output<String>,
}

impl Process for Rekey {
    type Input = String;

    fn process(&mut self, text: String, at: At) -> Result {
        self.out.emit_with(at, String::new(), Emit::new().key(text));
        Ok(())
    }
}

#[test]
fn a_function_can_set_the_key_of_a_stored_message_but_not_of_one_in_memory() -> Result {
    let nodes = "a: { function: rekey, input: in, outputs: { out: mid } }\nb: { function: count, input: mid }";
    let [mut stored, mut in_memory] = [Pipeline::new(&spec(nodes))?, Pipeline::new(&graph(nodes))?];
    stored.say("old", 1, "new");
    assert_eq!(stored.ran(), ["new=1"]);
    in_memory.say("old", 1, "new");
    assert!(failure(in_memory.run()).ends_with("cannot change its key; give the stream a `key`"));
    Ok(())
}

#[function]
struct Fan {
    many: Output<u8>,
}

impl Process for Fan {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        (0..50_000).for_each(|_| self.many.emit(at, 0));
        Ok(())
    }
}

#[function]
struct BatchSize {
    out: Output<usize>,
}

impl ProcessBatch for BatchSize {
    type Input = u8;

    async fn process_batch(&mut self, batch: Batch<'_, u8>) -> Result {
        self.out.emit(batch.entries().next().unwrap().1, batch.len());
        Ok(())
    }
}

#[test]
fn batches_shrink_under_a_large_fan_out() -> Result {
    let mut it = Pipeline::new(&graph("a: { function: fan, input: in }\nb: { function: batch_size, input: many }"))?;
    (0..5).for_each(|_| it.say("a", 1, ""));
    it.run()?;
    assert_eq!(it.take::<usize>("out"), [100_000, 100_000, 50_000]);
    Ok(())
}
