//! Reading topics from their beginning.

use std::collections::HashSet;
use std::time::Instant;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{Message, Offset, TopicPartitionList};

use crate::wait::patience;
use crate::{Kafka, Record};

impl Kafka {
    /// A topic's committed records, each partition's in order.
    #[track_caller]
    pub fn read(&self, topic: &str) -> Vec<Record> {
        self.read_at_least(topic, 0)
    }

    /// As [`Self::read`], once there are `count` records or more.
    #[track_caller]
    pub fn read_at_least(&self, topic: &str, count: usize) -> Vec<Record> {
        self.read_at(topic, count, "read_committed")
    }

    /// All of a topic's records, with those of open and aborted transactions.
    #[track_caller]
    pub fn read_uncommitted(&self, topic: &str) -> Vec<Record> {
        self.read_at(topic, 0, "read_uncommitted")
    }

    #[track_caller]
    fn read_at(&self, topic: &str, count: usize, isolation: &str) -> Vec<Record> {
        let partitions = self.at_beginning(topic);
        let consumer = self.consumer("observer", isolation);
        consumer.assign(&partitions).unwrap();
        let (mut records, mut at_end) = (Vec::new(), HashSet::new());
        let mut last_record = Instant::now();
        while records.len() < count || at_end.len() < partitions.count() {
            match consumer.poll(patience().saturating_sub(last_record.elapsed())) {
                Some(Ok(message)) => {
                    at_end.remove(&message.partition());
                    records.push(record(&message));
                    last_record = Instant::now();
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(at_end.insert(partition)),
                Some(Err(error)) => eprintln!("reading {topic}: {error}"),
                None => {}
            }
            assert!(last_record.elapsed() < patience(), "{topic} stays at {} of {count} records", records.len());
        }
        records
    }

    /// A consumer that never joins its group, and commits nothing.
    pub(crate) fn consumer(&self, group: &str, isolation: &str) -> BaseConsumer {
        self.client()
            .set("group.id", group)
            .set("isolation.level", isolation)
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true")
            .set("auto.offset.reset", "earliest")
            .set("fetch.wait.max.ms", "50")
            .set("fetch.queue.backoff.ms", "10")
            .create()
            .unwrap()
    }

    pub(crate) fn at_beginning(&self, topic: &str) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for partition in self.partitions(topic) {
            list.add_partition_offset(topic, partition, Offset::Beginning).unwrap();
        }
        list
    }
}

fn record(message: &BorrowedMessage<'_>) -> Record {
    let headers = message.headers().into_iter().flat_map(Headers::iter);
    Record {
        key: message.key().map(Vec::from),
        value: message.payload().map(Vec::from),
        headers: headers.map(|header| (header.key.to_owned(), header.value.map(Vec::from))).collect(),
        timestamp: message.timestamp().to_millis(),
        partition: Some(message.partition()),
    }
}
