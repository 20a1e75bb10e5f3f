//! One seed's run: the input arrives bit by bit while faults strike, and then the pipeline is left to finish.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use potok_core::log::{Cleanup, Consumer, Fetched, Log, NewTopic, TopicChange};
use potok_core::plan::{Role, TASKS};
use potok_core::system::{Instant, thread};
use potok_core::{Failure, Records};
use potok_memory::{MemoryDisk, MemoryLog, Supply};
use potok_runtime::{Control, complete_topics};

use super::Scenario;
use super::fault::{Fault, Journal, TOMBSTONES_KEPT};
use super::fleet::Fleet;
use super::history::{History, Witness};
use super::scheduler::Installed;

/// The input arrives in this many parts, and faults go on for a few more beats, while the last timers fire.
const PARTS: usize = 24;
const LAST_BEATS: usize = 4;
const BEAT_MILLIS: std::ops::Range<u64> = 20..2_000;
/// A pipeline is stuck if it reads nothing for this long after the last fault.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs the pipeline, and returns what it committed or why it did not finish.
pub(super) fn run(scenario: &Scenario, faults: &[Fault], seed: u64) -> (Result<History, String>, Journal) {
    let scheduler = Installed::new(seed, scenario.clock);
    let log = MemoryLog::new(scenario.plan.topics[TASKS].name.clone());
    let journal = Arc::new(Mutex::new(Journal::new()));
    let witness = Arc::new(Witness::new(scenario.plan.clone(), &log, scenario.partitions()));
    let fleet = Fleet::new(scenario, &scheduler, log.clone(), journal.clone(), witness.clone());
    // A seed that leaves some kinds out goes deeper into the others.
    let faults = faults.iter().copied().filter(|_| faults.len() == 1 || fastrand::u8(..4) > 0).collect();
    let mut world = World { scenario, log, fleet, journal: journal.clone(), faults, withheld: BTreeSet::new() };

    let outcome = world.play();
    world.fleet.machines().for_each(|machine| machine.die(MemoryDisk::default()));
    let deadline = Instant::now() + PATIENCE;
    while !scheduler.is_idle() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(100));
    }
    // An open transaction hides what was committed after it began.
    thread::sleep(2 * world.fleet.timeouts.transaction);
    let outcome = outcome.map_err(|failure| failure.to_string()).and_then(|()| match scheduler.is_idle() {
        true => Ok(witness.history()),
        false => Err("a copy that was told to stop never does".to_owned()),
    });
    (outcome, std::mem::replace(&mut journal.lock(), Journal::new()))
}

struct World<'a> {
    scenario: &'a Scenario,
    log: MemoryLog,
    fleet: Fleet<'a>,
    journal: Arc<Mutex<Journal>>,
    faults: Vec<Fault>,
    /// The pipeline's own topics whose readers are not told that they have caught up. A stage that merges inputs then
    /// waits for each, so its order is that of event time and not of arrival.
    withheld: BTreeSet<usize>,
}

