//! What is wrong with an instance.

use std::fmt;

use potok_config::{InstanceSpec, Place};
use serde::Serialize;

/// One thing that is wrong with an instance or with one of its segments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The instance; none if one is missing.
    pub instance: Option<String>,
    /// The segment's name in it, if one is to blame.
    pub segment: Option<String>,
    /// What is wrong, beginning with the instance's name or the segment's id.
    pub message: String,
    /// How to mend it.
    pub mend: String,
    /// Whether the segment is skipped. Otherwise, a task waits at the first record that needs the instance.
    pub skipped: bool,
}

impl Problem {
    pub(super) fn new(message: String, mend: impl Into<String>) -> Self {
        Self { instance: None, segment: None, message, mend: mend.into(), skipped: false }
    }

    pub(super) fn of_instance(instance: &str, cause: impl fmt::Display, mend: impl Into<String>) -> Self {
        Self { instance: Some(instance.to_owned()), ..Self::new(format!("instance `{instance}`: {cause}"), mend) }
    }

    pub(super) fn of_segment(instance: &str, segment: &str, cause: impl fmt::Display, mend: impl Into<String>) -> Self {
        let problem = Self::new(format!("segment `{instance}.{segment}`: {cause}"), mend);
        Self { instance: Some(instance.to_owned()), segment: Some(segment.to_owned()), ..problem }
    }

    /// Where it is among instances that were read from a file.
    pub fn place_in(&self, instances: &[InstanceSpec]) -> Option<Place> {
        let instance = instances.iter().find(|each| Some(&each.name.value) == self.instance.as_ref())?;
        Some(instance.place_of(self.segment.as_deref()))
    }

    /// Each problem on a line.
    pub fn lines(problems: &[Self]) -> String {
        problems.iter().map(Self::to_string).collect::<Vec<_>>().join("\n")
    }

    /// The problem of a stored instance, and what follows from it.
    pub fn warning(&self) -> String {
        let effect = if self.skipped { "It is skipped" } else { "A task that needs it waits until that is mended" };
        format!("{self}. {effect}")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}; {}", self.message, self.mend)
    }
}
