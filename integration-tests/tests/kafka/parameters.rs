//! Dynamic parameters and limits.

use std::time::{Duration, Instant};

use potok_integration_tests::{PARTITIONS, Record};
use serde_json::{Value, json};

use crate::fixtures::{RUNNING, TASKS};
use crate::scenario::{Scenario, await_version, round};

fn labels(partitions: i32) -> Scenario {
    Scenario::new(partitions, "label: { function: label, input: in, dynamic: { colour: red, size: 1 } }")
}

/// Deploys the spec, and checks which parameters it works with.
#[track_caller]
fn deploy(run: &mut Scenario, label: &str) {
    run.ask([(Record::new("key", ""), label)]);
    run.instance("a").run_to_end(0);
    run.assert_final_output();
}

/// Each version's number, reason and parameters.
fn history(run: &Scenario) -> Vec<Value> {
    let versions = run.command("params history", &[], 0).json_lines();
    versions.iter().map(|version| json!([version["version"], version["reason"], version["values"]["label"]])).collect()
}

#[test]
fn a_dynamic_parameter_reaches_two_processes() {
    let mut run = labels(PARTITIONS);
    let mut first = run.start();
    first.await_events(RUNNING, TASKS);
    let mut second = run.instance("b").start();
    second.await_events(RUNNING, TASKS / 2);
    run.check(round("", "red 1"));

    let version = run.order("params set", &["label", "colour=blue"]);
    await_version(&mut first, &version);
    await_version(&mut second, &version);
    run.check(round("", "blue 1"));
    assert_eq!(second.events(RUNNING).len(), TASKS / 2, "the change made a task load again");

    second.stop();
    run.crash(&mut first);
    run.ask(round("", "blue 1"));
    run.finish(&mut first);
}

#[test]
fn changes_are_versioned_and_can_be_rolled_back() {
    let mut run = labels(1);
    deploy(&mut run, "red 1");
    run.order("params set", &["label", "colour=blue", "size=2"]);
    run.order("params unset", &["label", "size"]);
    deploy(&mut run, "blue 0");
    let rolled_back = run.order("params rollback", &["2"]);
    deploy(&mut run, "blue 2");

    assert_eq!(run.order("params get", &[]), rolled_back);
    let versions = [
        json!([1, "deploy", { "colour": "red", "size": 1 }]),
        json!([2, "set", { "colour": "blue", "size": 2 }]),
        json!([3, "unset", { "colour": "blue" }]),
        json!([4, "rollback to 2", { "colour": "blue", "size": 2 }]),
    ];
    assert_eq!(history(&run), versions);
}

#[test]
fn a_change_that_names_a_version_is_stored_only_on_top_of_it() {
    let mut run = labels(1);
    deploy(&mut run, "red 1");
    let stored = run.order("params set", &["--if-version", "1", "label", "size=2"]);
    let mut stale = run.command("params set", &["--if-version", "1", "label", "size=3"], 1);
    stale.await_event("the current version is 2, not 1");
    run.command("params rollback", &["--if-version", "1", "1"], 1);
    assert_eq!(run.order("params get", &[]), stored);
}

#[test]
fn a_rejected_change_stores_nothing() {
    let mut run = labels(1);
    deploy(&mut run, "red 1");
    let control = run.pipeline.internal_topic("control");
    let before = run.kafka.ends(&control);
    let mistakes: [(_, &[_], _); 6] = [
        ("params set", &["label", "colour=blue", "weight=2"], "weight"),
        ("params set", &["label", "size=large"], "size"),
        ("params set", &["lable", "size=2"], "lable"),
        ("params set", &["label:limits", "batch_size=0"], "batch_size"),
        ("params unset", &["label", "weight"], "weight"),
        ("params rollback", &["7"], "no version 7"),
    ];
    for (command, arguments, named) in mistakes {
        run.command(command, arguments, 2).await_event(named);
    }
    assert_eq!(run.kafka.ends(&control), before);
    deploy(&mut run, "red 1");
}

#[test]
fn a_deployment_stores_only_the_values_that_its_spec_changes() {
    let mut run = labels(1);
    deploy(&mut run, "red 1");
    run.order("params set", &["label", "colour=blue"]);
    deploy(&mut run, "blue 1");
    run.edit("size: 1", "size: 5");
    deploy(&mut run, "blue 5");
    run.edit("colour: red", "colour: green");
    deploy(&mut run, "green 5");

    let versions = [
        json!([1, "deploy", { "colour": "red", "size": 1 }]),
        json!([2, "set", { "colour": "blue", "size": 1 }]),
        json!([3, "deploy", { "colour": "blue", "size": 5 }]),
        json!([4, "deploy", { "colour": "green", "size": 5 }]),
    ];
    assert_eq!(history(&run), versions);
}

#[test]
fn a_rate_limit_holds_work_back() {
    let mut run = labels(1);
    let mut process = run.start();
    run.check(round("", "red 1"));
    await_version(&mut process, &run.order("params set", &["label:limits", "rate=10"]));

    let began = Instant::now();
    run.check(round("", "red 1"));
    assert!(began.elapsed() >= Duration::from_millis(3_500), "40 inputs took only {:?}", began.elapsed());
    run.finish(&mut process);
}

#[test]
fn an_old_copy_that_looks_at_its_topics_again_leaves_a_newer_deployment_alone() {
    let mut run = Scenario::new(1, "label: { function: label, input: in, dynamic: { colour: red } }");
    let mut process = run.start();
    run.check(round("", "red 0"));

    run.edit("colour: red", "colour: blue");
    run.command("apply", &[], 0);
    run.kafka.add_partitions(&run.input, 2);
    process.await_events("task is running", 3);
    run.ask(round("", "blue 0"));
    run.finish(&mut process);
}
