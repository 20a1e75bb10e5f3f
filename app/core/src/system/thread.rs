//! What `std::thread` offers, for real and simulated threads alike.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use super::scheduler;

/// How often a simulated thread looks at a lock or a channel that it waits for.
const POLL_EVERY: Duration = Duration::from_millis(2);

/// A handle by which to wake a thread.
#[derive(Debug, Clone)]
pub struct Thread(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Real(std::thread::Thread),
    Simulated(usize),
}

impl Thread {
    /// Ends the thread's present or next park.
    pub fn unpark(&self) {
        match &self.0 {
            Kind::Real(thread) => thread.unpark(),
            Kind::Simulated(thread) => scheduler().into_iter().for_each(|scheduler| scheduler.unpark(*thread)),
        }
    }

    /// Whether it is the calling thread.
    pub fn is_current(&self) -> bool {
        match (&self.0, current().0) {
            (Kind::Real(this), Kind::Real(current)) => this.id() == current.id(),
            (Kind::Simulated(this), Kind::Simulated(current)) => *this == current,
            _ => false,
        }
    }
}

/// A thread that was started. Dropping the handle lets it run on.
#[derive(Debug)]
pub struct JoinHandle {
    thread: Thread,
    real: Option<std::thread::JoinHandle<()>>,
}

impl JoinHandle {
    /// The thread.
    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    /// Waits for the thread to end, even by a panic.
    pub fn join(self) {
        match (self.thread.0, scheduler()) {
            (Kind::Simulated(thread), Some(scheduler)) => scheduler.join(thread),
            _ => drop(self.real.map(std::thread::JoinHandle::join)),
        }
    }
}

/// Starts a thread.
pub fn spawn(name: impl Into<String>, work: impl FnOnce() + Send + 'static) -> JoinHandle {
    if let Some(scheduler) = scheduler() {
        return JoinHandle { thread: Thread(Kind::Simulated(scheduler.spawn(Box::new(work)))), real: None };
    }
    let real = std::thread::Builder::new().name(name.into()).spawn(work).expect("a thread starts");
    JoinHandle { thread: Thread(Kind::Real(real.thread().clone())), real: Some(real) }
}

/// The calling thread.
pub fn current() -> Thread {
    Thread(
        scheduler()
            .map_or_else(|| Kind::Real(std::thread::current()), |scheduler| Kind::Simulated(scheduler.current())),
    )
}

/// Lets at least this much time pass.
pub fn sleep(duration: Duration) {
    scheduler().map_or_else(|| std::thread::sleep(duration), |scheduler| scheduler.sleep(duration));
}

/// Waits to be unparked. It may return early.
pub fn park() {
    scheduler().map_or_else(std::thread::park, |scheduler| scheduler.park(None));
}

/// Waits to be unparked, for at most this long. It may return early.
pub fn park_timeout(timeout: Duration) {
    scheduler().map_or_else(|| std::thread::park_timeout(timeout), |scheduler| scheduler.park(Some(timeout)));
}

/// Marks a turn of a loop that may never wait. A simulation lets time pass and other threads run; otherwise nothing
/// happens.
pub fn pass() {
    scheduler().inspect(|scheduler| scheduler.sleep(Duration::ZERO));
}

/// Waits for a channel's next value. Returns `None` once every sender is gone.
pub fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let attempt = || match channel.try_recv() {
        Err(TryRecvError::Empty) => None,
        received => Some(received.ok()),
    };
    poll_if_simulated(attempt).unwrap_or_else(|| channel.recv().ok())
}

/// In a simulation, repeats `attempt` until it gives something.
pub(super) fn poll_if_simulated<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let scheduler = scheduler()?;
    loop {
        match attempt() {
            None => scheduler.sleep(POLL_EVERY),
            found => return found,
        }
    }
}
