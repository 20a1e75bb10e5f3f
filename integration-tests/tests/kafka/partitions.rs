//! Partitions that are added or do not match, and records with no key or no value.

use potok_integration_tests::{Kafka, PARTITIONS, Process, Record};

use crate::fixtures::Latest;
use crate::scenario::{Scenario, keys, round};

#[track_caller]
fn assert_error_has(process: &Process, parts: &[&str]) {
    let log = process.log();
    let error = log.lines().find(|line| line.starts_with("error:")).expect("the process prints an error");
    parts.iter().for_each(|part| assert!(error.contains(part), "{part:?} is not in {error:?}"));
}

#[test]
fn a_stateless_pipeline_reads_new_partitions_from_their_start() {
    let mut run = Scenario::new(PARTITIONS, "label: { function: label, input: in, dynamic: { colour: red } }");
    let mut process = run.start();
    run.check(round("before", "red 0"));
    run.kafka.add_partitions(&run.input, PARTITIONS + 2);
    run.ask((0..60).map(|at| (Record::new(format!("after-{at}"), "").in_partition(at % (PARTITIONS + 2)), "red 0")));
    run.finish(&mut process);
}

#[test]
fn a_stateful_pipeline_stops_before_new_partitions_split_its_state() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let instance = latest.pipeline.instance("a");
    let mut process = instance.start();
    latest.step();

    kafka.add_partitions(&latest.input, PARTITIONS + 2);
    let moved = latest.round(Latest::KEYS);
    kafka.write(&latest.input, moved);
    process.await_exit(1);
    instance.wipe();

    let message = format!("topic {} has 6 partitions, and state was built when it had 4", latest.input);
    for process in [process, instance.run_to_end(1)] {
        assert_error_has(&process, &[&message, "split"]);
    }
    latest.assert_final_output();
}

#[test]
fn inputs_with_different_partition_counts_are_refused_until_the_computation_has_a_key() {
    let streams = ["in: { topic: in, format: text }", "narrow: { topic: narrow, format: text }"];
    let meet = "meet: { function: meet, inputs: { left: in, right: narrow } }";
    let mut run = Scenario::with_streams(PARTITIONS, &streams, &[meet]);
    let narrow = run.pipeline.topic("narrow");
    run.kafka.create_topic(&narrow, 3, &[]);
    for topic in [&run.input, &narrow] {
        run.kafka.write(topic, keys().map(|key| Record::new(key.clone(), key)));
    }
    assert_error_has(&run.instance("a").run_to_end(1), &[&run.input, &narrow, "4 and 3", "`key`"]);

    run.edit("function: meet", "function: meet, key: .");
    run.instance("a").run_to_end(0);
    keys().for_each(|key| run.expect(&key, "met"));
    run.assert_final_output();
}

#[test]
fn a_topic_with_other_partitions_and_another_partitioner_joins_once_it_is_repartitioned() {
    let streams = ["in: { topic: in, format: text }", "wide: { topic: wide, format: text, repartition: true }"];
    let meet = "meet: { function: meet, inputs: { left: in, right: wide } }";
    let mut run = Scenario::with_streams(PARTITIONS, &streams, &[meet]);
    let wide = run.pipeline.topic("wide");
    run.kafka.create_topic(&wide, 7, &[]);
    run.write(keys().map(|key| Record::new(key, "left")));
    run.kafka.write(&wide, keys().zip(0..).map(|(key, at)| Record::new(key, "right").in_partition(at % 7)));

    run.instance("a").run_to_end(0);
    keys().for_each(|key| run.expect(&key, "met"));
    run.assert_final_output();
}

#[test]
fn a_record_with_no_key_holds_up_only_its_partition() {
    let mut run = Scenario::new(2, "keep: { function: latest, input: in, outputs: { previous: out } }");
    run.ask([(Record::new("held up", "before").in_partition(0), "none")]);
    run.write([Record::keyless("bad"), Record::new("held up", "after")].map(|record| record.in_partition(0)));
    let mut process = run.start();
    process.await_event("this partition waits");
    run.ask([(Record::new("free", "value").in_partition(1), "none")]);
    run.finish(&mut process);

    assert_error_has(&run.instance("a").run_to_end(1), &["keep", &run.input, "partition 0", "offset 1", "no key"]);
    run.assert_final_output();
}

#[test]
fn a_tombstone_reaches_the_function_across_a_repartition() {
    let computation = "keep: { function: latest, input: in, key: ., outputs: { previous: out } }";
    let mut run = Scenario::new(PARTITIONS, computation);
    run.write(
        [Record::keyless("lamp"), Record::tombstone("lamp"), Record::keyless("lamp")].map(|it| it.in_partition(0)),
    );
    ["none", "lamp", "none"].into_iter().for_each(|previous| run.expect("lamp", previous));
    run.instance("a").run_to_end(0);
    run.assert_final_output();
}
