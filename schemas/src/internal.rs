//! The internal format: MessagePack with field names.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::tombstone::Present;
use crate::{CodecError, Value};

/// Twice what a topic's formats take, so that any record can be kept inside a function's own types.
pub(crate) const MAX_DEPTH: usize = 256;

/// Appends a value of state. Unlike a [`Codec`](crate::Codec), it writes a `None` as a value.
#[inline]
pub fn encode_internal<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    let start = out.len();
    rmp_serde::encode::write_named(out, value).map_err(CodecError::bad)?;
    check_depth(&out[start..])
}

/// Reads what [`encode_internal`] wrote.
#[inline]
pub fn decode_internal<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, CodecError> {
    check_depth(bytes)?;
    rmp_serde::from_slice(bytes).map_err(CodecError::bad)
}

/// Reads a record that is not a tombstone.
#[inline]
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    check_depth(bytes)?;
    T::deserialize(Present(&mut rmp_serde::Deserializer::from_read_ref(bytes))).map_err(CodecError::bad)
}

pub(crate) fn to_json(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
    decode_internal::<Value>(bytes).map(|value| value.write_json(out))
}

/// `rmp_serde` bounds neither what it writes nor the enums that it reads, and a deep value would overflow the stack.
#[inline]
fn check_depth(bytes: &[u8]) -> Result<(), CodecError> {
    if bytes.len() > MAX_DEPTH && is_too_deep(bytes) {
        return Err(CodecError::bad(format_args!("the value is nested more than {MAX_DEPTH} deep")));
    }
    Ok(())
}

/// Leaves any other fault to the decoder.
fn is_too_deep(bytes: &[u8]) -> bool {
    // Few values have this many bytes that could open a list or a map, and counting them is much quicker than walking.
    let opens = |byte: u8| u8::from(byte & 0xe0 == 0x80 || byte & 0xfc == 0xdc);
    let counts = bytes.chunks(128).map(|chunk| usize::from(chunk.iter().fold(0_u8, |sum, &byte| sum + opens(byte))));
    counts.sum::<usize>() > MAX_DEPTH && walk(bytes).is_some()
}

/// Gives `Some` on reaching the limit.
fn walk(mut bytes: &[u8]) -> Option<()> {
    // For each open list or map, the values that its parent has left.
    let (mut parents, mut depth, mut left) = ([0; MAX_DEPTH], 0, 1);
    loop {
        while left == 0 {
            depth = usize::checked_sub(depth, 1)?;
            left = parents[depth];
        }
        left -= 1;
        let marker = *bytes.split_off_first()?;
        let mut length = |width: usize| {
            Some(bytes.split_off(..width)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)))
        };
        let (size, values) = match marker {
            0x80..=0x8f => (0, Some(2 * usize::from(marker & 0x0f))),
            0x90..=0x9f => (0, Some(usize::from(marker & 0x0f))),
            0xdc | 0xdd => (0, Some(length(2 << (marker & 1))?)),
            0xde | 0xdf => (0, Some(2 * length(2 << (marker & 1))?)),
            0xa0..=0xbf => (usize::from(marker & 0x1f), None),
            0xc4..=0xc6 => (length(1 << (marker - 0xc4))?, None),
            0xc7..=0xc9 => (length(1 << (marker - 0xc7))? + 1, None),
            0xca | 0xcb => (4 << (marker & 1), None),
            0xcc..=0xd3 => (1 << (marker & 3), None),
            0xd4..=0xd8 => ((1 << (marker - 0xd4)) + 1, None),
            0xd9..=0xdb => (length(1 << (marker - 0xd9))?, None),
            _ => (0, None),
        };
        bytes.split_off(..size)?;
        if let Some(values) = values {
            let Some(parent) = parents.get_mut(depth) else { return Some(()) };
            (*parent, left, depth) = (left, values, depth + 1);
        }
    }
}
