//! The log, as a client sees it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use potok_core::log::{Consumer, Editor, LiveTopic, Log, Membership, ReadLimits, TopicChange, WriteLimits, Writer};
use potok_core::system::{self, Instant, thread};
use potok_core::{Failure, Record, Records};

use crate::cluster::{Cluster, Topic};
use crate::member::Member;
use crate::partition::Partition;
use crate::writer::{Client, Edit};
use crate::{Network, Request, Supply};

/// How long a question about a commit record waits for an open transaction, and how often it is asked again.
const PATIENCE: Duration = Duration::from_secs(3);
const ASK_EVERY: Duration = Duration::from_millis(20);

/// A [`Log`] in memory. Clones share it.
#[derive(Clone)]
pub struct MemoryLog {
    /// Nothing waits while it holds this.
    cluster: Arc<Mutex<Cluster>>,
    pub(crate) network: Option<Arc<dyn Network>>,
    pub(crate) timeouts: Timeouts,
}

/// How long the log waits for a client.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// A member that is not heard for this long loses its seat.
    pub session: Duration,
    /// A transaction that is open for this long is aborted.
    pub transaction: Duration,
}

impl MemoryLog {
    /// An empty log, for clients that never fail. `tasks` is the topic whose partitions the group hands out.
    pub fn new(tasks: Arc<str>) -> Self {
        let mut cluster = Cluster::default();
        cluster.tasks = tasks;
        let timeouts = Timeouts { session: Duration::MAX, transaction: Duration::MAX };
        Self { cluster: Arc::new(Mutex::new(cluster)), network: None, timeouts }
    }

    /// The same log, for a client that reaches it through a network.
    pub fn through(&self, network: Arc<dyn Network>, timeouts: Timeouts) -> Self {
        Self { cluster: self.cluster.clone(), network: Some(network), timeouts }
    }

    /// Appends records, each to its partition.
    pub fn write(&self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        self.request(Request::Change, |cluster| cluster.append(topic, records, None))
    }

    /// Sets what readers at a topic's end are told.
    pub fn supply(&self, topic: &str, supply: Supply) -> Result<(), Failure> {
        for partition in &mut self.cluster().topic(topic)?.partitions {
            partition.supply = supply;
            partition.wake();
        }
        Ok(())
    }

    /// The offset that the pipeline has committed for a partition.
    pub fn committed(&self, topic: &str, partition: u32) -> Result<i64, Failure> {
        let mut cluster = self.cluster();
        cluster.partition(topic, partition)?;
        Ok(cluster.offsets.get(&(topic.into(), partition)).copied().unwrap_or(0))
    }

    /// The memory that a topic takes.
    pub fn size(&self, topic: &str) -> usize {
        self.cluster().topic(topic).map_or(0, |topic| topic.partitions.iter().map(Partition::size).sum())
    }

    /// Compacts a topic whose policy allows it, as far as Kafka ever could: up to the first open transaction, and
    /// without the tombstones that were written more than `delete.retention.ms` ago.
    pub fn compact(&self, topic: &str) -> Result<(), Failure> {
        let mut cluster = self.cluster();
        let topic = cluster.topic(topic)?;
        let info = topic.live().info();
        if info.compacted {
            let horizon = system::now().saturating_sub(info.tombstones_kept);
            topic.partitions.iter_mut().for_each(|partition| partition.compact(horizon));
        }
        Ok(())
    }

    /// Deletes a topic, with the group's offsets for it.
    pub fn delete(&self, topic: &str) {
        let mut cluster = self.cluster();
        cluster.topics.remove(topic);
        cluster.offsets.retain(|(name, _), _| **name != *topic);
        if *cluster.tasks == *topic {
            cluster.commit_records.clear();
        }
    }

