//! A log whose transactions are one step under a lock, and whose group has one member.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;
use potok_core::log::{
    Change, Configs, Consumer, Editor, Fetched, LiveTopic, Log, Membership, ReadLimits, Reader, TopicChange,
    Transaction, WriteLimits, Writer,
};
use potok_core::{Failure, Position, Record, Records};

use crate::editor::MemoryEditor;

/// Records are kept, and purged, in segments of this size.
const SEGMENT_BYTES: usize = 256 << 10;

/// A [`Log`] in memory. Clones share it.
#[derive(Clone)]
pub struct MemoryLog {
    tasks: Arc<str>,
    cluster: Arc<Mutex<Cluster>>,
}

#[derive(Default)]
struct Cluster {
    topics: BTreeMap<String, (Configs, Vec<Partition>)>,
    commit_records: BTreeMap<u32, String>,
    /// The threads that have opened a reader.
    readers: Vec<Thread>,
    /// The member holds a clone.
    seat: Arc<()>,
}

#[derive(Default, Clone)]
struct Partition {
    /// Each segment with the offset of its first record.
    segments: VecDeque<(i64, Records<()>)>,
    offsets: Range<i64>,
    /// The next offset that the pipeline will read.
    committed: i64,
    supply: Supply,
}

/// What a reader at the end of a partition is told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Supply {
    /// It has caught up.
    #[default]
    Live,
    /// More is on its way.
    Pending,
    /// Nothing will ever follow.
    Ended,
}

impl Partition {
    fn push(&mut self, record: Record<'_>) {
        if self.segments.back().is_none_or(|(_, segment)| segment.size() >= SEGMENT_BYTES) {
            self.segments.push_back((self.offsets.end, Records::default()));
        }
        self.segments.back_mut().expect("there is an open segment").1.push((), record);
        self.offsets.end += 1;
    }
}

impl Cluster {
    fn partitions(&mut self, topic: &str) -> Result<&mut Vec<Partition>, Failure> {
        self.topics
            .get_mut(topic)
            .map(|(_, partitions)| partitions)
            .ok_or_else(|| Failure::Retry(format!("there is no topic {topic}")))
    }

    fn append(&mut self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        let partitions = self.partitions(topic)?;
        records.iter().for_each(|(partition, record)| partitions[partition as usize].push(record));
        self.readers.iter().for_each(Thread::unpark);
        Ok(())
    }
}

impl MemoryLog {
    /// An empty log. `tasks` is the topic whose partitions the group hands out.
    pub fn new(tasks: Arc<str>) -> Self {
        Self { tasks, cluster: Arc::default() }
    }

    /// Appends records, each to its partition.
    pub fn write(&self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        self.cluster.lock().append(topic, records)
    }

    /// Sets what readers at a topic's end are told.
    pub fn supply(&self, topic: &str, supply: Supply) -> Result<(), Failure> {
        let mut cluster = self.cluster.lock();
        cluster.partitions(topic)?.iter_mut().for_each(|partition| partition.supply = supply);
        cluster.append(topic, &Records::default())
    }

    /// The offset that the pipeline has committed for a partition.
    pub fn committed(&self, topic: &str, partition: u32) -> Result<i64, Failure> {
        Ok(self.cluster.lock().partitions(topic)?[partition as usize].committed)
    }

    /// The memory that a topic takes.
    pub fn size(&self, topic: &str) -> usize {
        let mut cluster = self.cluster.lock();
        cluster
            .partitions(topic)
            .into_iter()
            .flatten()
            .flat_map(|partition| &partition.segments)
            .map(|(_, segment)| segment.size())
            .sum()
    }

    fn offsets(&self, topic: &str, partitions: Range<u32>, pick: fn(&Range<i64>) -> i64) -> Result<Vec<i64>, Failure> {
        let mut cluster = self.cluster.lock();
        let all = cluster.partitions(topic)?;
        Ok(partitions.map(|partition| pick(&all[partition as usize].offsets)).collect())
    }
}

