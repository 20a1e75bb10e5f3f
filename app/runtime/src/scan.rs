//! Reading a stretch of one partition, outside any task.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use potok_core::log::{Consumer, Fetched};
use potok_core::system::{Instant, thread};
use potok_core::{Failure, Record, Records};

/// How long a read may bring nothing.
const PATIENCE: Duration = Duration::from_secs(15);

/// Visits the committed records at these offsets. It stops at an open transaction, and returns how far it came.
pub(crate) fn scan<E: From<Failure>>(
    consumer: &Arc<dyn Consumer>,
    (topic, partition): (&str, u32),
    Range { mut start, end }: Range<i64>,
    mut visit: impl FnMut(i64, Record<'_>) -> Result<(), E>,
) -> Result<i64, E> {
    if start >= end {
        return Ok(end);
    }
    let (mut reader, mut heard) = (consumer.clone().open(topic, partition, Some(start))?, Instant::now());
    while start < end {
        let mut records = Records::default();
        let fetched = reader.fetch(&mut records, 1_000)?;
        records
            .iter()
            .filter(|(place, _)| place.offset < end)
            .try_for_each(|(place, record)| visit(place.offset, record))?;
        match (fetched, records.iter().next_back()) {
            (Fetched::CaughtUp(reached) | Fetched::Ended(reached), _) => return Ok(reached.min(end)),
            (_, Some((last, _))) => (start, heard) = (last.offset + 1, Instant::now()),
            (Fetched::More, None) if heard.elapsed() < PATIENCE => thread::park_timeout(Duration::from_millis(10)),
            _ => return Err(Failure::Retry(format!("cannot read topic {topic}")).into()),
        }
    }
    Ok(end)
}
