//! What a task's open epoch will write.

use std::sync::Arc;

use super::printable;
use crate::fields::EntrySink;
use crate::format::entry;
use crate::format::headers::Headers;
use crate::plan::{CHANGELOG, Layout, TablePlan};
use crate::store::Update;
use crate::{Error, Record, Records, Result};

/// An epoch's records are kept in parts of this size. One buffer would be copied as it grew, and leave holes in the heap.
const PART_BYTES: usize = 256 << 10;

/// Records by topic, each with its partition.
pub(super) struct Outbox {
    pub(super) topics: Vec<Records<u32>>,
    /// What came before those, each part with its topic, and the size of all parts.
    parts: Vec<(usize, Records<u32>)>,
    parts_size: usize,
    pub(super) layout: Arc<Layout>,
}

impl Outbox {
    pub(super) fn new(layout: Arc<Layout>) -> Self {
        Self { topics: vec![Records::default(); layout.topics.len()], parts: Vec::new(), parts_size: 0, layout }
    }

    pub(super) fn size(&self) -> usize {
        self.parts_size + self.topics.iter().map(Records::size).sum::<usize>()
    }

    /// Sets a topic's records aside if they fill a part. They can no longer be taken back one by one.
    #[inline]
    pub(super) fn seal(&mut self, topic: usize) {
        if self.topics[topic].size() >= PART_BYTES {
            self.parts_size += self.topics[topic].size();
            self.parts.push((topic, self.topics[topic].take()));
        }
    }

    /// Takes all records, in parts. The changelog is the first topic, and comes last.
    pub(super) fn take(&mut self) -> Vec<(usize, Records<u32>)> {
        let rest = self.topics.iter_mut().enumerate().filter(|(_, records)| !records.is_empty());
        self.parts.extend(rest.map(|(topic, records)| (topic, records.take())));
        self.parts.sort_by_key(|(topic, _)| std::cmp::Reverse(*topic));
        self.parts_size = 0;
        std::mem::take(&mut self.parts)
    }

    /// The largest record that a topic takes.
    #[inline]
    pub(super) fn room(&self, topic: usize) -> usize {
        self.layout.room(topic)
    }
}

/// The end of a message about what does not fit in a topic.
pub fn too_large(size: usize, room: usize) -> String {
    format!("takes {size} bytes, and its topic has room for {room}; raise the topic's `max.message.bytes`")
}

/// Writes entries to the changelog, or to their own topic if they are external.
pub(super) struct Changelog<'a> {
    pub(super) outbox: &'a mut Outbox,
    pub(super) partition: u32,
    pub(super) now: i64,
    pub(super) buffer: Vec<u8>,
}

impl Changelog<'_> {
    #[inline]
    pub(super) fn put_entry(&mut self, table: &str, key: Option<&[u8]>, subkey: &[u8], value: Option<&[u8]>) -> usize {
        self.buffer.clear();
        entry::put_table(&mut self.buffer, table);
        if let Some(key) = key {
            entry::put_key(&mut self.buffer, key);
        }
        self.buffer.extend_from_slice(subkey);
        let record = Record { key: Some(&self.buffer), value, headers: Headers::default(), timestamp: self.now };
        self.outbox.topics[CHANGELOG].push(self.partition, record);
        self.buffer.len() + value.map_or(0, <[u8]>::len)
    }

    fn put_external(&mut self, topic: usize, key: &[u8], value: Option<&[u8]>) -> usize {
        self.buffer.clear();
        let value = entry::split_external(value, &mut self.buffer);
        let record = Record { key: Some(key), value, headers: Headers::from_bytes(&self.buffer), timestamp: self.now };
        self.outbox.topics[topic].push(self.partition, record);
        key.len() + self.buffer.len() + value.map_or(0, <[u8]>::len)
    }
}

impl EntrySink for Changelog<'_> {
    fn put(&mut self, table: &TablePlan, key: &[u8], subkey: &[u8], value: Option<&[u8]>) -> Result {
        let (topic, size) = match table.external {
            Some((topic, _)) => (topic, self.put_external(topic, key, value)),
            None => (CHANGELOG, self.put_entry(&table.name, Some(key), subkey, value)),
        };
        self.outbox.seal(topic);
        let room = self.outbox.room(topic);
        if size > room {
            let cause = format!("{} of key {} {}", table.label, printable(key), too_large(size, room));
            return Err(Error::bad_record(cause));
        }
        Ok(())
    }
}

/// Writes entries to an update for the store.
#[derive(Default)]
pub(super) struct Checkpoint {
    pub(super) update: Update,
    buffer: Vec<u8>,
}

impl EntrySink for Checkpoint {
    fn put(&mut self, table: &TablePlan, key: &[u8], subkey: &[u8], value: Option<&[u8]>) -> Result {
        self.buffer.clear();
        entry::put_key(&mut self.buffer, key);
        self.buffer.extend_from_slice(subkey);
        self.update.put(&table.name, &self.buffer, value);
        Ok(())
    }
}
