//! The status and the probes, through a pipeline's life.

use potok_integration_tests::{ClosedPort, Kafka, PARTITIONS, Pipeline, Proxy, wait_until};
use serde_json::{Value, json};

use super::each;
use crate::fixtures::{Api, Load, TOKEN};
use crate::scenario::{Scenario, keys, round};

const NUMBER: &str = "number: { function: number, input: in }";

#[test]
fn any_copy_and_the_command_line_answer_for_the_whole_pipeline() {
    let mut load = Load::start(&Kafka::shared());
    // The copies share no token, and the command has none.
    let [mut a, mut b] = [load.instance("a").start(), load.instance("b").env("POTOK_HTTP_TOKEN", TOKEN).start()];
    let apis = [Api::of(&mut a), Api::of(&mut b).with("authorization", &format!("Bearer {TOKEN}"))];
    for api in &apis {
        assert_eq!(each(&api.await_healthy(2)["copies"], "instance"), json!(["a", "b"]));
        let status = api.await_status("rates, and a partition that holds time back", |status| {
            let holders = each(&status["partitions"], "holds_time_back");
            status["rates"]["written"].as_f64() > Some(0.0) && holders.as_array().unwrap().contains(&json!(true))
        });
        assert_eq!((&status["tasks"], status["partitions"].as_array().unwrap().len()), (&json!(4), 8));
    }
    let graph = apis[0].get("graph");
    assert_eq!(each(&graph["topics"], "role"), json!(["input", "output", "output", "repartition"]));
    assert_eq!(each(&graph["links"], "name"), json!(["readings", "relayed", "relayed", "sums", "windows"]));

    let text = load.instance("operator").command("status", &["--wait", "1m"], 0).log();
    for part in ["healthy, running", &load.input, &apis[0].url["http://".len()..], &apis[1].url["http://".len()..]] {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
    b.stop();
    assert_eq!(each(&apis[0].await_healthy(1)["copies"], "instance"), json!(["a"]));
    assert!(!b.log().contains(TOKEN));
    load.finish(|| a.stop());
}

#[test]
fn the_lifecycle_is_steered_and_a_pipeline_without_copies_still_has_a_status() {
    let mut run = Scenario::new(PARTITIONS, NUMBER);
    run.command("status", &[], 1).await_event("has never run");
    let mut process = run.start();
    let api = Api::of(&mut process);
    let order = |state: &str| assert_eq!(api.call("PUT", "lifecycle", json!({ "state": state }))["state"], state);
    run.check(round("", "1"));
    order("draining");
    api.await_status("the drain", |status| status["drained"] == true);
    run.ask(round("", "2"));
    api.await_status("the lag", |status| status["lag"] == keys().count() && status["health"] == "healthy");
    order("running");
    run.await_output();
    order("stopped");
    process.await_exit(0);

    let mut waiting = run.start();
    let api = Api::of(&mut waiting);
    wait_until("a waiting copy to be ready", || api.code("/readyz") == 200);
    assert_eq!(api.await_status("health", |status| status["health"] == "healthy")["state"], "stopped");
    api.call("PUT", "lifecycle", json!({ "state": "running" }));
    api.await_healthy(1);
    waiting.stop();

    run.write(round("", "").map(|(record, _)| record));
    let look = || run.command("status", &["--json", "--check"], 5).json_lines().remove(0);
    wait_until("the group to be empty", || look()["health"] == "down");
    assert_eq!(look()["lag"], keys().count());
}

#[test]
fn a_copy_that_cannot_be_reached_is_named_with_its_tasks() {
    let run = Scenario::new(PARTITIONS, NUMBER);
    let nowhere = ClosedPort::reserve();
    let mut hidden = run.instance("b").env("POTOK_HTTP_ADVERTISE", nowhere.address().to_string()).start();
    Api::of(&mut hidden).await_healthy(1);
    assert_eq!(run.command("status", &["--json"], 0).json_lines()[0]["health"], "unknown");

    let mut other = run.start();
    let status = Api::of(&mut other).await_status("two tasks with no owner in sight", |status| {
        each(&status["problems"], "kind") == json!(["unowned"])
            && status["copies"][0]["status"]["tasks"].as_array().unwrap().len() == 2
    });
    let detail = status["problems"][0]["detail"].as_str().unwrap();
    assert!(detail.starts_with(&format!("b at {}: ", nowhere.address())), "{detail}");
}

#[test]
fn probes_and_the_status_outlast_an_outage_of_kafka() {
    let (mut run, port) = (Scenario::new(1, NUMBER), ClosedPort::reserve());
    let mut process = run.instance("a").bootstrap(port.address()).start();
    let api = Api::of(&mut process);
    let is_stuck = |status: &Value, kind: &str| {
        status["health"] == "stuck" && each(&status["problems"], "kind").as_array().unwrap().contains(&json!(kind))
    };
    assert_eq!(
        ["/healthz", "/readyz", "/metrics", "/api/v1/parameters"].map(|path| api.code(path)),
        [200, 503, 200, 503]
    );
    let status = api.await_status("the outage", |status| is_stuck(status, "starting"));
    assert!(status["problems"][0]["detail"].as_str().unwrap().contains("cannot reach Kafka"), "{status}");

    let proxy = Proxy::start_on(port, &run.kafka);
    wait_until("readiness", || api.code("/readyz") == 200);
    proxy.disconnect();
    api.await_status("the second outage", |status| is_stuck(status, "kafka"));
    assert_eq!(["/healthz", "/readyz"].map(|path| api.code(path)), [200, 200]);
    assert!(api.send("GET", "/metrics", "").body().contains("potok_kafka_up"));

    proxy.reconnect();
    run.check(round("", "1"));
    api.await_healthy(1);
}

#[test]
fn wrong_settings_are_refused_and_the_server_can_be_turned_off() {
    let (pipeline, taken) = (Pipeline::example(&Kafka::shared(), "copy"), ClosedPort::reserve());
    let start = |name: &str, value: &str, status| pipeline.instance("a").env(name, value).run_to_end(status).log();
    assert!(start("POTOK_HTTP", "9464", 2).contains("write IP:PORT"));
    assert!(start("POTOK_HTTP", &taken.address().to_string(), 1).contains("cannot listen on"));
    assert!(start("POTOK_HTTP_ADVERTISE", "http://pod", 2).contains("write HOST or HOST:PORT"));
    let log = start("POTOK_HTTP_TOKEN", "hunter2", 2);
    assert!(log.contains("POTOK_HTTP_TOKEN") && !log.contains("hunter2"), "{log}");
    assert!(!start("POTOK_HTTP", "off", 0).contains("serving"));
}
