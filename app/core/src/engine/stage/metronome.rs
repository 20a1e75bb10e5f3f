//! Fills an input with ticks, at their rate.

use crate::engine::{Context, Setup};
use crate::log::Fetched;
use crate::plan::{DynamicValues, StagePlan, Ticks};
use crate::{Position, Record, Records};

/// Ticks in a second, if neither a rate nor a count is set.
const DEFAULT_RATE: f64 = 1_000.0;
/// The most ticks at once.
const PORTION: usize = 1_000;
/// Times are in picoseconds, so that the intervals of the highest rates add up.
const MILLISECOND: i128 = 1_000_000_000;
/// How much of a pause or a stall is made up for.
const MOST_BEHIND: i128 = 1_000 * MILLISECOND;

pub(super) struct Metronome {
    /// The index of its inbox.
    input: usize,
    ticks: Ticks,
    partition: u32,
    partitions: u32,
    /// The time between two ticks of all partitions together; `None` while the rate is 0.
    interval: Option<i128>,
    /// When this partition's next tick is due.
    due: Option<i128>,
    records: Records<Position>,
}

impl Metronome {
    /// One for each of the stage's inputs of ticks.
    pub(super) fn all(stage: &StagePlan, setup: &Setup) -> Vec<Self> {
        let (partition, partitions) = (setup.partition, setup.layout.widths[stage.index]);
        let ticks = stage.inputs.iter().enumerate().filter_map(|(input, plan)| Some((input, plan.ticks.clone()?)));
        let new = |(input, ticks)| Self {
            input,
            ticks,
            partition,
            partitions,
            interval: None,
            due: None,
            records: Records::default(),
        };
        ticks.map(new).collect()
    }

    pub(super) fn configure(&mut self, values: &DynamicValues) {
        // A variable leaves a number as text.
        let number = |rate: &serde_json::Value| rate.as_f64().or_else(|| rate.as_str()?.parse().ok());
        let rate = values.get(&self.ticks.node).and_then(|fields| number(fields.get("rate")?));
        let rate = rate.unwrap_or(if self.ticks.count.is_some() { f64::INFINITY } else { DEFAULT_RATE });
        let interval = (rate > 0.0).then(|| (1e3 * MILLISECOND as f64 / rate).min(1e30) as i128);
        if std::mem::replace(&mut self.interval, interval) != interval {
            self.due = None;
        }
    }

    /// Gives an empty inbox the ticks that are due. A test's clock jumps, so there none is left out.
    pub(super) fn fill(&mut self, cx: &mut Context) {
        let (inbox, now, under_test) = (&mut cx.inboxes[self.input], cx.now, cx.tracer.is_some());
        if !inbox.has_room() {
            return;
        }
        let (mut offset, end) =
            (inbox.position().map_or(0, |next| next.offset), self.ticks.end(self.partition, self.partitions));
        if let Some(interval) = self.interval {
            let (now, stride) = (i128::from(now) * MILLISECOND, interval * i128::from(self.partitions));
            let first = now + interval * i128::from(self.partition + 1);
            let due = if interval == 0 { now } else { self.due.unwrap_or(first).min(now + stride) };
            let mut due = if under_test { due } else { due.max(now - MOST_BEHIND) };
            while due <= now && offset < end && self.records.len() < PORTION {
                self.push(offset, (due / MILLISECOND) as i64);
                (offset, due) = (offset + 1, due + stride);
            }
            self.due = Some(due);
        }
        inbox.accept(&mut self.records, Fetched::CaughtUp(offset));
    }

    fn push(&mut self, offset: i64, due: i64) {
        let number = offset * i64::from(self.partitions) + i64::from(self.partition);
        let step = self.ticks.step.map_or(1, |step| step.millis());
        let timestamp =
            self.ticks.start.map_or(due, |start| start.millis().saturating_add(number.saturating_mul(step)));
        let mut digits = itoa::Buffer::new();
        let value = Some(digits.format(number).as_bytes());
        self.records.push(Position::at(offset), Record { value, timestamp, ..Record::default() });
    }
}
