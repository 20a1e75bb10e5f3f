//! What the engine asks of the program around it.

use std::pin::Pin;

use super::error::Result;
use super::provider::Shared;

/// Runs futures, builds services and takes measurements.
pub trait Host: Send + Sync {
    /// Runs a future to its end on this thread.
    fn block_on(&self, future: Pin<&mut dyn Future<Output = ()>>);

    /// The service of this name in the spec, built on first use.
    fn service(&self, name: &str) -> Result<Shared>;

    /// Takes a measurement from committed work. `owner` is the node or input that made it.
    fn measure(&self, owner: &str, name: &str, measurement: Measurement);
}

impl dyn Host + '_ {
    /// Runs a future on this thread and returns its result.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        let mut result = None;
        self.block_on(std::pin::pin!(async { result = Some(future.await) }));
        result.expect("the host ran the future to its end")
    }
}

/// A change to a metric.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measurement {
    /// A counter rose by this much.
    Count(u64),
    /// A gauge has this value.
    Level(f64),
}

impl Measurement {
    /// This change and a later one, as one.
    #[must_use]
    pub fn then(self, later: Self) -> Self {
        match (self, later) {
            (Self::Count(a), Self::Count(b)) => Self::Count(a.saturating_add(b)),
            _ => later,
        }
    }
}

/// The counter of an input's late messages.
pub const LATE_MESSAGES: &str = "late_messages";
/// The counter of a computation's dead letters.
pub const DEAD_LETTER_COUNT: &str = "dead_letters";
