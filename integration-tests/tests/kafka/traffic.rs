//! `generate`, `produce` and `tail`.

use std::io::Write;
use std::process::{Command, Stdio};

use potok_integration_tests::{Kafka, Pipeline, Process, Record, Registry, program, wait_until};
use serde_json::{Value, json};

use crate::scenario::{await_version, printed};

/// Some fields of each record that `tail` prints, in the order of their keys and then their offsets.
fn tail(pipeline: &Pipeline, arguments: &[&str], fields: &[&str]) -> Vec<Value> {
    let mut seen = pipeline.instance("tail").command("tail", &[&["--until-end"], arguments].concat(), 0).json_lines();
    seen.sort_by_key(|record| (record["key"].to_string(), record["offset"].as_i64()));
    seen.iter().map(|record| fields.iter().map(|field| record[field].clone()).collect()).collect()
}

#[track_caller]
fn produce(pipeline: &Pipeline, arguments: &[&str], text: &str, status: i32) -> Process {
    let file = pipeline.file("lines.jsonl", text);
    pipeline.instance("produce").command("produce", &[arguments, &[file.to_str().unwrap()]].concat(), status)
}

#[test]
fn generated_load_is_exact_across_a_crash_and_follows_its_rate() {
    const COUNT: usize = 3_000;
    let mut pipeline = Pipeline::example(&Kafka::shared(), "load");
    let stock = |pipeline: &Pipeline, name| pipeline.instance(name).program(program("potok"));
    stock(&pipeline, "endless").run_to_end(2).await_event("what `orders` generates has no end to run to");
    pipeline.edit("seed: 1", &format!("seed: 1\n      count: {COUNT}"));
    pipeline.edit("rate: 100", "rate: 10");
    let (kafka, orders) = (&pipeline.kafka, pipeline.create_topic("orders"));
    let instance = stock(&pipeline, "a");
    let mut copy = instance.start();
    kafka.read_at_least(&orders, 5);
    await_version(&mut copy, &printed(&instance.command("params set", &["orders", "rate=500"], 0)));
    kafka.read_at_least(&orders, 700);
    copy.kill();
    instance.wipe();
    instance.command("params unset", &["orders", "rate"], 0);
    instance.run_to_end(0);

    let mut got: Vec<Value> =
        kafka.read(&orders).iter().map(|it| serde_json::from_str(&it.value_text()).unwrap()).collect();
    pipeline.edit("rate: 10", "rate: null");
    let local = stock(&pipeline, "local").command("run", &["--local"], 0).json_lines();
    let mut wanted: Vec<_> = local.iter().map(|line| line["value"].clone()).collect();
    [&mut got, &mut wanted].into_iter().for_each(|orders| orders.sort_by_key(|order| order["id"].as_u64()));
    assert!(wanted.len() == COUNT && got == wanted, "{} orders differ from those of a run without faults", got.len());
}

#[test]
fn avro_is_produced_from_json_and_tailed_as_json() {
    let mut pipeline = Pipeline::example(&Kafka::shared(), "ledger");
    pipeline.use_registry(Registry::shared());
    let payment =
        |id: u8, account: &str, amount: i64| json!({ "id": id, "account": account, "amount": amount, "at": 1_000 });
    let lines = format!(
        "\u{feff}{}\r\n\r\n{}\r\n{}",
        payment(1, "ann", 70),
        payment(2, "bob", 1 << 60),
        payment(3, "ann", -20)
    );
    produce(&pipeline, &["payments"], &lines, 1).await_event("does not exist yet; `apply` or `run` creates it");
    pipeline.instance("a").command("apply", &[], 0);
    produce(&pipeline, &["paymnets"], &lines, 2).await_event("the spec declares no topic or stream \"paymnets\"");
    let mut refused = produce(&pipeline, &["payments"], &format!("{lines}\n{{\"id\": 4, \"account\": \"cy\"}}"), 1);
    refused.await_event("lines.jsonl line 5: ");
    refused.await_event("nothing was written");
    assert_eq!(printed(&produce(&pipeline, &["payments"], &lines, 0))["written"], 3);
    pipeline.instance("a").run_to_end(0);

    let balances = tail(&pipeline, &[], &["key", "value"]);
    let balances: Vec<_> = balances.iter().map(|record| json!([record[0], record[1]["balance"]])).collect();
    assert_eq!(balances, [json!(["ann", 70]), json!(["ann", 50]), json!(["bob", 1_i64 << 60])]);
    assert_eq!(tail(&pipeline, &["payments", "--limit", "2"], &["key"]).len(), 2);
    assert_eq!(tail(&pipeline, &["payments", "--from", "end"], &["key"]).len(), 0);

    pipeline.kafka.write(&pipeline.topic("payments"), [Record::new("zed", "junk")]);
    let junk = tail(&pipeline, &["payments"], &["value", "error"]).pop().unwrap();
    assert!(junk[0] == "junk" && junk[1].as_str().unwrap().contains("not Confluent-framed"), "{junk}");
}

#[test]
fn what_tail_prints_can_be_produced_again_with_keys_headers_and_tombstones() {
    let pipeline = Pipeline::example(&Kafka::shared(), "copy");
    let [originals, copies] = ["originals", "copies"].map(|name| pipeline.create_topic(name));
    let headers = vec![("trace".to_owned(), Some(vec![0xff])), ("empty".to_owned(), None)];
    let records =
        [Record::new("a", "żółć\n"), Record { headers, ..Record::new([0xfe], [0xff, 0]) }, Record::tombstone("a")];
    pipeline.kafka.write(&originals, records);
    pipeline.kafka.begin().write(&originals, [Record::new("a", "aborted")]).abort();

    let lines = pipeline.instance("tail").command("tail", &["originals", "--until-end"], 0).log();
    produce(&pipeline, &["copies", "--records"], &lines, 0);
    let [wanted, got] = [&originals, &copies].map(|topic| {
        let mut records = pipeline.kafka.read(topic);
        records.sort_by_key(|record| record.partition);
        records
    });
    assert_eq!((got.len(), got), (3, wanted));
}

#[test]
fn a_line_on_standard_input_is_written_at_once_and_tail_follows() {
    let pipeline = Pipeline::example(&Kafka::shared(), "word-count");
    pipeline.create_topic("lines");
    let mut follower = pipeline.instance("tail").launch("tail", &["lines"]);
    let mut command = Command::new(program("potok-examples"));
    command.arg("produce").arg(pipeline.file("spec.yaml", &pipeline.spec)).arg("lines").env_clear();
    command.env("POTOK_BOOTSTRAP", pipeline.kafka.bootstrap()).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut producer = command.spawn().unwrap();
    for (count, line) in (1..).zip(["to be", "or not"]) {
        writeln!(producer.stdin.as_ref().unwrap(), "{line}").unwrap();
        wait_until("the line", || follower.json_lines().get(count - 1).is_some_and(|record| record["value"] == line));
    }
    assert!(producer.wait().unwrap().success());
    follower.stop();
}
