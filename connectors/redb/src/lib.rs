//! Potok's local state store on redb: one file for each store, holding raw bytes.

mod file;
mod filter;
mod sums;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use potok_core::Failure;
use potok_core::store::{self, Store, Stores, Update};
use redb::{
    Database, Durability, ReadOnlyTable, ReadableDatabase, ReadableTable, ReadableTableMetadata, StorageError, Table,
    TableDefinition, TableHandle, WriteTransaction,
};

use crate::file::CheckedFile;
use crate::filter::Filter;

type Bytes = &'static [u8];

fn definition(name: &str) -> TableDefinition<'_, Bytes, Bytes> {
    TableDefinition::new(name)
}

/// The stores in one directory.
pub struct RedbStores {
    directory: PathBuf,
}

impl RedbStores {
    /// The directory has to exist.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into() }
    }
}

impl Stores for RedbStores {
    fn open(&self, name: &str, cache: usize) -> Result<Arc<dyn Store>, Failure> {
        let path = self.directory.join(format!("{name}.redb"));
        let open = || -> Result<RedbStore, redb::Error> {
            let database =
                Database::builder().set_cache_size(cache / 2).create_with_backend(CheckedFile::open(&path)?)?;
            Ok(RedbStore {
                tables: RwLock::new(snapshot(&database)?),
                filter: Filter::new(cache / 2),
                database,
                path: path.clone(),
                failed: AtomicBool::new(false),
            })
        };
        let store = match open() {
            // It has been found damaged, and removed.
            Err(_) if !path.exists() => open(),
            Err(error) if is_unreadable(&error) => {
                file::remove(&path, &error).map_err(redb::Error::from).and_then(|()| open())
            }
            opened => opened,
        };
        Ok(Arc::new(store.map_err(|error| failure(&path, error))?))
    }
}

fn is_unreadable(error: &redb::Error) -> bool {
    use std::io::ErrorKind::{InvalidData, UnexpectedEof};
    match error {
        redb::Error::Io(error) => matches!(error.kind(), InvalidData | UnexpectedEof),
        other => matches!(
            other,
            redb::Error::Corrupted(_) | redb::Error::UpgradeRequired(_) | redb::Error::TableTypeMismatch(_)
        ),
    }
}

fn failure(path: &Path, error: redb::Error) -> Failure {
    Failure::Retry(format!("the store {}: {error}", path.display()))
}

type Snapshot = BTreeMap<String, ReadOnlyTable<Bytes, Bytes>>;

struct RedbStore {
    /// The tables as of the last write. Opening one costs more than reading from it; and they are replaced at each
    /// write, since an old reader keeps the file from reusing its pages.
    tables: RwLock<Snapshot>,
    filter: Filter,
    database: Database,
    path: PathBuf,
    /// After an error, redb does nothing until the file is opened again.
    failed: AtomicBool,
}

fn snapshot(database: &Database) -> Result<Snapshot, redb::Error> {
    let transaction = database.begin_read()?;
    transaction
        .list_tables()?
        .map(|table| Ok((table.name().to_owned(), transaction.open_table(definition(table.name()))?)))
        .collect()
}

impl RedbStore {
    #[cold]
    fn fail(&self, error: impl Into<redb::Error>) -> Failure {
        self.failed.store(true, Ordering::Relaxed);
        failure(&self.path, error.into())
    }

    fn read<T: Default>(
        &self,
        table: &str,
        read: impl FnOnce(&ReadOnlyTable<Bytes, Bytes>) -> Result<T, StorageError>,
    ) -> Result<T, Failure> {
        self.tables.read().get(table).map_or_else(|| Ok(T::default()), read).map_err(|error| self.fail(error))
    }

    fn change(
        &self,
        durable: bool,
        change: impl FnOnce(&WriteTransaction) -> Result<(), redb::Error>,
    ) -> Result<(), Failure> {
        let commit = || -> Result<(), redb::Error> {
            let mut transaction = self.database.begin_write()?;
            // Without quick repair, opening the file after a kill reads all of it.
            transaction.set_quick_repair(durable);
            transaction.set_durability(if durable { Durability::Immediate } else { Durability::None })?;
            change(&transaction)?;
            transaction.commit()?;
            *self.tables.write() = snapshot(&self.database)?;
            Ok(())
        };
        commit().map_err(|error| self.fail(error))
    }
}

/// Applies changes that are sorted by key. Those past the table's end are appended through a cursor, which is several
/// times faster than inserting each.
fn apply<'a>(
    table: &mut Table<'_, Bytes, Bytes>,
    changes: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>,
) -> Result<(), redb::Error> {
    let (last, mut changes) = (table.last()?.map(|(key, _)| key.value().to_vec()), changes.peekable());
    while let Some((key, value)) = changes.next_if(|(key, _)| last.as_deref().is_some_and(|last| *key <= last)) {
        match value {
            Some(value) => table.insert(key, value)?,
            None => table.remove(key)?,
        };
    }
    let mut end = table.upper_bound_mut(Bound::<&[u8]>::Unbounded)?;
    for (key, value) in changes.filter_map(|(key, value)| Some((key, value?))) {
        end.insert_before(key, value)?;
    }
    Ok(end.close()?)
}

impl Store for RedbStore {
    fn get(&self, table: &str, key: &[u8], value: &mut Vec<u8>) -> Result<bool, Failure> {
        self.filter.guard(table, key, || {
            self.read(table, |table| Ok(table.get(key)?.map(|found| found.value().clone_into(value)).is_some()))
        })
    }

    fn scan_key(&self, table: &str, key: &[u8], visit: &mut dyn FnMut(&[u8], &[u8]) -> bool) -> Result<bool, Failure> {
        self.filter.guard(table, key, || store::scan_key(self, table, key, visit))
    }

    fn scan(&self, table: &str, from: &[u8], visit: &mut dyn FnMut(&[u8], &[u8]) -> bool) -> Result<(), Failure> {
        self.read(table, |table| {
            for entry in table.range(from..)? {
                let (key, value) = entry?;
                if !visit(key.value(), value.value()) {
                    break;
                }
            }
            Ok(())
        })
    }

    fn last_key(&self, table: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.read(table, |table| Ok(table.last()?.map(|(key, _)| key.value().to_vec())))
    }

    fn tables(&self) -> Result<BTreeMap<String, u64>, Failure> {
        let sizes: Result<BTreeMap<_, _>, StorageError> =
            self.tables.read().iter().map(|(name, table)| Ok((name.clone(), table.len()?))).collect();
        let mut sizes = sizes.map_err(|error| self.fail(error))?;
        sizes.retain(|_, size| *size > 0);
        Ok(sizes)
    }

    fn write(&self, update: &Update, durable: bool) -> Result<(), Failure> {
        self.change(durable, |transaction| {
            update.sorted().try_for_each(|(name, changes)| {
                let changes = changes.inspect(|(key, value)| self.filter.note(name, key, value.is_some()));
                apply(&mut transaction.open_table(definition(name))?, changes)
            })
        })?;
        let tables = self.tables()?;
        self.filter.refresh(tables.values().sum(), |add| {
            tables.keys().try_for_each(|name| {
                self.scan(name, &[], &mut |key, _| {
                    add(name, key);
                    true
                })
            })
        })
    }

    fn bytes(&self) -> Option<u64> {
        Some(self.path.metadata().ok()?.len())
    }

    fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    fn clear(&self) -> Result<(), Failure> {
        self.change(true, |transaction| {
            for table in transaction.list_tables()?.collect::<Vec<_>>() {
                transaction.delete_table(table)?;
            }
            Ok(())
        })
    }
}
