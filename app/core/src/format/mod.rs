//! The formats of what Potok stores. `docs/design.md` states each; data that a release wrote must open for ever.

pub mod entry;
pub mod headers;
pub mod inventory;
pub mod letter;
pub mod pack;
pub mod progress;
pub mod traceparent;

use integer_encoding::VarInt;

/// The partition that Java's producer picks for a key.
#[inline]
pub fn partition_of(key: &[u8], partitions: u32) -> u32 {
    (murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff) % partitions
}

/// The error for data of a version that this build does not know.
pub fn newer_version(what: &str, version: impl std::fmt::Display) -> String {
    format!("{what} has version {version}, which this build of Potok cannot read; run a newer one")
}

#[inline]
fn put_number(out: &mut Vec<u8>, number: impl VarInt) {
    let mut buffer = [0; 10];
    match number.encode_var(&mut buffer) {
        1 => out.push(buffer[0]),
        length => out.extend_from_slice(&buffer[..length]),
    }
}

#[inline]
fn take_number<N: VarInt>(bytes: &mut &[u8]) -> Option<N> {
    let (number, length) = N::decode_var(bytes)?;
    *bytes = &bytes[length..];
    Some(number)
}

/// Writes the length plus one, or 0 for none, and then the bytes.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put_number(out, bytes.map_or(0, |bytes| bytes.len() + 1));
    out.extend_from_slice(bytes.unwrap_or_default());
}

#[inline]
pub(crate) fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match take_number::<usize>(bytes)? {
        0 => Some(None),
        length => bytes.split_off(..length - 1).map(Some),
    }
}

#[cfg(test)]
mod tests;
