//! A record's headers as one run of bytes: each name, then its value.

use super::{put_bytes, take_bytes};

/// A record's headers. Names can repeat, and a value can be null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Headers<'a>(&'a [u8]);

impl<'a> Headers<'a> {
    /// Appends a header to bytes that [`Headers::from_bytes`] can read.
    pub fn append(out: &mut Vec<u8>, name: &[u8], value: Option<&[u8]>) {
        put_bytes(out, Some(name));
        put_bytes(out, value);
    }

    /// Reads what [`Headers::append`] wrote.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The encoded headers.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Each name and value, in order.
    pub fn iter(self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> {
        let mut rest = self.0;
        std::iter::from_fn(move || Some((take_bytes(&mut rest)??, take_bytes(&mut rest)?)))
    }

    /// The value of the last header of this name.
    pub fn get(self, name: &str) -> Option<&'a [u8]> {
        self.iter().filter(|(each, _)| *each == name.as_bytes()).last()?.1
    }

    /// The headers before the last of this name, and those from it on.
    pub(super) fn split_at_last(self, name: &str) -> Option<(Self, Self)> {
        let (mut rest, mut found) = (self.0, None);
        loop {
            let start = self.0.len() - rest.len();
            let Some((each, _)) = take_bytes(&mut rest).zip(take_bytes(&mut rest)) else { break };
            found = if each == Some(name.as_bytes()) { Some(start) } else { found };
        }
        found.map(|start| (Self(&self.0[..start]), Self(&self.0[start..])))
    }

    /// Writes these headers without any of this name, and then `value` under it, if there is one.
    pub(crate) fn replace_into(self, name: &str, value: Option<&[u8]>, out: &mut Vec<u8>) {
        for (each, value) in self.iter().filter(|(each, _)| *each != name.as_bytes()) {
            Self::append(out, each, value);
        }
        if value.is_some() {
            Self::append(out, name.as_bytes(), value);
        }
    }
}
