//! Why a stage cannot go on.

use std::fmt;
use std::sync::Arc;

/// What the driver should do about a [`Fault`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// The next record can never succeed as things are.
    BadRecord,
    /// Something outside is down.
    Retry,
    /// The code, the spec or the stored state is wrong.
    Stop,
}

/// An error, with where it happened. Nothing of the failed work is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// What to do about it.
    pub kind: FaultKind,
    /// The node, or the computation whose input or output failed.
    pub node: String,
    /// The key, fit for printing.
    pub key: Option<String>,
    /// The task's partition.
    pub partition: u32,
    /// The topic and offset of the record behind it, if there is one.
    pub record: Option<(Arc<str>, i64)>,
    /// What an operator calls the record, timer or visit behind it, if that can be set aside.
    pub name: Option<Box<str>>,
    /// What went wrong.
    pub cause: String,
}

impl Fault {
    /// The message, with `place` for where the record is.
    pub fn describe(&self, place: impl fmt::Display) -> String {
        let key = self.key.as_ref().map(|key| format!(", key {key}")).unwrap_or_default();
        let cause = printable_cause(self.short_cause());
        format!("`{}` failed at {place}{key}: {cause}", self.node)
    }

    /// The beginning of the cause, which can quote a whole record.
    pub(super) fn short_cause(&self) -> &str {
        &self.cause[..self.cause.floor_char_boundary(2_000)]
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&match &self.record {
            Some((topic, offset)) => {
                self.describe(format_args!("topic {topic} partition {} offset {offset}", self.partition))
            }
            None => self.describe(format_args!("partition {}", self.partition)),
        })
    }
}

impl std::error::Error for Fault {}

/// A cause, escaped and cut short. It can quote a record, which must not be able to forge a line of the log.
pub fn printable_cause(cause: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    cause.chars().take(2_000).map(escape).collect()
}

/// A key in quotes, escaped and cut short.
pub fn printable(key: &[u8]) -> String {
    const LONGEST: usize = 200;
    let (shown, rest) = if key.len() > LONGEST { (&key[..LONGEST], "...") } else { (key, "") };
    match str::from_utf8(shown) {
        Ok(text) => format!("{text:?}{rest}"),
        Err(_) => format!("\"{}\"{rest}", shown.escape_ascii()),
    }
}
