//! How large a batch is worth trying, given how lately inputs have been bad.
//!
//! A failure takes its whole batch back. With batches a quarter as long as the runs of good inputs, the work that is
//! lost stays a fixed part of all work, whatever the share of bad records.

/// A run of good inputs after which earlier failures no longer count.
const LONG: usize = 1 << 30;

pub(super) struct Pace {
    /// The good inputs since the last bad one, and between that and the one before.
    clean: usize,
    gap: usize,
    /// A bad input is known to be among this many that come next.
    suspects: Option<usize>,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { clean: LONG, gap: LONG, suspects: None }
    }

    /// The most inputs, or timers and visits, for a batch.
    pub(super) fn most(&self) -> usize {
        (self.gap.max(self.clean) / 4).max(1)
    }

    /// The most inputs for a batch that has not failed yet. It halves the suspects.
    pub(super) fn most_inputs(&self) -> usize {
        self.suspects.map_or(self.most(), |suspects| suspects.div_ceil(2))
    }

    pub(super) fn suspect(&mut self, inputs: usize) {
        self.suspects = Some(inputs);
    }

    pub(super) fn note_good(&mut self, inputs: usize, wakes: usize) {
        self.clean = (self.clean + inputs + wakes).min(LONG);
        self.suspects = self.suspects.and_then(|suspects| suspects.checked_sub(inputs)).filter(|left| *left > 0);
    }

    pub(super) fn note_bad(&mut self) {
        *self = Self { clean: 0, gap: self.clean, suspects: None };
    }
}
