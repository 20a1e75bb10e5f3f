//! Many entries for each key, each loaded, journalled and written on its own. Maps and lists are built on this.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::table::{Table, decode, weight};
use super::{Binding, EntrySink, Part, Settle};
use crate::engine::{Context, Slot};
use crate::format::entry::{self, NEVER};
use crate::plan::TablePlan;
use crate::{At, Message, Result};

/// What a tree's node, a subkey and an allocator's rounding add to an entry.
const ENTRY_OVERHEAD: usize = 96;
/// What a key's tree and set take before they hold anything.
const SHELF_OVERHEAD: usize = 768;

/// A value and its expiry.
type Held<V> = (V, i64);

/// One key's entries in memory.
struct Shelf<V> {
    live: BTreeMap<Vec<u8>, Held<V>>,
    /// Subkeys that changed, by the batch that last did it. Until the store has them they hide its entries.
    changed: HashMap<Vec<u8>, u64>,
    /// Whether `live` has every entry.
    complete: bool,
}

impl<V> Default for Shelf<V> {
    fn default() -> Self {
        Self { live: BTreeMap::new(), changed: HashMap::default(), complete: false }
    }
}

struct Undo<V> {
    slot: Slot,
    subkey: Vec<u8>,
    held: Option<Held<V>>,
}

pub(super) struct Entries<V> {
    pub(super) table: Table,
    shelves: HashMap<Slot, Shelf<V>>,
    /// Every write of the open epoch, of which `kept` are from earlier batches; and those of the closed one.
    open: Vec<Undo<V>>,
    kept: usize,
    closed: Vec<Undo<V>>,
    /// The last batch that a checkpoint covered.
    saved: u64,
    /// The entries in all shelves, and a running mean of a value's heap memory.
    count: usize,
    mean_weight: usize,
}

impl<V: Message> Entries<V> {
    pub(super) fn new(binding: &Binding<'_>, table: &Arc<TablePlan>) -> Self {
        let (table, shelves) = (Table::new(binding, table), HashMap::default());
        Self { table, shelves, open: Vec::new(), kept: 0, closed: Vec::new(), saved: 0, count: 0, mean_weight: 0 }
    }

    /// The entry, expired or not.
    pub(super) fn held(&mut self, at: At<'_>, subkey: &[u8]) -> Option<&mut Held<V>> {
        let shelf = self.shelves.entry(at.turn.stamp.slot).or_default();
        if !shelf.complete && !shelf.live.contains_key(subkey) && !shelf.changed.contains_key(subkey) {
            match self.table.load(at, subkey) {
                Ok(Some(found)) => {
                    shelf.live.insert(subkey.to_vec(), (found.value, found.expires));
                    self.count += 1;
                    self.mean_weight = (7 * self.mean_weight + weight::<V>(found.length) as usize).div_ceil(8);
                }
                Ok(None) => {}
                Err(error) => at.cx.fail(error.blame(at.turn.stamp)),
            }
        }
        shelf.live.get_mut(subkey)
    }

    /// The entry, which is deleted if it has expired.
    pub(super) fn get(&mut self, at: At<'_>, subkey: &[u8]) -> Option<&V> {
        let now = self.table.now(at);
        if self.held(at, subkey)?.1 <= now {
            self.put(at, subkey, None);
        }
        self.held(at, subkey).map(|(value, _)| &*value)
    }

    /// Sets or deletes the entry, and returns what it held unless that had expired.
    pub(super) fn put(&mut self, at: At<'_>, subkey: &[u8], held: Option<Held<V>>) -> Option<V> {
        if self.held(at, subkey).is_none() && held.is_none() {
            return None;
        }
        let slot = at.turn.stamp.slot;
        let old = self.replace(slot, subkey.to_vec(), held);
        let changed = &mut self.shelves.entry(slot).or_default().changed;
        self.count += usize::from(changed.insert(subkey.to_vec(), at.cx.batch).is_none());
        self.open.push(Undo { slot, subkey: subkey.to_vec(), held: old.clone() });
        old.filter(|(_, expires)| *expires > self.table.now(at)).map(|(value, _)| value)
    }

