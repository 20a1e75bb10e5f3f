//! An input's watermark and system time.

use super::Inbox;
use crate::Measurement;
use crate::plan::Timing;

impl Inbox {
    /// The watermark.
    pub fn watermark(&self) -> i64 {
        self.mark(self.cursor)
    }

    /// The highest Kafka timestamp so far.
    pub fn system_time(&self) -> i64 {
        self.clock(self.cursor)
    }

    /// Moves time on, for a partition that is idle.
    pub fn raise(&mut self, watermark: i64, system_time: i64) {
        self.moved |= watermark > self.watermark() || system_time > self.system_time();
        self.least_mark = self.least_mark.max(watermark);
        self.least_clock = self.least_clock.max(system_time);
    }

    /// The watermark that an event time vouches for: none, if it lies far beyond its record's timestamp or the clock.
    #[inline]
    pub(super) fn mark_for(&self, time: i64, index: usize, now: i64) -> i64 {
        let written =
            Some(self.records.get(index).timestamp).filter(|stamp| *stamp >= 0).map_or(now, |stamp| stamp.min(now));
        if self.is_stand_in() || time > written.saturating_add(self.plan.max_ahead) {
            i64::MIN
        } else {
            time.saturating_sub(self.plan.disorder)
        }
    }

    /// Moves the watermark by the times that a source function gave to its outputs, and counts the late ones.
    /// Each comes with the record behind it, and with whether it is distributed.
    pub(in crate::engine) fn assign(&mut self, times: &[(usize, i64, bool)], until: usize, now: i64) {
        self.marks.resize(self.marks.len().max(until + 1), self.watermark());
        for &(record, time, _) in times {
            self.marks[record + 1] = self.marks[record + 1].max(self.mark_for(time, record, now));
        }
        for index in self.cursor..until {
            self.marks[index + 1] = self.marks[index + 1].max(self.marks[index]);
        }
        let late = times.iter().filter(|&&(record, time, distributed)| distributed && time < self.mark(record)).count();
        if late > 0 {
            self.late.note(Measurement::Count(late as u64));
        }
    }

    #[inline]
    pub(in crate::engine) fn mark(&self, cursor: usize) -> i64 {
        self.marks.get(cursor).or(self.marks.last()).map_or(self.least_mark, |mark| self.least_mark.max(*mark))
    }

    #[inline]
    pub(in crate::engine) fn clock(&self, cursor: usize) -> i64 {
        self.clocks.get(cursor).or(self.clocks.last()).map_or(self.least_clock, |clock| self.least_clock.max(*clock))
    }

    /// Whether no record will ever come from this one on, so that it holds nothing back.
    #[inline]
    pub(in crate::engine) fn is_exhausted(&self, cursor: usize) -> bool {
        self.ended && cursor == self.records.len()
    }

    /// How far in event time a decoded record takes this input. The lowest of a stage's inputs goes first.
    #[inline]
    pub(in crate::engine) fn reach(&self, index: usize) -> i64 {
        let by_mark = self.timed && self.plan.timing == Timing::Records;
        if by_mark { self.mark(index).saturating_add(self.plan.disorder) } else { self.times[index] }
    }
}
