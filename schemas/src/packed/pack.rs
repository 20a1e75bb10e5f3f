//! Writes whatever a deserializer yields as MessagePack.

use std::cell::Cell;
use std::fmt;

use rmp::encode;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::Packed;

/// The most that the scratch buffer keeps between values.
const KEPT: usize = 64 << 10;

thread_local! {
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl<'de> Deserialize<'de> for Packed {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut out = SCRATCH.take();
        let packed = from.deserialize_option(Packer(&mut out)).map(|()| Self(out.as_slice().into()));
        out.clear();
        out.shrink_to(KEPT);
        SCRATCH.set(out);
        packed
    }
}

#[inline]
pub(super) fn written<T, E: fmt::Debug>(result: Result<T, E>) {
    result.expect("a vector takes every write");
}

struct Packer<'a>(&'a mut Vec<u8>);

impl Packer<'_> {
    /// Writes the items, and then their count in front of them, since JSON does not give it beforehand.
    #[inline]
    fn counted<E>(
        self,
        [short, long]: [u8; 2],
        mut next: impl FnMut(&mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (start, mut count) = (self.0.len(), 0_u32);
        self.0.push(short);
        while next(self.0)? {
            count += 1;
        }
        match u16::try_from(count) {
            Ok(count @ ..16) => self.0[start] |= count as u8,
            Ok(count) => drop(self.0.splice(start..=start, [long].into_iter().chain(count.to_be_bytes()))),
            Err(_) => drop(self.0.splice(start..=start, [long + 1].into_iter().chain(count.to_be_bytes()))),
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Packer<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($($value:ident: $type:ty)?) => $write:ident,)*) => {$(
        #[inline]
        fn $method<E: Error>(self $(, $value: $type)?) -> Result<(), E> {
            written(encode::$write(self.0 $(, $value)?));
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Packer<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value that MessagePack can hold")
    }

    scalars! {
        visit_none() => write_nil, visit_unit() => write_nil, visit_bool(value: bool) => write_bool,
        visit_i64(value: i64) => write_sint, visit_u64(value: u64) => write_uint,
        visit_f32(value: f32) => write_f32, visit_f64(value: f64) => write_f64,
        visit_str(value: &str) => write_str, visit_bytes(value: &[u8]) => write_bin,
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.counted([0x90, 0xdc], |out| Ok(items.next_element_seed(Packer(out))?.is_some()))
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.counted([0x80, 0xde], |out| match entries.next_key_seed(Packer(out))? {
            Some(()) => entries.next_value_seed(Packer(out)).map(|()| true),
            None => Ok(false),
        })
    }
}
