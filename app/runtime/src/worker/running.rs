//! A restored task at work.

use std::sync::Arc;
use std::time::Duration;

use potok_core::Failure;
use potok_core::engine::{Fault, FaultKind, Pending, Task};
use potok_core::log::{Consumer, Transaction};
use potok_core::plan::{CHANGELOG, Timing};
use potok_core::store::Store;
use potok_core::system::Instant;

use super::checkpoint::Checkpoints;
use super::feed::{self, Feed, Gap};
use super::load::{self, Loaded};
use super::owned::TaskLane;
use super::replay::Replayer;
use crate::commit_record::{BACKLOG, CommitRecord, FLUSHED, IDLE, InputMark};
use crate::control::RunState;
use crate::joins::Joined;
use crate::session::Session;
use crate::status::Reporter;
use crate::watch::Directions;
use crate::{Ending, RunError};

/// How often a bad record is tried again, and logged.
const RETRY_BAD_RECORD: Duration = Duration::from_secs(30);
/// The least time between two rounds of packs that carry only a watermark.
const ANNOUNCE_EVERY: Duration = Duration::from_millis(100);
/// A stage that reads packs gets this many batches for each of a source's, so that repartition topics stay short.
const DOWNSTREAM_TURNS: usize = 32;

/// What a worker's tasks did in one turn.
#[derive(Default)]
pub(super) struct Activity {
    /// There is more to do at once.
    pub(super) busy: bool,
    /// Input is on its way.
    pub(super) behind: bool,
    /// A task cannot go on until its open epoch is closed.
    pub(super) awaits_commit: bool,
    /// A stage waits for this long.
    pub(super) wait: Option<Duration>,
}

/// What only one of a worker's tasks does at a time, and whether a task may begin it.
pub(super) struct Leave {
    pub(super) checkpoint: bool,
    pub(super) replay: bool,
}

pub(super) struct Running {
    session: Arc<Session>,
    partition: u32,
    task: Task,
    store: Arc<dyn Store>,
    feeds: Vec<Feed>,
    checkpoints: Checkpoints,
    replayer: Replayer,
    reporter: Reporter,
    /// The control version whose parameters it has, and the last that it has obeyed in full.
    configured: Option<u64>,
    obeyed: u64,
    /// Whether the commit record is out of date although the task has not moved.
    has_news: bool,
    /// When the committing epoch was closed.
    closed_at: i64,
    announced: Option<Instant>,
    _joined: Vec<Arc<Joined>>,
}

impl Running {
    pub(super) fn new(session: Arc<Session>, partition: u32, lane: TaskLane, loaded: Loaded) -> Self {
        let Loaded { mut task, store, joined } = loaded;
        let reporter = Reporter::new(session.board().task(partition), &mut task);
        let (feeds, checkpoints) = (
            task.stages().iter().map(|stage| Feed::new(session.plan(), stage)).collect(),
            Checkpoints::new(lane, session.plan().shortest_pass()),
        );
        Self {
            session,
            partition,
            task,
            store,
            feeds,
            checkpoints,
            replayer: Replayer::default(),
            reporter,
            configured: None,
            obeyed: 0,
            has_news: true,
            closed_at: 0,
            announced: None,
            _joined: joined,
        }
    }

    /// The number of its last confirmed commit.
    pub(super) fn commit(&self) -> u64 {
        self.task.committed().commit
    }

    pub(super) fn is_checkpointing(&self) -> bool {
        self.checkpoints.queued || self.checkpoints.is_writing()
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.replayer.is_reading()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.checkpoints.is_broken() || self.store.has_failed()
    }

    pub(super) fn pending(&mut self) -> Pending {
        self.task.pending() + Pending { any: self.has_news, ..Pending::default() }
    }

