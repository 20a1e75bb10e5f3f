//! Avro's binary primitives.

use crate::error::Fault;

/// The bytes not yet read.
pub(super) struct Input<'a>(pub(super) &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub(super) fn long(&mut self) -> Result<i64, Fault> {
        let mut zigzag = 0;
        for index in 0..10 {
            let &byte = self.0.get(index).ok_or_else(truncated)?;
            zigzag |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 && (index < 9 || byte < 2) {
                self.0 = &self.0[index + 1..];
                return Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
        }
        Err(Fault::new("a number is wider than 64 bits"))
    }

    #[inline]
    pub(super) fn int(&mut self) -> Result<i32, Fault> {
        self.long()?.try_into().map_err(|_| Fault::new("an int is wider than 32 bits"))
    }

    #[inline]
    pub(super) fn boolean(&mut self) -> Result<bool, Fault> {
        match self.array()? {
            [0] => Ok(false),
            [1] => Ok(true),
            [byte] => Err(Fault::new(format_args!("{byte} is not a boolean"))),
        }
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub(super) fn fixed(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..len).ok_or_else(truncated)
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let len = self.long()?.try_into().map_err(|_| Fault::new("a length is negative"))?;
        self.fixed(len)
    }

    #[inline]
    pub(super) fn bytes_or_fixed(&mut self, size: Option<usize>) -> Result<&'a [u8], Fault> {
        if let Some(size) = size { self.fixed(size) } else { self.bytes() }
    }

    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<&'a str, Fault> {
        str::from_utf8(self.bytes()?).map_err(|_| Fault::new("a string is not UTF-8"))
    }

    /// Reads an index into a union's branches or an enum's symbols.
    #[inline]
    pub(super) fn one_of<'c, T>(&mut self, choices: &'c [T]) -> Result<&'c T, Fault> {
        let index = self.long()?;
        let choice = usize::try_from(index).ok().and_then(|index| choices.get(index));
        choice.ok_or_else(|| Fault::new(format_args!("the schema has no branch or symbol {index}")))
    }
}

#[cold]
fn truncated() -> Fault {
    Fault::new("the record ends too early")
}

#[inline]
pub(super) fn put_long(value: i64, out: &mut Vec<u8>) {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

#[inline]
pub(super) fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}
