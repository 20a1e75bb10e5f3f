//! A function, a graph or part of a pipeline; parameters, variables and services; valid and invalid specs.

use std::sync::Arc;

use potok::prelude::*;
use potok::testing::{Harness, Pipeline, TestRecord};
use serde::Deserialize;

use super::{complaint, word_count};
use crate::support::*;

#[derive(Deserialize)]
struct Brackets {
    open: String,
    close: String,
}

#[derive(Deserialize)]
struct Repeats {
    times: usize,
}

#[service]
#[derive(Deserialize)]
struct Filling {
    text: String,
}

impl Provider for Filling {
    type Service = String;

    async fn build(&self) -> Result<Arc<String>> {
        Ok(Arc::new(self.text.clone()))
    }
}

/// Shows its parameters and its service.
#[function]
struct Enclose {
    brackets: Params<Brackets>,
    repeats: Dynamic<Repeats>,
    filling: Service<String>,
    out: Output<String>,
}

impl Process for Enclose {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let Brackets { open, close } = &*self.brackets;
        self.out.emit(at, format!("{open}{}{close}", self.filling.repeat(self.repeats.times)));
        Ok(())
    }
}

pub(super) fn enclose() -> String {
    single("enclose", "params: { open: (, close: '${KIT_CLOSE:-)}' }, dynamic: { times: 1 }")
        + "services: { filling: { type: filling, text: real } }\n"
        + "environments: { other: { services: { filling: { text: other } } } }\n"
}

#[test]
fn parameters_variables_environments_and_services_can_be_changed() -> Result {
    let builder = Pipeline::builder(&enclose());
    let changed = [
        (builder.clone(), "(realreal)"),
        (builder.clone().params("it", "open: <"), "<realreal)"),
        (builder.clone().variable("KIT_CLOSE", ">"), "(realreal>"),
        (builder.clone().environment("other"), "(otherother)"),
        (builder.clone().service("filling", Arc::new("fake".to_owned())), "(fakefake)"),
    ];
    for (builder, wanted) in changed {
        let mut it = builder.start()?;
        it.set_dynamic("it", "times: 2")?;
        it.say("k", 1, "");
        assert_eq!(it.ran(), [wanted]);
    }
    builder.clone().params("it", "opne: <").assert_invalid("did you mean `open`");
    assert!(failure(builder.params("its", "open: <").start().map(drop)).ends_with("did you mean `it`?"));
    Ok(())
}

#[test]
fn a_graph_needs_no_streams() -> Result {
    let mut it = Pipeline::graph(
        "
        nodes:
          split: { function: split, input: lines, outputs: { out: words } }
          note: { function: annotate, input: words, lookups: { notes: { stream: notes } } }",
    )
    .start()?;
    it.seed("notes", "k", Some(3));
    it.send("lines", "k", "a b".to_owned());
    it.run()?;
    it.assert_values("words", ["a", "b"]);
    it.assert_all_to("out", 2);
    it.assert_values("out", ["a Some(3)", "b Some(3)"]);
    Ok(())
}

#[test]
fn part_of_a_pipeline_runs_alone() -> Result {
    let mut count = Pipeline::builder(&word_count()).only(["count"]).partitions(2).start()?;
    count.send_all("words", ["a b", "a b"].map(TestRecord::new));
    assert_eq!(count.ran(), ["a b=1", "a b=2"]);

    let nodes = "a: { function: split, input: in, outputs: { out: mid } }, b: { function: count, input: mid }";
    let graph = Pipeline::builder(&spec(&format!("it: {{ reads: [in], nodes: {{ {nodes} }} }}")));
    let (mut a, mut b) = (graph.clone().only(["it.a"]).start()?, graph.clone().only(["it.b"]).start()?);
    a.say("k", 1, "x y");
    a.run()?;
    b.send_output::<String>("mid", &mut a, "mid");
    assert_eq!(b.ran(), ["k=1", "k=2"]);
    assert!(failure(graph.only(["it.c"]).start().map(drop)).contains("no computation or node `it.c`"));
    Ok(())
}

#[test]
fn a_configuration_is_asserted_valid_or_invalid() {
    let (valid, invalid) = (Pipeline::builder(&single("pass", "")), Pipeline::builder(&single("pas", "")));
    valid.assert_valid();
    invalid.assert_invalid("did you mean `pass`");
    assert_eq!(
        complaint(|| valid.assert_invalid("cycle")),
        "the spec's check differs (- wanted, + got):\n- it is refused with \"cycle\"\n+ it is valid"
    );
    assert!(complaint(|| invalid.assert_valid()).contains("- it is valid\n+ it is refused: spec.yaml:5:"));
    // The refusal quotes the line, which has this word.
    assert!(complaint(|| invalid.assert_invalid("input")).contains("+ it is refused"));
    assert!(complaint(|| invalid.assert_invalid(" ")).starts_with("every refusal has these words"));

    Harness::<Count>::assert_valid("state: { total: { ttl: 1h } }");
    Harness::<Count>::assert_invalid("state: { totals: { ttl: 1h } }", "has no state `totals`");
    assert!(complaint(|| Harness::<Count>::assert_valid("mode: source")).contains("has no state"));
}
