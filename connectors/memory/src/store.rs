//! A store that is a map of maps.

use std::collections::BTreeMap;
use std::ops::Bound;

use parking_lot::RwLock;
use potok_core::Failure;
use potok_core::store::{Store, Update};

type Table = BTreeMap<Vec<u8>, Vec<u8>>;

/// A [`Store`] in memory.
#[derive(Default)]
pub struct MemoryStore(RwLock<BTreeMap<String, Table>>);

impl Store for MemoryStore {
    fn get(&self, table: &str, key: &[u8], value: &mut Vec<u8>) -> Result<bool, Failure> {
        Ok(self.0.read().get(table).and_then(|table| table.get(key)).map(|found| value.clone_from(found)).is_some())
    }

    fn scan(&self, table: &str, from: &[u8], visit: &mut dyn FnMut(&[u8], &[u8]) -> bool) -> Result<(), Failure> {
        if let Some(table) = self.0.read().get(table) {
            table.range::<[u8], _>((Bound::Included(from), Bound::Unbounded)).all(|(key, value)| visit(key, value));
        }
        Ok(())
    }

    fn last_key(&self, table: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.0.read().get(table).and_then(|table| table.keys().next_back().cloned()))
    }

    fn tables(&self) -> Result<BTreeMap<String, u64>, Failure> {
        Ok(self
            .0
            .read()
            .iter()
            .filter(|(_, table)| !table.is_empty())
            .map(|(name, table)| (name.clone(), table.len() as u64))
            .collect())
    }

    fn write(&self, update: &Update, _: bool) -> Result<(), Failure> {
        let mut tables = self.0.write();
        for (name, changes) in update.sorted() {
            let table = tables.entry(name.to_owned()).or_default();
            for (key, value) in changes {
                match value {
                    Some(value) => table.insert(key.to_vec(), value.to_vec()),
                    None => table.remove(key),
                };
            }
        }
        Ok(())
    }

    fn clear(&self) -> Result<(), Failure> {
        self.0.write().clear();
        Ok(())
    }
}
