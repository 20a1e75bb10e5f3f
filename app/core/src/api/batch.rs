//! Several inputs at once.

use super::at::{At, Turn};
use super::error::Result;
use crate::engine::Context;

/// Inputs in the order of their arrival, each with its [`At`]. It is never empty at first.
pub struct Batch<'a, T> {
    pub(crate) inputs: std::vec::Drain<'a, (T, Turn)>,
    pub(crate) cx: &'a Context,
}

impl<'a, T> Batch<'a, T> {
    /// The inputs that are left, without taking them.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator {
        self.inputs.as_slice().iter().map(|(value, _)| value)
    }

    /// The inputs that are left and where each is, without taking them.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&T, At<'a>)> + ExactSizeIterator {
        self.inputs.as_slice().iter().map(|(value, turn)| (value, At { turn: *turn, cx: self.cx }))
    }

    /// Handles the inputs one at a time. An error is blamed on the input that was being handled.
    pub fn each(mut self, mut handle: impl FnMut(T, At<'a>) -> Result) -> Result {
        self.try_for_each(|(value, at)| handle(value, at).map_err(|error| error.blame(at.turn.stamp)))
    }
}

impl<'a, T> Iterator for Batch<'a, T> {
    type Item = (T, At<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        self.inputs.next().map(|(value, turn)| (value, At { turn, cx: self.cx }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inputs.size_hint()
    }
}

impl<T> ExactSizeIterator for Batch<'_, T> {}
