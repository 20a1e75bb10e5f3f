//! The two clocks.

use std::ops::Add;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use super::scheduler;

static ORIGIN: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);

/// The wall clock, in milliseconds since 1970.
pub fn now() -> i64 {
    match scheduler() {
        Some(scheduler) => scheduler.wall_clock(),
        None => SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64),
    }
}

/// A reading of the monotonic clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    /// The present.
    pub fn now() -> Self {
        Self(scheduler().map_or_else(|| ORIGIN.elapsed(), |scheduler| scheduler.elapsed()))
    }

    /// The time that has passed since.
    pub fn elapsed(&self) -> Duration {
        Self::now().saturating_duration_since(*self)
    }

    /// The time from `earlier` to this, unless it is in fact later.
    pub fn checked_duration_since(&self, earlier: Self) -> Option<Duration> {
        self.0.checked_sub(earlier.0)
    }

    /// The time from `earlier` to this, or zero.
    pub fn saturating_duration_since(&self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}
