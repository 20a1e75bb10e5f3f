//! A real registry: its references and rules, and one that is secured, read-only or failing.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use potok::components::Registry as _;
use potok_config::{Overrides, RegistrySpec, Spec};
use potok_integration_tests::{Certificates, Kafka, Pipeline, Registry, repository, unique_name, wait_for, wait_until};
use potok_registry::HttpRegistry;
use potok_schemas::{Codec, RegistryError, Standing};
use serde_json::{Value, json};

use crate::fixtures::{Gateway, Ledger};

const TOKEN: &str = "correct-horse-battery";

fn tls_settings(gateway: &Gateway) -> Value {
    let (key, certificate) = gateway.certificates.issue("potok");
    json!({ "url": gateway.url, "ca": gateway.certificates.authority(), "certificate": certificate, "private_key": key })
}

fn with(mut settings: Value, more: Value) -> Value {
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    settings
}

/// The registry can answer 500 while another test registers a schema.
#[track_caller]
fn patiently<T>(call: impl Fn() -> Result<T, RegistryError>) -> Result<T, RegistryError> {
    wait_for("the registry", || {
        Some(call()).filter(|answer| !matches!(answer, Err(error) if error.to_string().contains("answered 500")))
    })
}

/// A call that Potok itself never makes.
fn send(method: &str, path: &str, body: &Value) -> Value {
    let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let request = ureq::http::Request::builder().method(method).uri(format!("{}/{path}", Registry::shared().url()));
    let request = request.header("content-type", "application/json").body(body.to_string()).unwrap();
    let answer = wait_for("the registry", || {
        Some(http.run(request.clone())).filter(|it| !matches!(it, Err(ureq::Error::StatusCode(500))))
    });
    serde_json::from_reader(answer.unwrap().into_body().into_reader()).unwrap()
}

fn record(name: &str, fields: &[(&str, &str)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, ty)| json!({"name": name, "type": ty})).collect();
    json!({"type": "record", "name": name, "fields": fields}).to_string()
}

#[test]
fn a_secured_registry_that_fails_for_a_while_is_awaited_and_costs_no_record() {
    let (kafka, gateway) = (Kafka::shared(), Gateway::start(&format!("Bearer {TOKEN}")));
    let mut ledger = Ledger::with_payments(&kafka, 2_000);
    ledger.pipeline.configure("registry", with(tls_settings(&gateway), json!({"token": "${TOKEN}"})));
    let output = ledger.pipeline.topic("balances");
    gateway.fail_with(Some(500));
    let mut process = ledger.pipeline.instance("a").env("TOKEN", TOKEN).start();
    process.await_event("answered 500");

    let start = Instant::now();
    gateway.fail_with(Some(404));
    wait_until("the unknown id to be asked for again", || gateway.failed() >= 2);
    assert!(gateway.failed() as u64 <= 2 + start.elapsed().as_secs(), "{} requests", gateway.failed());
    assert_eq!(kafka.read(&output), []);

    gateway.fail_with(None);
    ledger.await_output();
    process.stop();
    assert_eq!(kafka.read(&ledger.pipeline.topic("ledger-dead-letters")), []);
    assert!(!process.log().contains(TOKEN) && !process.log().contains("PRIVATE KEY"));
}

#[test]
fn each_way_of_not_getting_in_is_told_apart() {
    // `ann:s3cret` in Base64.
    let gateway = Gateway::start("Basic YW5uOnMzY3JldA==");
    let (right, stranger) =
        (with(tls_settings(&gateway), json!({"user": "ann", "password": "s3cret"})), Certificates::generate());
    let ask = |change: Value| {
        let yaml =
            format!("name: p\nregistry: {}\ncomputations: {{ c: {{ function: f }} }}", with(right.clone(), change));
        let spec = Spec::parse(&yaml, Path::new("p.yaml"), &Overrides::default()).unwrap();
        let registry = HttpRegistry::new(&spec.registry.unwrap())?;
        patiently(|| registry.versions(&unique_name())).map_err(|error| error.to_string())
    };
    assert_eq!(ask(json!({})), Ok(vec![]));
    for (change, words) in [
        (json!({"password": "s3cret!"}), "answered 401"),
        (json!({"ca": null}), "check `registry.ca`"),
        (json!({"ca": stranger.authority()}), "check `registry.ca`"),
        (json!({"url": gateway.url.replace("127.0.0.1", "localhost")}), "the host in the URL"),
        (json!({"certificate": null, "private_key": null}), "is unavailable"),
        (json!({"private_key": stranger.issue("other").0}), "mismatch"),
    ] {
        let error = ask(change).expect_err(words);
        assert!(error.contains(words) && !error.contains("s3cret"), "{error}");
    }
}

