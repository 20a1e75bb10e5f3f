//! Scratch data.

use std::ops::{Deref, DerefMut};

use super::{Binding, Field, FieldKind, Part};

/// Data that belongs to one task in one process, such as a buffer or a cache. It starts as the default and derefs to
/// `T`. It is not stored, and not taken back when work is done again.
pub struct Local<T>(T);

impl<T> Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Local<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Default + Send> Field for Local<T> {
    fn kind() -> FieldKind {
        FieldKind::Plain
    }

    fn bind(_: &Binding<'_>, _: usize) -> Self {
        Self(T::default())
    }
}

impl<T: Send> Part for Local<T> {}
