//! Finding out where a task stands, and bringing its store there. This runs in the task's lane.

use std::sync::Arc;

use potok_core::Failure;
use potok_core::engine::{Setup, Task};
use potok_core::plan::{CHANGELOG, JoinPlan};
use potok_core::store::Store;

use crate::commit_record::CommitRecord;
use crate::joins::Joined;
use crate::replica::{Access, Feed, Replica, Restored};
use crate::session::Session;
use crate::{open_stores, start, topics};

/// A task as its changelog has it.
pub(super) struct Loaded {
    pub(super) task: Task,
    pub(super) store: Arc<dyn Store>,
    /// Kept so that they go on following their topics.
    pub(super) joined: Vec<Arc<Joined>>,
}

/// The number of the task's last commit, by anyone. It waits for a previous owner's open transaction, which holds the
/// task's offset.
pub(super) fn last_commit(session: &Session, partition: u32) -> Result<Option<u64>, Failure> {
    let record = [CommitRecord::decode(session.runtime.log.stable_commit_record(partition)?)?];
    record.iter().flatten().try_for_each(|record| session.check_unedited(record.control))?;
    topics::check_changelog(session.plan(), &record, Some(&session.layout.topics[CHANGELOG]))?;
    Ok(record[0].as_ref().map(|record| record.commit))
}

/// Replays the tail of the task's changelog, and makes the task. Returns `None` if it is cancelled.
pub(super) fn load(
    session: &Session,
    partition: u32,
    replica: &mut Option<Replica>,
    cancelled: &dyn Fn() -> bool,
) -> Result<Option<Loaded>, Failure> {
    let (plan, runtime) = (session.plan(), &session.runtime);
    // The changelog's end means something only after this.
    let commit = last_commit(session, partition)?;
    let Some(restored) = catch_up(session, partition, replica, cancelled)? else { return Ok(None) };
    if restored.records > 0 {
        tracing::info!(task = partition, from = restored.from, records = restored.records, "restored");
    }
    let Some(joined) = lookups(session, partition, cancelled)? else { return Ok(None) };
    let lookups = joined.iter().map(|copy| Some(copy.as_ref()?.replica.lock().store.clone())).collect();
    let store = replica.as_ref().expect("it has just caught up").store.clone();
    let (layout, host) = (session.layout.clone(), runtime.services.clone());
    let mut task =
        Task::new(Setup { plan: runtime.plan.clone(), layout, partition, store: store.clone(), lookups, host })?;
    topics::check_commits(plan, partition, commit, task.committed().commit)?;
    start::apply(plan, &session.layout, &session.starts, partition, &mut task);
    Ok(Some(Loaded { task, store, joined: joined.into_iter().flatten().collect() }))
}

/// Brings the task's store to the present end of its state topics. Returns `None` if it is cancelled.
pub(crate) fn catch_up(
    session: &Session,
    partition: u32,
    lane: &mut Option<Replica>,
    cancelled: &dyn Fn() -> bool,
) -> Result<Option<Restored>, Failure> {
    let open = || {
        let store = session.runtime.stores.open(&open_stores::of_task(partition), session.budget.store)?;
        let feeds = Feed::of_task(session.plan().topics.iter().zip(&session.layout.topics), partition);
        Replica::new(store, &session.cluster, feeds)
    };
    let mut replica = lane.take().filter(|replica| replica.stands_by).map_or_else(open, Ok)?;
    let (board, began) = (session.board().task(partition), crate::now());
    (replica.stands_by, replica.board) = (false, Some(board.clone()));
    let connect = || session.runtime.log.consumer(session.budget.changelogs);
    let restored = session.restorers.run(connect, |consumer| {
        // A task's cache is empty until it runs. One large write, sorted, is much faster than several.
        let cache = if session.holds(partition) { session.cache_share() } else { 0 };
        let access = Access { log: &*session.runtime.log, consumer, buffer: session.budget.restore + cache };
        let restored = replica.catch_up(&access, cancelled);
        replica.stop_reading();
        restored
    })?;
    board.note_store(&*replica.store);
    restored.iter().for_each(|_| board.note_current(began));
    *lane = Some(replica);
    Ok(restored)
}

/// For each of the plan's joins that the task reads, its copy, caught up. Returns `None` if it is cancelled.
pub(crate) fn lookups(
    session: &Session,
    partition: u32,
    cancelled: &dyn Fn() -> bool,
) -> Result<Option<Vec<Option<Arc<Joined>>>>, Failure> {
    let acquire = |(index, join): (usize, &JoinPlan)| {
        if join.readers.iter().all(|stage| partition >= session.layout.widths[*stage]) {
            return Ok(Some(None));
        }
        Ok(session.joins.acquire(session, index, partition, cancelled)?.map(Some))
    };
    session.plan().joins.iter().enumerate().map(acquire).collect()
}
