//! The JSON Schema, as an editor uses it.

use std::fs;
use std::path::Path;

use jsonschema_valid::Config;
use potok_config::{json_schema, parse_value};

use crate::{parse, parse_with, with_node, with_sections};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What an editor finds wrong with a spec.
fn check(text: &str) -> Option<String> {
    let (schema, spec) = (json_schema(), parse_value(text).unwrap());
    let editor = Config::from_schema(&schema, None).unwrap();
    assert!(editor.validate_schema().is_ok());
    editor.validate(&spec).err().map(|errors| errors.map(|error| error.to_string()).collect())
}

#[test]
fn the_copy_in_the_repository_is_current() {
    let copy = fs::read_to_string(Path::new(ROOT).join("spec.schema.json")).unwrap();
    let is_current = serde_json::from_str::<serde_json::Value>(&copy).unwrap() == json_schema();
    assert!(is_current, "run `cargo run --bin potok -- schema > config/spec.schema.json`");
}

#[test]
fn every_example_fits() {
    let files = fs::read_dir(Path::new(ROOT).join("examples")).unwrap().map(|entry| entry.unwrap().path());
    let mut specs: Vec<_> = files.filter(|path| path.to_str().unwrap().ends_with(".yaml")).collect();
    specs.retain(|path| !path.to_str().unwrap().ends_with(".test.yaml"));
    assert!(specs.len() >= 5);
    for path in specs.into_iter().chain([Path::new(ROOT).join("tests/spec/full.yaml")]) {
        assert_eq!(check(&fs::read_to_string(&path).unwrap()), None, "{}", path.display());
    }
}

#[test]
fn what_the_reader_takes_fits() {
    for sections in [
        "workers: ${N}\nstandby: ${B}\nguarantee: ${G}\nmemory: 100000000",
        "kafka:\ntime:\ndead_letters: { topic: 123 }",
        "dead_letters: true\nregistry: { url: 'http://r', user: a, password: 7, register: false }",
        "topics: { format: json, configs: { retention.ms: -1, cleanup.policy: [delete] }, tasks: { managed: false } }",
        "streams: { a: { topic: a, format: json, start: { group: g }, disorder: 0, replication: 2 } }",
        "environments: { prod: { workers: null, streams: { a: null }, computations: { c: { mode: swift } } } }",
    ] {
        let text = with_sections(sections);
        parse_with(&text, &[("N", "2"), ("B", "true"), ("G", "at_least_once")]).unwrap();
        assert_eq!(check(&text), None, "{sections}");
    }
}

#[test]
fn common_mistakes_do_not_fit() {
    let sections = [
        "wokers: 2",
        "workers: many",
        "workers: 0",
        "guarantee: twice",
        "standby: maybe",
        "kafka: { properties: { a: { path: b } } }",
        "topics: { changelog: { partitions: 3 } }",
        "streams: { a: { topic: a, format: xml } }",
        "streams: { a: { topic: a, format: json, event_time: { field: at, units: seconds } } }",
        "environments: { prod: { stream: {} } }",
    ];
    let nodes = ["inptu: a", "timers: { t: sundial }", "limits: { batch: 1 }", "lookups: { l: { topic: a } }"];
    for text in sections.map(with_sections).into_iter().chain(nodes.map(with_node)) {
        assert!(parse(&text).is_err() && check(&text).is_some(), "{text}");
    }
}
