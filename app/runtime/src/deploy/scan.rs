//! Reads bounded stretches of partitions.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use potok_core::log::{Consumer, Fetched, Log, ReadLimits};
use potok_core::system::{Instant, thread};
use potok_core::{Failure, Record, Records};

/// How long the broker may stay silent.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long a stretch that may lie behind an open transaction is waited for, once the broker has answered.
const GRACE: Duration = Duration::from_millis(500);

/// Some offsets of one partition.
pub(super) struct Stretch<'a> {
    pub(super) topic: &'a str,
    pub(super) partition: u32,
    pub(super) offsets: Range<i64>,
    /// Whether it may begin inside an open transaction. A reader there hears nothing, not even that it has caught up.
    pub(super) may_be_open: bool,
}

/// A reader that connects when it first has to.
pub(super) struct Scanner<'a> {
    pub(super) log: &'a dyn Log,
    consumer: Option<Arc<dyn Consumer>>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(log: &'a dyn Log) -> Self {
        Self { log, consumer: None }
    }

    /// Visits the committed records of stretches of different partitions, all at once. A stretch is left when `visit`
    /// returns false for it. No open transaction is waited for.
    pub(super) fn read(
        &mut self,
        stretches: &[Stretch<'_>],
        mut visit: impl FnMut(usize, Record<'_>) -> bool,
    ) -> Result<(), Failure> {
        let mut open = Vec::new();
        for (index, stretch) in stretches.iter().enumerate().filter(|(_, stretch)| !stretch.offsets.is_empty()) {
            let limits = ReadLimits { prefetch: 1 << 20, patience: Duration::from_millis(5) };
            let consumer = self.consumer.take().map_or_else(|| self.log.consumer(limits), Ok)?;
            let consumer = self.consumer.insert(consumer).clone();
            open.push((index, consumer.open(stretch.topic, stretch.partition, Some(stretch.offsets.start))?, None));
        }
        let mut heard = Instant::now();
        while let Some((first, ..)) = open.first() {
            if heard.elapsed() > PATIENCE {
                return Err(Failure::Retry(format!("cannot read topic {}", stretches[*first].topic)));
            }
            let mut is_idle = true;
            for (index, mut reader, mut answered) in std::mem::take(&mut open) {
                let (stretch, mut records) = (&stretches[index], Records::default());
                let fetched = reader.fetch(&mut records, 1_024)?;
                if fetched == Fetched::OutOfRange {
                    return Err(Failure::Retry(format!("records of {} were deleted as it was read", stretch.topic)));
                }
                is_idle &= records.is_empty();
                let end = stretch.offsets.end;
                let goes_on = records
                    .iter()
                    .all(|(place, record)| place.offset < end && visit(index, record) && place.offset + 1 < end);
                let is_stuck = stretch.may_be_open
                    && records.is_empty()
                    && reader.known_end().is_some()
                    && answered.get_or_insert_with(Instant::now).elapsed() > GRACE;
                if goes_on && fetched == Fetched::More && !is_stuck {
                    open.push((index, reader, answered));
                }
            }
            if is_idle && !open.is_empty() {
                thread::park_timeout(Duration::from_millis(5));
            } else {
                heard = Instant::now();
            }
        }
        Ok(())
    }
}
