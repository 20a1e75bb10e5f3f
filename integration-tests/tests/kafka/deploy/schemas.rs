//! Schemas against the registry.

use std::fs;

use potok_integration_tests::{Instance, Kafka, Pipeline, Registry, repository};
use serde_json::json;

use super::{CHANGES, REFUSED, UNCHANGED, assert_found, assert_refused, report};

fn ledger() -> Pipeline {
    Pipeline::example(&Kafka::shared(), "ledger")
}

fn instance(pipeline: &Pipeline) -> Instance {
    pipeline.instance("a").env("POTOK_REGISTRY", Registry::shared().url())
}

/// Registers an example's schema for a topic, with one field of another type. Returns the subject.
fn register_with_text(pipeline: &Pipeline, name: &str, field: &str) -> String {
    let (topic, field) = (pipeline.topic(&format!("{name}s")), format!(r#""{field}", "type": "#));
    let schema = fs::read_to_string(repository().join(format!("schemas/examples/{name}.avsc"))).unwrap();
    let changed = schema.replace(&format!(r#"{field}"long""#), &format!(r#"{field}"string""#));
    assert_ne!(changed, schema);
    let _ = Registry::shared().encoder(&topic, &changed);
    format!("{topic}-value")
}

#[test]
fn apply_registers_the_schemas_of_outputs_once() {
    let mut pipeline = ledger();
    let topic = pipeline.topic("balances");
    let change = json!({ "action": "register_schema", "topic": topic, "subject": format!("{topic}-value") });
    assert_eq!(report(&instance(&pipeline), "plan", CHANGES)["changes"].as_array().unwrap().last(), Some(&change));

    pipeline.configure("registry", json!({ "register": false }));
    assert_refused(&instance(&pipeline), "unregistered_schema", &[&topic]);
    pipeline.edit("\"register\":false", "\"register\":true");
    assert_eq!(report(&instance(&pipeline), "apply", 0)["changes"].as_array().unwrap().last(), Some(&change));
    let _ = Registry::shared().decoder(&topic);
    assert_eq!(report(&instance(&pipeline), "apply", 0)["changes"], json!([]));
    pipeline.edit("\"register\":true", "\"register\":false");
    report(&instance(&pipeline), "plan", UNCHANGED);
}

#[test]
fn an_output_schema_that_its_subject_would_not_take_is_refused() {
    let pipeline = ledger();
    let subject = register_with_text(&pipeline, "balance", "balance");
    let rule = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build())
        .put(format!("{}/config/{subject}", Registry::shared().url()))
        .content_type("application/json")
        .send(json!({ "compatibility": "BACKWARD" }).to_string());
    rule.expect("the registry takes the rule");
    assert_refused(&instance(&pipeline), "incompatible_schema", &[&subject, "is incompatible"]);
}

#[test]
fn an_input_whose_writer_cannot_be_read_is_refused_but_a_run_with_dead_letters_starts() {
    let mut pipeline = ledger();
    let subject = register_with_text(&pipeline, "payment", "amount");
    let parts = [&subject, "cannot read version 1", "amount"];
    let letters = pipeline.spec.lines().find(|line| line.starts_with("dead_letters:")).unwrap().to_owned();
    pipeline.edit(&letters, "");
    assert_refused(&instance(&pipeline), "incompatible_schema", &parts);

    pipeline.configure("dead_letters", json!(true));
    assert_found(&report(&instance(&pipeline), "plan", REFUSED)["refusals"], "incompatible_schema", &parts);
    assert!(instance(&pipeline).run_to_end(0).log().contains("Such records become dead letters"));
}
