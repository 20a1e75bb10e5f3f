//! What the runtime needs from a log. Kafka and the in-memory log implement it.

mod acl;
mod topic;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use acl::{Acl, Operation, Resource};
pub use topic::{Cleanup, Configs, LiveTopic, NewTopic, TopicChange, TopicInfo};

use crate::{Failure, Position, Records};

/// A cluster, as one pipeline sees it. Every call returns within seconds.
pub trait Log: Send + Sync {
    /// An id that changes when the cluster is recreated.
    fn cluster_id(&self) -> Result<String, Failure>;

    /// The topic, if it exists.
    fn inspect(&self, topic: &str) -> Result<Option<LiveTopic>, Failure>;

    /// What a run depends on in the topic, if it exists.
    fn describe(&self, topic: &str) -> Result<Option<TopicInfo>, Failure> {
        Ok(self.inspect(topic)?.map(|topic| topic.info()))
    }

    /// The number of a topic's partitions: a lighter call than [`Log::describe`].
    fn partitions(&self, topic: &str) -> Result<u32, Failure>;

    /// Makes a change, or with `rehearse` only asks whether it could be made.
    fn alter(&self, topic: &str, change: &TopicChange, rehearse: bool) -> Result<(), Failure>;

    /// Creates a topic. One that exists already is no error.
    fn create(&self, topic: &str, partitions: Option<u32>, cleanup: Cleanup) -> Result<(), Failure> {
        let new = NewTopic { partitions, replication: None, configs: cleanup.configs() };
        self.alter(topic, &TopicChange::Create(new), false)
    }

    /// Adds partitions until the topic has at least this many.
    fn widen(&self, topic: &str, partitions: u32) -> Result<(), Failure> {
        self.alter(topic, &TopicChange::Widen(partitions), false)
    }

    /// The first offset of each of these partitions.
    fn starts(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure>;

    /// The true end of each of these partitions, open transactions included.
    fn ends(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure>;

    /// The offset of the first record that is stamped at or after `time` in each of these partitions, if there is one.
    fn offsets_at(&self, topic: &str, partitions: Range<u32>, time: i64) -> Result<Vec<Option<i64>>, Failure>;

    /// What another group has committed for each of these partitions, once no open transaction could replace it.
    fn group_offsets(&self, group: &str, topic: &str, partitions: Range<u32>) -> Result<Vec<Option<i64>>, Failure>;

    /// Whether a group has members. One that was killed counts until its session runs out.
    fn has_members(&self, group: &str) -> Result<bool, Failure>;

    /// Deletes the partition's records below an offset.
    fn purge(&self, topic: &str, partition: u32, before: i64) -> Result<(), Failure>;

    /// Writes one record to partition 0, outside any transaction.
    fn append(&self, topic: &str, key: &[u8], value: &[u8]) -> Result<(), Failure>;

    /// The last commit record of each of the first `tasks` tasks. Does not wait for open transactions.
    fn commit_records(&self, tasks: u32) -> Result<Vec<Option<String>>, Failure>;

    /// The task's commit record, once no transaction that could replace it is open.
    fn stable_commit_record(&self, task: u32) -> Result<Option<String>, Failure>;

    /// A connection for reading.
    fn consumer(&self, limits: ReadLimits) -> Result<Arc<dyn Consumer>, Failure>;

    /// A connection for committing. Any earlier writer of this name is fenced, and its open transaction ended.
    fn writer(&self, name: &str, limits: WriteLimits) -> Result<Box<dyn Writer>, Failure>;

    /// A connection for one transaction from outside the group, whatever the guarantee. The transaction is aborted if it
    /// is still open after `timeout`. Any earlier editor of this name is fenced, and its open transaction ended.
    fn editor(&self, name: &str, limits: WriteLimits, timeout: Duration) -> Result<Box<dyn Editor>, Failure>;

    /// Joins the pipeline's group under this copy's stable name.
    fn join(&self, instance: &str) -> Result<Box<dyn Membership>, Failure>;
}

/// Opens partitions for reading.
pub trait Consumer: Send + Sync {
    /// Reads committed records from an offset, or from the oldest. The calling thread is unparked when records arrive.
    /// A consumer has at most one reader of a partition at a time.
    fn open(self: Arc<Self>, topic: &str, partition: u32, from: Option<i64>) -> Result<Box<dyn Reader>, Failure>;
}

/// Reads one partition.
pub trait Reader: Send {
    /// Appends up to `most` records that have arrived. Never waits.
    fn fetch(&mut self, into: &mut Records<Position>, most: usize) -> Result<Fetched, Failure>;

    /// The partition's end when the reader last heard, if it has.
    fn known_end(&self) -> Option<i64>;
}

/// What a fetch found besides records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fetched {
    /// Nothing: more may be on its way.
    More,
    /// Nothing committed is left to read. The offset lies past any trailing markers and aborted records.
    CaughtUp(i64),
    /// As `CaughtUp`, and nothing will ever follow: the partition stands for a file.
    Ended(i64),
    /// The partition does not have the offset that comes next.
    OutOfRange,
}

/// How a consumer fetches.
#[derive(Debug, Clone, Copy)]
pub struct ReadLimits {
    /// The memory for what is fetched ahead, for each partition.
    pub prefetch: usize,
    /// How long a request waits for records. Other partitions' requests, and news of the end, wait with it.
    pub patience: Duration,
}

/// The bounds on a writer's buffers.
#[derive(Debug, Clone, Copy)]
pub struct WriteLimits {
    /// The memory for records that are on their way.
    pub queue: usize,
    /// The largest batch that every topic takes.
    pub batch: usize,
    /// The largest record that any topic takes.
    pub record: usize,
}

/// Commits transactions, one at a time.
pub trait Writer: Send {
    /// Commits all of it or nothing. Returns, for each shipment, an offset at or below the end of its records.
    ///
    /// It may empty each shipment as it is sent, so that the next epoch can have that memory.
    fn commit(&mut self, transaction: &mut Transaction) -> Result<Vec<Option<i64>>, Failure>;

