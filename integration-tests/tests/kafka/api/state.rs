//! A key's state.

use potok_integration_tests::{PARTITIONS, Proxy, Record};
use serde_json::{Value, json};

use crate::fixtures::Api;
use crate::scenario::{Scenario, keys, round};

const NUMBER: &str = "number: { function: number, input: in }";

fn count(api: &Api, key: &str) -> Value {
    api.get(&format!("state?key={key}"))["states"][0]["entries"][0]["value"].clone()
}

#[test]
fn any_copy_and_the_command_line_give_any_key() {
    let mut run = Scenario::new(PARTITIONS, NUMBER);
    let mut first = run.start();
    run.check(round("", "1"));
    first.stop();
    let [mut a, mut b] = ["a", "b"].map(|name| run.instance(name).start());
    let apis = [Api::of(&mut a), Api::of(&mut b)];
    apis.iter().for_each(|api| drop(api.await_healthy(2)));

    // The stores have the first round, and only the changelog has this.
    run.check([(Record::new("key-00", ""), "2")]);
    for (key, api) in keys().take(8).flat_map(|key| apis.iter().map(move |api| (key.clone(), api))) {
        assert_eq!(count(api, &key), if key == "key-00" { 2 } else { 1 }, "{key}");
    }
    let owners: Vec<_> = (0..PARTITIONS).map(|task| apis[0].get(&format!("state?key=k&partition={task}"))).collect();
    let mut owners: Vec<_> = owners.iter().map(|found| found["owners"][0].as_str()).collect();
    owners.sort();
    assert_eq!(owners, ["a", "a", "b", "b"].map(Some));
    let found = apis[0].get("state?key_hex=6b65792d3030&name=number");
    assert_eq!(found["partitions"].as_array().unwrap().len(), 1);
    assert_eq!(json!(run.command("state get", &["key-00"], 0).json_lines()), found["states"][0]["entries"]);
    assert_eq!(apis[1].get("state?key=nobody")["states"], json!([]));
}

#[test]
fn what_is_not_committed_is_not_shown() {
    let mut run = Scenario::new(1, NUMBER);
    run.pipeline.configure("kafka", json!({ "producer": { "transaction.timeout.ms": "60000" } }));
    let proxy = Proxy::start(&run.kafka);
    let mut process = run.instance("a").bootstrap(proxy.address()).start();
    let api = Api::of(&mut process);
    run.check([(Record::new("k", ""), "1")]);
    api.await_status("the commit", |status| status["partitions"][0]["position"] == 1);

    let held = proxy.hold_commit(|| run.write([Record::new("k", "")]));
    assert_eq!(count(&api, "k"), 1);
    held.deliver();
    run.expect("k", "2");
    run.await_output();
    assert_eq!(count(&api, "k"), 2);
}
