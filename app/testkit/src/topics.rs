//! All that was sent and committed, and what each message stems from.
//!
//! Tests read a stream in the order of its commits, across partitions, which a log does not keep.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use potok_core::engine::{Parent, Sighting, Whereabouts};
use potok_core::format::pack::{self, Item};
use potok_core::log::Shipment;
use potok_core::plan::{Plan, Role};
use potok_core::{Position, Record, Records};

/// As in [`Received::parents`](crate::Received::parents).
pub(crate) type Parents = Arc<[String]>;

/// The records of a topic, or the messages of a stream that has none.
#[derive(Clone, Default)]
pub(crate) struct Topic {
    /// In the order of their commits, each with its partition.
    pub(crate) records: Records<u32>,
    /// The parents of each record's messages. Only a pack has more than one.
    pub(crate) parents: Vec<Vec<Parents>>,
    /// The index in `records` of each partition's records.
    partitions: BTreeMap<u32, Vec<usize>>,
    /// The records that the test has sent, and how many records it has taken.
    pub(crate) sent: Records<u32>,
    pub(crate) taken: usize,
}

impl Topic {
    fn push(&mut self, partition: u32, record: Record<'_>, parents: Vec<Parents>) {
        self.partitions.entry(partition).or_default().push(self.records.len());
        self.records.push(partition, record);
        self.parents.push(parents);
    }

    /// Appends a record that the test has sent to the stream of this name.
    pub(crate) fn send(&mut self, stream: &str, partition: u32, record: Record<'_>) {
        self.push(partition, record, vec![[format!("{stream}#{}", self.sent.len())].into()]);
        self.sent.push(partition, record);
    }

    pub(crate) fn untaken(&self) -> usize {
        self.records.len() - self.taken
    }

    /// The index in `records` of each of a partition's offsets.
    pub(crate) fn offsets(&self, partition: u32) -> &[usize] {
        self.partitions.get(&partition).map_or(&[], |indexes| indexes)
    }

    /// What the message at this place stems from.
    pub(crate) fn parents_at(&self, partition: u32, position: Position) -> Parents {
        let record = self.offsets(partition).get(position.offset as usize);
        record.and_then(|record| self.parents[*record].get(position.index as usize)).cloned().unwrap_or_default()
    }
}

pub(crate) struct Topics {
    /// One for each of the plan's topics.
    pub(crate) topics: Vec<Topic>,
    /// The streams that have none.
    pub(crate) inner: BTreeMap<String, Topic>,
}

impl Topics {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self { topics: vec![Topic::default(); plan.topics.len()], inner: BTreeMap::new() }
    }

    /// Appends the epoch of a task.
    pub(crate) fn commit(&mut self, plan: &Plan, task: u32, shipments: Vec<Shipment>, sightings: Vec<Sighting>) {
        let mut written: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
        for Sighting { whereabouts, parents } in sightings {
            let parents: Vec<_> = parents.iter().map(|parents| self.trace_back(task, parents)).collect();
            match whereabouts {
                Whereabouts::Topic(topic, partitions) => {
                    for (partition, parents) in partitions.into_iter().zip(parents) {
                        written.entry((topic, partition)).or_default().push_back(parents);
                    }
                }
                Whereabouts::Stream(name, records) => {
                    let stream = self.inner.entry(name).or_default();
                    for ((partition, record), parents) in records.iter().zip(parents) {
                        stream.push(partition, record, vec![parents]);
                    }
                }
            }
        }
        for shipment in shipments {
            let topic =
                plan.topics.iter().position(|topic| topic.name == shipment.topic).expect("the topic is planned");
            let packed = matches!(plan.topics[topic].role, Role::Repartition { .. });
            for (partition, record) in shipment.records.iter() {
                let messages = if packed { messages_in(record) } else { 1 };
                let queue = written.get_mut(&(topic, partition));
                let parents = queue.map(|queue| queue.drain(..messages).collect()).unwrap_or_default();
                self.topics[topic].push(partition, record, parents);
            }
        }
    }

    fn trace_back(&self, task: u32, parents: &[Parent]) -> Parents {
        let each = |parent: &Parent| match parent {
            Parent::Record(topic, position) => self.topics[*topic].parents_at(task, *position),
            Parent::Wake(name) => [name.clone()].into(),
        };
        if let [only] = parents {
            return each(only);
        }
        let mut all: Vec<_> = parents.iter().flat_map(|parent| each(parent).to_vec()).collect();
        all.sort();
        all.dedup();
        all.into()
    }
}

fn messages_in(pack: Record<'_>) -> usize {
    let mut count = 0;
    pack::unpack(pack.value.unwrap_or_default(), |_, item| count += usize::from(matches!(item, Item::Message(..))))
        .expect("the engine wrote the pack");
    count
}
