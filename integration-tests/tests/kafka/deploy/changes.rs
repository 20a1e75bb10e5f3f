//! What `apply` changes, and what it leaves alone.

use potok_integration_tests::{Kafka, Pipeline, Record};
use serde_json::json;

use super::{CHANGES, REFUSED, UNCHANGED, assert_found, assert_refused, report};

const SPEC: &str = "
name: words
partitions: 2
topics:
  format: text
  replication: 1
  configs: { retention.ms: 3d, min.cleanable.dirty.ratio: 0.30 }
  changelog: { configs: { segment.bytes: 16MiB } }
streams:
  lines: { topic: lines, partitions: 3, configs: { max.message.bytes: 2MiB } }
  words: { key: . }
  counts: { topic: counts, configs: { cleanup.policy: [delete, compact] } }
computations:
  split: { function: split_words, input: lines }
  count: { function: count_words, input: words }
environments:
  prod:
    streams:
      lines: { partitions: 5, configs: { retention.ms: 30d } }
";

fn topics_of(pipeline: &Pipeline) -> Vec<String> {
    pipeline.kafka.topics().into_iter().filter(|topic| topic.starts_with(&pipeline.name)).collect()
}

#[test]
fn apply_makes_what_plan_shows_and_then_nothing() {
    let kafka = Kafka::shared();
    let pipeline = Pipeline::new(&kafka, SPEC);
    let instance = pipeline.instance("a");
    let planned = report(&instance, "plan", CHANGES);
    let line = format!("+ topic {}: 3 partitions, 1 replica, max.message.bytes=2097152", pipeline.topic("lines"));
    assert!(instance.command("plan", &[], CHANGES).log().contains(&line));
    assert_eq!(topics_of(&pipeline), [""; 0]);

    assert_eq!(report(&instance, "apply", 0)["changes"], planned["changes"]);
    let internal = |name| pipeline.internal_topic(name);
    for (topic, partitions, name, value) in [
        (pipeline.topic("lines"), 3, "retention.ms", "259200000"),
        (pipeline.topic("counts"), 2, "cleanup.policy", "delete,compact"),
        (internal("changelog"), 3, "segment.bytes", "16777216"),
        (internal("changelog"), 3, "cleanup.policy", "compact"),
        (internal("tasks"), 3, "min.cleanable.dirty.ratio", "0.3"),
        (internal("control"), 1, "cleanup.policy", "compact"),
        (internal("repartition.count.words"), 3, "retention.ms", "-1"),
        (internal("dead-letters"), 1, "retention.ms", "-1"),
        (internal("dead-letters"), 1, "max.message.bytes", "2162688"),
    ] {
        assert_eq!((kafka.partitions(&topic).len(), &*kafka.settings(&topic)[name]), (partitions, value), "{topic}");
    }

    let look = || {
        topics_of(&pipeline).iter().map(|topic| (topic.clone(), (kafka.settings(topic), kafka.ends(topic)))).collect()
    };
    let before: std::collections::BTreeMap<_, _> = look();
    assert_eq!(report(&instance, "apply", 0)["changes"], json!([]));
    assert!(instance.command("plan", &[], UNCHANGED).log().contains("no change"));
    assert_eq!(look(), before);
}

#[test]
fn only_the_settings_that_an_environment_names_are_changed() {
    let kafka = Kafka::shared();
    let mut pipeline = Pipeline::new(&kafka, SPEC);
    let lines = pipeline.topic("lines");
    kafka.create_topic(&lines, 3, &[("segment.ms", "7200000"), ("retention.ms", "1000000")]);
    kafka.write(&lines, [Record::keyless("kept")]);
    report(&pipeline.instance("a"), "apply", 0);

    let (prod, mut expected) = (pipeline.instance("a").env("POTOK_ENV", "prod"), kafka.settings(&lines));
    let shown = prod.command("plan", &[], CHANGES).log();
    for change in ["partitions 3 -> 5", "retention.ms 259200000 -> 2592000000"] {
        assert!(shown.contains(&format!("~ topic {lines}: {change}\n")), "{shown}");
    }
    report(&prod, "apply", 0);
    expected.insert("retention.ms".to_owned(), "2592000000".to_owned());
    assert_eq!((kafka.settings(&lines), kafka.partitions(&lines).len()), (expected.clone(), 5));
    assert_eq!(expected["segment.ms"], "7200000");
    report(&prod, "plan", UNCHANGED);
    assert_refused(&pipeline.instance("a"), "topic_settings", &[&lines, "has 5 partitions and the spec says 3"]);

    // What leaves the spec stays on the cluster.
    pipeline.edit("partitions: 3, configs: { max.message.bytes: 2MiB }", "managed: false");
    pipeline.edit("counts, configs", "other, configs");
    report(&pipeline.instance("a"), "apply", 0);
    assert_eq!((kafka.settings(&lines), kafka.read(&lines).len()), (expected, 1));
    assert!(topics_of(&pipeline).contains(&pipeline.topic("counts")));
}

