//! Threads, waiting and time, as the runtime may use them.
//!
//! They are the operating system's, unless a [`Scheduler`] is installed on the calling thread. That is how a simulation
//! runs the production code one step at a time, on a clock of its own. The runtime's `clippy.toml` bans the ways around.

mod clock;
mod mutex;
pub mod thread;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

pub use clock::{Instant, now};
pub use mutex::Mutex;

/// Stands in for the operating system. Its threads all run on the one that installed it, and have numbers.
pub trait Scheduler {
    /// The time since it began.
    fn elapsed(&self) -> Duration;

    /// The wall clock, in milliseconds since 1970.
    fn wall_clock(&self) -> i64;

    /// Starts a thread.
    fn spawn(&self, work: Box<dyn FnOnce() + Send>) -> usize;

    /// The thread that is running.
    fn current(&self) -> usize;

    /// Waits for a thread to end.
    fn join(&self, thread: usize);

    /// Lets this much time pass, and a little more.
    fn sleep(&self, duration: Duration);

    /// Waits until this thread is unparked, or the time is over.
    fn park(&self, timeout: Option<Duration>);

    /// Ends a thread's present or next park.
    fn unpark(&self, thread: usize);
}

thread_local! {
    static INSTALLED: RefCell<Option<Rc<dyn Scheduler>>> = const { RefCell::new(None) };
}

/// Puts a scheduler in the operating system's place on this thread, or with `None` takes it out.
pub fn install(scheduler: Option<Rc<dyn Scheduler>>) {
    INSTALLED.set(scheduler);
}

fn scheduler() -> Option<Rc<dyn Scheduler>> {
    INSTALLED.try_with(|installed| installed.borrow().clone()).ok().flatten()
}
