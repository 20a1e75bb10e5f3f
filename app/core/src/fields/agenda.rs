//! A priority queue for timers. A heap of them all would miss the cache at each level, so only the earliest are in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::engine::Slot;

/// A due time and a key.
type Entry = (i64, Slot);

/// This many are put in order at least, or one part in [`PARTS`] of all.
const LEAST: usize = 256;
const PARTS: usize = 8;

pub(super) struct Agenda {
    /// The earliest, the very earliest last; and those that were added before the horizon since.
    near: Vec<Entry>,
    early: BinaryHeap<Reverse<Entry>>,
    /// None of those is due after this, and none of `far` before it.
    horizon: i64,
    far: Vec<Entry>,
}

impl Default for Agenda {
    fn default() -> Self {
        Self { near: Vec::new(), early: BinaryHeap::new(), horizon: i64::MIN, far: Vec::new() }
    }
}

impl Agenda {
    #[inline]
    pub(super) fn add(&mut self, entry: Entry) {
        if entry.0 >= self.horizon {
            return self.far.push(entry);
        }
        self.early.push(Reverse(entry));
        if self.early.len() > LEAST + self.near.len() + self.far.len() / PARTS {
            self.mix();
        }
    }

    /// Nothing is due before this.
    #[inline]
    pub(super) fn lower_bound(&self) -> i64 {
        self.earliest().map_or(if self.far.is_empty() { i64::MAX } else { self.horizon }, |(due, _)| due)
    }

    #[inline]
    pub(super) fn first(&mut self) -> Option<Entry> {
        self.earliest().or_else(|| self.refill())
    }

    /// Removes what [`Agenda::first`] has returned.
    #[inline]
    pub(super) fn pop(&mut self) {
        if self.near.last().copied() == self.earliest() {
            self.near.pop();
        } else {
            self.early.pop();
        }
    }

    /// Those that are in order, the earliest first.
    pub(super) fn near(&self) -> impl Iterator<Item = Entry> {
        self.near.iter().rev().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Entry> {
        self.near.iter().chain(self.early.iter().map(|Reverse(entry)| entry)).chain(&self.far).copied()
    }

    pub(super) fn len(&self) -> usize {
        self.near.len() + self.early.len() + self.far.len()
    }

    /// Keeps one of each entry that is wanted.
    pub(super) fn retain(&mut self, wanted: impl Fn(&Entry) -> bool) {
        self.mix();
        self.far.retain(wanted);
        self.far.sort_unstable();
        self.far.dedup();
    }

    #[inline]
    fn earliest(&self) -> Option<Entry> {
        match (self.near.last(), self.early.peek()) {
            (Some(near), Some(Reverse(early))) => Some(*near.min(early)),
            (near, early) => near.or(early.map(|Reverse(early)| early)).copied(),
        }
    }

    fn mix(&mut self) {
        self.far.extend(self.near.drain(..).chain(self.early.drain().map(|Reverse(entry)| entry)));
        self.horizon = i64::MIN;
    }

    #[cold]
    fn refill(&mut self) -> Option<Entry> {
        let later = self.far.len().saturating_sub(LEAST.max(self.far.len() / PARTS));
        if later > 0 {
            self.far.select_nth_unstable_by_key(later, |entry| Reverse(*entry));
        }
        self.near.extend(self.far.drain(later..));
        self.near.sort_unstable_by_key(|entry| Reverse(*entry));
        self.horizon = self.near.first()?.0;
        self.near.last().copied()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_sorted_set() {
        let (mut random, mut agenda, mut model) = (fastrand::Rng::with_seed(3), Agenda::default(), BTreeSet::new());
        for slot in 0..200_000 {
            // It grows and shrinks in turn, and due times lie close together or far apart.
            if random.u32(..10) < [8, 2][slot as usize / 10_000 % 2] {
                let entry = (random.i64(0..[3, 1 << 40][slot as usize / 30_000 % 2]), slot);
                agenda.add(entry);
                model.insert(entry);
            } else if let Some(first) = agenda.first() {
                assert_eq!(Some(first.0), model.first().map(|(due, _)| *due));
                assert!(model.remove(&first));
                agenda.pop();
            }
            if slot % 45_000 == 0 {
                agenda.retain(|(due, _)| due % 2 == 0);
                model.retain(|(due, _)| due % 2 == 0);
            }
            assert!(agenda.lower_bound() <= model.first().map_or(i64::MAX, |(due, _)| *due));
            assert_eq!(agenda.len(), model.len());
        }
    }
}