    /// Gives each stage a turn, unless the task has to wait. `room` is what the worker's open epoch can still take.
    pub(super) fn turn(
        &mut self,
        consumers: &[Arc<dyn Consumer>],
        directions: &Directions,
        room: usize,
        leave: &mut Leave,
        activity: &mut Activity,
    ) -> Result<(), RunError> {
        self.reporter.turn(&mut self.task, directions.state);
        let share = self.session.cache_share();
        self.checkpoints.poll(&mut self.task, share)?;
        if self.store.has_failed() {
            return Err(Failure::Retry(format!("the store of task {} has failed", self.partition)).into());
        }
        let (memory, open) = (self.task.memory(), self.task.pending());
        self.checkpoints.used |= open.urgent;
        self.checkpoints.queued |= self.checkpoints.is_due(memory, share) && std::mem::take(&mut leave.checkpoint);
        let checkpoints = self.checkpoints.queued;
        let reconfigures = self.configured != Some(directions.version);
        if open.urgent && (checkpoints || reconfigures) {
            activity.awaits_commit = true;
            return Ok(());
        }
        if reconfigures {
            self.task.configure(&directions.values);
            self.task.stages_mut().iter_mut().for_each(|stage| stage.set_aside(directions.set_aside.clone()));
            self.feeds.iter_mut().for_each(|feed| feed.backoff.reset());
            self.configured = Some(directions.version);
        }
        if checkpoints && self.task.is_committing() {
            return Ok(());
        } else if checkpoints {
            self.checkpoints.start(&mut self.task).map_err(|fault| {
                if fault.kind == FaultKind::Stop {
                    fault.into()
                } else {
                    RunError::from(Failure::Retry(fault.to_string()))
                }
            })?;
        }
        // The first batch after a checkpoint is always allowed, or a task whose least state is too much would never move.
        let crowded = memory > share && self.checkpoints.used;
        if directions.state != RunState::Paused && room > 0 && !crowded {
            if let Some(order) = directions.replays.get(self.task.replayed().orders)
                && (self.is_replaying() || std::mem::take(&mut leave.replay))
            {
                activity.busy |=
                    self.replayer.turn(&self.session, (&mut self.task, self.partition), order, &consumers[0])?;
            }
            for stage in (0..self.feeds.len()).rev() {
                self.run_stage(stage, consumers, directions, open.bytes + room, activity)?;
            }
        }
        let mut sources =
            self.task.stages().iter().flat_map(|stage| stage.inboxes()).filter(|inbox| inbox.plan().upstream.is_none());
        if self.obeyed != directions.version
            && self.task.replayed().orders >= directions.replays.len()
            && (directions.state != RunState::Draining || sources.all(|inbox| inbox.is_empty()))
        {
            (self.obeyed, self.has_news) = (directions.version, true);
        }
        Ok(())
    }

