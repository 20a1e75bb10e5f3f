//! What travels beside a value inside a batch.

use super::Slot;

/// Where a message stands in its batch, and what it inherits.
///
/// A batch of `n` inputs has `n + 1` steps. In step `i` the watermarks move to where they are when input `i` is next,
/// and timers fire, with order `2i`; then that input is handled, with order `2i + 1`. The last step has no input. So
/// what happens to a message does not depend on where batches end.
#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    pub(crate) time: i64,
    /// The watermarks of the stage's inputs count as no later than this until the message is handled: it is where they
    /// were when the timer behind it became due.
    pub(crate) cap: i64,
    /// A hash of each stream and sequence number between the origin and here; 0 at the origin.
    pub(crate) path: u64,
    pub(crate) slot: Slot,
    /// An index into the batch's origins.
    pub(crate) origin: u32,
    pub(crate) order: u32,
    /// One more than an index into the batch's extras; 0 for none.
    pub(crate) extra: u32,
}

impl Stamp {
    #[inline]
    pub(crate) fn step(&self) -> usize {
        self.order as usize / 2
    }

    /// The stamp of this message's child number `sequence` on the stream with this salt. Message ids are made of the
    /// result, so the formula must never change.
    #[inline]
    pub(crate) fn child(self, salt: u64, sequence: u32) -> Self {
        let mixed = (self.path ^ salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        Self { path: mixed.wrapping_add(u64::from(sequence)).wrapping_mul(0xbf58_476d_1ce4_e5b9), ..self }
    }
}

/// What caused a message.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Origin {
    /// A record in an inbox.
    Record {
        input: u32,
        record: u32,
    },
    Wake(Wake),
}

/// A timer, a visit or the sync hook of a node, at a time or an epoch that sets it apart from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Wake {
    pub(crate) node: u32,
    pub(crate) port: u32,
    pub(crate) when: i64,
    pub(crate) slot: Slot,
}

/// The ways in which few messages differ from their origin.
#[derive(Debug, Clone, Default)]
pub(crate) struct Extra {
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) headers: Option<Vec<u8>>,
    /// A hash of the id suffixes that functions chose.
    pub(crate) suffix: u128,
    pub(crate) undistributed: bool,
    /// The `extra` of the parent, by which a tracer finds the merges behind it.
    pub(crate) inherits: u32,
}
