//! The broker's side: all that the clients share, under one lock.

use std::collections::BTreeMap;
use std::sync::Arc;

use potok_core::log::{Configs, LiveTopic, TopicChange};
use potok_core::system::{self, Instant};
use potok_core::{Failure, Records};

use crate::group::Group;
use crate::partition::Partition;
use crate::transactions::Producer;

pub(crate) struct Topic {
    id: u64,
    configs: Configs,
    pub(crate) partitions: Vec<Partition>,
}

impl Topic {
    pub(crate) fn live(&self) -> LiveTopic {
        let (id, partitions) = (format!("memory-{}", self.id), self.partitions.len() as u32);
        LiveTopic { id, partitions, replication: 1, configs: self.configs.clone(), permitted: None }
    }
}

#[derive(Default)]
pub(crate) struct Cluster {
    /// The topic whose partitions the group hands out.
    pub(crate) tasks: Arc<str>,
    pub(crate) topics: BTreeMap<String, Topic>,
    pub(crate) producers: BTreeMap<String, Producer>,
    pub(crate) group: Group,
    /// What the group has committed: each task's commit record, and each input partition's offset.
    pub(crate) commit_records: BTreeMap<u32, String>,
    pub(crate) offsets: BTreeMap<(Arc<str>, u32), i64>,
    ids: u64,
}

impl Cluster {
    /// A number that nothing else has.
    pub(crate) fn new_id(&mut self) -> u64 {
        self.ids += 1;
        self.ids
    }

    /// Does what a broker does unasked: it ends transactions and sessions that have run out, and rebalances.
    pub(crate) fn tick(&mut self) {
        let now = Instant::now();
        self.expire_transactions(now);
        let tasks = self.topics.get(&*self.tasks).map_or(0, |topic| topic.partitions.len() as u32);
        self.group.tick(now, tasks);
    }

    pub(crate) fn topic(&mut self, name: &str) -> Result<&mut Topic, Failure> {
        self.topics.get_mut(name).ok_or_else(|| Failure::Retry(format!("there is no topic {name}")))
    }

    pub(crate) fn partition(&mut self, topic: &str, partition: u32) -> Result<&mut Partition, Failure> {
        self.topic(topic)?.partitions.get_mut(partition as usize).ok_or_else(|| no_partition(topic, partition))
    }

    pub(crate) fn alter(&mut self, name: &str, change: &TopicChange) -> Result<(), Failure> {
        match change {
            TopicChange::Create(new) => {
                let partitions = (0..new.partitions.unwrap_or(1)).map(|_| Partition::default()).collect();
                let topic = Topic { id: self.new_id(), configs: new.configs.clone(), partitions };
                self.topics.entry(name.to_owned()).or_insert(topic);
            }
            TopicChange::Widen(count) => {
                let partitions = &mut self.topic(name)?.partitions;
                partitions.resize_with(partitions.len().max(*count as usize), Partition::default);
            }
            TopicChange::Configure(changed) => self.topic(name)?.configs.extend(changed.clone()),
        }
        Ok(())
    }

    pub(crate) fn append(
        &mut self,
        topic: &str,
        records: &Records<u32>,
        transaction: Option<u64>,
    ) -> Result<(), Failure> {
        let (partitions, now) = (&mut self.topic(topic)?.partitions, system::now());
        for (number, record) in records.iter() {
            partitions.get_mut(number as usize).ok_or_else(|| no_partition(topic, number))?.push(
                record,
                transaction,
                now,
            );
        }
        if transaction.is_none() {
            partitions.iter().for_each(Partition::wake);
        }
        Ok(())
    }
}

fn no_partition(topic: &str, partition: u32) -> Failure {
    Failure::Retry(format!("topic {topic} has no partition {partition}"))
}
