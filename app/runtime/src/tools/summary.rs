//! What an edit will do.

use std::collections::BTreeMap;

use serde::Serialize;

/// What an edit will do.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Summary {
    /// What becomes of each state, by its kind and name.
    pub states: BTreeMap<String, StateChange>,
    /// Each input partition whose position is set.
    pub positions: Vec<Move>,
    /// The topics that get more partitions, and how many they will have.
    pub widened: BTreeMap<String, u32>,
    /// What else the operator should know.
    pub notes: Vec<String>,
}

/// Numbers of entries: values, entries of maps, items of lists, or timers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct StateChange {
    /// Those that are new.
    pub added: u64,
    /// Those that get another value.
    pub replaced: u64,
    /// Those that go.
    pub deleted: u64,
    /// Those that come from another name or partition.
    pub moved: u64,
}

/// A change of position.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Move {
    /// The input, as `COMPUTATION/TOPIC`.
    pub input: String,
    /// The partition.
    pub partition: u32,
    /// The next offset before, if there was one.
    pub from: Option<i64>,
    /// The next offset afterwards, or none for the oldest record.
    pub to: Option<i64>,
}

impl Summary {
    /// Whether it only adds to what there is.
    pub fn is_harmless(&self) -> bool {
        self.states.values().all(|change| change.replaced + change.deleted + change.moved == 0)
            && self.positions.iter().all(|change| change.from.is_none())
            && self.widened.is_empty()
    }
}
