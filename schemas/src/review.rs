//! How a stream's schemas stand with the registry. Finding out registers nothing.

use std::fmt;

/// The half of a record that a schema is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The key.
    Key,
    /// The value.
    Value,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Part::Key => "key",
            Part::Value => "value",
        })
    }
}

/// One of a stream's schemas, held against its subject.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SchemaReview {
    /// What the schema is for.
    pub part: Part,
    /// Its subject.
    pub subject: String,
    /// Whether records can be written with it.
    pub standing: Standing,
    /// The subject's versions whose records it may fail to read, oldest first, each with the cause.
    pub unreadable: Vec<(u32, String)>,
}

/// Whether records can be written with a schema.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// Its subject has it, under this id.
    Registered(u32),
    /// It is new, and its subject would take it.
    Accepted,
    /// It is new, and its subject would refuse it for this reason.
    Incompatible(String),
    /// It is new, and registering is switched off. Holds the message for the user.
    Missing(String),
}
