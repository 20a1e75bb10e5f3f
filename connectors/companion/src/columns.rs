//! Writing and reading the protocol's columns.

use crate::protocol::Values;

const ABSENT: i32 = -1;

impl Values {
    /// Adds a value.
    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        self.lengths.extend_from_slice(&value.map_or(ABSENT, |value| value.len() as i32).to_le_bytes());
        self.data.extend_from_slice(value.unwrap_or_default());
    }

    /// Adds the value that `write` appends.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.data.len();
        write(&mut self.data);
        self.lengths.extend_from_slice(&((self.data.len() - start) as i32).to_le_bytes());
    }

    /// The values, unless their lengths do not add up to their bytes.
    pub fn read(&self) -> Option<impl ExactSizeIterator<Item = Option<&[u8]>>> {
        let lengths = numbers(&self.lengths, i32::from_le_bytes)?;
        let add = |sum: usize, length| {
            if length == ABSENT { Some(sum) } else { sum.checked_add(usize::try_from(length).ok()?) }
        };
        let mut rest = &self.data[..];
        (lengths.clone().try_fold(0, add)? == rest.len())
            .then(|| lengths.map(move |length| rest.split_off(..usize::try_from(length).ok()?)))
    }
}

/// A column's numbers, unless it ends inside one.
pub(crate) fn numbers<const N: usize, T>(
    column: &[u8],
    read: impl Fn([u8; N]) -> T + Clone,
) -> Option<impl ExactSizeIterator<Item = T> + Clone> {
    let (whole, rest) = column.as_chunks::<N>();
    rest.is_empty().then(|| whole.iter().copied().map(read))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_and_lengths_that_do_not_add_up_are_refused() {
        let (mut values, all) = (Values::default(), [Some(&b"ab"[..]), None, Some(b"")]);
        all.into_iter().for_each(|value| values.push(value));
        assert_eq!(values.read().unwrap().collect::<Vec<_>>(), all);
        for lengths in [&[1, 0, 0, 0][..], &[3, 0, 0, 0], &[2, 0, 0], &[4, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff]] {
            assert!(Values { lengths: lengths.to_vec(), ..values.clone() }.read().is_none());
        }
    }
}
