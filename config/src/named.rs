//! Maps that keep the file's order and the place of each key.

use crate::{Located, Place};

/// A map in file order, whose keys are distinct and know their places.
#[derive(Debug, Clone)]
pub struct Named<T>(pub(crate) Vec<(Located<String>, T)>);

impl<T> Named<T> {
    /// The entries, in file order.
    pub fn iter(&self) -> impl Iterator<Item = (&Located<String>, &T)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The value with this name.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.get_entry(name).map(|(_, value)| value)
    }

    /// The key and the value with this name.
    pub fn get_entry(&self, name: &str) -> Option<(&Located<String>, &T)> {
        self.iter().find(|(key, _)| key.value == name)
    }

    /// The keys, in file order.
    pub fn keys(&self) -> impl Iterator<Item = &Located<String>> {
        self.0.iter().map(|(key, _)| key)
    }

    /// The values, in file order.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, value)| value)
    }

    /// The values, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    /// The value with this name, which is added at the end, with no place, if there is none.
    pub fn get_or_insert_with(&mut self, name: &str, make: impl FnOnce() -> T) -> &mut T {
        let found = self.keys().position(|key| key.value == name);
        let index = found.unwrap_or_else(|| {
            self.0.push((Located::new(name.to_owned(), Place::default()), make()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    /// Replaces the value with this name, or adds it at the end.
    pub fn set(&mut self, name: Located<String>, value: T) {
        match self.0.iter_mut().find(|(key, _)| key.value == name.value) {
            Some(entry) => entry.1 = value,
            None => self.0.push((name, value)),
        }
    }

    /// Removes the entries from this index on, and returns them.
    #[must_use]
    pub fn split_off(&mut self, index: usize) -> Self {
        Self(self.0.split_off(index))
    }

    /// Removes the entries for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut T) -> bool) {
        self.0.retain_mut(|(key, value)| keep(key, value));
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}
