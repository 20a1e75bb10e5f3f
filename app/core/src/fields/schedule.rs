//! Timers in the order of their due times: the near ones in a heap, the others in the store's index.
//!
//! Every pending timer is in the heap, or in the index at or after the cursor. Both may also hold timers that were
//! cancelled or have fired, so the caller confirms each against its key's own list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::engine::Slot;
use crate::format::entry;
use crate::store::Store;
use crate::{Error, Result};

/// How many timers are read from the index at a time.
const CHUNK: usize = 2_048;

pub(super) struct Schedule {
    heap: BinaryHeap<Reverse<(i64, Slot)>>,
    /// The heap's size after it was last rid of dead timers.
    tidy_size: usize,
    index: String,
    /// The due time and the key in the index from which timers may be missing from the heap.
    cursor: Option<(i64, Vec<u8>)>,
}

impl Schedule {
    pub(super) fn new(table: &str, has_stored: bool) -> Self {
        let cursor = has_stored.then(|| (i64::MIN, Vec::new()));
        Self { heap: BinaryHeap::new(), tidy_size: 0, index: entry::due_index(table), cursor }
    }

    #[inline]
    pub(super) fn add(&mut self, due: i64, slot: Slot) {
        self.heap.push(Reverse((due, slot)));
    }

    pub(super) fn pop(&mut self) {
        self.heap.pop();
    }

    /// No timer is due before this.
    #[inline]
    pub(super) fn lower_bound(&self) -> i64 {
        let in_heap = self.heap.peek().map_or(i64::MAX, |Reverse((due, _))| *due);
        self.cursor.as_ref().map_or(in_heap, |(due, _)| in_heap.min(*due))
    }

    /// No timer is due after this.
    pub(super) fn upper_bound(&self, store: &dyn Store) -> Result<i64> {
        let stored = store.last_key(&self.index).map_err(Error::retry)?.and_then(|key| entry::from_ordered(&key));
        Ok(self.heap.iter().map(|Reverse((due, _))| *due).chain(stored).max().unwrap_or(i64::MIN))
    }

    /// The earliest pending timer in the heap.
    pub(super) fn first(&mut self, is_pending: impl Fn(i64, Slot) -> bool) -> Option<(i64, Slot)> {
        loop {
            let Reverse((due, slot)) = *self.heap.peek()?;
            if is_pending(due, slot) {
                return Some((due, slot));
            }
            self.heap.pop();
        }
    }

    /// Whether the index may have a timer that is due by `until` and before the heap's first.
    pub(super) fn store_comes_first(&self, first: Option<i64>, until: i64) -> bool {
        self.cursor.as_ref().is_some_and(|(due, _)| *due <= until && first.is_none_or(|first| *due < first))
    }

    /// The due time and key of the next timers in the index, which the caller must add.
    pub(super) fn read_more(&mut self, store: &dyn Store) -> Result<Vec<(i64, Vec<u8>)>> {
        let Some((due, key)) = &self.cursor else { return Ok(Vec::new()) };
        let mut timers = Vec::new();
        let mut collect = |entry: &[u8], _: &[u8]| {
            timers.extend(entry::from_ordered(entry).map(|due| (due, entry[size_of::<i64>()..].to_vec())));
            timers.len() <= CHUNK
        };
        store.scan(&self.index, &[&entry::ordered(*due)[..], key].concat(), &mut collect).map_err(Error::retry)?;
        self.cursor = if timers.len() > CHUNK { timers.pop() } else { None };
        Ok(timers)
    }

    /// Notes that a timer with this due time is now in the index alone.
    pub(super) fn leave_to_store(&mut self, due: i64) {
        if self.cursor.as_ref().is_none_or(|(cursor, _)| due <= *cursor) {
            self.cursor = Some((due, Vec::new()));
        }
    }

    /// Drops dead timers from the heap, if it has doubled or this is `forced`.
    pub(super) fn tidy(&mut self, forced: bool, is_pending: impl Fn(i64, Slot) -> bool) {
        if forced || self.heap.len() > 2 * self.tidy_size + CHUNK {
            let mut timers = std::mem::take(&mut self.heap).into_vec();
            timers.retain(|&Reverse((due, slot))| is_pending(due, slot));
            timers.sort_unstable_by(|a, b| b.cmp(a));
            timers.dedup();
            (self.tidy_size, self.heap) = (timers.len(), timers.into());
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.heap.len() * size_of::<(i64, Slot)>()
    }
}
