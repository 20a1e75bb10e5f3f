//! Waiting out an outage.

use std::time::Duration;

use potok_core::Failure;
use potok_core::system::{Instant, thread};

const SHORTEST: Duration = Duration::from_millis(10);
const LONGEST: Duration = Duration::from_secs(2);
/// A failure is worth a warning once it has lasted this long, and again each time this has passed.
const GRACE: Duration = Duration::from_millis(500);
const REPEAT: Duration = Duration::from_secs(10);

/// The pauses between the attempts at one thing.
#[derive(Default)]
pub(crate) struct Backoff {
    pause: Duration,
    until: Option<Instant>,
    warn_at: Option<Instant>,
}

impl Backoff {
    /// Notes a failed attempt, and logs it unless it is brief or was just logged.
    pub(crate) fn fail(&mut self, cause: &dyn std::fmt::Display) {
        let now = Instant::now();
        self.pause = (2 * self.pause).clamp(SHORTEST, LONGEST);
        self.until = Some(now + self.pause);
        if now >= *self.warn_at.get_or_insert(now + GRACE) {
            tracing::warn!("{cause}; retrying");
            self.warn_at = Some(now + REPEAT);
        } else {
            tracing::debug!("{cause}; retrying");
        }
    }

    /// Puts the next attempt off.
    pub(crate) fn wait(&mut self, pause: Duration) {
        self.until = Some(Instant::now() + pause);
    }

    pub(crate) fn reset(&mut self) {
        *self = Self::default();
    }

    /// The time until the next attempt; `None` once it has come.
    pub(crate) fn remaining(&self) -> Option<Duration> {
        self.until?.checked_duration_since(Instant::now())
    }
}

/// Repeats `attempt` through outages. Returns `None` if it is `cancelled` first.
pub(crate) fn persist<T>(
    cancelled: impl Fn() -> bool,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<Option<T>, Failure> {
    let mut backoff = Backoff::default();
    while !cancelled() {
        match backoff.remaining() {
            Some(pause) => thread::sleep(pause.min(Duration::from_millis(50))),
            None => match attempt() {
                Err(Failure::Retry(cause)) => backoff.fail(&cause),
                outcome => return outcome.map(Some),
            },
        }
    }
    Ok(None)
}
