//! An input's part in dead letters: passing over a bad record, and standing in while one is replayed.

use super::Inbox;
use crate::format::letter::Origin;
use crate::format::progress::InputProgress;
use crate::plan::Timing;
use crate::{Position, Record};

impl Inbox {
    /// What a dead letter says of a record's place.
    pub(in crate::engine) fn origin(&self, index: usize) -> Origin<'_> {
        let (computation, topic) = (&self.plan.computation, self.topic());
        Origin::Record { computation, topic, position: self.place(index), id: self.carried_id(index) }
    }

    /// A record as it is in its topic.
    pub(in crate::engine) fn original(&self, index: usize) -> Record<'_> {
        self.records.get(index)
    }

    /// Goes past the next record, after which none is decoded.
    pub(in crate::engine) fn pass_over(&mut self) {
        self.obstacle = None;
        self.times.resize(self.cursor + 1, i64::MIN);
        if self.timed && self.plan.timing != Timing::Packs {
            self.marks.resize(self.cursor + 1, self.watermark());
            self.clocks.resize(self.cursor + 1, self.system_time());
        }
        self.advance(1);
    }

    /// An empty inbox whose time stands still where this one's is.
    pub(in crate::engine) fn stand_in(&self, partition: u32) -> Self {
        let (watermark, system_time) = (Some(self.watermark()), Some(self.system_time()));
        let from = InputProgress { watermark, system_time, ..InputProgress::default() };
        Self { paused: true, stands_in: Some(partition), ..Self::new(self.plan.clone(), false, 0, &from) }
    }

    pub(in crate::engine) fn is_stand_in(&self) -> bool {
        self.stands_in.is_some()
    }

    /// The partition that its records are from, in this task.
    pub(in crate::engine) fn partition(&self, task: u32) -> u32 {
        self.stands_in.unwrap_or(task)
    }

    /// Gives a stand-in its one record.
    pub(in crate::engine) fn take_in(&mut self, position: Position, record: Record<'_>, id: Option<u128>) {
        self.records.push(position, record);
        self.ids.push(id);
    }
}
