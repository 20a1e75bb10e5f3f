//! Execution pipelines, with the example `master-data`.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use potok_integration_tests::{Kafka, Pipeline, Process, Record, wait_until};
use serde_json::{Value, json};

use crate::console::browse;
use crate::fixtures::{Api, RUNNING, TASKS};
use crate::scenario::{await_version, printed};

/// The example, which cuts names to four characters. So the order of `trim` and `shorten` shows in a name.
struct Master {
    pipeline: Pipeline,
    changes: String,
}

fn change(id: &str) -> Record {
    Record::new(id, json!({ "id": id, "name": "  abcdef", "relations": [{ "kind": "owner", "to": "c0" }] }).to_string())
}

impl Master {
    fn new() -> Self {
        let mut pipeline = Pipeline::example(&Kafka::shared(), "master-data");
        pipeline.edit("length: 40", "length: 4");
        let [changes, ..] =
            ["customer-changes", "master-customers", "customer-audit"].map(|it| pipeline.create_topic(it));
        Self { pipeline, changes }
    }

    #[track_caller]
    fn execution(&self, command: &str, arguments: &[&str], status: i32) -> Process {
        self.pipeline.instance("operator").command(&format!("execution {command}"), arguments, status)
    }

    /// An instance as `show` prints it, with its second and third segments swapped.
    fn swapped(&self, name: &str) -> String {
        let shown = self.execution("show", &[name], 0).log();
        let mut lines: Vec<_> = shown.lines().collect();
        lines.swap(2, 3);
        lines.join("\n")
    }

    fn file(&self, text: &str) -> String {
        self.pipeline.file("instances.json", text).to_str().unwrap().to_owned()
    }

    /// A topic's values, by key.
    fn read(&self, topic: &str, at_least: usize) -> BTreeMap<String, Vec<Value>> {
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for record in self.pipeline.kafka.read_at_least(&self.pipeline.topic(topic), at_least) {
            values.entry(record.key_text()).or_default().push(serde_json::from_str(&record.value_text()).unwrap());
        }
        values
    }

    /// The name that a new customer gets from the copies that are running.
    fn name_of(&self, id: &str) -> Value {
        self.pipeline.kafka.write(&self.changes, [change(id)]);
        wait_until("the customer", || self.read("master-customers", 0).contains_key(id));
        self.read("master-customers", 0)[id][0]["name"].clone()
    }
}

#[test]
fn a_reordering_under_load_reaches_two_processes_and_each_record_has_one_order() {
    const KEYS: usize = 40;
    const OLD: &str = "abcd: merge trim shorten email named reachable relations take lower known give audit";
    const NEW: &str = "ab: merge shorten trim email named reachable relations take known lower give audit";
    let master = Master::new();
    let mut copies = vec![master.pipeline.instance("a").start()];
    copies[0].await_events(RUNNING, TASKS);
    copies.push(master.pipeline.instance("b").start());
    copies[1].await_events(RUNNING, TASKS / 2);
    let both = master.file(&format!("[{},\n{}]", master.swapped("customer"), master.swapped("relation")));

    let ((stop, stopped), writer, topic) =
        (mpsc::channel::<()>(), master.pipeline.kafka.writer(), master.changes.clone());
    let load = std::thread::spawn(move || {
        let mut rounds = 0;
        while stopped.recv_timeout(Duration::from_millis(40)) == Err(RecvTimeoutError::Timeout) {
            writer.send(&topic, (0..KEYS).map(|key| change(&format!("c{key}"))));
            rounds += 1;
        }
        writer.flush();
        rounds
    });
    let all_have = |name: &str| {
        let customers = master.read("master-customers", KEYS);
        customers.len() == KEYS && customers.values().all(|revisions| revisions.last().unwrap()["name"] == name)
    };
    wait_until("every customer to go the old way", || all_have("abcd"));
    let loads = |copies: &[Process]| copies.iter().map(|copy| copy.events(RUNNING).len()).collect::<Vec<_>>();
    let before = loads(&copies);
    let version = printed(&master.execution("store", &[&both], 0));
    copies.iter_mut().for_each(|copy| await_version(copy, &version));
    wait_until("every customer to go the new way", || all_have("ab"));
    drop(stop);
    let rounds = load.join().unwrap();

    let [customers, audits] = ["master-customers", "customer-audit"].map(|topic| master.read(topic, rounds * KEYS));
    assert_eq!(loads(&copies), before, "the change made a task load again");
    for (key, revisions) in &customers {
        assert!(revisions.iter().map(|each| &each["revision"]).eq(&(1..=rounds).map(Value::from).collect::<Vec<_>>()));
        let way = |(customer, audit): (&Value, &Value)| {
            let ids = audit["value"]["trail"].as_array().unwrap().iter();
            let names: Vec<_> = ids.map(|id| id.as_str().unwrap().split_once('.').unwrap().1).collect();
            format!("{}: {}", customer["name"].as_str().unwrap(), names.join(" "))
        };
        let mut ways: Vec<_> = revisions.iter().zip(&audits[key]).map(way).collect();
        assert_eq!(ways.len(), rounds);
        ways.dedup();
        assert_eq!(ways, [OLD, NEW], "{key}");
    }
    copies.iter_mut().for_each(Process::stop);
}

