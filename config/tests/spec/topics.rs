//! Topics' settings, and environments.

use std::path::Path;

use potok_config::{Format, Overrides, Spec, SpecError};

use crate::{assert_refused, node, parse, with_sections};

fn in_environment(text: &str, name: &str) -> Result<Spec, SpecError> {
    let overrides = Overrides { environment: Some(name.to_owned()), ..Overrides::default() };
    Spec::parse_with_variables(text, Path::new("p.yaml"), &overrides, |_| None)
}

#[test]
fn configs_are_given_in_kafkas_spelling() {
    for (written, name, value) in [
        ("retention.ms: 1d 12h", "retention.ms", "129600000"),
        ("retention.ms: '-1'", "retention.ms", "-1"),
        ("segment.bytes: 64MiB", "segment.bytes", "67108864"),
        ("retention.bytes: 9007199254740993", "retention.bytes", "9007199254740993"),
        ("cleanup.policy: [compact, delete]", "cleanup.policy", "compact,delete"),
        ("preallocate: True", "preallocate", "true"),
    ] {
        let spec = parse(&with_sections(&format!("topics: {{ configs: {{ {written} }} }}"))).unwrap();
        assert_eq!(*spec.topics.shared.configs[name], value);
    }
}

#[test]
fn the_shared_format_is_for_topics_without_their_own() {
    let streams = "streams: { a: { topic: a }, b: { topic: b, format: text }, c: { key: id } }";
    let spec = parse(&with_sections(&format!("topics: {{ format: json }}\n{streams}"))).unwrap();
    let formats: Vec<_> = spec.streams.values().map(|stream| stream.format.map(|format| format.value)).collect();
    assert_eq!(formats, [Some(Format::Json), Some(Format::Text), None]);
}

#[test]
fn wrong_settings_are_refused_with_their_line() {
    for (sections, message, mend) in [
        ("topics: { partitions: 3 }", "`partitions` is not a key of `topics`", "top level"),
        ("topics: { replication: 0 }", "out of range", "from 1"),
        ("topics: { configs: { retention.ms: soon } }", "a whole number or a duration", ""),
        ("topics: { configs: { retention: { ms: 1 } } }", "a single value", "keep the dots"),
        ("topics: { configs: { 'a b': 1 } }", "not the name of a topic config", "retention.ms"),
        ("topics: { configs: { a: \"x\\ny\" } }", "not a config's value", "one line"),
        ("topics: { changelog: { configs: { cleanup.policy: delete } } }", "must be `compact`", "remove"),
        ("topics: { repartition: { configs: { cleanup.policy: compact } } }", "must be `delete`", "remove"),
        ("streams: { a: { managed: false } }", "needs a `topic`", "topic: NAME"),
        ("environments: { prod: { stream: {} } }", "unknown key `stream`", "streams"),
        ("environments: { prod: { environments: {} } }", "unknown key `environments`", ""),
    ] {
        assert_refused(&with_sections(sections), 2, message, mend);
    }
}

const SPEC: &str = "\
name: p
workers: 2
streams:
  a: { topic: a, format: json, partitions: 2, configs: { retention.ms: 1s, segment.ms: 1s } }
computations:
  c: { function: f, input: a, outputs: { kept: a, debug: a } }
environments:
  prod: &prod
    workers: null
    streams:
      a: { partitions: 12, configs: { retention.ms: 2s, segment.ms: null, flush.ms: 3s } }
    computations: { c: { outputs: { debug: null } } }
  canary: { <<: *prod, name: canary }
  secret: { kafka: { properties: { sasl.password: hunter2, sasl.username: '${USER_NAME}' } } }
  wrong: { workers: 0 }
";

#[test]
fn an_environment_replaces_only_what_it_names() {
    assert_eq!(parse(SPEC).unwrap().streams.get("a").unwrap().partitions.unwrap().value, 2);
    for text in [SPEC.to_owned(), format!("\u{feff}{}", SPEC.replace('\n', "\r\n\r\n"))] {
        let spec = in_environment(&text, "canary").unwrap();
        let stream = spec.streams.get("a").unwrap();
        let configs: Vec<_> = stream.settings.configs.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!((&*spec.name, spec.workers, stream.partitions.unwrap().value), ("canary", None, 12));
        assert_eq!(configs, ["flush.ms=3000", "retention.ms=2000"]);
        assert_eq!(
            node(&spec).outputs.values().map(|output| output.stream.is_some()).collect::<Vec<_>>(),
            [true, false]
        );
    }
}

#[test]
fn a_mistake_in_an_environment_has_its_own_line_and_shows_no_secret() {
    for (name, line, part) in
        [("wrong", 15, "out of range"), ("secret", 14, "`USER_NAME` is not set"), ("prd", 7, "`prod`")]
    {
        let error = in_environment(SPEC, name).unwrap_err();
        let shown = error.to_string();
        assert!(error.place().line == line && shown.contains(part) && !shown.contains("hunter2"), "{shown}");
    }
}
