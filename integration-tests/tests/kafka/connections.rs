//! Servers that are out of reach, or ask for a password.

use std::time::{Duration, Instant};

use potok_integration_tests::{ClosedPort, Instance, Kafka, Process, Proxy, Registry, assert_holds};
use serde_json::{Value, json};

use crate::fixtures::{Latest, Ledger};

/// Starts a copy, which must soon log `complaint` and then stay up.
#[track_caller]
fn start_complaining(instance: &Instance, complaint: &str) -> Process {
    let start = Instant::now();
    let mut process = instance.start();
    process.await_event(complaint);
    assert!(start.elapsed() < Duration::from_secs(15), "it took {:?} to complain", start.elapsed());
    assert_holds("the process keeps trying", Duration::from_secs(2), || process.is_running());
    process
}

#[test]
fn an_unreachable_broker_is_reported_and_awaited() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let port = ClosedPort::reserve();
    let mut process = start_complaining(&latest.pipeline.instance("a").bootstrap(port.address()), "cannot reach Kafka");

    let _proxy = Proxy::start_on(port, &kafka);
    latest.finish(&mut process);
}

#[test]
fn an_unreachable_registry_is_reported_and_awaited() {
    let ledger = Ledger::with_payments(&Kafka::shared(), 100);
    let port = ClosedPort::reserve();
    let instance = ledger.pipeline.instance("a").env("POTOK_REGISTRY", Registry::url_at(port.address()));
    let mut process = start_complaining(&instance, "registry");

    port.forward_to(Registry::shared().address());
    ledger.await_output();
    process.stop();
}

/// A copy that logs in with `password`, written as in a spec.
fn with_sasl(latest: &mut Latest, password: Value) -> Instance {
    let properties = json!({
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": Kafka::USER,
        "sasl.password": password,
    });
    latest.pipeline.configure("kafka", json!({ "properties": properties }));
    latest.pipeline.instance("a").bootstrap(latest.pipeline.kafka.sasl_address())
}

#[test]
fn a_password_from_a_file_is_used_and_never_printed() {
    let mut latest = Latest::new(&Kafka::shared());
    let file = latest.pipeline.file("password", &format!("{}\n", Kafka::PASSWORD));
    let mut process = with_sasl(&mut latest, json!({ "file": file })).start();
    latest.finish(&mut process);
    assert!(!process.log().contains(Kafka::PASSWORD));
}

#[test]
fn a_password_from_the_environment_is_used_and_never_printed() {
    let mut latest = Latest::new(&Kafka::shared());
    let mut process = with_sasl(&mut latest, json!("${KAFKA_PASSWORD}")).env("KAFKA_PASSWORD", Kafka::PASSWORD).start();
    latest.finish(&mut process);
    assert!(!process.log().contains(Kafka::PASSWORD));
}

#[test]
fn a_wrong_password_is_reported_and_never_printed() {
    let wrong = "mistyped-horse-battery";
    let mut latest = Latest::new(&Kafka::shared());
    let mut process = with_sasl(&mut latest, json!("${KAFKA_PASSWORD}")).env("KAFKA_PASSWORD", wrong).start();
    process.await_event("authentication");
    assert!(!process.log().contains(wrong));
}
