//! The run without faults: the engine alone, one stage and one task after another.
//!
//! Where several tasks write to one partition, their order is a matter of timing, and so is all that follows from it.
//! So each stage can be given its input as another run committed it, and then has only one right result.

use std::collections::BTreeMap;
use std::sync::Arc;

use potok_core::engine::{FaultKind, Setup, Stage, Task, Whereabouts};
use potok_core::log::Fetched;
use potok_core::plan::limits_of;
use potok_core::store::Store;
use potok_core::{Error, Position, Records, Result};
use potok_memory::MemoryStore;
use potok_runtime::Services;

use super::Scenario;
use super::history::{History, end_of};
use crate::cluster::copy;

/// The records that each input is given for one epoch.
const PORTION: usize = 16;
/// How often an epoch is tried while a service fails.
const MOST_TRIES: usize = 100;

/// What is set apart in two runs that should agree.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    /// Whether the streams without a topic are kept.
    pub(super) traced: bool,
    /// Whether each task is made anew after each epoch, and the clock is another.
    pub(super) unsettled: bool,
}

pub(super) struct Reference {
    /// What each writer wrote to each topic, with the partitions. A writer is the test, or one stage of one task.
    pub(super) writers: Vec<Vec<Records<u32>>>,
    /// The same, one writer after another.
    pub(super) history: History,
    /// The messages of each stream that has no topic of its own, if they were traced.
    pub(super) streams: BTreeMap<String, Records<u32>>,
}

struct Runner<'a> {
    scenario: &'a Scenario,
    given: Option<&'a History>,
    manner: Manner,
    services: Arc<Services>,
    result: Reference,
}

/// Runs the pipeline. Its stages read what is `given`, or else what the ones before them wrote.
pub(super) fn run(scenario: &Scenario, given: Option<&History>, manner: Manner) -> Result<Reference> {
    let (plan, mut history) = (&scenario.plan, History::new(&scenario.plan, scenario.partitions()));
    scenario.sent.iter().enumerate().for_each(|(topic, sent)| history.append(topic, sent));
    let writers = scenario.sent.iter().map(|sent| vec![sent.clone()]).collect();
    let services = Arc::new(Services::new(plan, scenario.services.clone()));
    let result = Reference { writers, history, streams: BTreeMap::new() };
    let mut runner = Runner { scenario, given, manner, services, result };
    let mut turns = (0..plan.stages.len()).flat_map(|stage| (0..scenario.partitions()).map(move |task| (stage, task)));
    let outcome = turns.try_for_each(|(stage, task)| runner.run_stage(stage, task));
    runner.services.close();
    outcome.map(|()| runner.result)
}

