//! A worker: one thread that runs some tasks, and commits their epochs together.
//!
//! The next epoch runs while the last one commits. There is one way out of any trouble: take back all that is not
//! confirmed, settle the producer, and let each task check that its last commit is still the task's last.

mod checkpoint;
mod committer;
mod feed;
pub(crate) mod load;
mod owned;
mod replay;
mod running;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::Duration;

use potok_config::Guarantee;
use potok_core::Failure;
use potok_core::engine::{FaultKind, Pending};
use potok_core::log::{Consumer, Generation, Transaction};
use potok_core::system::{Instant, thread};

pub(crate) use owned::{Lanes, Owned};

use crate::RunError;
use crate::backoff::{Backoff, persist};
use crate::session::Session;
use crate::status::AbortCause;
use committer::{Committer, Report};
use running::{Activity, Leave};

/// The longest that an epoch stays open. Under a backlog it does, so that a commit's fixed costs vanish and a key that
/// changes often is written seldom.
const LONGEST_EPOCH: Duration = Duration::from_millis(1_000);
/// The least time between two commits when input is light.
const SHORTEST_EPOCH: Duration = Duration::from_millis(8);
/// The same, when only positions or watermarks have moved.
const LAZY_EPOCH: Duration = Duration::from_millis(100);
/// After failed commits, epochs shrink down to this, in case they outlast the transaction's timeout.
const SMALLEST_EPOCH: usize = 256 << 10;

pub(crate) enum Order {
    /// Run these tasks in this generation.
    Run { generation: Generation, tasks: Vec<Owned> },
    /// Hand every task back, as of its last commit.
    Yield { commit: bool, reply: Sender<Vec<Owned>> },
}

struct Worker {
    session: Arc<Session>,
    /// A consumer reads a partition once, so there are as many as any topic has readers.
    consumers: Vec<Arc<dyn Consumer>>,
    committer: Committer,
    generation: Option<Generation>,
    tasks: Vec<Owned>,
    /// After a failed epoch, nothing runs until this is over.
    backoff: Backoff,
    epoch_bytes: usize,
    closed_at: Instant,
    /// When the open epoch got its first work.
    opened_at: Option<Instant>,
}

pub(crate) fn run(session: &Arc<Session>, number: usize, orders: Receiver<Order>) -> Result<(), RunError> {
    let most = session.plan().inputs().map(|(_, input)| session.plan().earlier_readers(input)).max().unwrap_or(0);
    let connect = || (0..=most).map(|_| session.runtime.log.consumer(session.budget.inputs)).collect();
    let Some(consumers) = persist(|| session.is_ending(), connect)? else {
        return Ok(());
    };
    let mut worker = Worker {
        session: session.clone(),
        consumers,
        committer: Committer::new(session.clone(), number),
        generation: None,
        tasks: Vec::new(),
        backoff: Backoff::default(),
        epoch_bytes: session.budget.epoch,
        closed_at: Instant::now(),
        opened_at: None,
    };
    let nap = Duration::from_millis(if session.plan().watches_clock() { 10 } else { 50 });
    loop {
        match orders.try_recv() {
            Ok(Order::Run { generation, tasks }) => {
                (worker.generation, worker.tasks) = (Some(generation), tasks);
                worker.backoff.reset();
            }
            Ok(Order::Yield { commit, reply }) => drop(reply.send(worker.hand_back(commit))),
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) if session.is_ending() => thread::park_timeout(Duration::from_millis(5)),
            Err(TryRecvError::Empty) => match worker.step() {
                Ok(Some(wait)) => thread::park_timeout(wait.min(nap)),
                Ok(None) => thread::pass(),
                Err(error) => session.fail(error),
            },
        }
    }
}

impl Worker {
    /// Does a little of everything. Returns how long there is nothing to do, unless the thread is woken.
    fn step(&mut self) -> Result<Option<Duration>, RunError> {
        self.collect_commit()?;
        self.committer.connect();
        if let Some(pause) = self.backoff.remaining() {
            return Ok(Some(pause));
        }
        let directions = self.session.directions();
        let (mut activity, mut pending) = (Activity::default(), self.pending());
        let mut leave = Leave {
            checkpoint: self.tasks.iter().all(|task| !task.is_checkpointing()),
            replay: self.tasks.iter_mut().filter_map(Owned::running).all(|task| !task.is_replaying()),
        };
        for task in &mut self.tasks {
            let Some(running) = task.poll(self.committer.is_settled())? else { continue };
            let before = running.pending().bytes;
            let room = self.epoch_bytes.saturating_sub(pending.bytes);
            let outcome = running.turn(&self.consumers, &directions, room, &mut leave, &mut activity);
            pending.bytes = pending.bytes + running.pending().bytes - before;
            match outcome {
                Err(RunError::Failure(Failure::Retry(cause))) => {
                    self.recover(&cause)?;
                    return Ok(None);
                }
                outcome => outcome?,
            }
        }
        // The first task must not be the only one that finds room.
        let first = self.tasks.len().min(1);
        self.tasks.rotate_left(first);

        let due = self.epoch_due(&activity);
        if due.is_some_and(|due| due.is_zero()) && self.committer.is_ready() {
            self.close_epoch()?;
            return Ok(None);
        }
        let wait = due.filter(|due| !due.is_zero()).into_iter().chain(activity.wait).min();
        Ok((!activity.busy).then(|| wait.unwrap_or(Duration::MAX)))
    }

