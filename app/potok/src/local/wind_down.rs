//! After a line that cannot be read, lets the lines before it come through every computation.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use potok_core::Failure;
use potok_core::log::Log;
use potok_core::plan::Plan;
use potok_memory::MemoryLog;

/// How long to wait for a topic whose reader does not move, as when it waits for another input.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct WindDown {
    /// The topics that are still to be read to their ends, upstream first.
    topics: VecDeque<Arc<str>>,
    /// The first one's end. It is taken once, since other inputs may go on filling it.
    end: Option<i64>,
    /// How far the first one is read, and since when.
    progress: (i64, Instant),
}

impl WindDown {
    pub(super) fn new(plan: &Plan, failed: usize) -> Self {
        let inner = plan.inputs().filter(|(_, input)| input.upstream.is_some()).map(|(_, input)| input.topic);
        let topics = std::iter::once(failed).chain(inner).map(|topic| plan.topics[topic].name.clone()).collect();
        Self { topics, end: None, progress: (-1, Instant::now()) }
    }

    pub(super) fn is_over(&mut self, log: &MemoryLog) -> Result<bool, Failure> {
        while let Some(topic) = self.topics.front() {
            let end = *self.end.get_or_insert(log.ends(topic, 0..1)?[0]);
            let read = log.committed(topic, 0)?;
            if read != self.progress.0 {
                self.progress = (read, Instant::now());
            }
            if read < end && self.progress.1.elapsed() < PATIENCE {
                return Ok(false);
            }
            self.topics.pop_front();
            (self.end, self.progress.0) = (None, -1);
        }
        Ok(true)
    }
}