    fn run_stage(
        &mut self,
        index: usize,
        consumers: &[Arc<dyn Consumer>],
        directions: &Directions,
        most_bytes: usize,
        activity: &mut Activity,
    ) -> Result<(), RunError> {
        let (stage, feed) = (&mut self.task.stages_mut()[index], &mut self.feeds[index]);
        stage.flush_at_end(self.session.runtime.ending == Ending::AtEnd { fire_timers: true });
        self.has_news |= feed.steer(stage, self.partition, &self.session, directions);
        if let Some(wait) = feed.backoff.remaining() {
            activity.wait = Some(activity.wait.map_or(wait, |other| other.min(wait)));
            return Ok(());
        }
        if feed.is_far_ahead(stage, directions) {
            return Ok(());
        }
        let reads_packs = stage.inboxes().iter().any(|inbox| inbox.plan().timing == Timing::Packs);
        for _ in 0..if reads_packs { DOWNSTREAM_TURNS } else { 1 } {
            if let Some(gap) = self.feeds[index].fill(&mut self.task.stages_mut()[index], self.partition, consumers)? {
                self.bridge(index, gap)?;
            }
            let had_backlog = self.task.stages()[index].has_backlog();
            let outcome = self.task.run(index, crate::now());
            self.reporter.note(index, &outcome);
            self.has_news |= had_backlog && !self.task.stages()[index].has_backlog();
            let feed = &mut self.feeds[index];
            match outcome {
                Ok(more) => {
                    feed.backoff.reset();
                    activity.busy |= more;
                    if !more || self.task.pending().bytes >= most_bytes {
                        break;
                    }
                }
                Err(fault) if fault.kind == FaultKind::Retry => {
                    feed.backoff.fail(&fault);
                    return Ok(());
                }
                Err(fault) if fault.kind == FaultKind::BadRecord && self.session.runtime.ending == Ending::Never => {
                    let mend =
                        fault.name.as_ref().map(|name| format!(". To go on: `dead-letters set-aside SPEC {name}`"));
                    tracing::error!("{fault}; this partition waits{}", mend.unwrap_or_default());
                    feed.backoff.wait(RETRY_BAD_RECORD);
                    return Ok(());
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        activity.behind |= self.feeds[index].is_behind(&self.task.stages()[index]);
        Ok(())
    }

    fn bridge(&mut self, stage: usize, Gap(input): Gap) -> Result<(), Failure> {
        // A copy that has lost the task without knowing it finds a gap where the new owner has purged.
        if self.task.is_committing() {
            return Ok(());
        } else if load::last_commit(&self.session, self.partition)? > Some(self.commit()) {
            return Err(Failure::Retry(format!("another copy has task {}", self.partition)));
        }
        feed::bridge(&self.session, &mut self.task.stages_mut()[stage].inboxes_mut()[input], self.partition)
    }

    /// Adds the open epoch to a transaction, if it holds anything.
    pub(super) fn close_epoch(&mut self, transaction: &mut Transaction) -> Result<(), Fault> {
        if !self.pending().any {
            return Ok(());
        }
        (self.closed_at, self.has_news) = (crate::now(), false);
        let announce = self.announced.is_none_or(|at| at.elapsed() >= ANNOUNCE_EVERY);
        if announce {
            self.announced = Some(Instant::now());
        }
        let closed = self.task.close_epoch(self.closed_at, announce)?;
        let mut record =
            CommitRecord::new(closed.progress.commit, self.session.layout.topics[CHANGELOG].id.clone(), self.obeyed);
        for (stage, feed) in self.task.stages().iter().zip(&self.feeds) {
            for (index, input) in stage.plan().inputs.iter().enumerate() {
                let progress = &closed.progress.inputs[&input.id];
                let offset = progress.next.map(|next| next.offset);
                let flags =
                    [(feed.is_idle(index), IDLE), (stage.is_flushed(), FLUSHED), (stage.has_backlog(), BACKLOG)];
                let flags = flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).sum();
                record.set(&input.id, InputMark::of(progress, flags));
                let Some(offset) = offset.filter(|_| input.ticks.is_none()) else { continue };
                // Where two computations read one topic, the slower one shows the lag.
                match transaction
                    .offsets
                    .iter_mut()
                    .find(|(topic, partition, _)| *topic == input.topic_name && *partition == self.partition)
                {
                    Some((.., least)) => *least = offset.min(*least),
                    None => transaction.offsets.push((input.topic_name.clone(), self.partition, offset)),
                }
            }
        }
        transaction.commit_records.push((self.partition, record.encode()));
        transaction.shipments.extend(closed.shipments);
        Ok(())
    }

    pub(super) fn confirm(&mut self, reached: &[(u32, Arc<str>, i64)]) {
        if self.task.is_committing() {
            self.task.confirm();
            self.session.unheard.lock().as_mut().map(|tasks| tasks.remove(&self.partition));
            let own = reached
                .iter()
                .filter(|(task, ..)| *task == self.partition)
                .map(|(_, topic, end)| (topic.clone(), *end));
            self.checkpoints.note_commit(self.closed_at, own);
        }
    }

    /// Goes back to the last confirmed commit. The inputs are read again from there.
    pub(super) fn undo(&mut self) {
        self.task.undo();
        self.reporter.suspend(&mut self.task);
        self.replayer = Replayer::default();
        self.feeds = self.task.stages().iter().map(|stage| Feed::new(self.session.plan(), stage)).collect();
        (self.has_news, self.obeyed) = (true, 0);
    }

    pub(super) fn save(&mut self) {
        self.checkpoints.finish(&mut self.task);
    }
}
