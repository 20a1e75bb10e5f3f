//! Topics and groups.

use std::collections::BTreeMap;

use rdkafka::admin::{AdminOptions, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::consumer::Consumer;
use rdkafka::{Offset, TopicPartitionList};

use crate::kafka::ATTEMPT;
use crate::{Kafka, wait_for, wait_until};

impl Kafka {
    /// Creates a topic with the given topic settings.
    pub fn create_topic(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        let mut new = NewTopic::new(topic, partitions, TopicReplication::Fixed(-1));
        new.config = settings.to_vec();
        finish(self.admin().create_topics([&new], &AdminOptions::new())).unwrap().remove(0).unwrap();
        self.ends(topic);
    }

    /// A topic's settings, with those that it has from the broker.
    pub fn settings(&self, topic: &str) -> BTreeMap<String, String> {
        let found = finish(self.admin().describe_configs([&ResourceSpecifier::Topic(topic)], &AdminOptions::new()));
        let entries = found.unwrap().remove(0).unwrap().entries;
        entries.into_iter().map(|entry| (entry.name, entry.value.unwrap_or_default())).collect()
    }

    /// Gives a topic more partitions, `total` in all.
    pub fn add_partitions(&self, topic: &str, total: i32) {
        let more = NewPartitions::new(topic, total as usize);
        finish(self.admin().create_partitions([&more], &AdminOptions::new())).unwrap().remove(0).unwrap();
        wait_until(&format!("the new partitions of {topic}"), || self.ends(topic).len() == total as usize);
    }

    /// Deletes a topic.
    pub fn delete_topic(&self, topic: &str) {
        finish(self.admin().delete_topics(&[topic], &AdminOptions::new())).unwrap().remove(0).unwrap();
        wait_until(&format!("{topic} to go"), || !self.topics().iter().any(|name| name == topic));
    }

    /// Deletes a partition's records below `offset`, as retention would.
    pub fn delete_records(&self, topic: &str, partition: i32, offset: i64) {
        let mut below = TopicPartitionList::new();
        below.add_partition_offset(topic, partition, Offset::Offset(offset)).unwrap();
        let deleted = finish(self.admin().delete_records(&below, &AdminOptions::new())).unwrap();
        deleted.elements()[0].error().unwrap();
    }

    /// Deletes a group and its offsets, once it is empty.
    pub fn delete_group(&self, group: &str) {
        wait_until(&format!("group {group} to empty"), || {
            finish(self.admin().delete_groups(&[group], &AdminOptions::new())).unwrap()[0].is_ok()
        });
    }

    /// The names of all topics.
    pub fn topics(&self) -> Vec<String> {
        let metadata = wait_for("the list of topics", || self.admin().inner().fetch_metadata(None, ATTEMPT).ok());
        metadata.topics().iter().map(|topic| topic.name().to_owned()).collect()
    }

    /// A topic's partitions, once it exists.
    pub fn partitions(&self, topic: &str) -> std::ops::Range<i32> {
        wait_for(&format!("topic {topic}"), || {
            let metadata = self.admin().inner().fetch_metadata(Some(topic), ATTEMPT).ok()?;
            let count = metadata.topics().first()?.partitions().len();
            (count > 0).then_some(0..count as i32)
        })
    }

    /// Each partition's end, past any open transaction.
    pub fn ends(&self, topic: &str) -> Vec<i64> {
        self.ends_at(topic, "read_uncommitted")
    }

    /// Each partition's oldest offset.
    pub fn starts(&self, topic: &str) -> Vec<i64> {
        self.bounds(topic, "read_uncommitted").into_iter().map(|(start, _)| start).collect()
    }

    /// Waits until no transaction is open in a topic.
    #[track_caller]
    pub fn await_stable(&self, topic: &str) {
        wait_until(&format!("the transactions in {topic} to end"), || {
            self.ends_at(topic, "read_committed") == self.ends(topic)
        });
    }

    /// A group's committed offset in each partition; 0 where it has none.
    pub fn committed(&self, group: &str, topic: &str) -> Vec<i64> {
        self.committed_at(group, topic, "read_committed")
    }

    fn committed_at(&self, group: &str, topic: &str, isolation: &str) -> Vec<i64> {
        let partitions = self.at_beginning(topic);
        let offsets = wait_for(&format!("the offsets of {group}"), || {
            let offsets = self.consumer(group, isolation).committed_offsets(partitions.clone(), ATTEMPT).ok()?;
            let complete = offsets.elements().iter().all(|element| element.error().is_ok());
            complete.then_some(offsets)
        });
        offsets.elements().iter().map(|element| element.offset().to_raw().unwrap().max(0)).collect()
    }

    /// Waits until a group's lag in a topic is 0, as the usual tools measure it.
    #[track_caller]
    pub fn await_no_lag(&self, group: &str, topic: &str) {
        wait_until(&format!("{group} to commit the end of {topic}"), || {
            self.committed(group, topic) == self.ends(topic)
        });
    }

    /// Waits until a group has committed, in each partition of a topic, something that is written after this call.
    #[track_caller]
    pub fn await_progress(&self, group: &str, topic: &str) {
        let ends = self.ends(topic);
        wait_until(&format!("{group} to get past {ends:?} in {topic}"), || {
            // Each look makes a client, and a cluster that is recovering needs the cores.
            std::thread::sleep(ATTEMPT / 10);
            // Under load some transaction always holds the offsets, so this does not wait for them to be stable.
            self.committed_at(group, topic, "read_uncommitted")
                .iter()
                .zip(&ends)
                .all(|(committed, end)| committed > end)
        });
    }

    fn ends_at(&self, topic: &str, isolation: &str) -> Vec<i64> {
        self.bounds(topic, isolation).into_iter().map(|(_, end)| end).collect()
    }

    fn bounds(&self, topic: &str, isolation: &str) -> Vec<(i64, i64)> {
        let partitions = self.partitions(topic);
        wait_for(&format!("the leaders of {topic}"), || {
            // A client would go on asking the leader that it knows.
            let consumer = self.consumer("observer", isolation);
            partitions.clone().map(|partition| consumer.fetch_watermarks(topic, partition, ATTEMPT).ok()).collect()
        })
    }
}

fn finish<T>(request: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(request)
}
