//! Topics whose keys have to meet.

use potok_integration_tests::{Kafka, PARTITIONS, Pipeline, Record};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::json;

use super::{CHANGES, REFUSED, assert_found, assert_refused, report};
use crate::scenario::{Scenario, keys};

/// A join of the topics `in` and `right`, and the name of the second.
fn join(right_partitions: i32) -> (Scenario, String) {
    let streams = ["in: { topic: in, format: text }", "right: { topic: right, format: text }"];
    let run =
        Scenario::with_streams(PARTITIONS, &streams, &["meet: { function: meet, inputs: { left: in, right: right } }"]);
    let right = run.pipeline.topic("right");
    run.kafka.create_topic(&right, right_partitions, &[]);
    (run, right)
}

/// Writes each of the keys through one of librdkafka's partitioners.
fn write(kafka: &Kafka, topic: &str, partitioner: &str) {
    let producer: BaseProducer = kafka.client().set("partitioner", partitioner).create().unwrap();
    for key in keys() {
        producer.send(BaseRecord::to(topic).key(&key).payload("here")).unwrap();
    }
    producer.flush(None).unwrap();
}

#[track_caller]
fn assert_joins_completely(run: &mut Scenario) {
    run.instance("a").run_to_end(0);
    keys().for_each(|key| run.expect(&key, "met"));
    run.assert_final_output();
}

#[test]
fn inputs_with_other_partition_counts_are_refused_until_one_is_repartitioned() {
    let (mut run, right) = join(6);
    [&run.input, &right].into_iter().for_each(|topic| write(&run.kafka, topic, "murmur2"));
    assert_refused(&run.instance("a"), "not_co_partitioned", &[&run.input, &right, "4 and 6", "`repartition: true`"]);
    run.edit("-right, format: text", "-right, format: text, repartition: true");
    assert_joins_completely(&mut run);
}

#[test]
fn an_input_from_another_partitioner_is_refused_until_it_is_repartitioned() {
    for (partitioner, name) in [("fnv1a", "FNV-1a"), ("consistent_random", "crc32")] {
        let (mut run, right) = join(PARTITIONS);
        write(&run.kafka, &run.input, "murmur2");
        write(&run.kafka, &right, partitioner);
        let refused = assert_refused(&run.instance("a"), "misplaced_keys", &[&right, name, "`repartition: true`"]);
        assert_eq!(refused["refusals"].as_array().unwrap().len(), 1);
        if name == "crc32" {
            run.edit("-right, format: text", "-right, format: text, repartition: true");
            assert_joins_completely(&mut run);
        }
    }
}

#[test]
fn inputs_that_share_a_partitioner_meet_and_their_state_stays_where_it_is() {
    let (mut run, right) = join(PARTITIONS);
    [&run.input, &right].into_iter().for_each(|topic| write(&run.kafka, topic, "consistent_random"));
    assert_eq!(report(&run.instance("a"), "plan", CHANGES)["warnings"], json!([]));
    assert_joins_completely(&mut run);

    run.edit("-right, format: text", "-right, format: text, repartition: true");
    assert_refused(&run.instance("a"), "misplaced_keys", &[&run.input, "crc32"]);
    run.edit("-in, format: text", "-in, format: text, repartition: true");
    assert_refused(&run.instance("a"), "misplaced_keys", &["`meet.waiting`", "`reset`"]);
}

#[test]
fn old_records_from_before_partitions_were_added_are_found() {
    let (run, right) = join(2);
    write(&run.kafka, &right, "murmur2");
    run.kafka.add_partitions(&right, PARTITIONS);
    run.kafka.write(&right, (0..600).map(|key| Record::new(format!("new-{}", key % 100), "")));
    assert_refused(&run.instance("a"), "misplaced_keys", &[&right, "fewer partitions"]);
}

#[test]
fn an_open_transaction_does_not_hold_up_the_sample() {
    let (run, right) = join(PARTITIONS);
    write(&run.kafka, &run.input, "murmur2");
    write(&run.kafka, &right, "consistent_random");
    let open = run.kafka.begin().write(&right, (0..600).map(|key| Record::new(key.to_string(), "")));
    assert_found(&report(&run.instance("a"), "plan", REFUSED)["refusals"], "misplaced_keys", &[&right, "crc32"]);
    open.abort();
}

#[test]
fn a_stray_key_is_only_a_warning() {
    let (run, right) = join(PARTITIONS);
    write(&run.kafka, &right, "murmur2");
    run.kafka.write(&right, [0, 1].map(|partition| Record::new("key-00", "").in_partition(partition)));
    assert_found(&report(&run.instance("a"), "plan", CHANGES)["warnings"], "misplaced_keys", &[&right, "key-00"]);
}

#[test]
fn a_co_partitioned_lookup_from_another_partitioner_is_refused() {
    let kafka = Kafka::shared();
    let pipeline = Pipeline::example(&kafka, "orders");
    let customers = pipeline.topic("customers");
    kafka.create_topic(&customers, PARTITIONS, &[("cleanup.policy", "compact")]);
    write(&kafka, &customers, "consistent_random");
    write(&kafka, &pipeline.create_topic("orders"), "murmur2");
    assert_refused(&pipeline.instance("a"), "misplaced_keys", &[&customers, "crc32", "`replicated: true`"]);
}