    /// Whether the writer has to be replaced before anything else is done, because it cannot vouch for its last
    /// transaction: the outcome is unknown, or a request for it may still be on its way.
    fn is_spent(&self) -> bool;
}

/// A tool's one transaction, which can be larger than memory. Dropping it before the commit aborts it.
pub trait Editor: Send {
    /// Begins with these fields of a [`Transaction`]. From here until the outcome, no copy can take those tasks.
    fn begin(&mut self, commit_records: &[(u32, String)], offsets: &[(Arc<str>, u32, i64)]) -> Result<(), Failure>;

    /// Adds records, each with its partition.
    fn send(&mut self, topic: &str, records: &Records<u32>) -> Result<(), Failure>;

    /// Commits all of it or nothing. After an error it is not known which.
    fn commit(&mut self) -> Result<(), Failure>;
}

/// An epoch's writes.
pub struct Transaction {
    /// The generation in which the work was done. A later one rejects the transaction.
    pub generation: Generation,
    /// The records, outputs first.
    pub shipments: Vec<Shipment>,
    /// The commit record of each task that took part.
    pub commit_records: Vec<(u32, String)>,
    /// The next offset of each input partition, for lag tools.
    pub offsets: Vec<(Arc<str>, u32, i64)>,
}

/// One task's records for one topic.
pub struct Shipment {
    /// The topic.
    pub topic: Arc<str>,
    /// The records, each with its partition.
    pub records: Records<u32>,
    /// The task, if these records are its state. They all go to the partition of its number.
    pub state_of: Option<u32>,
}

/// Proof of membership in one generation of the group. Only the log that made it can read it.
pub type Generation = Arc<dyn Any + Send + Sync>;

/// A copy's place in the group. Dropping it leaves the group.
pub trait Membership: Send {
    /// Waits for the next change. The group waits for revoked tasks until the next call. After [`Failure::Retry`] every
    /// task is lost, and the copy has to join again.
    fn poll(&mut self, timeout: Duration) -> Result<Option<Change>, Failure>;

    /// After [`Change::Revoked`], whether that was because the group has dropped this copy.
    fn has_lost_seat(&self) -> bool {
        false
    }
}

/// What a rebalance did.
pub enum Change {
    /// These tasks must be given up.
    Revoked(Vec<u32>),
    /// A generation began, and adds these tasks.
    Assigned(Vec<u32>, Generation),
}
