//! What Kafka is told about topics.

use std::collections::BTreeMap;

use schemars::JsonSchema;

use crate::json_schema::forms::Either;
use crate::{Format, Located};

/// The `topics` section: what all topics share, and the settings of those that Potok derives.
#[derive(Debug, Clone, Default, JsonSchema)]
pub struct TopicsSpec {
    /// The settings of every topic that does not have its own.
    #[schemars(flatten)]
    pub shared: TopicSettings,
    /// The format of every stream that has a `topic` and no `format`.
    pub format: Option<Located<Format>>,
    /// The settings of the changelog.
    pub changelog: TopicSettings,
    /// The settings of every repartition topic.
    pub repartition: TopicSettings,
    /// The settings of the control topic.
    pub control: TopicSettings,
    /// The settings of the empty topic that the group subscribes to.
    pub tasks: TopicSettings,
    /// The settings of the dead-letter topic.
    pub dead_letters: TopicSettings,
}

/// A topic's settings. Those that are absent are the broker's in a new topic, and are left alone in one that exists.
#[derive(Debug, Clone, Default, JsonSchema)]
pub struct TopicSettings {
    /// Whether Potok creates and changes it. If not, it is someone else's, and is only checked. Default: yes.
    pub managed: Option<bool>,
    /// The number of replicas.
    #[schemars(range(min = 1, max = 1_000))]
    pub replication: Option<Located<u32>>,
    /// Kafka's topic configs. A name that ends in `.ms` also takes a duration, and one that ends in `.bytes` a size.
    #[schemars(with = "BTreeMap<String, Either<String, Vec<String>>>")]
    pub configs: BTreeMap<String, Located<String>>,
}
