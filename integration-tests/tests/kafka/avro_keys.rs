//! Avro keys that Confluent's own serializers write and read.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::{Command, Stdio};

use potok_integration_tests::{Kafka, Pipeline, Record, Registry, program, repository};
use serde_json::{Value, json};

const KEYS: i64 = 500;

/// Runs `confluent.py` with these records, and gives those that it prints.
fn confluent(pipeline: &Pipeline, arguments: [&str; 3], records: impl Iterator<Item = Value>) -> Vec<Value> {
    let input = pipeline.file("records", &records.map(|record| format!("{record}\n")).collect::<String>());
    let output = Command::new(repository().join("scripts/python"))
        .arg(repository().join("integration-tests/python/confluent.py"))
        .args([pipeline.kafka.bootstrap(), Registry::shared().url()])
        .args(arguments)
        .stdin(File::open(input).unwrap())
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn key_schema(name: &str, id_type: &str) -> String {
    json!({"type": "record", "name": name, "fields": [{"name": "id", "type": id_type}]}).to_string()
}

#[test]
fn topics_of_6_and_12_partitions_whose_keys_have_different_schema_ids_join_completely() {
    let kafka = Kafka::shared();
    let mut pipeline = Pipeline::new(
        &kafka,
        "
streams:
  left: { topic: left, format: avro, key_format: avro }
  right: { topic: right, format: avro, key_format: avro }
  out: { topic: out, format: avro, key_format: avro, SCHEMAS }
computations:
  meet: { function: meet, inputs: { left: left, right: right } }
",
    );
    let (value, key) =
        (pipeline.file("value.avsc", r#""string""#), pipeline.file("key.avsc", &key_schema("Met", "long")));
    pipeline.edit("SCHEMAS", &format!("schema: {value:?}, key_schema: {key:?}"));
    let [left, right, out] = ["left", "right", "out"].map(|name| pipeline.topic(name));
    [(&left, 6), (&right, 12), (&out, 5)].into_iter().for_each(|(topic, count)| kafka.create_topic(topic, count, &[]));

    let wrapped = |id| json!([{"id": id}, "value"]);
    confluent(&pipeline, ["write", &left, &key_schema("Order", "int")], (0..KEYS).map(wrapped));
    confluent(&pipeline, ["write", &right, &key_schema("Payment", "long")], (0..KEYS / 2).map(wrapped));
    confluent(&pipeline, ["write", &right, r#""long""#], (KEYS / 2..KEYS + 50).map(|id| json!([id, "value"])));
    let frames =
        [&left, &right].into_iter().flat_map(|topic| kafka.read(topic)).map(|record| record.key.unwrap()[..5].to_vec());
    assert_eq!(frames.collect::<BTreeSet<_>>().len(), 3, "the keys have three schema ids");

    pipeline
        .instance("a")
        .program(program("potok-fixtures"))
        .env("POTOK_REGISTRY", Registry::shared().url())
        .run_to_end(0);

    let written = kafka.read(&out);
    assert_eq!(written.len() as i64, KEYS);
    let mut met = confluent(&pipeline, ["read", &out, &KEYS.to_string()], std::iter::empty());
    met.sort_by_key(|record| record[0]["id"].as_i64());
    assert_eq!(met, (0..KEYS).map(|id| json!([{"id": id}, "met"])).collect::<Vec<_>>());

    // The tests' own producer places a record as Java's does.
    let again = pipeline.topic("again");
    kafka.create_topic(&again, 5, &[]);
    kafka.write(&again, written.iter().map(|record| Record { partition: None, ..record.clone() }));
    let places = |records: Vec<Record>| records.into_iter().map(|it| (it.key, it.partition)).collect::<BTreeSet<_>>();
    assert_eq!(places(kafka.read(&again)), places(written));
}
