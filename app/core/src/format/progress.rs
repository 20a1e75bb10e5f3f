//! A task's progress: all that a commit stores besides state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::entry::{self, NEVER};
use crate::Position;

/// Where a task stands. It is the last changelog record of each of the task's commits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// How many commits the task has made, under any owner.
    pub commit: u64,
    /// Each input, as `computation/topic`.
    pub inputs: BTreeMap<String, InputProgress>,
    /// Each key visitor's pass, by node.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub visits: BTreeMap<String, Pass>,
    /// How far dead letters have been replayed.
    #[serde(default, skip_serializing_if = "Replayed::is_nothing")]
    pub replayed: Replayed,
}

/// A place in the control topic's list of replays.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replayed {
    /// How many orders are carried out.
    pub orders: usize,
    /// The offset to go on from in the next, or 0.
    pub offset: i64,
}

impl Replayed {
    fn is_nothing(&self) -> bool {
        *self == Self::default()
    }
}

/// Where a task stands in one input.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct InputProgress {
    /// The id of the topic that `next` refers to.
    pub topic_id: String,
    /// The topic's partitions, if the task has state that depends on their number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<u32>,
    /// Whether the topic had fewer partitions once, so that its older records lie elsewhere than their keys' state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grown: bool,
    /// The next message, or none if the task starts at the oldest.
    pub next: Option<Position>,
    /// The input's watermark.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watermark: Option<i64>,
    /// The highest Kafka timestamp read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system_time: Option<i64>,
    /// In a repartition topic, the watermark of each writing task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writers: Vec<i64>,
}

/// A paced pass over stored keys.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// When the pass began, or will.
    pub began: i64,
    /// How many keys it has passed.
    pub done: u64,
    /// The entry to go on from.
    #[serde(with = "serde_bytes")]
    pub cursor: Vec<u8>,
}

impl Progress {
    /// The value of its entry.
    pub fn encode(&self) -> Vec<u8> {
        let mut value = Vec::new();
        entry::put_header(&mut value, NEVER);
        rmp_serde::encode::write_named(&mut value, self).expect("progress is plain data");
        value
    }

    /// Reads the value of its entry.
    pub fn decode(value: &[u8]) -> Result<Self, String> {
        rmp_serde::from_slice(entry::split_header(value)?.1).map_err(|error| error.to_string())
    }
}
