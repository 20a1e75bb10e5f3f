use serde::Deserialize;

use crate::{parse, parse_with, with_node, with_sections};

#[test]
fn no_error_shows_a_secret() {
    for sections in [
        "kafka:\n  properties: { sasl.password: hunter2, acks: 1 }",
        "kafka:\n  properties: { sasl.password:hunter2 }",
        "kafka:\n  properties:\n    sasl.password: \"hunter2",
        "kafka:\n  properties:\n    sasl.password: !hunter2",
        "kafka:\n  properties:\n    sasl.password: *hunter2",
        "kafka:\n  properties:\n    sasl.password: { file: hunter2 }",
        "kafka:\n  properties:\nsasl.password: hunter2",
        "kafak: { properties: { sasl.password: hunter2 } }",
        "  kafka: { properties: { sasl.password: hunter2 } }",
        "registry: https://user:hunter2@host",
        "registry:\n  url: user:hunter2@host",
        "services:\n# comment\n  db: { password: hunter2 }",
        "streams:\n  services:\n    db: { password: hunter2 }",
        "memory: &secret hunter2\nkafka: { properties: { sasl.password: *secret } }",
    ] {
        let error = parse(&with_sections(sections)).expect_err(sections);
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
    let error = parse("{\nname: a b, kafka: { properties: { sasl.password: hunter2 }\n}").unwrap_err();
    assert!(!error.to_string().contains("hunter2"), "{error}");
}

#[test]
fn lines_after_a_secret_section_are_shown() {
    let error = parse(&with_sections("kafka:\n  bootstrap: b\nworkers: 0")).unwrap_err();
    assert!(error.to_string().contains("4 | workers: 0"), "{error}");
}

#[test]
fn no_error_shows_a_variable() {
    for text in [
        with_sections("instance: ${X}"),
        with_sections("memory: ${X}"),
        with_sections("guarantee: ${X}"),
        with_sections("streams: { a: { topic: a, format: avro, schema: '${X}' } }"),
        with_node("visit_every: ${X}"),
        with_node("limits: { rate: '${X}' }"),
    ] {
        let error = parse_with(&text, &[("X", "hunter2!")]).unwrap_err().to_string();
        assert!(error.contains("${X}") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn debug_output_shows_no_secret() {
    let sections = "kafka: { properties: { sasl.password: hunter2 } }\nregistry: { url: 'http://u:hunter2@h' }\n\
                    services: { db: { type: t, password: hunter2 } }";
    assert!(!format!("{:?}", parse(&with_sections(sections)).unwrap()).contains("hunter2"));
}

#[test]
fn a_types_own_error_is_redacted() {
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "String")]
    struct Url;

    impl TryFrom<String> for Url {
        type Error = String;

        fn try_from(text: String) -> Result<Self, String> {
            Err(format!("bad URL {text:?}"))
        }
    }

    let spec = parse(&with_sections("services: { db: { type: t, url: 'u:hunter2\"@h' } }")).unwrap();
    let settings = &spec.services.get("db").unwrap().settings;
    let error = settings.parse::<std::collections::BTreeMap<String, Url>>().unwrap_err();
    assert_eq!(error.message, "`url`: bad URL \"…\"");
}
