//! One partition: its records, its open transactions and its readers.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use potok_core::system::thread::Thread;
use potok_core::{Position, Record, Records};

/// Records are kept, and purged, in segments of at most this size.
const SEGMENT_BYTES: usize = 256 << 10;

/// What a reader at the end of a partition is told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Supply {
    /// It has caught up.
    #[default]
    Live,
    /// More is on its way.
    Pending,
    /// Nothing will ever follow.
    Ended,
}

/// Records of one transaction, or of none. A marker takes an offset and is in no segment.
struct Segment {
    offsets: Range<i64>,
    /// Each with its distance from the first offset.
    records: Records<u32>,
    transaction: Option<u64>,
    /// When the last was appended, in milliseconds since 1970.
    written_at: i64,
}

impl Segment {
    /// Its records from an offset on, each with its own.
    fn from(&self, offset: i64) -> impl Iterator<Item = (i64, Record<'_>)> {
        // Only compaction leaves gaps.
        let dense = self.records.len() as i64 == self.offsets.end - self.offsets.start;
        let first = if dense { (offset - self.offsets.start).max(0) as usize } else { 0 };
        (first..self.records.len())
            .map(|index| (self.offsets.start + i64::from(self.records.place(index)), self.records.get(index)))
            .skip_while(move |(each, _)| *each < offset)
    }
}

#[derive(Default)]
pub(crate) struct Partition {
    segments: VecDeque<Segment>,
    pub(crate) offsets: Range<i64>,
    /// The first offset of each open transaction.
    open: BTreeMap<u64, i64>,
    pub(crate) supply: Supply,
    /// The thread of each reader.
    pub(crate) readers: BTreeMap<u64, Thread>,
}

impl Partition {
    pub(crate) fn push(&mut self, record: Record<'_>, transaction: Option<u64>, now: i64) {
        let end = self.offsets.end;
        let takes = |last: &Segment| {
            last.transaction == transaction && last.offsets.end == end && last.records.size() < SEGMENT_BYTES
        };
        if !self.segments.back().is_some_and(takes) {
            let records = Records::default();
            self.segments.push_back(Segment { offsets: end..end, records, transaction, written_at: now });
            if let Some(transaction) = transaction {
                self.open.entry(transaction).or_insert(end);
            }
        }
        let segment = self.segments.back_mut().expect("there is an open segment");
        segment.records.push((end - segment.offsets.start) as u32, record);
        (segment.offsets.end, segment.written_at, self.offsets.end) = (end + 1, now, end + 1);
    }

    /// Writes a transaction's marker, if it has records here. Nobody can read aborted records, so only their offsets stay.
    pub(crate) fn mark(&mut self, transaction: u64, commit: bool) {
        if self.open.remove(&transaction).is_some() {
            self.offsets.end += 1;
            if !commit {
                self.segments.retain(|segment| segment.transaction != Some(transaction));
            }
            self.wake();
        }
    }

    pub(crate) fn wake(&self) {
        self.readers.values().for_each(Thread::unpark);
    }

    /// The offset below which every transaction has ended.
    pub(crate) fn stable_end(&self) -> i64 {
        self.open.values().copied().min().unwrap_or(self.offsets.end).max(self.offsets.start)
    }

    /// The records from an offset on, open transactions' included.
    fn from(&self, offset: i64) -> impl Iterator<Item = (i64, Record<'_>)> {
        let first = self.segments.partition_point(|segment| segment.offsets.end <= offset);
        self.segments.range(first..).flat_map(move |segment| segment.from(offset))
    }

    /// Appends up to `most` committed records from an offset on, and returns the offset to go on from.
    pub(crate) fn read(&self, offset: i64, most: usize, into: &mut Records<Position>) -> i64 {
        let end = self.stable_end();
        for (count, (offset, record)) in self.from(offset).take_while(|(offset, _)| *offset < end).enumerate() {
            if count == most {
                return offset;
            }
            into.push(Position::at(offset), record);
        }
        end.max(offset)
    }

    pub(crate) fn offset_at(&self, time: i64) -> Option<i64> {
        self.from(self.offsets.start).find(|(_, record)| record.timestamp >= time).map(|(offset, _)| offset)
    }

    pub(crate) fn purge(&mut self, before: i64) {
        self.offsets.start = before.clamp(self.offsets.start, self.offsets.end);
        while self.segments.pop_front_if(|segment| segment.offsets.end <= before).is_some() {}
    }

    /// Keeps each key's last committed record, unless that is a tombstone from before `horizon`.
    pub(crate) fn compact(&mut self, horizon: i64) {
        let end = self.stable_end();
        let committed = self.from(self.offsets.start).take_while(|(offset, _)| *offset < end);
        let last: BTreeMap<_, _> =
            committed.filter_map(|(offset, record)| Some((record.key?.to_vec(), offset))).collect();
        for segment in self.segments.iter_mut().take_while(|segment| segment.offsets.end <= end) {
            let mut kept = Records::default();
            for (offset, record) in segment.from(self.offsets.start) {
                let expired = record.value.is_none() && segment.written_at < horizon;
                if !expired && record.key.is_none_or(|key| last[key] == offset) {
                    kept.push((offset - segment.offsets.start) as u32, record);
                }
            }
            segment.records = kept;
        }
        self.segments.retain(|segment| !segment.records.is_empty());
    }

    /// The memory that it takes.
    pub(crate) fn size(&self) -> usize {
        self.segments.iter().map(|segment| segment.records.size()).sum()
    }
}