impl Runner<'_> {
    fn input(&self) -> &History {
        self.given.unwrap_or(&self.result.history)
    }

    fn run_stage(&mut self, stage: usize, partition: u32) -> Result {
        let (plan, store, mut lookups) = (self.scenario.plan.clone(), Arc::<MemoryStore>::default(), Vec::new());
        for (topic, content) in
            plan.topics.iter().enumerate().filter_map(|(index, topic)| Some((index, topic.state()?)))
        {
            let own = self.result.history.0[topic][partition as usize].iter();
            copy(own.map(|(_, record)| record), &content, &store)?;
        }
        for join in &plan.joins {
            let lookup = Arc::<MemoryStore>::default();
            copy(self.input().records(join.topic).map(|(_, record)| record), &join.content(), &lookup)?;
            lookups.push(Some(lookup as Arc<dyn Store>));
        }
        self.result.writers.iter_mut().for_each(|writers| writers.push(Records::default()));

        let (mut task, mut tries) = (self.open(partition, &store, &lookups)?, 0);
        loop {
            match self.epoch(&mut task, stage, partition) {
                Ok(true) => return Ok(()),
                Ok(false) => tries = 0,
                Err(fault) if fault.kind == FaultKind::Retry && tries < MOST_TRIES => {
                    tries += 1;
                    task.undo();
                    continue;
                }
                Err(fault) => return Err(Error::from(fault)),
            }
            if self.manner.unsettled {
                store.write(&task.checkpoint()?, true)?;
                drop(task);
                task = self.open(partition, &store, &lookups)?;
            }
        }
    }

    fn open(&self, partition: u32, store: &Arc<MemoryStore>, lookups: &[Option<Arc<dyn Store>>]) -> Result<Task> {
        let (plan, layout, host) = (self.scenario.plan.clone(), self.scenario.layout.clone(), self.services.clone());
        let mut task =
            Task::new(Setup { plan, layout, partition, store: store.clone(), lookups: lookups.to_vec(), host })?;
        // The clock stands still, so a rate limit would never let the rest through.
        let mut values = self.scenario.values.clone();
        let plan = &self.scenario.plan;
        let generators = plan.inputs().filter_map(|(_, input)| Some(input.ticks.as_ref()?.node.clone()));
        for target in plan.spec.computations.keys().map(|name| limits_of(name)).chain(generators) {
            values.get_mut(&target).map(|fields| fields.remove("rate"));
        }
        task.configure(&values);
        if self.manner.traced {
            task.stages_mut().iter_mut().for_each(|stage| stage.put_under_test(true));
        }
        Ok(task)
    }

    /// Handles a portion of the input, and commits. Returns whether that was the last.
    fn epoch(&mut self, task: &mut Task, stage: usize, partition: u32) -> Result<bool, potok_core::engine::Fault> {
        let now = self.scenario.clock + if self.manner.unsettled { 3_723_457 } else { 0 };
        self.fill(&mut task.stages_mut()[stage], partition);
        while task.run(stage, now)? {}
        let closed = task.close_epoch(now, true)?;
        task.confirm();
        let append = |into: &mut Records<u32>, records: &Records<u32>| {
            records.iter().for_each(|(partition, record)| into.push(partition, record));
        };
        for shipment in closed.shipments {
            let topics = &self.scenario.plan.topics;
            let topic = topics.iter().position(|topic| topic.name == shipment.topic).expect("the topic is planned");
            append(self.result.writers[topic].last_mut().expect("the stage is a writer"), &shipment.records);
            self.result.history.append(topic, &shipment.records);
        }
        let stage = &mut task.stages_mut()[stage];
        for sighting in stage.take_sightings() {
            if let Whereabouts::Stream(name, records) = sighting.whereabouts {
                append(self.result.streams.entry(name).or_default(), &records);
            }
        }
        Ok(stage.inboxes().iter().all(|inbox| inbox.is_finished()))
    }

    fn fill(&self, stage: &mut Stage, partition: u32) {
        stage.flush_at_end(true);
        for inbox in stage.inboxes_mut() {
            let records = &self.input().0[inbox.plan().topic][partition as usize];
            let ticks = inbox.plan().ticks.as_ref().map(|ticks| ticks.end(partition, self.scenario.partitions()));
            inbox.end_at(Some(ticks.unwrap_or(end_of(records))));
            if !inbox.wants_records() {
                continue;
            }
            let (first, mut fetched) = (first_at(records, inbox.position().unwrap_or_default()), Records::default());
            let last = records.len().min(first + PORTION);
            (first..last).for_each(|index| fetched.push(records.place(index), records.get(index)));
            let then = if last == records.len() { Fetched::CaughtUp(end_of(records)) } else { Fetched::More };
            inbox.accept(&mut fetched, then);
        }
    }
}

/// The index of the first record that is not wholly before a position.
fn first_at(records: &Records<Position>, position: Position) -> usize {
    let (mut low, mut high) = (0, records.len());
    while low < high {
        let middle = low.midpoint(high);
        if records.place(middle).offset < position.offset { low = middle + 1 } else { high = middle }
    }
    low
}
