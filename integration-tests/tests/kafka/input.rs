//! Input that is transactional, lost or bad.

use std::collections::HashSet;

use potok_integration_tests::{Kafka, Record};

use crate::fixtures::Latest;

#[test]
fn aborted_input_is_never_seen_and_the_lag_reaches_zero() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let input = latest.input.clone();
    let mut process = latest.pipeline.instance("a").start();
    for commit in [false, true, false] {
        let records = latest.round(Latest::KEYS);
        let transaction = kafka.begin().write(&input, records.clone());
        if commit {
            latest.expect(&records);
            transaction.commit();
        } else {
            transaction.abort();
        }
        kafka.await_stable(&input);
        kafka.await_no_lag(&latest.pipeline.name, &input);
    }
    latest.finish(&mut process);
}

/// A stopped pipeline with one key, whose offsets 3 to 7 were deleted unread; and that key's partition.
fn with_lost_input(kafka: &Kafka) -> (Latest, i32) {
    let mut latest = Latest::new(kafka);
    latest.write_rounds(3, 1);
    latest.pipeline.instance("a").run_to_end(0);
    let partition = kafka.read(&latest.input)[0].partition.unwrap();
    kafka.write(&latest.input, vec![Record::new("key-0", "lost"); 5]);
    kafka.delete_records(&latest.input, partition, 8);
    (latest, partition)
}

#[test]
fn lost_input_stops_the_pipeline_and_is_named() {
    let kafka = Kafka::shared();
    let (latest, partition) = with_lost_input(&kafka);
    kafka.write(&latest.input, [Record::new("key-0", "after the gap")]);

    let mut process = latest.pipeline.instance("a").start();
    process.await_exit(1);
    process.await_event(&format!("topic {} partition {partition}", latest.input));
    process.await_event("offsets 3 to 7");
    latest.assert_final_output();
}

#[test]
fn lost_input_is_skipped_when_the_stream_says_so() {
    let (mut latest, _) = with_lost_input(&Kafka::shared());
    latest.pipeline.spec = latest.pipeline.spec.replace("values: {", "values: { on_lost_input: skip,");
    latest.write_round();
    latest.pipeline.instance("a").run_to_end(0);
    latest.assert_final_output();
}

#[test]
fn a_record_that_does_not_decode_holds_back_only_its_partition() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let instance = latest.pipeline.instance("a");
    let mut process = instance.start();
    latest.step();

    let partition = 2;
    let held_keys: HashSet<_> = kafka
        .read(&latest.input)
        .iter()
        .filter(|record| record.partition == Some(partition))
        .map(Record::key_text)
        .collect();
    let offset = kafka.ends(&latest.input)[partition as usize];
    kafka.write(&latest.input, [Record::new(held_keys.iter().next().unwrap().as_str(), b"\xff\xfe")]);
    let place = format!("topic {} partition {partition} offset {offset}", latest.input);
    process.await_event(&place);
    process.await_event("utf-8");

    let records = latest.round(Latest::KEYS);
    latest.expect(records.iter().filter(|record| !held_keys.contains(&record.key_text())));
    kafka.write(&latest.input, records);
    latest.await_output();
    process.stop();

    instance.run_to_end(1).await_event(&place);
    latest.assert_final_output();
    assert_eq!(kafka.committed(&latest.pipeline.name, &latest.input)[partition as usize], offset);
}
