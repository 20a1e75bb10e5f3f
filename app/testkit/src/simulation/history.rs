//! What a run has committed to each topic.

use std::sync::Arc;

use parking_lot::Mutex;
use potok_core::log::{Consumer, Fetched};
use potok_core::plan::Plan;
use potok_core::{Position, Record, Records};
use potok_memory::MemoryLog;

/// The committed records of each partition of each of the plan's topics.
#[derive(Clone)]
pub(super) struct History(pub(super) Vec<Vec<Records<Position>>>);

impl History {
    pub(super) fn new(plan: &Plan, partitions: u32) -> Self {
        Self(vec![vec![Records::default(); partitions as usize]; plan.topics.len()])
    }

    /// Appends records, each to its partition, with no gaps.
    pub(super) fn append(&mut self, topic: usize, records: &Records<u32>) {
        for (partition, record) in records.iter() {
            let records = &mut self.0[topic][partition as usize];
            records.push(Position::at(end_of(records)), record);
        }
    }

    /// A topic's records, each with its partition.
    pub(super) fn records(&self, topic: usize) -> impl Iterator<Item = (u32, Record<'_>)> {
        let partitions = (0..).zip(&self.0[topic]);
        partitions.flat_map(|(partition, records)| records.iter().map(move |(_, record)| (partition, record)))
    }
}

/// The offset after the last record.
pub(super) fn end_of(records: &Records<Position>) -> i64 {
    records.iter().next_back().map_or(0, |(place, _)| place.offset + 1)
}

/// Reads the log as any consumer would, and keeps what the pipeline purges.
pub(super) struct Witness {
    plan: Arc<Plan>,
    log: Arc<MemoryLog>,
    history: Mutex<History>,
}

impl Witness {
    pub(super) fn new(plan: Arc<Plan>, log: &MemoryLog, partitions: u32) -> Self {
        Self { history: Mutex::new(History::new(&plan, partitions)), plan, log: Arc::new(log.clone()) }
    }

    /// Reads all but the state, of which only what compaction leaves counts.
    pub(super) fn catch_up(&self) {
        self.read(false);
    }

    /// Reads everything, once the run is over.
    pub(super) fn history(&self) -> History {
        self.read(true);
        self.history.lock().clone()
    }

    fn read(&self, state_too: bool) {
        let mut history = self.history.lock();
        let topics =
            self.plan.topics.iter().zip(&mut history.0).filter(|(topic, _)| state_too || topic.state().is_none());
        for (topic, partitions) in topics {
            for (partition, records) in (0..).zip(partitions) {
                // A purge may have taken markers and aborted records from after the last that was read.
                for from in [Some(end_of(records)), None] {
                    let reader = self.log.clone().open(&topic.name, partition, from);
                    if reader.and_then(|mut reader| reader.fetch(records, usize::MAX)) != Ok(Fetched::OutOfRange) {
                        break;
                    }
                }
            }
        }
    }
}
