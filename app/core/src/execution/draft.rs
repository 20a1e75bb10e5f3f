//! A record on its way through a pipeline.

use std::ops::Deref;

/// A record and the changes that were collected for it. It derefs to the record as they leave it, and cannot be written
/// through.
pub struct Draft<R> {
    pub(super) original: R,
    /// A copy, once a segment has run that may change it.
    pub(super) changed: Option<R>,
}

impl<R> Draft<R> {
    pub(super) fn new(original: R) -> Self {
        Self { original, changed: None }
    }

    /// The record as the start made it.
    pub fn original(&self) -> &R {
        &self.original
    }

    /// The record with all of its changes.
    pub fn apply(self) -> R {
        self.changed.unwrap_or(self.original)
    }
}

impl<R: Clone> Draft<R> {
    pub(super) fn edit(&mut self) -> &mut R {
        self.changed.get_or_insert_with(|| self.original.clone())
    }
}

impl<R> Deref for Draft<R> {
    type Target = R;

    fn deref(&self) -> &R {
        self.changed.as_ref().unwrap_or(&self.original)
    }
}