#[test]
fn with_registering_off_a_pipeline_is_refused_until_its_schema_is_there() {
    let mut ledger = Ledger::with_payments(&Kafka::shared(), 100);
    ledger.pipeline.configure("registry", json!({"url": Registry::shared().url(), "register": false}));
    let (subject, client) = (
        format!("{}-value", ledger.pipeline.topic("balances")),
        HttpRegistry::new(&RegistrySpec::at(Registry::shared().url())).unwrap(),
    );
    let mut refused = ledger.pipeline.instance("a").start();
    refused.await_exit(1);
    assert!(refused.log().contains(&format!("`{subject}` does not have this schema")), "{}", refused.log());
    assert_eq!(patiently(|| client.versions(&subject)), Ok(vec![]));

    let schema: Value = serde_json::from_str(include_str!("../../../schemas/examples/balance.avsc")).unwrap();
    patiently(|| client.register(&subject, &schema.to_string())).unwrap();
    ledger.pipeline.instance("a").run_to_end(0);
    ledger.await_output();
    assert_eq!(patiently(|| client.versions(&subject)), Ok(vec![1]));
}

fn codec(topic: &str, schema: Option<&str>, register: bool) -> Codec {
    let registry = HttpRegistry::new(&RegistrySpec { register, ..RegistrySpec::at(Registry::shared().url()) }).unwrap();
    Codec::avro(schema, topic, Arc::new(registry)).unwrap()
}

#[test]
fn references_are_read_at_their_pinned_versions_and_found_again_when_written_out() {
    let topic = unique_name();
    let register = |subject: &str, schema: String, references: &[&str]| {
        let reference = |name| json!({"name": name, "subject": format!("{topic}-{name}"), "version": 1});
        let body = json!({"schema": schema, "references": references.iter().map(reference).collect::<Vec<_>>()});
        send("POST", &format!("subjects/{topic}-{subject}/versions"), &body)["id"].as_u64().unwrap() as u32
    };
    let sum = record("money.Sum", &[("cents", "long")]);
    register("money.Sum", sum.clone(), &[]);
    register("shop.Line", record("shop.Line", &[("price", "money.Sum")]), &["money.Sum"]);
    let id = register(
        "value",
        record("shop.Order", &[("line", "shop.Line"), ("total", "money.Sum")]),
        &["shop.Line", "money.Sum"],
    );
    register("money.Sum", record("money.Sum", &[("currency", "string"), ("cents", "long")]), &[]);

    let (bytes, order) = (
        [&[0][..], &id.to_be_bytes(), &[2, 4]].concat(),
        json!({"line": {"price": {"cents": 1}}, "total": {"cents": 2}}),
    );
    let mut reader = codec(&topic, None, false);
    let read = wait_for("the schema", || {
        Some(reader.decode(Some(&bytes))).filter(|read| !format!("{read:?}").contains("answered 500"))
    });
    assert_eq!(read, Ok(Some(order.clone())));

    let line = format!(r#"{{"type": "record", "name": "Line", "fields": [{{"name": "price", "type": {sum}}}]}}"#);
    let whole = record("shop.Order", &[("line", "LINE"), ("total", "money.Sum")]).replace(r#""LINE""#, &line);
    let (mut writer, mut written) = (codec(&topic, Some(&whole), false), Vec::new());
    patiently(|| writer.register()).unwrap();
    writer.encode(&order, &mut written).unwrap();
    assert_eq!(written, bytes);
}

#[test]
fn a_review_foretells_what_the_subject_does() {
    let (topic, first) = (unique_name(), record("R", &[("a", "long"), ("b", "long")]));
    let review = |schema: &str| patiently(|| codec(&topic, Some(schema), true).review()).unwrap().remove(0);
    let register = |schema: &str| patiently(|| codec(&topic, Some(schema), true).register());
    assert_eq!(review(&first).standing, Standing::Accepted);
    register(&first).unwrap();
    send("PUT", &format!("config/{topic}-value"), &json!({"compatibility": "BACKWARD"}));
    assert!(matches!(review(&first).standing, Standing::Registered(_)));

    let (narrower, retyped) = (record("R", &[("a", "long")]), record("R", &[("a", "string")]));
    let refused = review(&retyped);
    assert!(
        matches!((&refused.standing, &refused.unreadable[..]), (Standing::Incompatible(_), [(1, _)])),
        "{refused:?}"
    );
    assert!(matches!(register(&retyped), Err(RegistryError::Refused(_))));
    assert_eq!((review(&narrower).standing, review(&narrower).unreadable), (Standing::Accepted, vec![]));
    register(&narrower).unwrap();
}

#[test]
fn a_tests_pipeline_finds_the_files_that_its_schemas_refer_to() {
    let spec = "a: { schema_references: [@x, '/y', '@z'], b: [x] }\nschema_references:\n  - @x-1\n  - /y\nc:\n  - x\n";
    let folder = format!("{}/", repository().join("config/examples").display());
    assert_eq!(Pipeline::new(&Kafka::shared(), &spec.replace('@', "")).spec, spec.replace('@', &folder));
}
