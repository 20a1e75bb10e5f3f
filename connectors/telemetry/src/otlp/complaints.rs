//! Saying that a collector is down, without filling the log.

use std::time::{Duration, Instant};

use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use parking_lot::Mutex;

const REPEAT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Complaints {
    about: String,
    last: Mutex<Option<Instant>>,
}

impl Complaints {
    pub(super) fn new(about: String) -> Self {
        Self { about, last: Mutex::default() }
    }

    /// Takes the outcome of an export.
    pub(crate) fn note(&self, outcome: OTelSdkResult) {
        let cause = match outcome {
            Ok(()) => return,
            Err(OTelSdkError::InternalFailure(cause)) => cause,
            Err(other) => other.to_string(),
        };
        let mut last = self.last.lock();
        if last.is_none_or(|at| at.elapsed() > REPEAT) {
            *last = Some(Instant::now());
            tracing::warn!("{}: {}; the pipeline goes on", self.about, cause.escape_debug());
        }
    }
}
