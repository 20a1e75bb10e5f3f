//! A pipeline's tasks, driven one stage and one commit at a time.

use std::sync::Arc;
use std::thread;

use potok_core::engine::{Closed, Fault, FaultKind, Setup, Stage, Task};
use potok_core::log::{Cleanup, Fetched, Log};
use potok_core::plan::{DynamicValues, Layout, Plan, TASKS};
use potok_core::store::{Content, Store, Update};
use potok_core::{Failure, Position, Record, Records, Result};
use potok_memory::{MemoryLog, MemoryStore};
use potok_runtime::Services;

use crate::Builder;
use crate::topics::{Topic, Topics};

pub(crate) struct Cluster {
    pub(crate) plan: Arc<Plan>,
    pub(crate) options: Builder,
    pub(crate) layout: Arc<Layout>,
    pub(crate) services: Arc<Services>,
    pub(crate) tasks: Vec<Task>,
    /// Each task's store, which has all that is committed.
    pub(crate) stores: Vec<Arc<MemoryStore>>,
    pub(crate) log: Topics,
    /// Each join's store, and how many of its topic's records that has.
    joins: Vec<(Arc<MemoryStore>, usize)>,
    pub(crate) values: DynamicValues,
    pub(crate) now: i64,
    /// The kind of the first fault since this was cleared.
    pub(crate) fault: Option<FaultKind>,
}

/// How much of its work a stage does before the commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    OneBatch,
}

impl Cluster {
    pub(crate) fn new(plan: Plan, options: Builder) -> Result<Self> {
        let mut cluster = Self {
            layout: Arc::new(layout(&plan, options.partitions)?),
            services: Arc::new(Services::new(&plan, options.services.clone())),
            tasks: Vec::new(),
            stores: Vec::new(),
            log: Topics::new(&plan),
            joins: plan.joins.iter().map(|_| Default::default()).collect(),
            values: plan.dynamic_values(),
            plan: Arc::new(plan),
            now: options.clock.millis(),
            options,
            fault: None,
        };
        cluster.restart()?;
        Ok(cluster)
    }

    /// Drops every task and its store, and makes them again from the changelog.
    pub(crate) fn restart(&mut self) -> Result {
        self.tasks.clear();
        self.stores.clear();
        for partition in 0..self.layout.tasks() {
            let store = Arc::<MemoryStore>::default();
            for (plan, topic) in self.plan.topics.iter().zip(&self.log.topics) {
                let records = topic.offsets(partition).iter().map(|index| topic.records.get(*index));
                plan.state().map_or(Ok(()), |content| copy(records, &content, &store))?;
            }
            self.stores.push(store);
            self.tasks.push(self.open(partition)?);
        }
        Ok(())
    }

    fn open(&self, partition: u32) -> Result<Task> {
        let lookups = self.joins.iter().map(|(store, _)| Some(store.clone() as Arc<dyn Store>)).collect();
        let (plan, layout, host) = (self.plan.clone(), self.layout.clone(), self.services.clone());
        let store = self.stores[partition as usize].clone();
        let mut task = Task::new(Setup { plan, layout, partition, store, lookups, host })?;
        task.configure(&self.values);
        task.stages_mut().iter_mut().for_each(|stage| stage.put_under_test(self.options.hooks));
        Ok(task)
    }

    /// Restarts with another plan for the same topics.
    pub(crate) fn replace(&mut self, plan: Plan, options: Builder) -> Result {
        self.tasks.clear();
        let log = std::mem::replace(&mut self.log, Topics::new(&plan));
        self.services.close();
        let now = self.now;
        *self = Self::new(plan, options)?;
        (self.log, self.now) = (log, now);
        self.restart()
    }

    /// Appends a record of the test's. If its topic holds state, the task starts again with that state.
    pub(crate) fn send(&mut self, topic: usize, partition: u32, record: Record<'_>) -> Result {
        let plan = &self.plan.topics[topic];
        self.log.topics[topic].send(plan.stream.as_deref().unwrap_or_default(), partition, record);
        if let Some(content) = plan.state() {
            copy([record], &content, &self.stores[partition as usize])?;
            self.tasks[partition as usize] = self.open(partition)?;
        }
        Ok(())
    }

    /// Gives every task the dynamic values as they are now.
    pub(crate) fn reconfigure(&mut self) {
        self.tasks.iter_mut().for_each(|task| task.configure(&self.values));
    }

    pub(crate) fn stages(&mut self) -> impl Iterator<Item = &mut Stage> {
        self.tasks.iter_mut().flat_map(Task::stages_mut)
    }

    /// Runs these stages of every task, and commits. After a fault, the work before it is committed.
    pub(crate) fn epoch(&mut self, stages: std::ops::Range<usize>, extent: Extent) -> Result {
        loop {
            let worked: Vec<_> = stages.clone().map(|stage| self.work(stage, extent)).collect();
            if self.commit()? {
                return worked.into_iter().collect();
            }
        }
    }

