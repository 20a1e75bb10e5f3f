//! One input partition of a stage: its fetched records, its position and its watermark.

mod keys;
mod letters;
mod packs;
mod time;

use std::collections::VecDeque;
use std::sync::Arc;

use potok_config::EventTime;
use potok_schemas::{Codec, CodecError, VALUE_SCHEMA_HEADER};

use self::keys::DecodedKeys;
use super::{Fault, FaultKind, printable};
use crate::fields::metric::Tally;
use crate::format::progress::InputProgress;
use crate::log::Fetched;
use crate::plan::{InputPlan, Timing};
use crate::{Position, Record, Records};

/// Records that were fetched and not yet handled.
pub struct Inbox {
    plan: Arc<InputPlan>,
    codec: Codec,
    keys: Option<DecodedKeys>,
    timed: bool,
    records: Records<Position>,
    /// The first record that is not handled.
    pub(super) cursor: usize,
    /// What follows the last record; `None` until something is known of the partition.
    next: Option<Position>,
    /// Why the first undecoded record does not decode.
    obstacle: Option<CodecError>,
    /// Why the pack at `next` cannot be read.
    bad_pack: Option<CodecError>,
    /// The event time of each record that is decoded.
    pub(super) times: Vec<i64>,
    ids: Vec<Option<u128>>,

    /// The watermark and the system time when each record is next. They can be short: the last then holds on.
    marks: Vec<i64>,
    clocks: Vec<i64>,
    /// Both before the first record.
    least_mark: i64,
    least_clock: i64,
    /// The watermark of each task that writes packs here, at the cursor; and each later change, by the record it precedes.
    writers: Vec<i64>,
    announcements: VecDeque<(usize, usize, i64)>,

    caught_up: bool,
    ended: bool,
    end: Option<i64>,
    paused: bool,
    /// If it holds a dead letter's record in place of the partition's, the partition that this was in.
    stands_in: Option<u32>,
    /// Whether its progress has changed since the last epoch closed.
    pub(super) moved: bool,
    pub(super) late: Tally,
}

impl Inbox {
    pub(super) fn new(plan: Arc<InputPlan>, timed: bool, writers: u32, from: &InputProgress) -> Self {
        let mut marks = from.writers.clone();
        marks.resize(if timed { writers as usize } else { 0 }, i64::MIN);
        Self {
            codec: plan.codec.clone(),
            keys: plan.codec.encoded_keys().cloned().map(DecodedKeys::new),
            plan,
            timed,
            records: Records::default(),
            cursor: 0,
            next: from.next,
            obstacle: None,
            bad_pack: None,
            times: Vec::new(),
            ids: Vec::new(),
            marks: Vec::new(),
            clocks: Vec::new(),
            least_mark: from.watermark.unwrap_or(i64::MIN),
            least_clock: from.system_time.unwrap_or(i64::MIN),
            writers: marks,
            announcements: VecDeque::new(),
            caught_up: false,
            ended: false,
            end: None,
            paused: false,
            stands_in: None,
            moved: false,
            late: Tally::default(),
        }
    }

    /// What it reads.
    pub fn plan(&self) -> &InputPlan {
        &self.plan
    }

    /// The next message to handle; `None` for the partition's oldest.
    pub fn position(&self) -> Option<Position> {
        if self.cursor < self.records.len() { Some(self.records.place(self.cursor)) } else { self.next }
    }

    /// Whether all that it was given is handled.
    pub fn is_empty(&self) -> bool {
        self.cursor == self.records.len() && self.bad_pack.is_none()
    }

    /// Whether it has reached the end that was set.
    pub fn is_finished(&self) -> bool {
        self.end.zip(self.position()).is_some_and(|(end, position)| position.offset >= end)
    }

    /// Whether [`Inbox::accept`] can be called with records of its topic.
    pub fn wants_records(&self) -> bool {
        self.has_room() && self.plan.ticks.is_none()
    }

    pub(super) fn has_room(&self) -> bool {
        self.is_empty() && !self.paused && !self.is_finished()
    }

    /// Makes it take nothing from this offset on.
    pub fn end_at(&mut self, end: Option<i64>) {
        self.end = end;
    }

