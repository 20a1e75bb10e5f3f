//! Packs: the records of a repartition topic, each with many messages and its writer's watermarks.

use super::headers::Headers;
use super::{newer_version, put_bytes, put_number, take_bytes, take_number};
use crate::Record;

const VERSION: u8 = 1;

const HAS_HEADERS: u8 = 1;
const HAS_ID: u8 = 2;
const WATERMARK: u8 = 0x80;

/// One item of a pack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Item<'a> {
    /// A message, whose timestamp is its event time, and its id if the reader needs that.
    Message(Record<'a>, Option<u128>),
    /// The writer's watermark, which holds for all that follows.
    Watermark(i64),
}

/// Builds one pack at a time.
#[derive(Debug, Default)]
pub struct PackWriter {
    bytes: Vec<u8>,
    /// Times are written as the difference from the one before.
    time: i64,
}

impl PackWriter {
    /// Appends an item, and begins a pack from task `writer` if none is open.
    #[inline]
    pub fn push(&mut self, writer: u32, item: Item<'_>) {
        if self.bytes.is_empty() {
            self.bytes.push(VERSION);
            put_number(&mut self.bytes, writer);
        }
        match item {
            Item::Watermark(time) => self.begin(WATERMARK, time),
            Item::Message(record, id) => {
                let headers = record.headers.as_bytes();
                let flags = if headers.is_empty() { 0 } else { HAS_HEADERS } | id.map_or(0, |_| HAS_ID);
                self.begin(flags, record.timestamp);
                put_bytes(&mut self.bytes, record.key);
                put_bytes(&mut self.bytes, record.value);
                if !headers.is_empty() {
                    put_bytes(&mut self.bytes, Some(headers));
                }
                if let Some(id) = id {
                    self.bytes.extend_from_slice(&id.to_be_bytes());
                }
            }
        }
    }

    #[inline]
    fn begin(&mut self, flags: u8, time: i64) {
        self.bytes.push(flags);
        put_number(&mut self.bytes, time.wrapping_sub(self.time));
        self.time = time;
    }

    /// The open pack; empty if there is none.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Ends the open pack.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.time = 0;
    }
}

/// Calls `each` with the writing task and each item of a pack.
#[inline]
pub fn unpack<'a>(mut pack: &'a [u8], mut each: impl FnMut(u32, Item<'a>)) -> Result<(), String> {
    let malformed = || "it is not a pack that Potok wrote".to_owned();
    match pack.split_off_first() {
        Some(&VERSION) => {}
        Some(version) => return Err(newer_version("the pack", version)),
        None => return Err(malformed()),
    }
    let writer = take_number(&mut pack).ok_or_else(malformed)?;
    let mut time = 0;
    while let Some(&flags) = pack.split_off_first() {
        each(writer, take_item(flags, &mut pack, &mut time).ok_or_else(malformed)?);
    }
    Ok(())
}

#[inline]
fn take_item<'a>(flags: u8, pack: &mut &'a [u8], time: &mut i64) -> Option<Item<'a>> {
    *time = time.wrapping_add(take_number(pack)?);
    if flags == WATERMARK {
        return Some(Item::Watermark(*time));
    }
    if flags & !(HAS_HEADERS | HAS_ID) != 0 {
        return None;
    }
    let (key, value) = (take_bytes(pack)?, take_bytes(pack)?);
    let headers = if flags & HAS_HEADERS == 0 { &[] } else { take_bytes(pack)?? };
    let id = if flags & HAS_ID == 0 { None } else { Some(u128::from_be_bytes(pack.split_off(..16)?.try_into().ok()?)) };
    Some(Item::Message(Record { key, value, headers: Headers::from_bytes(headers), timestamp: *time }, id))
}
