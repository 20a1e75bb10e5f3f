//! Threads as coroutines, which run one at a time on a clock that jumps.
//!
//! Every wait is a little longer than asked, by a random time. That is what orders the threads, so a seed repeats it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use generator::{Generator, Gn};
use parking_lot::Mutex;
use potok_core::system::{self, Instant, Scheduler};

/// What a real thread gets. Only the pages that are used take memory.
const STACK_BYTES: usize = 2 << 20;
/// The thread that installed the scheduler. The others run while it sleeps.
const MAIN: usize = usize::MAX;
/// A timeout is overslept by up to this factor, but not by more than this. Most end with nothing to do, and fewer of
/// them make simulated time cheaper.
const SLACK: u32 = 12;
const MOST_SLACK: Duration = Duration::from_millis(400);

/// Holds a group of threads still. A thread belongs to the group of the one that started it.
#[derive(Default)]
pub(super) struct Gate(Mutex<Option<Instant>>);

impl Gate {
    pub(super) fn close(&self, duration: Duration) {
        *self.0.lock() = Some(Instant::now() + duration);
    }

    /// How long it stays closed.
    pub(super) fn remaining(&self) -> Option<Duration> {
        self.0.lock().and_then(|until| until.checked_duration_since(Instant::now())).filter(|left| !left.is_zero())
    }
}

#[derive(Default)]
struct Thread {
    /// `None` while it runs, and when it has ended.
    body: Option<Generator<'static, (), ()>>,
    gate: Arc<Gate>,
    wakes_at: Option<Duration>,
    is_parked: bool,
    is_unparked: bool,
    has_ended: bool,
    joiner: Option<usize>,
}

pub(super) struct Coroutines {
    /// The wall clock at the start.
    origin: i64,
    now: Cell<Duration>,
    current: Cell<usize>,
    threads: RefCell<Vec<Thread>>,
    queue: RefCell<BTreeSet<(Duration, usize)>>,
    /// The group of the threads that the main one starts.
    gate: RefCell<Arc<Gate>>,
}

/// Gives the thread back to the operating system when it is dropped.
pub(super) struct Installed {
    scheduler: Rc<Coroutines>,
    earlier_seed: u64,
}

impl Installed {
    /// All that is random, in the runtime too, comes from `fastrand`'s generator for this thread.
    pub(super) fn new(seed: u64, wall_clock: i64) -> Self {
        let (now, threads, queue, gate) = Default::default();
        let scheduler = Rc::new(Coroutines { origin: wall_clock, now, current: Cell::new(MAIN), threads, queue, gate });
        system::install(Some(scheduler.clone()));
        let earlier_seed = fastrand::get_seed();
        fastrand::seed(seed);
        Self { scheduler, earlier_seed }
    }

    /// Starts the first thread of a group.
    pub(super) fn spawn(&self, gate: Arc<Gate>, work: impl FnOnce() + Send + 'static) {
        self.scheduler.gate.replace(gate);
        self.scheduler.spawn(Box::new(work));
    }

    pub(super) fn is_idle(&self) -> bool {
        self.scheduler.threads.borrow().iter().all(|thread| thread.has_ended)
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        // Dropping a thread that is stuck would unwind it, through destructors that wait for the others.
        self.scheduler.threads.take().into_iter().for_each(|thread| std::mem::forget(thread.body));
        system::install(None);
        fastrand::seed(self.earlier_seed);
    }
}

impl Coroutines {
    /// Makes a thread run after this time, or with `None` not at all. Now and then it is kept off its core.
    fn schedule(&self, number: usize, after: Option<Duration>) {
        let jitter = Duration::from_micros(fastrand::u64(1..if fastrand::u8(..) == 0 { 50_000 } else { 200 }));
        let at = after.map(|after| self.now.get().saturating_add(after).saturating_add(jitter));
        let mut queue = self.queue.borrow_mut();
        if let Some(earlier) = std::mem::replace(&mut self.threads.borrow_mut()[number].wakes_at, at) {
            queue.remove(&(earlier, number));
        }
        if let Some(at) = at {
            queue.insert((at, number));
        }
    }

    fn wait(&self, timeout: Option<Duration>) {
        if self.current.get() == MAIN {
            return self.run_for(timeout.expect("the main thread waits for a time"));
        }
        let slack = |timeout: Duration| timeout.saturating_mul(SLACK).min(MOST_SLACK).as_micros() as u64;
        let overslept =
            |timeout: Duration| timeout.saturating_add(Duration::from_micros(fastrand::u64(..=slack(timeout))));
        self.schedule(self.current.get(), timeout.map(overslept));
        #[expect(deprecated, reason = "the other way needs a handle that the runtime's code would have to carry")]
        generator::yield_with(());
    }

    fn run_for(&self, duration: Duration) {
        let until = self.now.get() + duration;
        let first = || self.queue.borrow().first().copied().filter(|(at, _)| *at <= until);
        while let Some((at, number)) = first() {
            self.now.set(at);
            let held = self.threads.borrow()[number].gate.remaining();
            self.schedule(number, held);
            if held.is_none() {
                self.resume(number);
            }
        }
        self.now.set(until);
    }

    fn resume(&self, number: usize) {
        let mut body = self.threads.borrow_mut()[number].body.take().expect("a thread that waits has a body");
        self.current.set(number);
        body.resume();
        self.current.set(MAIN);
        if !body.is_done() {
            return self.threads.borrow_mut()[number].body = Some(body);
        }
        self.threads.borrow_mut()[number].has_ended = true;
        let joiner = self.threads.borrow()[number].joiner;
        joiner.into_iter().for_each(|joiner| self.schedule(joiner, Some(Duration::ZERO)));
    }
}

impl Scheduler for Coroutines {
    fn elapsed(&self) -> Duration {
        self.now.get()
    }

    fn wall_clock(&self) -> i64 {
        self.origin + self.now.get().as_millis() as i64
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) -> usize {
        let body = Gn::new_opt(STACK_BYTES / size_of::<usize>(), || drop(catch_unwind(AssertUnwindSafe(work))));
        let mut threads = self.threads.borrow_mut();
        let gate = threads.get(self.current.get()).map_or_else(|| self.gate.borrow().clone(), |own| own.gate.clone());
        let number = threads.len();
        threads.push(Thread { body: Some(body), gate, ..Thread::default() });
        drop(threads);
        self.schedule(number, Some(Duration::ZERO));
        number
    }

    fn current(&self) -> usize {
        self.current.get()
    }

    fn join(&self, thread: usize) {
        if !self.threads.borrow()[thread].has_ended {
            self.threads.borrow_mut()[thread].joiner = Some(self.current.get());
            self.wait(None);
        }
    }

    fn sleep(&self, duration: Duration) {
        self.wait(Some(duration));
    }

    fn park(&self, timeout: Option<Duration>) {
        let set = |is_parked: bool| {
            self.threads.borrow_mut().get_mut(self.current.get()).is_some_and(|thread| {
                thread.is_parked = is_parked;
                std::mem::take(&mut thread.is_unparked)
            })
        };
        self.wait(if set(true) { Some(Duration::ZERO) } else { timeout });
        set(false);
    }

    fn unpark(&self, number: usize) {
        let wakes = self.threads.borrow_mut().get_mut(number).is_some_and(|thread| {
            thread.is_unparked = true;
            std::mem::take(&mut thread.is_parked)
        });
        if wakes {
            self.schedule(number, Some(Duration::ZERO));
        }
    }
}
