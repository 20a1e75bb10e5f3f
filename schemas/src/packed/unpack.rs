//! Gives MessagePack to any serializer.
//!
//! `serde_transcode` cannot do this: Avro's unions serialize a value several times, and the search for a key skips it.

use std::cell::Cell;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::Packed;
use crate::TIMESTAMP;
use crate::internal::MAX_DEPTH;

impl Serialize for Packed {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Some(bytes) = self.bytes() else { return out.serialize_none() };
        let root = Item::new(bytes, 0);
        let done = root.serialize(out)?;
        if root.rest()?.is_empty() { Ok(done) } else { Err(malformed()) }
    }
}

#[cold]
fn malformed<E: Error>() -> E {
    E::custom("the value is not MessagePack, or has an extension that is not a time")
}

/// A scalar, or the head of a list or a map.
enum Token<'a> {
    Nil,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f32),
    Double(f64),
    Time(i64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    List(usize),
    Map(usize),
}

#[inline(always)]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (head, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*head)
}

/// A length of 1, 2 or 4 bytes, by its `width` of 0, 1 or 2. Each thing that it counts takes a byte at least.
fn length(bytes: &mut &[u8], width: u8) -> Option<usize> {
    let length = bytes.split_off(..1 << width)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
    (length <= bytes.len()).then_some(length)
}

#[inline(always)]
fn token<'a>(bytes: &mut &'a [u8]) -> Option<Token<'a>> {
    let [marker] = take(bytes)?;
    Some(match marker {
        0x00..=0x7f | 0xe0..=0xff => Token::Signed((marker as i8).into()),
        0x80..=0x8f => Token::Map(usize::from(marker & 0x0f)),
        0x90..=0x9f => Token::List(usize::from(marker & 0x0f)),
        0xa0..=0xbf => Token::Text(bytes.split_off(..usize::from(marker & 0x1f))?),
        0xc0 => Token::Nil,
        0xc2 | 0xc3 => Token::Bool(marker == 0xc3),
        0xc4..=0xc6 => Token::Bytes(length(bytes, marker - 0xc4).and_then(|length| bytes.split_off(..length))?),
        0xca => Token::Float(f32::from_be_bytes(take(bytes)?)),
        0xcb => Token::Double(f64::from_be_bytes(take(bytes)?)),
        0xcc => Token::Signed(u8::from_be_bytes(take(bytes)?).into()),
        0xcd => Token::Signed(u16::from_be_bytes(take(bytes)?).into()),
        0xce => Token::Signed(u32::from_be_bytes(take(bytes)?).into()),
        0xcf => {
            let value = u64::from_be_bytes(take(bytes)?);
            value.try_into().map_or(Token::Unsigned(value), Token::Signed)
        }
        0xd0 => Token::Signed(i8::from_be_bytes(take(bytes)?).into()),
        0xd1 => Token::Signed(i16::from_be_bytes(take(bytes)?).into()),
        0xd2 => Token::Signed(i32::from_be_bytes(take(bytes)?).into()),
        0xd3 => Token::Signed(i64::from_be_bytes(take(bytes)?)),
        0xd7 if take(bytes)? == [1] => Token::Time(i64::from_be_bytes(take(bytes)?)),
        0xd9..=0xdb => Token::Text(length(bytes, marker - 0xd9).and_then(|length| bytes.split_off(..length))?),
        0xdc | 0xdd => Token::List(length(bytes, marker - 0xdb)?),
        0xde | 0xdf => Token::Map(length(bytes, marker - 0xdd)?),
        _ => return None,
    })
}

/// The value that some bytes begin with.
struct Item<'a> {
    bytes: &'a [u8],
    depth: usize,
    /// What follows it, once it has been serialized.
    rest: Cell<Option<&'a [u8]>>,
}

impl<'a> Item<'a> {
    #[inline]
    fn new(bytes: &'a [u8], depth: usize) -> Self {
        Self { bytes, depth, rest: Cell::new(None) }
    }

    #[inline]
    fn rest<E: Error>(&self) -> Result<&'a [u8], E> {
        self.rest.get().or_else(|| skip(self.bytes)).ok_or_else(malformed)
    }

    /// Gives the next value inside this one to `give`, and moves past it.
    #[inline]
    fn child<E: Error>(&self, bytes: &mut &'a [u8], give: impl FnOnce(&Self) -> Result<(), E>) -> Result<(), E> {
        let child = Self::new(bytes, self.depth + 1);
        give(&child)?;
        *bytes = child.rest()?;
        Ok(())
    }
}

fn skip(mut bytes: &[u8]) -> Option<&[u8]> {
    let mut left = 1_usize;
    while left > 0 {
        left = match token(&mut bytes)? {
            Token::List(count) => left.checked_add(count)?,
            Token::Map(count) => left.checked_add(2 * count)?,
            _ => left,
        } - 1;
    }
    Some(bytes)
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut bytes = self.bytes;
        let done = match token(&mut bytes).ok_or_else(malformed)? {
            Token::Nil => out.serialize_unit(),
            Token::Bool(value) => out.serialize_bool(value),
            Token::Signed(value) => out.serialize_i64(value),
            Token::Unsigned(value) => out.serialize_u64(value),
            Token::Float(value) => out.serialize_f32(value),
            Token::Double(value) => out.serialize_f64(value),
            Token::Time(millis) => out.serialize_newtype_struct(TIMESTAMP, &millis),
            Token::Text(text) => out.serialize_str(str::from_utf8(text).map_err(|_| malformed())?),
            Token::Bytes(value) => out.serialize_bytes(value),
            Token::List(_) | Token::Map(_) if self.depth == MAX_DEPTH => {
                Err(S::Error::custom(format_args!("the value is nested more than {MAX_DEPTH} deep")))
            }
            Token::List(count) => {
                let mut list = out.serialize_seq(Some(count))?;
                (0..count).try_for_each(|_| self.child(&mut bytes, |item| list.serialize_element(item)))?;
                list.end()
            }
            Token::Map(count) => {
                let mut map = out.serialize_map(Some(count))?;
                for _ in 0..count {
                    self.child(&mut bytes, |key| map.serialize_key(key))?;
                    self.child(&mut bytes, |value| map.serialize_value(value))?;
                }
                map.end()
            }
        }?;
        self.rest.set(Some(bytes));
        Ok(done)
    }
}
