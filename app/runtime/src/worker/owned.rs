//! A task that the group has given to this process, from its restore to its release.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use potok_core::Failure;
use potok_core::system::Mutex;

use super::load::{self, Loaded};
use super::running::Running;
use crate::backoff::persist;
use crate::lane::{Lane, Ticket, collect};
use crate::replica::Replica;
use crate::session::Session;
use crate::status::TaskPhase;

/// The lane in which a task's store is restored and written.
pub(super) type TaskLane = Arc<Lane<Option<Replica>>>;

/// The tasks' lanes. Each outlives the task's ownership, so that its next restore comes after its last checkpoint.
#[derive(Default)]
pub(crate) struct Lanes(Mutex<BTreeMap<u32, TaskLane>>);

impl Lanes {
    pub(crate) fn of(&self, task: u32) -> TaskLane {
        self.0.lock().entry(task).or_insert_with(|| Arc::new(Lane::new(format!("task-{task}")))).clone()
    }
}

pub(crate) struct Owned {
    session: Arc<Session>,
    partition: u32,
    lane: TaskLane,
    running: Option<Running>,
    /// Whether `running` is known to hold the task's last commit.
    verified: bool,
    verifying: Option<Ticket<Result<Option<Option<u64>>, Failure>>>,
    loading: Option<Ticket<Result<Option<Loaded>, Failure>>>,
    /// Cancels the two.
    cancel: Arc<AtomicBool>,
}

impl Owned {
    pub(crate) fn new(session: Arc<Session>, partition: u32, lane: TaskLane) -> Self {
        session.held.lock().insert(partition);
        session.board().task(partition).set_phase(TaskPhase::Restoring);
        Self {
            session,
            partition,
            lane,
            running: None,
            verified: false,
            verifying: None,
            loading: None,
            cancel: Arc::default(),
        }
    }

    pub(crate) fn partition(&self) -> u32 {
        self.partition
    }

    /// The task, if it may work.
    pub(super) fn running(&mut self) -> Option<&mut Running> {
        self.running.as_mut().filter(|_| self.verified)
    }

    pub(super) fn is_checkpointing(&self) -> bool {
        self.verified && self.running.as_ref().is_some_and(Running::is_checkpointing)
    }

    /// Brings the task a step nearer to running, and returns it if it is. Nothing is read before the worker's own
    /// transactions are `settled`.
    pub(super) fn poll(&mut self, settled: bool) -> Result<Option<&mut Running>, Failure> {
        if let Some(last) = collect(&mut self.verifying).transpose()?.flatten() {
            // Anything else means that someone else has had the task, or that a commit in doubt went through.
            self.running.take_if(|running| running.commit() != last.unwrap_or(0) || running.is_broken());
            self.verified = self.running.is_some();
        }
        if let Some(loaded) = collect(&mut self.loading).transpose()?.flatten() {
            tracing::info!(task = self.partition, "task is running");
            (self.running, self.verified) =
                (Some(Running::new(self.session.clone(), self.partition, self.lane.clone(), loaded)), true);
        }
        if !self.verified && settled && self.verifying.is_none() && self.loading.is_none() {
            let (session, partition, cancel) = (self.session.clone(), self.partition, self.cancel.clone());
            let (ending, board) = (session.clone(), session.board().clone());
            let cancelled = move || cancel.load(Ordering::SeqCst) || ending.is_ending();
            if self.running.is_some() {
                self.verifying = Some(
                    self.lane.run(move |_| persist(&cancelled, || board.noted(load::last_commit(&session, partition)))),
                );
            } else {
                board.task(partition).set_phase(TaskPhase::Restoring);
                let load = move |replica: &mut _| {
                    persist(&cancelled, || board.noted(load::load(&session, partition, replica, &cancelled)))
                };
                self.loading = Some(self.lane.run(move |replica| load(replica).map(Option::flatten)));
            }
        }
        Ok(self.running())
    }

    /// Takes the task back to its last confirmed commit, and forgets that this is the task's last.
    pub(super) fn suspend(&mut self) {
        std::mem::take(&mut self.cancel).store(true, Ordering::SeqCst);
        (self.verified, self.verifying, self.loading) = (false, None, None);
        self.running.iter_mut().for_each(Running::undo);
    }

    /// Drops the cache of a suspended task, so that it is restored from the changelog.
    pub(super) fn forget(&mut self) {
        self.running = None;
    }

    /// Saves what is committed and closes the store. The task has to be suspended.
    pub(crate) fn release(mut self) {
        if let Some(mut running) = self.running.take() {
            running.save();
            tracing::info!(task = self.partition, "task released");
        }
        self.lane.run(|replica| *replica = None);
        let board = self.session.board().task(self.partition);
        if self.session.plan().spec.standby {
            board.set_phase(TaskPhase::Standby)
        } else {
            board.remove()
        }
        self.session.held.lock().remove(&self.partition);
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::SeqCst);
    }
}
