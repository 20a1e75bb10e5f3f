//! The fixture's functions on Kafka.

use potok_integration_tests::{Instance, Record};

use super::*;
use crate::fixtures::RUNNING;
use crate::scenario::{Scenario, await_version, keys, round};

fn scenario(node: &str) -> Scenario {
    let mut test =
        Scenario::with_streams(2, &["in: { topic: in, format: json }"], &[&format!("c: {{ input: in, {node} }}")]);
    test.pipeline.configure("companion", json!({ "command": [program("potok-fixtures")] }));
    test
}

#[test]
fn its_state_is_restored_and_read_by_the_tools_and_unclaimed_state_is_refused() {
    let mut test = scenario("function: guest");
    let mut worker = test.start();
    test.check(round("{}", "1"));
    worker.stop();
    test.instance("a").wipe();
    let mut worker = test.start();
    test.check(round("{}", "2"));
    test.finish(&mut worker);

    let key = keys().next().unwrap();
    assert_eq!(test.order("state get", &[&key])["value"], 2);
    test.pipeline.file("upgraded", "");
    assert_says(&test.instance("a").run_to_end(1), "c.count");
}

#[test]
fn it_sees_and_changes_a_records_envelope_and_follows_dynamic_parameters() {
    let mut test = scenario("function: guest, dynamic: { label: old }");
    test.edit("out, format: text", "out, format: json, id_header: id");
    let mut worker = test.start();
    worker.await_event(RUNNING);
    assert_says(&test.command("params set", &["c", "lable=new"], 2), "unknown field `lable`");
    await_version(&mut worker, &test.order("params set", &["c", "label=new"]));

    let headers = vec![("dropped".to_owned(), Some(b"x".to_vec())), ("kept".to_owned(), None)];
    let record = |act| Record { partition: Some(0), ..Record::new("a", order(act).to_string()) };
    test.feed([Record { headers, ..record("envelope") }, record("labels")]);
    let outputs = test.kafka.read_at_least(&test.output, 2);
    let find = |key: &str| outputs.iter().find(|record| record.key_text() == key).unwrap();
    let value = |key| serde_json::from_slice::<Value>(find(key).value.as_ref().unwrap()).unwrap();
    assert_eq!(value("a"), json!(["", "new"]));
    assert_eq!(value("moved")["headers"], json!(["dropped", "x", "kept", null]));
    assert_eq!(value("moved")["source"], json!([test.input, 0, 0]));
    assert_eq!(value("moved")["id"].as_str().map(str::len), Some(32));
    assert_eq!(find("moved").headers.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["kept", "added", "id"]);
    worker.stop();
}

#[test]
fn a_worker_stops_when_its_launcher_is_killed() {
    let mut test = scenario("function: guest");
    let launched = |instance: Instance| instance.under(&["/bin/sh", "-c", "POTOK_LAUNCHER_PID=$$ \"$0\" \"$@\"; exit"]);
    let mut launcher = launched(test.instance("a")).start();
    let companion = await_life(&mut launcher, 1);
    test.check(round("{}", "1"));
    launcher.kill();
    await_gone(companion);
    assert_says(&launcher, "the launcher has ended; stopping");
}
