//! The difference between a spec and a cluster, as data.

use std::collections::BTreeMap;

use potok_core::log::{Configs, NewTopic, TopicChange};
use serde::Serialize;
use serde_json::Value;

/// What a deployment would do, or has done, and what stands in its way.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    /// What Potok changes, in order.
    pub changes: Vec<Change>,
    /// What has to be done to topics that are someone else's. Each is among the refusals too.
    pub for_administrator: Vec<Change>,
    /// Why the pipeline must not run. While there is one, nothing is changed.
    pub refusals: Vec<Finding>,
    /// What a person should know, and stops nothing.
    pub warnings: Vec<Finding>,
    /// The dynamic parameters that an operator has set, and that the deployment leaves so.
    pub overridden: Vec<Override>,
}

/// A report in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The cluster is as the spec says.
    Unchanged,
    /// There are changes.
    Changes,
    /// There are refusals.
    Refused,
}

/// One change to the cluster or the registry.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Change {
    /// A new topic.
    CreateTopic {
        /// Its name.
        topic: String,
        /// Its partitions, unless they follow from the broker's default.
        partitions: Option<u32>,
        /// Its replicas, unless they are the broker's default.
        replication: Option<u32>,
        /// Its settings.
        configs: Configs,
    },
    /// More partitions.
    AddPartitions {
        /// The topic.
        topic: String,
        /// How many it has.
        from: u32,
        /// How many it gets.
        to: u32,
    },
    /// Other values for some of a topic's settings.
    SetConfigs {
        /// The topic.
        topic: String,
        /// The values that it has.
        from: Configs,
        /// The values that it gets.
        to: Configs,
    },
    /// A new version of a subject.
    RegisterSchema {
        /// The topic whose records have the schema.
        topic: String,
        /// The subject.
        subject: String,
    },
    /// A dynamic parameter that was edited in the spec.
    SetParameter {
        /// The node, or `COMPUTATION:limits`.
        target: String,
        /// The field.
        field: String,
        /// The value in force; none for the default.
        from: Option<Value>,
        /// The value that it gets; none for the default.
        to: Option<Value>,
    },
}

/// A refusal or a warning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// Its kind.
    pub cause: Cause,
    /// What is wrong, by name, and the mend.
    pub message: String,
}

/// The kinds of [`Finding`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// State or timers that no node claims.
    UnclaimedState,
    /// State that was built under another key.
    ChangedKey,
    /// State that was built on another number of partitions.
    ChangedPartitions,
    /// Committed work whose changelog is gone.
    LostChangelog,
    /// Topics that have to meet, and differ in their number of partitions.
    NotCoPartitioned,
    /// Sampled keys that lie in other partitions than those that they have to meet.
    MisplacedKeys,
    /// A topic that would delete what it has to keep.
    Cleanup,
    /// A schema that the registry refuses, or that cannot read what a writer's allows.
    IncompatibleSchema,
    /// A schema that is not registered, while registering is switched off.
    UnregisteredSchema,
    /// A topic that is someone else's, and is missing or not as the spec says.
    NotManaged,
    /// A topic's setting that cannot be given to it.
    TopicSettings,
    /// A stored dynamic parameter that the function does not take.
    Parameters,
    /// A stored instance of an execution pipeline that does not fit the program.
    Instances,
    /// An ACL that this client lacks.
    MissingAcl,
}

/// A dynamic parameter whose value in force is not the spec's.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Override {
    /// The node, or `COMPUTATION:limits`.
    pub target: String,
    /// The field.
    pub field: String,
    /// The spec's value; none for the default.
    pub spec: Option<Value>,
    /// The value in force; none for the default.
    pub live: Option<Value>,
}

impl Report {
    /// The report in one word.
    pub fn status(&self) -> Status {
        match (self.refusals.is_empty(), self.changes.is_empty()) {
            (false, _) => Status::Refused,
            (true, false) => Status::Changes,
            (true, true) => Status::Unchanged,
        }
    }

    pub(super) fn refuse(&mut self, cause: Cause, message: impl Into<String>) {
        self.note(true, cause, message);
    }

    pub(super) fn warn(&mut self, cause: Cause, message: impl Into<String>) {
        self.note(false, cause, message);
    }

    /// Adds a refusal or a warning, once.
    pub(super) fn note(&mut self, refuses: bool, cause: Cause, message: impl Into<String>) {
        let findings = if refuses { &mut self.refusals } else { &mut self.warnings };
        let finding = Finding { cause, message: message.into() };
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
}

impl Change {
    /// The topic, and what the log is asked to do to it.
    pub(super) fn to_topic(&self) -> Option<(&str, TopicChange)> {
        match self {
            Self::CreateTopic { topic, partitions, replication, configs } => {
                let new = NewTopic { partitions: *partitions, replication: *replication, configs: configs.clone() };
                Some((topic, TopicChange::Create(new)))
            }
            Self::AddPartitions { topic, to, .. } => Some((topic, TopicChange::Widen(*to))),
            Self::SetConfigs { topic, to, .. } => Some((topic, TopicChange::Configure(to.clone()))),
            Self::RegisterSchema { .. } | Self::SetParameter { .. } => None,
        }
    }
}

/// `NAME=VALUE` for each setting, with commas between.
pub(super) fn listed(configs: &BTreeMap<String, String>) -> String {
    configs.iter().map(|(name, value)| format!("{name}={}", value.escape_debug())).collect::<Vec<_>>().join(", ")
}