#[test]
fn instances_are_checked_versioned_and_kept_by_deployments() {
    let mut master = Master::new();
    let deploy = |master: &Master| master.pipeline.instance("operator").command("apply", &[], 0);
    deploy(&master);
    let (first, swapped) = (master.execution("show", &["customer"], 0).log(), master.swapped("customer"));

    let wrong = master.file(&swapped.replace("\"type\": \"trim\"", "\"type\": \"trimm\""));
    for command in ["validate", "store"] {
        let refusal = "instances.json:4:13: segment `customer.trim`: this program has no segment `trimm`";
        master.execution(command, &[&wrong], 2).await_event(refusal);
    }
    master.execution("remove", &["relation"], 2).await_event("there is no instance `relation` to connect to");
    master.execution("store", &[&master.file(&swapped), "--if-version", "7"], 1).await_event("version is 1, not 7");
    assert_eq!(printed(&master.execution("store", &[&master.file(&swapped)], 0))["version"], 2);

    master.pipeline.edit("[employer, owner, supplier]", "[owner]");
    deploy(&master);
    let operator = master.pipeline.instance("operator");
    operator.command("params set", &["master:limits", "batch_size=7"], 0);
    assert_eq!(printed(&operator.command("params rollback", &["1"], 0))["values"], json!({}));
    assert_eq!(master.execution("show", &["customer"], 0).log().trim(), swapped);

    master.execution("rollback", &["1", "customer"], 0);
    assert_eq!(master.execution("show", &["customer"], 0).log(), first);
    assert!(master.execution("show", &["relation"], 0).log().contains("[\"owner\"]"));
    let history = master.execution("history", &[], 0).json_lines();
    let versions = [
        json!([1, "deploy", ["company", "customer", "relation"]]),
        json!([2, "execution store", ["customer"]]),
        json!([3, "deploy", ["relation"]]),
        json!([6, "execution rollback to 1", ["customer"]]),
    ];
    assert_eq!(
        history.iter().map(|it| json!([it["version"], it["reason"], it["stored"]])).collect::<Vec<_>>(),
        versions
    );
}

#[test]
fn a_task_waits_for_an_instance_that_no_longer_fits_until_it_is_rolled_back() {
    let master = Master::new();
    let mut copy = master.pipeline.instance("a").start();
    assert_eq!(master.name_of("before"), "abcd");

    // What a version of the program with two more segments would have stored.
    let (kafka, control) = (&master.pipeline.kafka, master.pipeline.internal_topic("control"));
    let mut versions =
        kafka.read(&control).into_iter().filter_map(|it| serde_json::from_str::<Value>(&it.value_text()).ok());
    let mut version = versions.find(|version| version["number"] == 1).unwrap();
    version["number"] = 2.into();
    let segments = &mut version["values"][":execution"]["customer"]["segments"];
    (segments[3]["type"], segments[7]["type"]) = ("verify_email".into(), "audit_more".into());
    kafka.write(&control, [Record::new("planted", version.to_string())]);
    copy.await_event("segment `customer.audit`: this program has no segment `audit_more`");

    kafka.write(&master.changes, [change("during")]);
    copy.await_event("the task waits for an execution pipeline to be mended: segment `customer.email`");
    let api = Api::of(&mut copy);
    let listed = api.get("execution/instances");
    let problems = listed["instances"][1]["problems"].as_array().unwrap();
    let problems: Vec<_> = problems.iter().map(|it| json!([it["segment"], it["skipped"]])).collect();
    assert_eq!(problems, [json!(["email", false]), json!(["audit", true])]);
    master.pipeline.instance("operator").command("plan", &[], 0).await_event("warning: segment `customer.email`");

    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let refused = api.send("PATCH", "/api/v1/execution/instances", &json!({ "store": [deep] }).to_string());
    assert!(refused.status() == 400 && refused.body().contains("nested more than 64"), "{refused:?}");
    api.call("POST", "execution/rollback", json!({ "to": 1, "if_version": 2 }));
    assert_eq!(master.read("master-customers", 2)["during"][0]["name"], "abcd");
    assert_eq!(kafka.read(&master.pipeline.internal_topic("dead-letters")), []);
    copy.stop();
}

#[test]
fn an_operator_rearranges_segments_in_the_console() {
    let master = Master::new();
    let mut copy = master.pipeline.instance("a").start();
    assert_eq!(master.name_of("before"), "abcd");
    browse("execution", &mut copy, &[("MARKUP", "<b>bold</b>")]);
    await_version(&mut copy, &json!({ "version": 6 }));
    assert_eq!(master.name_of("after"), "ab");
    copy.stop();
}
