//! Waiting on conditions.

use std::thread::sleep;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(50);

/// How long any one wait may take.
pub(crate) fn patience() -> Duration {
    let seconds = std::env::var("POTOK_TEST_PATIENCE");
    Duration::from_secs(seconds.map_or(60, |text| text.parse().expect("POTOK_TEST_PATIENCE is in seconds")))
}

/// Calls `attempt` until it gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < patience(), "waited {:?} for {what}", patience());
        sleep(PAUSE);
    }
}

/// Calls `condition` until it is true.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Checks that `condition` stays true throughout `period`: the only way to see that something does not happen.
#[track_caller]
pub fn assert_holds(what: &str, period: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while start.elapsed() < period {
        assert!(condition(), "after {:?} it was no longer true that {what}", start.elapsed());
        sleep(PAUSE);
    }
}
