//! Topics as they stand, and changes to them.

use std::collections::BTreeMap;

use super::Operation;

/// A topic's settings, by Kafka's names for them.
pub type Configs = BTreeMap<String, String>;

/// The largest batch that a broker takes by default.
const DEFAULT_MAX_BYTES: usize = 1_048_588;

/// What a batch of one record adds to that record's key, value and headers, at most.
const BATCH_OVERHEAD: usize = 128;

/// What a run depends on in a topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TopicInfo {
    /// An id that changes when the topic is recreated.
    pub id: String,
    /// The number of partitions.
    pub partitions: u32,
    /// The largest batch of records that it takes, in bytes.
    pub max_bytes: usize,
    /// Whether it keeps each key's last record for ever.
    pub compacted: bool,
    /// How long compaction keeps a tombstone, in milliseconds.
    pub tombstones_kept: i64,
    /// The age by its timestamp at which a record can be deleted, in milliseconds, if there is one.
    pub retention: Option<i64>,
}

impl TopicInfo {
    /// The largest record that it takes.
    #[inline]
    pub fn room(&self) -> usize {
        self.max_bytes.saturating_sub(BATCH_OVERHEAD)
    }
}

/// All that the cluster tells of a topic.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LiveTopic {
    /// An id that changes when the topic is recreated.
    pub id: String,
    /// The number of partitions.
    pub partitions: u32,
    /// The number of replicas of its first partition.
    pub replication: u32,
    /// Its settings, with those that it has from the broker.
    pub configs: Configs,
    /// What this client may do with it, if the cluster says.
    pub permitted: Option<Vec<Operation>>,
}

impl LiveTopic {
    /// What a run depends on.
    pub fn info(&self) -> TopicInfo {
        let number = |name: &str| self.configs.get(name).and_then(|value| value.parse::<i64>().ok());
        let compacted = self.configs.get("cleanup.policy").is_some_and(|policy| policy == "compact");
        TopicInfo {
            id: self.id.clone(),
            partitions: self.partitions,
            max_bytes: number("max.message.bytes").map_or(DEFAULT_MAX_BYTES, |bytes| bytes as usize),
            compacted,
            retention: number("retention.ms").filter(|retention| *retention >= 0 && !compacted),
            tombstones_kept: number("delete.retention.ms").unwrap_or(i64::MAX),
        }
    }
}

/// A change to one topic. None deletes anything, and making one again is no error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TopicChange {
    /// Creates it, unless it exists.
    Create(NewTopic),
    /// Adds partitions until it has at least this many.
    Widen(u32),
    /// Sets these settings, and leaves the others as they are.
    Configure(Configs),
}

/// A topic to create. What is not given is the broker's default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewTopic {
    /// The number of partitions.
    pub partitions: Option<u32>,
    /// The number of replicas.
    pub replication: Option<u32>,
    /// Its settings.
    pub configs: Configs,
}

/// How a new topic sheds records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cleanup {
    /// As the broker's defaults say.
    Default,
    /// By compaction.
    Compact,
    /// Only when the pipeline purges what it has read.
    Purge,
}

impl Cleanup {
    /// The settings that make a topic behave so.
    pub fn configs(self) -> Configs {
        // Only closed segments are compacted or deleted, so small ones keep a restore short and the disk free.
        let segments = ("segment.bytes", "67108864");
        let configs: &[_] = match self {
            Self::Default => &[],
            Self::Compact => &[("cleanup.policy", "compact"), segments],
            Self::Purge => &[("cleanup.policy", "delete"), ("retention.ms", "-1"), ("retention.bytes", "-1"), segments],
        };
        configs.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
    }
}