impl Log for MemoryLog {
    fn cluster_id(&self) -> Result<String, Failure> {
        Ok("memory".to_owned())
    }

    fn inspect(&self, topic: &str) -> Result<Option<LiveTopic>, Failure> {
        Ok(self.cluster.lock().topics.get(topic).map(|(configs, partitions)| LiveTopic {
            id: topic.to_owned(),
            partitions: partitions.len() as u32,
            replication: 1,
            configs: configs.clone(),
            permitted: None,
        }))
    }

    fn partitions(&self, topic: &str) -> Result<u32, Failure> {
        Ok(self.cluster.lock().partitions(topic)?.len() as u32)
    }

    fn alter(&self, topic: &str, change: &TopicChange, rehearse: bool) -> Result<(), Failure> {
        let mut cluster = self.cluster.lock();
        match change {
            _ if rehearse => {}
            TopicChange::Create(new) => {
                let partitions = vec![Partition::default(); new.partitions.unwrap_or(1) as usize];
                cluster.topics.entry(topic.to_owned()).or_insert((new.configs.clone(), partitions));
            }
            TopicChange::Widen(count) => {
                let partitions = cluster.partitions(topic)?;
                partitions.resize(partitions.len().max(*count as usize), Partition::default());
            }
            TopicChange::Configure(changed) => {
                cluster.partitions(topic)?;
                cluster.topics.entry(topic.to_owned()).and_modify(|(configs, _)| configs.extend(changed.clone()));
            }
        }
        Ok(())
    }

    fn starts(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        self.offsets(topic, partitions, |offsets| offsets.start)
    }

    fn ends(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        self.offsets(topic, partitions, |offsets| offsets.end)
    }

    fn offsets_at(&self, topic: &str, partitions: Range<u32>, time: i64) -> Result<Vec<Option<i64>>, Failure> {
        let mut cluster = self.cluster.lock();
        let all = cluster.partitions(topic)?;
        let find = |partition: &Partition| {
            let mut records = partition.segments.iter().flat_map(|(first, segment)| (*first..).zip(segment.iter()));
            records
                .find(|(offset, (_, record))| *offset >= partition.offsets.start && record.timestamp >= time)
                .map(|(offset, _)| offset)
        };
        Ok(partitions.map(|partition| find(&all[partition as usize])).collect())
    }

    /// There is no other group.
    fn group_offsets(&self, _: &str, _: &str, partitions: Range<u32>) -> Result<Vec<Option<i64>>, Failure> {
        Ok(vec![None; partitions.len()])
    }

    fn has_members(&self, _: &str) -> Result<bool, Failure> {
        Ok(Arc::strong_count(&self.cluster.lock().seat) > 1)
    }

    fn purge(&self, topic: &str, partition: u32, before: i64) -> Result<(), Failure> {
        let mut cluster = self.cluster.lock();
        let partition = &mut cluster.partitions(topic)?[partition as usize];
        partition.offsets.start = before.clamp(partition.offsets.start, partition.offsets.end);
        while partition.segments.pop_front_if(|(first, segment)| *first + segment.len() as i64 <= before).is_some() {}
        Ok(())
    }

    fn append(&self, topic: &str, key: &[u8], value: &[u8]) -> Result<(), Failure> {
        let mut records = Records::default();
        records.push(0, Record { key: Some(key), value: Some(value), ..Record::default() });
        self.write(topic, &records)
    }

    fn commit_records(&self, tasks: u32) -> Result<Vec<Option<String>>, Failure> {
        (0..tasks).map(|task| self.stable_commit_record(task)).collect()
    }

    fn stable_commit_record(&self, task: u32) -> Result<Option<String>, Failure> {
        Ok(self.cluster.lock().commit_records.get(&task).cloned())
    }

    fn consumer(&self, _: ReadLimits) -> Result<Arc<dyn Consumer>, Failure> {
        Ok(Arc::new(self.clone()))
    }

