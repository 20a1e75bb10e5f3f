//! One input's way through an instance, and through those that it is connected to.

use std::any::type_name;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Arrangement;
use crate::engine::FaultKind;
use crate::{At, Error, Result};

/// What a segment has to tell besides the result, such as an audit entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// The segment's id: `instance.segment`.
    pub segment: String,
    /// What it noted.
    pub value: Value,
}

/// What a segment can reach besides the record.
pub struct Run<'a> {
    at: At<'a>,
    pub(super) arrangement: &'a Arrangement,
    segment: &'a str,
    /// Whether the running segment has asked for a service.
    serviced: bool,
    /// Whether an error has the name of its segment already.
    blamed: bool,
    trail: Vec<&'a str>,
    pub(super) notes: Vec<Note>,
}

impl<'a> Run<'a> {
    pub(super) fn new(arrangement: &'a Arrangement, at: At<'a>) -> Self {
        Self { at, arrangement, segment: "", serviced: false, blamed: false, trail: Vec::new(), notes: Vec::new() }
    }

    /// The message that is being handled: its key, its time and its headers.
    pub fn at(&self) -> At<'a> {
        self.at
    }

    /// The running segment's id: `instance.segment`.
    pub fn segment(&self) -> &'a str {
        self.segment
    }

    /// The ids of the segments that have begun for this message, in order. Those of connected pipelines are among them.
    pub fn trail(&self) -> &[&'a str] {
        &self.trail
    }

    /// Adds a note to the outcome. If a later segment fails, there is none.
    pub fn note(&mut self, value: impl Serialize) -> Result {
        let value = serde_json::to_value(value).map_err(Error::bad_record)?;
        self.notes.push(Note { segment: self.segment.to_owned(), value });
        Ok(())
    }

    /// A service from the spec's `services`. From here on, `?` in this segment makes a retry and not a bad record.
    pub fn service<S: ?Sized + Send + Sync + 'static>(&mut self, name: &str) -> Result<Arc<S>> {
        self.serviced = true;
        self.check_blocking()?;
        let unusable = |cause: &dyn std::fmt::Display| Error::retry(format_args!("service `{name}`: {cause}"));
        let shared = self.at.cx.host.service(name).map_err(|cause| unusable(&cause))?;
        shared.get::<S>().cloned().ok_or_else(|| unusable(&format_args!("it is not a `{}`", type_name::<S>())))
    }

    /// Waits for a future, such as a service's answer.
    pub fn wait<T>(&self, future: impl Future<Output = Result<T>>) -> Result<T> {
        self.check_blocking()?;
        self.at.cx.host.wait(future)
    }

    /// A batch function is itself a future, inside which no other can be waited for.
    fn check_blocking(&self) -> Result {
        if self.at.cx.node().function.whole_batch {
            return Err(Error::retry("a segment cannot wait or use services in a function that takes whole batches"));
        }
        Ok(())
    }

    /// Does a segment's work, and puts its id before an error.
    pub(super) fn step<T>(&mut self, segment: &'a str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (std::mem::replace(&mut self.segment, segment), std::mem::take(&mut self.serviced));
        self.trail.push(segment);
        let mut outcome = work(self);
        if let Err(Error(cause)) = &mut outcome
            && !std::mem::replace(&mut self.blamed, true)
        {
            cause.message = format!("segment `{segment}`: {}", cause.message);
            cause.kind.get_or_insert(if self.serviced { FaultKind::Retry } else { FaultKind::BadRecord });
        }
        (self.segment, self.serviced) = outer;
        outcome
    }
}