    /// Makes it take nothing more for now.
    pub fn pause(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Goes on from this offset, because what lies before it is gone.
    pub fn skip_to(&mut self, offset: i64) {
        (self.next, self.moved) = (Some(Position::at(offset)), true);
    }

    /// Takes the records that follow those it had, and leaves `fetched` empty.
    pub fn accept(&mut self, fetched: &mut Records<Position>, then: Fetched) {
        let caught_up = match then {
            Fetched::CaughtUp(end) | Fetched::Ended(end) => Some(end),
            Fetched::More | Fetched::OutOfRange => None,
        };
        self.ended = matches!(then, Fetched::Ended(_));
        (self.least_mark, self.least_clock) = (self.watermark(), self.system_time());
        self.records.clear();
        self.cursor = 0;
        [&mut self.times, &mut self.marks, &mut self.clocks].into_iter().for_each(Vec::clear);
        self.ids.clear();
        self.keys.iter_mut().for_each(DecodedKeys::clear);

        let last = fetched.iter().next_back().map(|(place, _)| place.offset + 1);
        let Some(mut after) = caught_up.max(last) else { return };
        self.caught_up = caught_up.is_some();
        if let Some(end) = self.end.filter(|end| after > *end) {
            let within = fetched.iter().take_while(|(place, _)| place.offset < end).count();
            fetched.truncate(within);
            after = end;
        }
        if self.plan.timing == Timing::Packs {
            after = self.unpack(fetched).unwrap_or(after);
            fetched.clear();
        } else {
            std::mem::swap(&mut self.records, fetched);
        }
        let next = self.next.max(Some(Position::at(after)));
        self.moved |= std::mem::replace(&mut self.next, next) != next;
        self.advance(0);
    }

    /// Calls `decode` for each of the next `count` records that is not decoded, until one fails. It takes the header that
    /// names the value's schema, and the value, and returns the time in the value, if any.
    #[inline]
    pub(super) fn decode(
        &mut self,
        count: usize,
        now: i64,
        mut decode: impl FnMut(&mut Codec, Option<&[u8]>, Option<&[u8]>, &EventTime) -> Result<Option<i64>, CodecError>,
    ) {
        let own_time = self.timed && self.plan.timing == Timing::Records;
        let from_field = self.plan.event_time != EventTime::Timestamp;
        for index in self.times.len()..self.records.len().min(self.cursor + count) {
            let record = self.records.get(index);
            let decoded = if own_time && !from_field && record.timestamp < 0 && record.value.is_some() {
                Err(CodecError::Bad("no event time: the record has no timestamp".to_owned()))
            } else if let Some(Err(error)) = self.keys.as_mut().map(|keys| keys.decode(index, record)) {
                Err(error)
            } else {
                let may_name_schema = !record.headers.as_bytes().is_empty() && self.codec.is_avro();
                let header = if may_name_schema { record.headers.get(VALUE_SCHEMA_HEADER) } else { None };
                decode(&mut self.codec, header, record.value, &self.plan.event_time)
            };
            let field = match decoded {
                Ok(field) => field,
                Err(error) => return self.obstacle = Some(error),
            };
            let time = field.unwrap_or(record.timestamp);
            self.times.push(time);
            if own_time {
                // A tombstone's timestamp says nothing about the times in the other records' fields.
                let moves = field.is_some() || !from_field;
                let mark = if moves { self.mark_for(time, index, now) } else { i64::MIN };
                self.marks.push(self.mark(index).max(mark));
            }
            if self.timed && self.plan.timing != Timing::Packs {
                let credible = record.timestamp <= now.saturating_add(self.plan.max_ahead);
                self.clocks.push(self.clock(index).max(if credible { record.timestamp } else { i64::MIN }));
            }
        }
    }

    /// Notes why the first undecoded record does not decode.
    pub(super) fn obstruct(&mut self, cause: String) {
        self.obstacle = Some(CodecError::Bad(cause));
    }

    /// Whether the other inputs should wait for this one, once its decoded records are taken.
    pub(super) fn expects_more(&self) -> bool {
        let at_end = self.end.zip(self.next).is_some_and(|(end, next)| next.offset >= end);
        self.obstacle.is_some() || self.bad_pack.is_some() || !(self.caught_up || self.paused || at_end)
    }

    /// Marks this many records as handled.
    pub(super) fn advance(&mut self, count: usize) {
        self.cursor += count;
        self.moved |= count > 0;
        (self.least_mark, self.least_clock) = (self.watermark(), self.system_time());
        while let Some((_, writer, time)) = self.announcements.pop_front_if(|(before, ..)| *before <= self.cursor) {
            self.writers[writer] = time;
        }
    }

    /// Forgets the decoding of the records that are not handled.
    pub(super) fn rewind(&mut self) {
        self.obstacle = None;
        self.times.truncate(self.cursor);
        if self.plan.timing != Timing::Packs {
            self.marks.truncate(self.cursor);
            self.clocks.truncate(self.cursor);
        }
    }

    /// Whether there are records to decode.
    pub(super) fn is_undecoded(&self) -> bool {
        self.times.len() < self.records.len() && self.obstacle.is_none()
    }

    /// Why the next record cannot be handled, if that is so.
    pub(super) fn fault(&self, partition: u32) -> Option<Fault> {
        let obstacle = if self.cursor < self.records.len() { &self.obstacle } else { &self.bad_pack };
        let (kind, cause) = match obstacle.as_ref().filter(|_| self.cursor == self.times.len())? {
            CodecError::Bad(cause) => (FaultKind::BadRecord, format!("the record cannot be read: {cause}")),
            CodecError::Retry(cause) => (FaultKind::Retry, cause.clone()),
        };
        let key = (self.cursor < self.records.len()).then(|| self.record(self.cursor).key).flatten().map(printable);
        let record = self.position().map(|position| (self.topic().clone(), position.offset));
        // A pack that cannot be read holds messages that may be good.
        let name = (self.cursor < self.records.len()).then(|| self.origin(self.cursor).name(partition).into());
        Some(Fault { kind, node: self.plan.computation.clone(), key, partition, record, name, cause })
    }

    /// Puts its progress into `progress`.
    pub(super) fn save(&self, progress: &mut InputProgress) {
        let known = |time: i64| (self.timed && time != i64::MIN).then_some(time);
        (progress.watermark, progress.system_time) = (known(self.watermark()), known(self.system_time()));
        progress.next = self.position();
        progress.writers.clone_from(&self.writers);
    }

    pub(super) fn topic(&self) -> &Arc<str> {
        &self.plan.topic_name
    }

    /// A record with its canonical key.
    #[inline]
    pub(super) fn record(&self, index: usize) -> Record<'_> {
        let record = self.records.get(index);
        self.keys.as_ref().map_or(record, |keys| keys.apply(index, record))
    }

    pub(super) fn place(&self, index: usize) -> Position {
        self.records.place(index)
    }

    pub(super) fn carried_id(&self, index: usize) -> Option<u128> {
        *self.ids.get(index)?
    }
}
