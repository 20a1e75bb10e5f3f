//! Sinks: where an edge's messages become records of a topic.

use std::sync::Arc;

use potok_schemas::{Codec, CodecError};

use super::outbox::{Outbox, too_large};
use super::{Context, Stamp};
use crate::format::headers::Headers;
use crate::format::pack::{Item, PackWriter};
use crate::format::partition_of;
use crate::plan::SinkPlan;
use crate::{Error, Message, Record, Records, Result};

/// Brokers refuse a timestamp that is an hour ahead of their clock.
pub(crate) const LATEST_TIMESTAMP: i64 = 50 * 60 * 1_000;
/// A pack is closed at this size: large enough to spread the client's cost for a record, small enough to stay in cache.
const PACK_BYTES: usize = 32 * 1_024;
/// What a pack adds to one message, at most.
const PACK_OVERHEAD: usize = 96;

pub(super) struct Sink {
    pub(super) plan: Arc<SinkPlan>,
    codec: Codec,
    partitions: u32,
    room: usize,
    retention: i64,
    key: Vec<u8>,
    encoded_key: Vec<u8>,
    headers: Vec<u8>,
    /// For a repartition topic: the batch's messages, with the watermark and id of each where those are needed.
    pub(super) staged: Records<u32>,
    staged_with: Vec<(i64, Option<u128>)>,
    /// Each partition's open pack, and the last watermark written to it.
    packs: Vec<(PackWriter, i64)>,
    /// The stream's watermark after the last batch.
    watermark: i64,
}

impl Sink {
    pub(super) fn new(plan: Arc<SinkPlan>, outbox: &Outbox) -> Self {
        let partitions = outbox.layout.topics[plan.topic].partitions;
        let mut sink = Self {
            codec: plan.codec.clone(),
            partitions,
            room: outbox.room(plan.topic).saturating_sub(if plan.packed { PACK_OVERHEAD } else { 0 }),
            retention: outbox.layout.topics[plan.topic].retention.unwrap_or(i64::MAX),
            plan,
            key: Vec::new(),
            encoded_key: Vec::new(),
            headers: Vec::new(),
            staged: Records::default(),
            staged_with: Vec::new(),
            packs: Vec::new(),
            watermark: i64::MIN,
        };
        sink.undo_epochs();
        sink
    }

    #[inline]
    pub(super) fn write<T: Message>(&mut self, value: &T, stamp: &Stamp, cx: &Context, outbox: &mut Outbox) -> Result {
        let plan = &*self.plan;
        let bad =
            |cause: String| Error::bad_record(format_args!("its output to `{}` {cause}", plan.stream)).blame(*stamp);
        let (mut key, mut headers) = cx.envelope(stamp);
        if let Some(field) = &plan.key {
            self.key.clear();
            if potok_schemas::key_of(value, field, &mut self.key)
                .map_err(|cause| bad(format!("has no key: {cause}")))?
            {
                key = Some(&self.key);
            }
        }
        let unwritable = |error| match error {
            CodecError::Bad(cause) => bad(format!("cannot be written: {cause}")),
            CodecError::Retry(cause) => Error::retry(cause).blame(*stamp),
        };
        if let Some((codec, canonical)) = self.codec.keys().zip(key) {
            self.encoded_key.clear();
            codec.encode(canonical, &mut self.encoded_key).map_err(unwritable)?;
            key = Some(&self.encoded_key);
        }
        let is_dropped = |name: &[u8]| plan.dropped_headers.iter().any(|dropped| dropped.as_bytes() == name);
        if plan.id_header.is_some()
            || (!headers.as_bytes().is_empty() && headers.iter().any(|(name, _)| is_dropped(name)))
        {
            self.headers.clear();
            for (name, value) in headers.iter().filter(|(name, _)| !is_dropped(name)) {
                Headers::append(&mut self.headers, name, value);
            }
            if let Some(name) = &plan.id_header {
                Headers::append(&mut self.headers, name.as_bytes(), Some(cx.id(stamp).to_string().as_bytes()));
            }
            headers = Headers::from_bytes(&self.headers);
        }
        let partition = key.map_or_else(|| cx.partition % self.partitions, |key| partition_of(key, self.partitions));
        let record = Record { key, value: None, headers, timestamp: self.timestamp(stamp, cx) };
        let into = if plan.packed { &mut self.staged } else { &mut outbox.topics[plan.topic] };
        match into.push_with(partition, record, |out| self.codec.encode(value, out)) {
            Ok(size) if size <= self.room => {}
            Ok(size) => return Err(bad(too_large(size, self.room))),
            Err(error) => return Err(unwritable(error)),
        }
        if plan.packed && (cx.plan.time_group.is_some() || cx.plan.carries_ids) {
            self.staged_with.push((cx.watermark(&plan.watermark, stamp), cx.plan.carries_ids.then(|| cx.id(stamp).0)));
        }
        Ok(())
    }