    pub(crate) fn cluster(&self) -> MutexGuard<'_, Cluster> {
        let mut cluster = self.cluster.lock();
        cluster.tick();
        cluster
    }

    /// Takes a request through the network, and its answer back.
    pub(crate) fn request<T>(
        &self,
        request: Request,
        serve: impl FnOnce(&mut Cluster) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let lost = || Err(Failure::Retry("the log does not answer".to_owned()));
        if self.network.as_ref().is_some_and(|network| !network.send(request)) {
            return lost();
        }
        let answer = serve(&mut self.cluster())?;
        if self.network.as_ref().is_none_or(|network| network.receive(request)) { Ok(answer) } else { lost() }
    }

    fn each<T>(&self, topic: &str, partitions: Range<u32>, ask: impl Fn(&Partition) -> T) -> Result<Vec<T>, Failure> {
        self.request(Request::Query, |cluster| {
            partitions.map(|partition| Ok(ask(cluster.partition(topic, partition)?))).collect()
        })
    }
}

impl Log for MemoryLog {
    fn cluster_id(&self) -> Result<String, Failure> {
        self.request(Request::Query, |_| Ok("memory".to_owned()))
    }

    fn inspect(&self, topic: &str) -> Result<Option<LiveTopic>, Failure> {
        self.request(Request::Query, |cluster| Ok(cluster.topics.get(topic).map(Topic::live)))
    }

    fn partitions(&self, topic: &str) -> Result<u32, Failure> {
        self.request(Request::Query, |cluster| Ok(cluster.topic(topic)?.partitions.len() as u32))
    }

    fn alter(&self, topic: &str, change: &TopicChange, rehearse: bool) -> Result<(), Failure> {
        self.request(Request::Change, |cluster| if rehearse { Ok(()) } else { cluster.alter(topic, change) })
    }

    fn starts(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        self.each(topic, partitions, |partition| partition.offsets.start)
    }

    fn ends(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        self.each(topic, partitions, |partition| partition.offsets.end)
    }

    fn offsets_at(&self, topic: &str, partitions: Range<u32>, time: i64) -> Result<Vec<Option<i64>>, Failure> {
        self.each(topic, partitions, |partition| partition.offset_at(time))
    }

    /// There is no other group.
    fn group_offsets(&self, _: &str, topic: &str, partitions: Range<u32>) -> Result<Vec<Option<i64>>, Failure> {
        self.each(topic, partitions, |_| None)
    }

    fn has_members(&self, _: &str) -> Result<bool, Failure> {
        self.request(Request::Query, |cluster| Ok(!cluster.group.seats.is_empty()))
    }

    fn purge(&self, topic: &str, partition: u32, before: i64) -> Result<(), Failure> {
        self.request(Request::Purge, |cluster| cluster.partition(topic, partition).map(|found| found.purge(before)))
    }

    fn append(&self, topic: &str, key: &[u8], value: &[u8]) -> Result<(), Failure> {
        let mut records = Records::default();
        records.push(0, Record { key: Some(key), value: Some(value), timestamp: system::now(), ..Record::default() });
        self.write(topic, &records)
    }

    fn commit_records(&self, tasks: u32) -> Result<Vec<Option<String>>, Failure> {
        self.request(Request::Query, |cluster| {
            Ok((0..tasks).map(|task| cluster.commit_records.get(&task).cloned()).collect())
        })
    }

    fn stable_commit_record(&self, task: u32) -> Result<Option<String>, Failure> {
        let deadline = Instant::now() + PATIENCE;
        let ask =
            |cluster: &mut Cluster| Ok((!cluster.is_pending(task)).then(|| cluster.commit_records.get(&task).cloned()));
        while Instant::now() < deadline {
            match self.request(Request::Query, ask)? {
                Some(record) => return Ok(record),
                None => thread::sleep(ASK_EVERY),
            }
        }
        Err(Failure::Retry(format!("an open transaction holds the last commit of task {task}")))
    }

    fn consumer(&self, _: ReadLimits) -> Result<Arc<dyn Consumer>, Failure> {
        Ok(Arc::new(self.clone()))
    }

    fn writer(&self, name: &str, _: WriteLimits) -> Result<Box<dyn Writer>, Failure> {
        Ok(Box::new(Client::connect(self, name, self.timeouts.transaction)?))
    }

    fn editor(&self, name: &str, _: WriteLimits, timeout: Duration) -> Result<Box<dyn Editor>, Failure> {
        Ok(Box::new(Edit(Client::connect(self, name, timeout)?)))
    }

    fn join(&self, instance: &str) -> Result<Box<dyn Membership>, Failure> {
        Ok(Box::new(Member::new(self.clone(), instance)))
    }
}
