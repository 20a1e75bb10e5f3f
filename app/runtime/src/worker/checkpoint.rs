//! When a task's committed state goes from the cache to the store, and when the cache is cut down.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use potok_core::Failure;
use potok_core::engine::{Fault, Task};
use potok_core::system::Instant;

use super::owned::TaskLane;
use crate::lane::{Ticket, collect};

/// How old the store may get while the task changes. It bounds the tail that a restart replays.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(10);
/// Checkpoints that memory does not force take at most one part in this many of the time.
const DUTY: u32 = 20;
/// Or in this many, to keep up with visitors and sweeps: each of their passes reads again what the last one has deleted.
const DUTY_FOR_PASSES: u32 = 3;

pub(super) struct Checkpoints {
    lane: TaskLane,
    /// Half of the shortest pass over the store.
    half_pass: Duration,
    /// When the first commit that the store lacks was made.
    unsaved_since: Option<Instant>,
    /// How far the commits have taken each state topic, and when the last of them was closed.
    reached: BTreeMap<Arc<str>, i64>,
    current_at: Option<i64>,
    /// Whether the task is held so that its work gets committed, and a checkpoint can start.
    pub(super) queued: bool,
    writing: Option<Ticket<Result<Duration, Failure>>>,
    last_cost: Duration,
    /// Whether the task has run since the last checkpoint.
    pub(super) used: bool,
    /// Whether a checkpoint was lost, so that the cache no longer knows what the store lacks.
    broken: bool,
}

impl Checkpoints {
    pub(super) fn new(lane: TaskLane, shortest_pass: Option<i64>) -> Self {
        let half_pass = shortest_pass.map_or(Duration::MAX, |pass| Duration::from_millis(pass as u64 / 2));
        let reached = BTreeMap::new();
        Self {
            lane,
            half_pass,
            unsaved_since: None,
            reached,
            current_at: None,
            queued: false,
            writing: None,
            last_cost: Duration::ZERO,
            used: false,
            broken: false,
        }
    }

    pub(super) fn note_commit(&mut self, closed_at: i64, reached: impl Iterator<Item = (Arc<str>, i64)>) {
        self.unsaved_since.get_or_insert_with(Instant::now);
        self.reached.extend(reached);
        self.current_at = Some(closed_at);
    }

    pub(super) fn is_writing(&self) -> bool {
        self.writing.is_some()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken
    }

    /// The cache fills on while a checkpoint is written, so one starts before it is full.
    pub(super) fn is_due(&self, memory: usize, share: usize) -> bool {
        let period =
            CHECKPOINT_EVERY.max(DUTY * self.last_cost).min(self.half_pass.max(DUTY_FOR_PASSES * self.last_cost));
        let stale = self.unsaved_since.is_some_and(|since| since.elapsed() > period);
        !self.is_writing() && (stale || (self.used && memory > share / 8 * 7))
    }

    /// Nothing of the task may be uncommitted.
    pub(super) fn start(&mut self, task: &mut Task) -> Result<(), Fault> {
        let began = Instant::now();
        let update = task.checkpoint().inspect_err(|_| self.broken = true)?;
        let (reached, current_at, encoding) = (self.reached.clone(), self.current_at, began.elapsed());
        self.writing = Some(self.lane.run(move |replica| {
            let began = Instant::now();
            let written = replica
                .as_mut()
                .ok_or_else(|| Failure::Retry("the store has failed".to_owned()))?
                .checkpoint(update, &reached, current_at);
            // A later checkpoint would claim what this one failed to write.
            written.inspect_err(|_| *replica = None).map(|()| encoding + began.elapsed())
        }));
        (self.unsaved_since, self.used, self.queued) = (None, false, false);
        Ok(())
    }

    /// Writes what is unsaved, for a task that is given up.
    pub(super) fn finish(&mut self, task: &mut Task) {
        if self.unsaved_since.is_some() && !self.broken {
            // The changelog has it all, so a failure costs only a longer restore.
            drop(self.start(task));
        }
    }

    /// Once a checkpoint is written, evicts what the task's share of memory has no room for.
    pub(super) fn poll(&mut self, task: &mut Task, share: usize) -> Result<(), Failure> {
        if let Some(written) = collect(&mut self.writing) {
            self.last_cost = written.inspect_err(|_| self.broken = true)?;
            task.shrink(share / 8 * 5);
        }
        Ok(())
    }
}