    /// The event time, or the clock if the broker would refuse that. Retention goes by timestamps, so the clock also
    /// stands in for a time that would have the record deleted on arrival, unless its parent was stamped so too.
    #[inline]
    fn timestamp(&self, stamp: &Stamp, cx: &Context) -> i64 {
        let refused = !(1..=cx.now + LATEST_TIMESTAMP).contains(&stamp.time);
        let expired =
            stamp.time < cx.now.saturating_sub(self.retention) && cx.kafka_timestamp(stamp) != Some(stamp.time);
        if !self.plan.packed && (refused || expired) { cx.now } else { stamp.time }
    }

    /// Moves the batch's messages into packs.
    pub(super) fn keep_batch(&mut self, cx: &Context, outbox: &mut Outbox) {
        self.watermark = cx.final_watermark(&self.plan.watermark);
        let mut with = self.staged_with.drain(..);
        for (partition, record) in self.staged.iter() {
            let (watermark, id) = with.next().unwrap_or((i64::MIN, None));
            let (pack, announced) = &mut self.packs[partition as usize];
            let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
            let size = length(record.key) + length(record.value) + record.headers.as_bytes().len();
            if pack.bytes().len() + size > PACK_BYTES.min(self.room) {
                ship(pack, partition, cx, &mut outbox.topics[self.plan.topic]);
            }
            announce(pack, announced, watermark, cx);
            pack.push(cx.partition, Item::Message(record, id));
        }
        self.staged.clear();
    }

    pub(super) fn undo_batch(&mut self) {
        self.staged.clear();
        self.staged_with.clear();
    }

    pub(super) fn undo_epochs(&mut self) {
        self.watermark = i64::MIN;
        let packs = if self.plan.packed { self.partitions } else { 0 };
        self.packs = (0..packs).map(|_| (PackWriter::default(), i64::MIN)).collect();
    }

    /// Closes the open packs. If it is to go `everywhere`, the other partitions get the watermark alone.
    pub(super) fn close_epoch(&mut self, cx: &Context, outbox: &mut Outbox, everywhere: bool) {
        for ((pack, announced), partition) in self.packs.iter_mut().zip(0..) {
            if everywhere || !pack.bytes().is_empty() {
                announce(pack, announced, self.watermark, cx);
                ship(pack, partition, cx, &mut outbox.topics[self.plan.topic]);
            }
        }
    }

    /// The memory of the open packs.
    pub(super) fn pending(&self) -> usize {
        self.packs.iter().map(|(pack, _)| pack.bytes().len()).sum()
    }

    /// Whether some partition has not heard the present watermark.
    pub(super) fn has_news(&self) -> bool {
        self.packs.iter().any(|(_, announced)| *announced < self.watermark)
    }
}

#[inline]
fn announce(pack: &mut PackWriter, announced: &mut i64, watermark: i64, cx: &Context) {
    if watermark > *announced {
        pack.push(cx.partition, Item::Watermark(watermark));
        *announced = watermark;
    }
}

fn ship(pack: &mut PackWriter, partition: u32, cx: &Context, into: &mut Records<u32>) {
    if !pack.bytes().is_empty() {
        into.push(partition, Record { value: Some(pack.bytes()), timestamp: cx.now, ..Record::default() });
        pack.clear();
    }
}
