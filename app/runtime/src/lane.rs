//! A thread that does slow jobs in the order in which they are given, so that a worker never waits for one.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// The thread, and the state that its jobs share. Dropping it waits for them.
pub(crate) struct Lane<S> {
    jobs: Option<Sender<Job<S>>>,
    thread: Option<JoinHandle<()>>,
}

impl<S: Default + 'static> Lane<S> {
    pub(crate) fn new(name: String) -> Self {
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        let work = move || {
            let mut state = S::default();
            queue.into_iter().for_each(|job| job(&mut state));
        };
        Self { jobs: Some(jobs), thread: Some(thread::Builder::new().name(name).spawn(work).expect("a thread starts")) }
    }

    /// Queues a job. The calling thread is unparked when it is done.
    pub(crate) fn run<T: Send + 'static>(&self, job: impl FnOnce(&mut S) -> T + Send + 'static) -> Ticket<T> {
        let ((done, result), caller) = (mpsc::channel(), thread::current());
        let job: Job<S> = Box::new(move |state| {
            drop(done.send(job(state)));
            caller.unpark();
        });
        // If the thread has died, the ticket says so.
        drop(self.jobs.as_ref().map(|jobs| jobs.send(job)));
        Ticket(result)
    }
}

impl<S> Drop for Lane<S> {
    fn drop(&mut self) {
        self.jobs = None;
        if let Some(thread) = self.thread.take().filter(|thread| thread.thread().id() != thread::current().id()) {
            drop(thread.join());
        }
    }
}

/// The result of a job.
pub(crate) struct Ticket<T>(Receiver<T>);

/// Takes the result out of a ticket whose job is done.
pub(crate) fn collect<T>(ticket: &mut Option<Ticket<T>>) -> Option<T> {
    let result = match ticket.as_ref()?.0.try_recv() {
        Ok(result) => result,
        Err(TryRecvError::Empty) => return None,
        Err(TryRecvError::Disconnected) => panic!("a background job has panicked"),
    };
    *ticket = None;
    Some(result)
}
