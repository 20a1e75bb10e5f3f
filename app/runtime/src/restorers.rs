//! The turns that restores take, and the connection that they share.

use std::sync::Arc;

use potok_core::Failure;
use potok_core::log::Consumer;
use potok_core::system::Mutex;
use potok_core::system::thread::{self, Thread};

use crate::budget::RESTORERS;

#[derive(Default)]
pub(crate) struct Restorers(Mutex<Turns>);

#[derive(Default)]
struct Turns {
    consumer: Option<Arc<dyn Consumer>>,
    running: usize,
    waiting: Vec<Thread>,
    /// Whether a restore has begun since the last call of [`Restorers::rest`].
    used: bool,
}

impl Restorers {
    /// Runs a restore when it is its turn, so that all of them together stay inside the budget.
    pub(crate) fn run<T>(
        &self,
        connect: impl FnOnce() -> Result<Arc<dyn Consumer>, Failure>,
        work: impl FnOnce(&Arc<dyn Consumer>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut turns = self.0.lock();
        while turns.running == RESTORERS {
            turns.waiting.push(thread::current());
            drop(turns);
            thread::park();
            turns = self.0.lock();
        }
        let consumer = turns.consumer.take().map_or_else(connect, Ok)?;
        (turns.consumer, turns.running, turns.used) = (Some(consumer.clone()), turns.running + 1, true);
        drop(turns);
        let outcome = work(&consumer);
        let mut turns = self.0.lock();
        turns.running -= 1;
        turns.waiting.drain(..).for_each(|thread| thread.unpark());
        outcome
    }

    /// Closes the connection if nothing has used it since the last call. Its threads keep the memory of their largest fetch.
    pub(crate) fn rest(&self) {
        let mut turns = self.0.lock();
        let is_idle = !std::mem::take(&mut turns.used) && turns.running == 0;
        let closed = turns.consumer.take_if(|_| is_idle);
        // Closing waits for threads, and no restore should wait with it.
        drop(turns);
        drop(closed);
    }
}