#[test]
fn settings_that_the_broker_would_not_take_are_refused_before_any_change() {
    for (from, to, part) in
        [("max.message.bytes: 2MiB", "max.mesage.bytes: 2MiB", "mesage"), ("replication: 1", "replication: 3", "3")]
    {
        let mut pipeline = Pipeline::new(&Kafka::shared(), SPEC);
        pipeline.edit(from, to);
        assert_refused(&pipeline.instance("a"), "topic_settings", &[&pipeline.topic("lines"), part]);
        assert_eq!(topics_of(&pipeline), [""; 0]);
    }
}

#[test]
fn topics_follow_the_brokers_default_and_the_topics_that_they_meet() {
    let kafka = Kafka::shared();
    let mut pipeline = Pipeline::example(&kafka, "word-count");
    pipeline.edit("partitions: 4", "");
    let planned = report(&pipeline.instance("a"), "plan", CHANGES);
    assert_eq!(planned["changes"][0]["partitions"], json!(null));
    assert_eq!(report(&pipeline.instance("a"), "apply", 0)["changes"].as_array().unwrap().len(), 7);
    assert_eq!(kafka.partitions(&pipeline.internal_topic("changelog")), kafka.partitions(&pipeline.topic("lines")));

    let pipeline = Pipeline::example(&kafka, "click-join");
    kafka.create_topic(&pipeline.topic("shows"), 3, &[]);
    report(&pipeline.instance("a"), "apply", 0);
    assert_eq!(["clicks", "attributions"].map(|name| kafka.partitions(&pipeline.topic(name)).len()), [3, 4]);
}

#[test]
fn someone_elses_topic_is_checked_and_never_changed() {
    let kafka = Kafka::shared();
    let mut pipeline = Pipeline::new(&kafka, SPEC);
    pipeline.edit("partitions: 3,", "partitions: 3, managed: false,");
    let lines = pipeline.topic("lines");
    assert_refused(&pipeline.instance("a"), "not_managed", &[&lines, "does not exist"]);

    kafka.create_topic(&lines, 2, &[]);
    let before = kafka.settings(&lines);
    let refused = assert_refused(&pipeline.instance("a"), "not_managed", &[&lines, "max.message.bytes=2097152"]);
    assert_found(&refused["refusals"], "not_managed", &["has 2 partitions and needs 3"]);
    let shown = pipeline.instance("a").command("plan", &[], REFUSED).log();
    assert!(shown.contains(&format!("--entity-name {lines} --add-config max.message.bytes=2097152\n")), "{shown}");
    assert!(shown.contains(&format!("--alter --topic {lines} --partitions 3\n")), "{shown}");

    pipeline.edit("partitions: 3, managed: false, configs: { max.message.bytes: 2MiB }", "managed: false");
    report(&pipeline.instance("a"), "apply", 0);
    assert_eq!((kafka.settings(&lines), kafka.partitions(&lines).len()), (before, 2));
}

#[test]
fn a_changelog_that_is_not_compacted_is_refused_unless_the_spec_mends_it() {
    let kafka = Kafka::shared();
    let mut pipeline = Pipeline::new(&kafka, SPEC);
    let changelog = pipeline.internal_topic("changelog");
    kafka.create_topic(&changelog, 3, &[("cleanup.policy", "compact,delete")]);
    assert_refused(&pipeline.instance("a"), "cleanup", &[&changelog, "not compacted"]);

    pipeline.edit("segment.bytes: 16MiB", "cleanup.policy: compact");
    report(&pipeline.instance("a"), "apply", 0);
    assert_eq!(kafka.settings(&changelog)["cleanup.policy"], "compact");
}

#[test]
fn dynamic_parameters_that_differ_from_the_spec_are_shown() {
    let mut pipeline = Pipeline::example(&Kafka::shared(), "click-join");
    let instance = pipeline.instance("a");
    report(&instance, "apply", 0);
    instance.command("params set", &["join", "wait=1m"], 0);
    let kept = json!([{ "target": "join", "field": "wait", "spec": "30s", "live": "1m" }]);
    assert_eq!(report(&instance, "plan", UNCHANGED)["overridden"], kept);
    assert!(instance.command("apply", &[], 0).log().contains(r#"= parameter join wait stays "1m""#));

    pipeline.edit("wait: 30s", "wait: 45s");
    let instance = pipeline.instance("a");
    let edited = json!([{ "action": "set_parameter", "target": "join", "field": "wait", "from": "1m", "to": "45s" }]);
    assert_eq!(report(&instance, "plan", CHANGES)["changes"], edited);
    report(&instance, "apply", 0);
    assert_eq!(report(&instance, "plan", UNCHANGED)["overridden"], json!([]));
    assert_eq!(instance.command("params get", &[], 0).json_lines()[0]["values"]["join"]["wait"], "45s");
}

#[test]
fn apply_stores_the_first_dynamic_value_of_a_pipeline_that_has_run() {
    let mut pipeline = Pipeline::example(&Kafka::shared(), "copy");
    pipeline.kafka.write(&pipeline.create_topic("originals"), [Record::new("a", "b")]);
    pipeline.instance("a").run_to_end(0);

    pipeline.edit("input: originals", "input: originals, limits: { rate: 5 }");
    let instance = pipeline.instance("a");
    assert_eq!(report(&instance, "apply", 0)["changes"][0]["field"], "rate");
    assert_eq!(instance.command("params history", &[], 0).json_lines()[0]["values"]["copy:limits"]["rate"], 5);
    report(&instance, "plan", UNCHANGED);
}
