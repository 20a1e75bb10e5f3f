//! A pipeline's tasks and topics, run on one thread.

use std::sync::Arc;

use potok_core::engine::{Fault, FaultKind, Inbox, Setup, Task};
use potok_core::log::{Fetched, TopicInfo};
use potok_core::plan::{DynamicValues, Layout, Plan};
use potok_core::store::{Content, Store, Update};
use potok_core::{Position, Record, Records, Result};
use potok_memory::MemoryStore;
use potok_runtime::Services;

/// What a topic takes by default.
const MAX_BYTES: usize = 1_048_588;

pub(crate) struct Cluster {
    pub(crate) plan: Arc<Plan>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) services: Arc<Services>,
    pub(crate) tasks: Vec<(Task, Arc<MemoryStore>)>,
    /// Each topic's committed records in the order of their commits, each with its partition and offset.
    pub(crate) topics: Vec<Records<(u32, i64)>>,
    /// The index in `topics` of each partition's records.
    partitions: Vec<Vec<Vec<usize>>>,
    /// Each join's store, and how many of its topic's records that has.
    joins: Vec<(Arc<MemoryStore>, usize)>,
    pub(crate) values: DynamicValues,
    pub(crate) now: i64,
    /// Whether a checkpoint keeps nothing in the cache.
    pub(crate) evicts: bool,
    /// The kind of the first fault since this was cleared.
    pub(crate) fault: Option<FaultKind>,
}

impl Cluster {
    pub(crate) fn new(plan: Plan, services: Services, partitions: u32, now: i64) -> Result<Self> {
        let declared: Vec<_> = plan.topics.iter().map(|topic| topic.stream.as_ref().map(|_| partitions)).collect();
        let widths = plan.widths(&declared).map_err(potok_core::Failure::Stop)?;
        let info = |topic: &potok_core::plan::TopicPlan| TopicInfo {
            id: topic.name.to_string(),
            partitions,
            max_bytes: MAX_BYTES,
            compacted: true,
            tombstones_kept: i64::MAX,
            retention: None,
        };
        let mut cluster = Self {
            layout: Arc::new(Layout { topics: plan.topics.iter().map(info).collect(), widths }),
            services: Arc::new(services),
            tasks: Vec::new(),
            topics: vec![Records::default(); plan.topics.len()],
            partitions: vec![vec![Vec::new(); partitions as usize]; plan.topics.len()],
            joins: plan.joins.iter().map(|_| Default::default()).collect(),
            values: plan.dynamic_values(),
            plan: Arc::new(plan),
            now,
            evicts: false,
            fault: None,
        };
        cluster.restart()?;
        Ok(cluster)
    }

    pub(crate) fn append(&mut self, topic: usize, partition: u32, record: Record<'_>) {
        let indexes = &mut self.partitions[topic][partition as usize];
        self.topics[topic].push((partition, indexes.len() as i64), record);
        indexes.push(self.topics[topic].len() - 1);
    }

    /// Drops every task and its store, and makes them again from the changelog.
    pub(crate) fn restart(&mut self) -> Result {
        self.tasks.clear();
        for partition in 0..self.layout.tasks() {
            let store = Arc::new(MemoryStore::default());
            for (topic, content) in
                self.plan.topics.iter().enumerate().filter_map(|(index, topic)| Some((index, topic.state()?)))
            {
                copy(
                    &self.topics[topic],
                    self.partitions[topic][partition as usize].iter().copied(),
                    &content,
                    &store,
                )?;
            }
            let lookups = self.joins.iter().map(|(store, _)| Some(store.clone() as Arc<dyn Store>)).collect();
            let (plan, layout, host) = (self.plan.clone(), self.layout.clone(), self.services.clone());
            let mut task = Task::new(Setup { plan, layout, partition, store: store.clone(), lookups, host })?;
            task.configure(&self.values);
            self.tasks.push((task, store));
        }
        Ok(())
    }

    /// Restarts with another plan for the same topics.
    pub(crate) fn replace(&mut self, plan: Plan, services: Services) -> Result {
        self.tasks.clear();
        self.services.close();
        self.layout = Arc::new(Layout {
            widths: vec![self.layout.tasks(); plan.stages.len()],
            topics: self.layout.topics.clone(),
        });
        self.joins = plan.joins.iter().map(|_| Default::default()).collect();
        (self.values, self.plan, self.services) = (plan.dynamic_values(), Arc::new(plan), Arc::new(services));
        self.restart()
    }

    pub(crate) fn inboxes(&mut self) -> impl Iterator<Item = &mut Inbox> {
        self.tasks.iter_mut().flat_map(|(task, _)| task.stages_mut()).flat_map(|stage| stage.inboxes_mut())
    }

    /// Runs one stage of every task until it has nothing to do, or fails.
    pub(crate) fn work(&mut self, stage: usize) -> Result {
        for (join, (store, copied)) in self.plan.joins.iter().zip(&mut self.joins) {
            let records = &self.topics[join.topic];
            copy(records, std::mem::replace(copied, records.len())..records.len(), &join.content(), store)?;
        }
        let mut outcome = Ok(());
        for (partition, (task, _)) in self.tasks.iter_mut().enumerate() {
            outcome = outcome.and(loop {
                for inbox in task.stages_mut()[stage].inboxes_mut().iter_mut().filter(|inbox| inbox.wants_records()) {
                    let (topic, mut fetched) = (inbox.plan().topic, Records::default());
                    let (indexes, next) =
                        (&self.partitions[topic][partition], inbox.position().map_or(0, |next| next.offset));
                    for (offset, index) in (next..).zip(&indexes[next as usize..]) {
                        fetched.push(Position::at(offset), self.topics[topic].get(*index));
                    }
                    inbox.accept(&mut fetched, Fetched::CaughtUp(indexes.len() as i64));
                }
                match task.run(stage, self.now) {
                    Ok(true) => {}
                    done => break done.map(drop),
                }
            });
        }
        Ok(outcome.inspect_err(|fault: &Fault| _ = self.fault.get_or_insert(fault.kind))?)
    }

    /// Commits each task's open epoch, and checkpoints it. A task whose epoch fails goes back to its last commit.
    pub(crate) fn commit(&mut self) -> Result {
        for index in 0..self.tasks.len() {
            let (task, store) = &mut self.tasks[index];
            if !task.pending().any {
                continue;
            }
            let closed = task.close_epoch(self.now, true).inspect_err(|fault| {
                self.fault = Some(fault.kind);
                task.undo();
            })?;
            task.confirm();
            store.write(&task.checkpoint()?, true)?;
            task.shrink(if self.evicts { 0 } else { usize::MAX });
            for shipment in closed.shipments {
                let topic = self
                    .plan
                    .topics
                    .iter()
                    .position(|topic| topic.name == shipment.topic)
                    .expect("the topic is planned");
                shipment.records.iter().for_each(|(partition, record)| self.append(topic, partition, record));
            }
        }
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.tasks.clear();
        self.services.close();
    }
}

fn copy(
    records: &Records<(u32, i64)>,
    indexes: impl Iterator<Item = usize>,
    content: &Content,
    store: &MemoryStore,
) -> Result {
    let mut update = Update::default();
    for index in indexes {
        update.apply(content, records.get(index)).map_err(potok_core::Failure::Stop)?;
    }
    Ok(store.write(&update, true)?)
}
