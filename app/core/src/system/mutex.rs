//! A lock that may be held across a wait.

use parking_lot::MutexGuard;

use super::thread;

/// A mutex. Simulated threads share a real one, so they must not block on it.
#[derive(Debug, Default)]
pub struct Mutex<T>(parking_lot::Mutex<T>);

impl<T> Mutex<T> {
    /// An open lock around a value.
    pub const fn new(value: T) -> Self {
        Self(parking_lot::Mutex::new(value))
    }

    /// Waits for the lock.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.try_lock().or_else(|| thread::poll_if_simulated(|| self.try_lock())).unwrap_or_else(|| self.0.lock())
    }

    /// The lock, if it is free.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock()
    }
}