impl World<'_> {
    fn play(&mut self) -> Result<(), Failure> {
        self.prepare()?;
        for beat in 0..PARTS + LAST_BEATS {
            self.fleet.tend().map_err(Failure::Stop)?;
            let strikes = if beat == PARTS { 2 } else { fastrand::usize(..2) };
            (0..strikes).for_each(|_| self.strike());
            self.compact()?;
            self.feed(beat)?;
            thread::sleep(Duration::from_millis(fastrand::u64(BEAT_MILLIS)));
        }
        self.fleet.machines().for_each(|machine| machine.traps.lock().clear());
        let mut progress = (self.read_so_far()?, Instant::now());
        while !self.fleet.is_over() {
            self.release()?;
            thread::sleep(Duration::from_millis(200));
            self.fleet.tend().map_err(Failure::Stop)?;
            let read = self.read_so_far()?;
            if read > progress.0 {
                progress = (read, Instant::now());
            } else if progress.1.elapsed() > PATIENCE {
                let cause = "the pipeline does not finish: it has read nothing for two minutes since the last fault";
                return Err(Failure::Stop(cause.to_owned()));
            }
        }
        Ok(())
    }

    /// Creates the topics, with what lookups and seeded state begin with, and stores the dynamic parameters.
    fn prepare(&mut self) -> Result<(), Failure> {
        let (plan, log) = (&self.scenario.plan, &self.log);
        let merged = plan.inputs().filter(|(stage, input)| stage.inputs.len() > 1 && input.upstream.is_some());
        self.withheld = merged.map(|(_, input)| input.topic).collect();
        for (index, topic) in plan.topics.iter().enumerate() {
            let compacted = topic.state().is_some() || matches!(topic.role, Role::Joined | Role::Control);
            let mut configs = if compacted { Cleanup::Compact } else { Cleanup::Purge }.configs();
            if topic.state().is_some() {
                configs.insert("delete.retention.ms".to_owned(), TOMBSTONES_KEPT.as_millis().to_string());
            }
            let partitions = Some(if topic.role == Role::Control { 1 } else { self.scenario.partitions() });
            log.alter(&topic.name, &TopicChange::Create(NewTopic { partitions, replication: None, configs }), false)?;
            if self.arrives_slowly(index) || self.withheld.contains(&index) {
                log.supply(&topic.name, Supply::Pending)?;
            }
            if !self.arrives_slowly(index) {
                log.write(&topic.name, &self.scenario.sent[index])?;
            }
        }
        if self.scenario.values != plan.dynamic_values() {
            Control::open(plan.clone(), Arc::new(log.clone()))?.change("test", None, |version| {
                version.values = self.scenario.values.clone();
                Ok(())
            })?;
        }
        Ok(())
    }

    fn arrives_slowly(&self, topic: usize) -> bool {
        let plan = &self.scenario.plan;
        !plan.topics[topic].written && plan.joins.iter().all(|join| join.topic != topic)
    }

    /// Writes the beat's part of each input. After the last, the inputs end.
    fn feed(&mut self, beat: usize) -> Result<(), Failure> {
        if beat > PARTS {
            return self.release();
        }
        for (index, topic) in
            self.scenario.plan.topics.iter().enumerate().filter(|(index, _)| self.arrives_slowly(*index))
        {
            let (sent, mut part) = (&self.scenario.sent[index], Records::default());
            let boundary = |beat: usize| sent.len() * beat.min(PARTS) / PARTS;
            (boundary(beat)..boundary(beat + 1)).for_each(|index| part.push(sent.place(index), sent.get(index)));
            self.log.write(&topic.name, &part)?;
            if beat == PARTS {
                self.log.supply(&topic.name, Supply::Live)?;
            }
        }
        if beat == PARTS {
            self.journal.lock().note(None, "the input ends");
            self.fleet.end_input();
        }
        Ok(())
    }

    /// Lets readers catch up with each withheld topic that is complete, unless an open transaction hides some of it.
    fn release(&mut self) -> Result<(), Failure> {
        if self.withheld.is_empty() {
            return Ok(());
        }
        let plan = &self.scenario.plan;
        for topic in &complete_topics(plan, &self.log)? & &self.withheld {
            let name = &plan.topics[topic].name;
            self.log.supply(name, Supply::Live)?;
            let mut is_stable = true;
            for (partition, end) in (0..).zip(self.log.ends(name, 0..self.scenario.partitions())?) {
                let mut reader = Arc::new(self.log.clone()).open(name, partition, None)?;
                is_stable &= reader.fetch(&mut Records::default(), usize::MAX)? == Fetched::CaughtUp(end);
            }
            if is_stable {
                self.withheld.remove(&topic);
            } else {
                self.log.supply(name, Supply::Pending)?;
            }
        }
        Ok(())
    }

    fn strike(&mut self) {
        let kinds: Vec<_> = self.faults.iter().copied().filter(|fault| *fault != Fault::Compaction).collect();
        let victim = fastrand::choice(self.fleet.machines().cloned().collect::<Vec<_>>());
        let Some((fault, machine)) = fastrand::choice(kinds).zip(victim) else { return };
        if fault == Fault::LostDisk && self.fleet.replace_frozen() {
            return;
        }
        match fault.trap() {
            Some(trap) => machine.traps.lock().push(trap),
            None => {
                self.journal.lock().note(Some(fault), format_args!("{} is told to stop", machine.name));
                machine.signals.stop();
            }
        }
    }

    fn compact(&self) -> Result<(), Failure> {
        if !self.faults.contains(&Fault::Compaction) || fastrand::u8(..3) > 0 {
            return Ok(());
        }
        self.journal.lock().note(Some(Fault::Compaction), "state is compacted");
        let plan = &self.scenario.plan;
        let is_input = |topic: usize| plan.inputs().any(|(_, input)| input.topic == topic);
        let mut state =
            plan.topics.iter().enumerate().filter(|(index, topic)| topic.state().is_some() && !is_input(*index));
        state.try_for_each(|(_, topic)| self.log.compact(&topic.name))
    }

    fn read_so_far(&self) -> Result<i64, Failure> {
        let each = |partition| {
            self.scenario.plan.inputs().map(move |(_, input)| self.log.committed(&input.topic_name, partition))
        };
        (0..self.scenario.partitions()).flat_map(each).sum()
    }
}