    fn pending(&mut self) -> Pending {
        self.tasks.iter_mut().filter_map(Owned::running).fold(Pending::default(), |sum, task| sum + task.pending())
    }

    /// How long until the open epoch should close.
    fn epoch_due(&mut self, activity: &Activity) -> Option<Duration> {
        let pending = Some(self.pending()).filter(|pending| pending.any)?;
        let after = |least: Duration| least.saturating_sub(self.closed_at.elapsed());
        Some(if pending.bytes >= self.epoch_bytes || activity.awaits_commit {
            Duration::ZERO
        } else if !pending.urgent {
            after(LAZY_EPOCH)
        } else if activity.busy || activity.behind {
            LONGEST_EPOCH.saturating_sub(self.opened_at.get_or_insert_with(Instant::now).elapsed())
        } else {
            after(SHORTEST_EPOCH)
        })
    }

    fn close_epoch(&mut self) -> Result<(), RunError> {
        let Some(generation) = self.generation.clone() else { return Ok(()) };
        let mut transaction =
            Transaction { generation, shipments: Vec::new(), commit_records: Vec::new(), offsets: Vec::new() };
        let mut tasks = self.tasks.iter_mut().filter_map(Owned::running);
        match tasks.try_for_each(|task| task.close_epoch(&mut transaction)) {
            Ok(()) if transaction.commit_records.is_empty() => {}
            Ok(()) => self.committer.commit(transaction),
            Err(fault) if fault.kind == FaultKind::Stop => {
                self.suspend();
                return Err(fault.into());
            }
            Err(fault) => self.recover(&fault)?,
        }
        (self.closed_at, self.opened_at) = (Instant::now(), None);
        Ok(())
    }

    fn collect_commit(&mut self) -> Result<(), Failure> {
        match self.committer.poll() {
            None => {}
            Some(Ok(Report { reached })) => {
                self.tasks.iter_mut().filter_map(Owned::running).for_each(|task| task.confirm(&reached));
                self.epoch_bytes = (2 * self.epoch_bytes).min(self.session.budget.epoch);
                self.backoff.reset();
            }
            Some(Err(failure)) => {
                self.session.board().note_abort(AbortCause::CommitFailed, Some(&failure));
                self.suspend();
                // Without a transaction, any part of the epoch may be in the changelog.
                if self.session.plan().spec.guarantee == Guarantee::AtLeastOnce {
                    self.tasks.iter_mut().for_each(Owned::forget);
                }
                self.epoch_bytes = (self.epoch_bytes / 2).max(SMALLEST_EPOCH);
                let Failure::Retry(cause) = failure else { return Err(failure) };
                self.backoff.fail(&cause);
            }
        }
        Ok(())
    }

    /// Waits for the commit that is under way, if there is one.
    fn settle(&mut self) -> Result<(), Failure> {
        while self.committer.is_committing() {
            thread::park_timeout(Duration::from_millis(10));
            self.collect_commit()?;
        }
        Ok(())
    }

    fn recover(&mut self, cause: &dyn std::fmt::Display) -> Result<(), Failure> {
        self.session.board().note_abort(AbortCause::Error, Some(cause));
        let settled = self.settle();
        self.suspend();
        self.backoff.fail(cause);
        settled
    }

    fn suspend(&mut self) {
        self.tasks.iter_mut().for_each(Owned::suspend);
        self.opened_at = None;
    }

    fn hand_back(&mut self, commit: bool) -> Vec<Owned> {
        let mut finish = || -> Result<(), RunError> {
            self.settle()?;
            if commit && self.committer.is_ready() {
                self.close_epoch()?;
            }
            Ok(self.settle()?)
        };
        finish().unwrap_or_else(|error| self.session.fail(error));
        if !commit && self.pending().urgent {
            self.session.board().note_abort(AbortCause::Rebalance, None);
        }
        self.suspend();
        self.generation = None;
        std::mem::take(&mut self.tasks)
    }
}