    fn replace(&mut self, slot: Slot, subkey: Vec<u8>, held: Option<Held<V>>) -> Option<Held<V>> {
        let live = &mut self.shelves.entry(slot).or_default().live;
        self.count += usize::from(held.is_some());
        let old = match held {
            Some(held) => live.insert(subkey, held),
            None => live.remove(&subkey),
        };
        self.count -= usize::from(old.is_some());
        old
    }

    /// The key's entries that have not expired, in order. They are all brought into memory.
    pub(super) fn all(&mut self, at: At<'_>) -> impl DoubleEndedIterator<Item = (&[u8], &V)> {
        self.range(at, (Bound::Unbounded, Bound::Unbounded))
    }

    /// Those of them whose subkeys are in a range, which does not end before it starts.
    pub(super) fn range(
        &mut self,
        at: At<'_>,
        range: (Bound<Vec<u8>>, Bound<Vec<u8>>),
    ) -> impl DoubleEndedIterator<Item = (&[u8], &V)> {
        let shelf = self.shelves.entry(at.turn.stamp.slot).or_default();
        if !shelf.complete {
            let (plan, mut decoded) = (self.table.plan.clone(), Ok(()));
            let scanned = self.table.scan(at, |subkey, value| {
                if !shelf.live.contains_key(subkey) && !shelf.changed.contains_key(subkey) {
                    decoded = decode(&plan.label, at.key(), None, value).map(|found| {
                        shelf.live.extend(found.map(|found| (subkey.to_vec(), (found.value, found.expires))));
                        self.count += 1;
                    });
                }
                decoded.is_ok()
            });
            match scanned.and(decoded) {
                Ok(()) => shelf.complete = true,
                Err(error) => at.cx.fail(error.blame(at.turn.stamp)),
            }
        }
        let now = self.table.now(at);
        shelf
            .live
            .range(range)
            .filter(move |(_, (_, expires))| *expires > now)
            .map(|(key, (value, _))| (&key[..], value))
    }

    fn write(
        table: &mut Table,
        key: &[u8],
        subkey: &[u8],
        held: Option<&Held<V>>,
        out: &mut dyn EntrySink,
    ) -> Result<usize> {
        let (table, value) = table.encode(held.map(|held| &held.0), held.map_or(NEVER, |held| held.1))?;
        out.put(table, key, subkey, value).map(|()| value.map_or(0, <[u8]>::len))
    }
}

impl<V: Message> Part for Entries<V> {
    fn sweep(&mut self, cx: &mut Context) -> Result {
        for (slot, subkey) in self.table.overdue(cx)? {
            self.get(At { turn: cx.upkeep_turn(slot), cx }, &subkey);
        }
        Ok(())
    }

    fn settle(&mut self, how: Settle, _: &Context) {
        let undone = match how {
            Settle::KeepBatch => Vec::new(),
            Settle::Confirm => return self.closed.clear(),
            Settle::UndoBatch => self.open.split_off(self.kept),
            Settle::UndoEpochs => self.closed.drain(..).chain(self.open.drain(..)).collect(),
        };
        for undo in undone.into_iter().rev() {
            self.replace(undo.slot, undo.subkey, undo.held);
        }
        self.kept = self.open.len();
    }

    fn pending(&self) -> usize {
        self.open.len() * (size_of::<Undo<V>>() + ENTRY_OVERHEAD + self.mean_weight)
    }

    fn write_batch(&mut self, cx: &Context, scales: &mut dyn EntrySink) -> Result {
        self.open[self.kept..].iter().try_for_each(|Undo { slot, subkey, .. }| {
            let held = self.shelves[slot].live.get(subkey);
            Self::write(&mut self.table, cx.keys.get(*slot), subkey, held, scales).map(drop)
        })
    }

