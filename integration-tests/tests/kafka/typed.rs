//! The container helpers as docs/containers.md shows them to users.

use potok_containers::{Kafka, Pipeline, Registry};
use potok_integration_tests::{program, repository};
use serde_json::{Value, json};

#[test]
fn a_count_goes_on_after_a_crash_that_loses_the_disk() {
    let spec = repository().join("config/examples/word-count.yaml");
    let pipeline = Pipeline::load(&Kafka::shared(), program("potok-examples"), spec);
    let (lines, counts) = (pipeline.stream("lines").create(4), pipeline.stream("counts"));
    let instance = pipeline.instance("a");

    let mut process = instance.start();
    lines.write([("", "be be")]);
    counts.read_at_least::<u64>(2);
    process.kill();
    instance.wipe();

    lines.write([("", "be")]);
    instance.run_to_end(0);
    assert_eq!(counts.read::<u64>(), [1, 2, 3].map(|count| ("be".to_owned(), count)));
}

#[test]
fn avro_keys_and_values_and_tombstones_come_back_as_they_were_written() {
    let spec = r#"
name: typed
streams:
  in: { topic: "${SIDE}", format: avro, key_format: avro, key_schema: key.avsc }
"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("key.avsc"), "\"long\"").unwrap();
    let spec =
        format!("{spec}  out: {{ topic: out, format: bytes }}\ncomputations:\n  c: {{ function: copy, input: in }}\n");
    let mut pipeline = Pipeline::from_text(&Kafka::shared(), program("potok-examples"), &spec, folder.path());
    pipeline.set_variable("SIDE", "left");
    pipeline.use_registry(Registry::shared());
    let schema = json!({ "type": "record", "name": "Count", "fields": [{ "name": "count", "type": "long" }] });
    let stream = pipeline.stream("in").create(1).with_schema(&schema.to_string());
    assert_eq!(stream.topic(), pipeline.topic("left"));

    let messages = [("7".to_owned(), Some(json!({ "count": 1 }))), ("7".to_owned(), None)];
    stream.write(messages.clone());
    assert_eq!(pipeline.stream("in").read::<Option<Value>>(), messages);
    assert_eq!(pipeline.kafka.read(stream.topic())[0].key.as_ref().unwrap()[5..], [14]);
}