    /// Runs one stage of every task until it has done as much as asked, or fails.
    pub(crate) fn work(&mut self, stage: usize, extent: Extent) -> Result {
        for (join, (store, copied)) in self.plan.joins.iter().zip(&mut self.joins) {
            let records = &self.log.topics[join.topic].records;
            let fresh = std::mem::replace(copied, records.len())..records.len();
            copy(fresh.map(|index| records.get(index)), &join.content(), store)?;
        }
        let (topics, now) = (&self.log.topics, self.now);
        let outcomes = each_task(&mut self.tasks, self.options.threads, |partition, task| {
            loop {
                fill(&mut task.stages_mut()[stage], topics, partition);
                // Overdue timers take batches of their own.
                let goes_on = extent == Extent::All || task.stages()[stage].has_backlog();
                if !task.run(stage, now)? || !goes_on {
                    return Ok(());
                }
            }
        });
        let outcome: Result<(), Fault> = outcomes.into_iter().collect();
        Ok(outcome.inspect_err(|fault| _ = self.fault.get_or_insert(fault.kind))?)
    }

    /// Commits each task's open epoch, and checkpoints it. A task whose epoch fails goes back to its last commit.
    /// Returns false if that was for state too large to write: the next try finds the record that is to blame.
    fn commit(&mut self) -> Result<bool> {
        let now = self.now;
        let epochs = each_task(&mut self.tasks, self.options.threads, |_, task| {
            let measuring = |task: &Task| task.stages().iter().filter(|stage| stage.is_measuring(now)).count();
            let before = measuring(task);
            let epoch = task.pending().any.then(|| task.close_epoch(now, true).inspect_err(|_| task.undo()));
            (epoch, measuring(task) > before)
        });
        let mut outcome = Ok(true);
        for (partition, epoch) in (0..).zip(epochs) {
            match epoch {
                (None, _) => {}
                (Some(Ok(closed)), _) => self.keep(partition, closed)?,
                (Some(Err(_)), true) => outcome = outcome.and(Ok(false)),
                (Some(Err(fault)), false) => outcome = outcome.and(Err(fault)),
            }
        }
        Ok(outcome.inspect_err(|fault| self.fault = Some(fault.kind))?)
    }

    fn keep(&mut self, partition: u32, closed: Closed) -> Result {
        let task = &mut self.tasks[partition as usize];
        task.confirm();
        self.stores[partition as usize].write(&task.checkpoint()?, true)?;
        task.shrink(if self.options.evicts { 0 } else { usize::MAX });
        let sightings = task.stages_mut().iter_mut().flat_map(Stage::take_sightings).collect();
        self.log.commit(&self.plan, partition, closed.shipments, sightings);
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.tasks.clear();
        self.services.close();
    }
}

/// The topics as the log in memory makes them.
fn layout(plan: &Plan, partitions: u32) -> Result<Layout, Failure> {
    let log = MemoryLog::new(plan.topics[TASKS].name.clone());
    let (mut topics, mut declared) = (Vec::new(), Vec::new());
    for topic in &plan.topics {
        log.create(&topic.name, Some(partitions), Cleanup::Compact)?;
        topics.extend(log.describe(&topic.name)?);
        declared.push(topic.stream.as_ref().map(|_| partitions));
    }
    Ok(Layout { topics, widths: plan.widths(&declared).map_err(Failure::Stop)? })
}

/// Gives a stage's empty inboxes all that follows in their partitions.
fn fill(stage: &mut Stage, topics: &[Topic], partition: u32) {
    for inbox in stage.inboxes_mut().iter_mut().filter(|inbox| inbox.wants_records()) {
        let (topic, mut fetched) = (&topics[inbox.plan().topic], Records::default());
        let (offsets, next) = (topic.offsets(partition), inbox.position().map_or(0, |next| next.offset));
        for (offset, index) in (next..).zip(&offsets[next as usize..]) {
            fetched.push(Position::at(offset), topic.records.get(*index));
        }
        inbox.accept(&mut fetched, Fetched::CaughtUp(offsets.len() as i64));
    }
}

/// Calls `work` with each task and its number, on this thread if there is to be only one.
fn each_task<R: Send>(tasks: &mut [Task], threads: usize, work: impl Fn(u32, &mut Task) -> R + Sync) -> Vec<R> {
    let mut numbered: Vec<_> = (0..).zip(tasks).collect();
    let work =
        |share: &mut [(u32, &mut Task)]| share.iter_mut().map(|(number, task)| work(*number, task)).collect::<Vec<_>>();
    if threads == 1 {
        return work(&mut numbered);
    }
    thread::scope(|scope| {
        let mut rest = &mut numbered[..];
        let spawn = |left: usize| {
            let share = rest.split_off_mut(..rest.len().div_ceil(left)).filter(|share| !share.is_empty())?;
            Some(scope.spawn(|| work(share)))
        };
        let running: Vec<_> = (1..=threads).rev().map_while(spawn).collect();
        running
            .into_iter()
            .flat_map(|each| each.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

pub(crate) fn copy<'a>(
    records: impl IntoIterator<Item = Record<'a>>,
    content: &Content,
    store: &MemoryStore,
) -> Result {
    let mut update = Update::default();
    records.into_iter().try_for_each(|record| update.apply(content, record)).map_err(Failure::Stop)?;
    Ok(store.write(&update, true)?)
}