    fn close_epoch(&mut self, cx: &Context, changelog: &mut dyn EntrySink) -> Result {
        std::mem::swap(&mut self.open, &mut self.closed);
        self.kept = 0;
        let mut seen = HashSet::default();
        for first in self.closed.iter().filter(|undo| seen.insert((undo.slot, &undo.subkey))) {
            let held = self.shelves[&first.slot].live.get(&first.subkey);
            if held.is_some() || first.held.is_some() {
                let length = Self::write(&mut self.table, cx.keys.get(first.slot), &first.subkey, held, changelog)?;
                self.mean_weight = (7 * self.mean_weight + weight::<V>(length) as usize).div_ceil(8);
            }
        }
        Ok(())
    }

    fn checkpoint(&mut self, cx: &Context, store: &mut dyn EntrySink) -> Result {
        for (&slot, shelf) in &self.shelves {
            for subkey in shelf.changed.iter().filter(|(_, batch)| **batch > self.saved).map(|(subkey, _)| subkey) {
                Self::write(&mut self.table, cx.keys.get(slot), subkey, shelf.live.get(subkey), store)?;
            }
        }
        self.saved = cx.batch;
        Ok(())
    }

    fn holds(&mut self, at: At<'_>) -> bool {
        let now = self.table.now(at);
        let shelf = self.shelves.entry(at.turn.stamp.slot).or_default();
        let mut found = shelf.live.values().any(|(_, expires)| *expires > now);
        if !found && !shelf.complete {
            let scanned = self.table.scan(at, |subkey, value| {
                let expired = entry::split_header(value).is_ok_and(|(expires, _)| expires <= now);
                found = !expired && !shelf.changed.contains_key(subkey);
                !found
            });
            scanned.unwrap_or_else(|error| at.cx.fail(error));
        }
        found
    }

    fn mark_used(&self, used: &mut [bool]) {
        for (&slot, shelf) in &self.shelves {
            used[slot as usize] |= !shelf.live.is_empty() || shelf.changed.values().any(|batch| *batch > self.saved);
        }
    }

    fn forget(&mut self, slots: &[Slot], evicting: bool) {
        slots.iter().for_each(|slot| drop(self.shelves.remove(slot)));
        for shelf in self.shelves.values_mut() {
            shelf.changed.retain(|_, batch| *batch > self.saved);
            // A busy key is never evicted whole, and its entries alone may outgrow memory.
            if evicting {
                shelf.live.retain(|subkey, _| shelf.changed.contains_key(subkey));
                shelf.complete = false;
            }
        }
        self.count = self.shelves.values().map(|shelf| shelf.live.len() + shelf.changed.len()).sum();
    }

    fn memory(&self, _: &Context) -> usize {
        self.shelves.len() * SHELF_OVERHEAD + self.count * (size_of::<Held<V>>() + ENTRY_OVERHEAD + self.mean_weight)
    }
}

/// Implements [`Part`] for a type whose fields are parts, after the methods that are given.
macro_rules! forward_part {
    ($($field:ident),+) => {
        fn settle(&mut self, how: $crate::fields::Settle, cx: &$crate::engine::Context) {
            $(self.$field.settle(how, cx);)+
        }

        fn pending(&self) -> usize {
            0 $(+ self.$field.pending())+
        }

        fn write_batch(&mut self, cx: &$crate::engine::Context, out: &mut dyn $crate::fields::EntrySink) -> $crate::Result {
            [$(self.$field.write_batch(cx, out)),+].into_iter().collect()
        }

        fn close_epoch(&mut self, cx: &$crate::engine::Context, out: &mut dyn $crate::fields::EntrySink) -> $crate::Result {
            // Every part closes, so that all of them agree on what to undo.
            [$(self.$field.close_epoch(cx, out)),+].into_iter().collect()
        }

        fn checkpoint(&mut self, cx: &$crate::engine::Context, out: &mut dyn $crate::fields::EntrySink) -> $crate::Result {
            [$(self.$field.checkpoint(cx, out)),+].into_iter().collect()
        }

        fn mark_used(&self, used: &mut [bool]) {
            $(self.$field.mark_used(used);)+
        }

        fn forget(&mut self, slots: &[$crate::engine::Slot], evicting: bool) {
            $(self.$field.forget(slots, evicting);)+
        }

        fn memory(&self, cx: &$crate::engine::Context) -> usize {
            0 $(+ self.$field.memory(cx))+
        }
    };
}
pub(super) use forward_part;
