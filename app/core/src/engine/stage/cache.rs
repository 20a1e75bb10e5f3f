//! A stage's cached state: its size, its checkpoints and its eviction.

use super::Stage;
use crate::engine::outbox::Checkpoint;
use crate::engine::{Fault, Slot};

impl Stage {
    pub(in crate::engine) fn memory(&mut self) -> usize {
        let mut memory = self.cx.keys.memory();
        self.for_parts(|part, cx| memory += part.memory(cx));
        memory
    }

    pub(in crate::engine) fn checkpoint(&mut self, into: &mut Checkpoint) -> Result<(), Fault> {
        self.parts(|part, cx| part.checkpoint(cx, into)).map_err(|error| self.node_fault(error))?;
        self.saved = self.cx.batch;
        self.open_epoch(self.cx.epoch);
        Ok(())
    }

    /// Drops the keys that hold nothing, here or in the store, and have no uncommitted change. No epoch may be closed,
    /// and no checkpoint under way. Unless it is `forced`, it waits until there may be many.
    pub(in crate::engine) fn tidy(&mut self, forced: bool) {
        if forced || self.cx.keys.has_grown() {
            let mut used = vec![false; self.cx.keys.slots()];
            self.for_parts(|part, _| part.mark_used(&mut used));
            let committed = if forced { self.saved } else { self.cx.first_batch - 1 };
            let slots = self.cx.keys.untouched_since(committed).map(|(_, slot)| slot);
            self.forget(slots.filter(|slot| !used[*slot as usize]).collect(), false);
        }
    }

    /// Drops the least recently used keys, until this share is left. Only a key that no batch has used since the last
    /// checkpoint can go: the store has all that it holds.
    pub(in crate::engine) fn evict(&mut self, keep: f64) {
        let mut cold: Vec<_> = self.cx.keys.untouched_since(self.saved).collect();
        let excess = (self.cx.keys.len() as f64 * (1.0 - keep)).ceil() as usize;
        if excess < cold.len() {
            cold.select_nth_unstable(excess);
            cold.truncate(excess);
        }
        self.cx.has_evicted = true;
        self.forget(cold.into_iter().map(|(_, slot)| slot).collect(), true);
    }

    fn forget(&mut self, mut slots: Vec<Slot>, evicting: bool) {
        slots.sort_unstable();
        self.for_parts(|part, _| part.forget(&slots, evicting));
        self.cx.keys.remove(&slots);
    }
}
