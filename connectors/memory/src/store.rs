//! A store that is a map of maps, and a disk of such stores.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use potok_core::Failure;
use potok_core::store::{Store, Stores, Update};

type Table = BTreeMap<Vec<u8>, Vec<u8>>;
/// A table and a key.
type Entry = (String, Vec<u8>);

/// A [`Store`] in memory.
#[derive(Default)]
pub struct MemoryStore {
    tables: RwLock<BTreeMap<String, Table>>,
    /// What each entry held before its first change since the last durable write.
    durable: Mutex<BTreeMap<Entry, Option<Vec<u8>>>>,
}

fn set(table: &mut Table, key: &[u8], value: Option<&[u8]>) -> Option<Vec<u8>> {
    match value {
        Some(value) => table.insert(key.to_vec(), value.to_vec()),
        None => table.remove(key),
    }
}

impl MemoryStore {
    fn after_crash(&self) -> Self {
        let mut tables = self.tables.read().clone();
        for ((table, key), value) in &*self.durable.lock() {
            set(tables.entry(table.clone()).or_default(), key, value.as_deref());
        }
        Self { tables: RwLock::new(tables), durable: Mutex::default() }
    }
}

impl Store for MemoryStore {
    fn get(&self, table: &str, key: &[u8], value: &mut Vec<u8>) -> Result<bool, Failure> {
        Ok(self
            .tables
            .read()
            .get(table)
            .and_then(|table| table.get(key))
            .map(|found| value.clone_from(found))
            .is_some())
    }

    fn scan(&self, table: &str, from: &[u8], visit: &mut dyn FnMut(&[u8], &[u8]) -> bool) -> Result<(), Failure> {
        if let Some(table) = self.tables.read().get(table) {
            table.range::<[u8], _>((Bound::Included(from), Bound::Unbounded)).all(|(key, value)| visit(key, value));
        }
        Ok(())
    }

    fn last_key(&self, table: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.tables.read().get(table).and_then(|table| table.keys().next_back().cloned()))
    }

    fn tables(&self) -> Result<BTreeMap<String, u64>, Failure> {
        Ok(self
            .tables
            .read()
            .iter()
            .filter(|(_, table)| !table.is_empty())
            .map(|(name, table)| (name.clone(), table.len() as u64))
            .collect())
    }

    fn write(&self, update: &Update, durable: bool) -> Result<(), Failure> {
        let (mut tables, mut before) = (self.tables.write(), self.durable.lock());
        for (name, changes) in update.sorted() {
            let table = tables.entry(name.to_owned()).or_default();
            for (key, value) in changes {
                let old = set(table, key, value);
                if !durable {
                    before.entry((name.to_owned(), key.to_vec())).or_insert(old);
                }
            }
        }
        if durable {
            before.clear();
        }
        Ok(())
    }

    fn clear(&self) -> Result<(), Failure> {
        self.tables.write().clear();
        self.durable.lock().clear();
        Ok(())
    }
}

/// [`Stores`] in memory, which outlast the runs that open them.
#[derive(Default)]
pub struct MemoryDisk(Mutex<BTreeMap<String, Arc<MemoryStore>>>);

impl MemoryDisk {
    /// A copy of what would be left if the machine failed now: each store as of its last durable write.
    pub fn after_crash(&self) -> Self {
        let stores = self.0.lock();
        Self(Mutex::new(stores.iter().map(|(name, store)| (name.clone(), Arc::new(store.after_crash()))).collect()))
    }
}

impl Stores for MemoryDisk {
    fn open(&self, name: &str, _: usize) -> Result<Arc<dyn Store>, Failure> {
        Ok(self.0.lock().entry(name.to_owned()).or_default().clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_takes_back_what_came_after_the_last_durable_write() -> Result<(), Failure> {
        let disk = MemoryDisk::default();
        let writes = [
            ("a", Some("1"), false),
            ("b", Some("2"), true),
            ("a", None, false),
            ("a", Some("3"), false),
            ("c", Some("4"), false),
        ];
        for (key, value, durable) in writes {
            let mut update = Update::default();
            update.put("table", key.as_bytes(), value.map(str::as_bytes));
            disk.open("store", 0)?.write(&update, durable)?;
        }
        let content = |disk: &MemoryDisk| {
            let mut content = Vec::new();
            let mut visit = |key: &[u8], value: &[u8]| {
                content.extend([key, value].concat());
                true
            };
            disk.open("store", 0)?.scan("table", &[], &mut visit).map(|()| content)
        };
        assert_eq!(content(&disk)?, b"a3b2c4");
        assert_eq!(content(&disk.after_crash())?, b"a1b2");
        Ok(())
    }
}
