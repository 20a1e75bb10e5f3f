//! All that a pipeline has stored, in files.
//!
//! | File | Holds |
//! |---|---|
//! | `spec.yaml` | the spec that wrote it |
//! | `cluster.json` | the pipeline's name, its topics with their records, and its commit records |
//! | `task-0.redb`, `task-0.sums` | the first task's store; the second task has lost its disk |
//!
//! Bytes are written as the characters U+0000 to U+00FF. Another cluster gives itself and its topics other ids, of the same
//! length, and those are all that is changed when a set is put back.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use potok_config::{Overrides, Spec};
use potok_core::log::Log;
use potok_core::store::{Stores, Update};
use potok_integration_tests::{Kafka, Pipeline, Record, wait_for, wait_until};
use potok_kafka::KafkaLog;
use potok_redb::RedbStores;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde::{Deserialize, Serialize};

use crate::scenario::KEEP_FOREVER;

const STORE: [&str; 2] = ["task-0.redb", "task-0.sums"];

#[derive(Serialize, Deserialize)]
struct Cluster {
    id: String,
    pipeline: String,
    commit_records: Vec<String>,
    topics: BTreeMap<String, Topic>,
}

#[derive(Serialize, Deserialize)]
struct Topic {
    id: String,
    compacted: bool,
    /// Each partition's first offset, and its records.
    starts: Vec<i64>,
    partitions: Vec<Vec<Stored>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    key: Option<String>,
    value: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    headers: Vec<(String, Option<String>)>,
    timestamp: Option<i64>,
}

fn text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn bytes(text: &str) -> Vec<u8> {
    text.chars().map(|character| character.try_into().unwrap()).collect()
}

fn log(pipeline: &Pipeline) -> KafkaLog {
    let (name, bootstrap) = (Some(pipeline.name.clone()), Some(pipeline.kafka.bootstrap()));
    let spec =
        Spec::parse(&pipeline.spec, Path::new("spec.yaml"), &Overrides { name, bootstrap, ..Default::default() });
    KafkaLog::new(&spec.unwrap(), pipeline.internal_topic("tasks").into()).unwrap()
}

fn ask<T>(mut question: impl FnMut() -> Result<T, potok_core::Failure>) -> T {
    wait_for("the cluster's answer", || question().ok())
}

/// Saves a stopped pipeline whose copy `a` has had both tasks. Its offsets must have no gaps.
pub(super) fn save(pipeline: &Pipeline, folder: &Path) {
    let (kafka, log) = (&pipeline.kafka, log(pipeline));
    let topic = |name: String| {
        let info = ask(|| log.describe(&name)).unwrap();
        let mut partitions: Vec<Vec<_>> = (0..info.partitions).map(|_| Vec::new()).collect();
        for Record { key, value, headers, timestamp, partition } in kafka.read(&name) {
            let text = |bytes: Option<Vec<u8>>| bytes.as_deref().map(text);
            let headers = headers.into_iter().map(|(name, value)| (name, text(value))).collect();
            partitions[partition.unwrap() as usize].push(Stored {
                key: text(key),
                value: text(value),
                headers,
                timestamp,
            });
        }
        let starts = kafka.starts(&name);
        let ends: Vec<_> =
            starts.iter().zip(&partitions).map(|(start, records)| start + records.len() as i64).collect();
        assert_eq!(ends, kafka.ends(&name), "{name} has gaps");
        (name, Topic { id: info.id, compacted: info.compacted, starts, partitions })
    };
    let cluster = Cluster {
        id: ask(|| log.cluster_id()),
        pipeline: pipeline.name.clone(),
        commit_records: ask(|| log.commit_records(2)).into_iter().map(Option::unwrap).collect(),
        topics: kafka.topics().into_iter().filter(|name| name.starts_with(&pipeline.name)).map(topic).collect(),
    };
    fs::create_dir(folder).expect("a set is never written twice");
    fs::write(folder.join("spec.yaml"), &pipeline.spec).unwrap();
    fs::write(folder.join("cluster.json"), serde_json::to_string_pretty(&cluster).unwrap() + "\n").unwrap();
    copy_store(&pipeline.instance("a").state_dir().join(&pipeline.name), folder);
}

/// Puts a set into a cluster that has never had it, and on the disk of the copy `a`.
pub(super) fn put_back(kafka: &Kafka, folder: &Path) -> Pipeline {
    let cluster: Cluster = serde_json::from_slice(&fs::read(folder.join("cluster.json")).unwrap()).unwrap();
    let mut pipeline = Pipeline::new(kafka, "");
    (pipeline.name, pipeline.spec) = (cluster.pipeline, fs::read_to_string(folder.join("spec.yaml")).unwrap());
    let log = log(&pipeline);

    let mut ids = vec![(&cluster.id, ask(|| log.cluster_id()))];
    for (name, topic) in &cluster.topics {
        let settings = if topic.compacted { &[("cleanup.policy", "compact")] } else { KEEP_FOREVER };
        kafka.create_topic(name, topic.partitions.len() as i32, settings);
        ids.push((&topic.id, ask(|| log.describe(name)).unwrap().id));
    }
    let renew = |text: &str| ids.iter().fold(text.to_owned(), |text, (old, new)| text.replace(*old, new));

    for (name, topic) in &cluster.topics {
        let bytes = |text: &Option<String>| text.as_deref().map(|text| bytes(&renew(text)));
        let record = |stored: &Stored, partition| Record {
            key: bytes(&stored.key),
            value: bytes(&stored.value),
            headers: stored.headers.iter().map(|(name, value)| (name.clone(), bytes(value))).collect(),
            timestamp: stored.timestamp,
            partition: Some(partition),
        };
        for (start, partition) in topic.starts.iter().zip(0..).filter(|(start, _)| **start > 0) {
            kafka.write(name, (0..*start).map(|_| Record::keyless("purged").in_partition(partition)));
            kafka.delete_records(name, partition, *start);
        }
        let partitions = topic.partitions.iter().zip(0..);
        kafka.write(name, partitions.flat_map(|(all, number)| all.iter().map(move |stored| record(stored, number))));
    }

    let mut offsets = TopicPartitionList::new();
    for (record, task) in cluster.commit_records.iter().zip(0..) {
        let mut element = offsets.add_partition(&pipeline.internal_topic("tasks"), task);
        element.set_offset(Offset::Offset(0)).unwrap();
        element.set_metadata(renew(record));
    }
    let consumer: BaseConsumer = kafka.client().set("group.id", &pipeline.name).create().unwrap();
    wait_until("the group", || consumer.commit(&offsets, CommitMode::Sync).is_ok());

    let disk = pipeline.instance("a").state_dir().join(&pipeline.name);
    fs::create_dir_all(&disk).unwrap();
    copy_store(folder, &disk);
    let (store, mut update) = (RedbStores::new(disk).open("task-0", 1 << 20).unwrap(), Update::default());
    for table in ["bookmark", "p:"] {
        let mut value = Vec::new();
        assert!(store.get(table, &[], &mut value).unwrap(), "the store has lost its table {table}");
        update.put(table, &[], Some(&bytes(&renew(&text(&value)))));
    }
    store.write(&update, true).unwrap();
    pipeline
}

fn copy_store(from: &Path, to: &Path) {
    for file in STORE {
        fs::copy(from.join(file), to.join(file)).unwrap();
    }
}