    fn writer(&self, _: &str, _: WriteLimits) -> Result<Box<dyn Writer>, Failure> {
        Ok(Box::new(self.clone()))
    }

    fn editor(&self, _: &str, _: WriteLimits, _: Duration) -> Result<Box<dyn Editor>, Failure> {
        Ok(Box::new(MemoryEditor::new(self.clone())))
    }

    fn join(&self, _: &str) -> Result<Box<dyn Membership>, Failure> {
        let tasks = Some(self.partitions(&self.tasks)?);
        Ok(Box::new(OnlyMember { tasks, _seat: self.cluster.lock().seat.clone() }))
    }
}

impl Writer for MemoryLog {
    fn commit(&mut self, transaction: &Transaction) -> Result<Vec<Option<i64>>, Failure> {
        let (mut cluster, mut ends) = (self.cluster.lock(), Vec::new());
        for shipment in &transaction.shipments {
            cluster.append(&shipment.topic, &shipment.records)?;
            let partitions = cluster.partitions(&shipment.topic)?;
            ends.push(shipment.state_of.map(|task| partitions[task as usize].offsets.end));
        }
        for (topic, partition, offset) in &transaction.offsets {
            cluster.partitions(topic)?[*partition as usize].committed = *offset;
        }
        cluster.commit_records.extend(transaction.commit_records.iter().cloned());
        Ok(ends)
    }

    fn is_spent(&self) -> bool {
        false
    }
}

impl Consumer for MemoryLog {
    fn open(self: Arc<Self>, topic: &str, partition: u32, from: Option<i64>) -> Result<Box<dyn Reader>, Failure> {
        let next = from.map_or_else(|| self.starts(topic, partition..partition + 1).map(|starts| starts[0]), Ok)?;
        let readers = &mut self.cluster.lock().readers;
        readers.retain(|reader| reader.id() != thread::current().id());
        readers.push(thread::current());
        Ok(Box::new(Cursor { log: (*self).clone(), topic: topic.to_owned(), partition, next }))
    }
}

struct Cursor {
    log: MemoryLog,
    topic: String,
    partition: u32,
    next: i64,
}

impl Reader for Cursor {
    fn fetch(&mut self, into: &mut Records<Position>, most: usize) -> Result<Fetched, Failure> {
        let mut cluster = self.log.cluster.lock();
        let partition = &cluster.partitions(&self.topic)?[self.partition as usize];
        if self.next < partition.offsets.start || self.next > partition.offsets.end {
            return Ok(Fetched::OutOfRange);
        }
        let end = partition.offsets.end.min(self.next + most as i64);
        let first = partition.segments.partition_point(|(first, _)| *first <= self.next).saturating_sub(1);
        for (first, segment) in partition.segments.range(first..).take_while(|(first, _)| *first < end) {
            for offset in self.next.max(*first)..end.min(first + segment.len() as i64) {
                into.push(Position::at(offset), segment.get((offset - first) as usize));
            }
        }
        self.next = end;
        Ok(match partition.supply {
            Supply::Live if end == partition.offsets.end => Fetched::CaughtUp(end),
            Supply::Ended if end == partition.offsets.end => Fetched::Ended(end),
            _ => Fetched::More,
        })
    }

    fn known_end(&self) -> Option<i64> {
        self.log.ends(&self.topic, self.partition..self.partition + 1).ok()?.pop()
    }
}

struct OnlyMember {
    /// The number of tasks, until the member has been given them.
    tasks: Option<u32>,
    _seat: Arc<()>,
}

impl Membership for OnlyMember {
    fn poll(&mut self, timeout: Duration) -> Result<Option<Change>, Failure> {
        if self.tasks.is_none() {
            thread::park_timeout(timeout);
        }
        Ok(self.tasks.take().map(|tasks| Change::Assigned((0..tasks).collect(), Arc::new(()))))
    }
}
