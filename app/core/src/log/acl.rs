//! Kafka's access rules.

use std::fmt;

use serde::Serialize;

/// What an ACL allows, by Kafka's name for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Operation {
    /// Fetching, committing offsets, and joining a group.
    Read,
    /// Producing, and using a transactional id.
    Write,
    /// Creating a topic.
    Create,
    /// Deleting records.
    Delete,
    /// Adding partitions.
    Alter,
    /// Seeing that it exists, and its offsets. `Read`, `Write`, `Delete` and `Alter` each imply it.
    Describe,
    /// Reading a topic's settings.
    DescribeConfigs,
    /// Changing a topic's settings.
    AlterConfigs,
}

/// What an ACL is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resource<'a> {
    /// A topic.
    Topic(&'a str),
    /// A consumer group.
    Group(&'a str),
    /// A transactional id.
    TransactionalId(&'a str),
}

/// Leave to do one thing to one resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Acl<'a>(pub Operation, pub Resource<'a>);

impl Acl<'_> {
    /// How every message about a missing ACL ends.
    pub const HINT: &'static str = "`plan --acls` prints all that the pipeline needs";

    /// Says that it is missing, and where to find the others.
    pub fn missing(self) -> String {
        let (kind, name) = match self.1 {
            Resource::Topic(name) => ("topic", name),
            Resource::Group(name) => ("group", name),
            Resource::TransactionalId(name) => ("transactional id", name),
        };
        format!("the ACL {} on {kind} {name} is missing; {}", self.0, Self::HINT)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
