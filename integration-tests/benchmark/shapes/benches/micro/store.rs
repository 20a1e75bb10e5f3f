//! redb, through the calls that checkpoints, restores and cache misses make.

use std::sync::Arc;
use std::time::Duration;

use potok::components::store::{Store, Stores, Update};
use potok_redb::RedbStores;
use tempfile::TempDir;

use crate::{Bench, time};

const TABLE: &str = "v:book.totals";
const VALUE: &[u8] = &[7; 24];
const ROOMY_CACHE: usize = 64 << 20;
const SMALL_CACHE: usize = 256 << 10;

/// A store with an entry for each even number, and keys in random order: those, and the odd ones between them.
struct Filled {
    store: Arc<dyn Store>,
    present: Vec<Vec<u8>>,
    absent: Vec<Vec<u8>>,
    filling: Duration,
    _directory: TempDir,
}

impl Filled {
    fn new(entries: usize, cache: usize) -> potok::Result<Self> {
        let [present, absent] = [0, 1].map(|odd| {
            let mut keys: Vec<_> = (0..entries).map(|n| format!("acct-{:08}", 2 * n + odd).into_bytes()).collect();
            fastrand::Rng::with_seed(1).shuffle(&mut keys);
            keys
        });
        let directory = tempfile::tempdir()?;
        let store = RedbStores::new(directory.path()).open("bench", cache)?;
        let filling = write(&*store, &present, Some(VALUE))?;
        Ok(Self { store, present, absent, filling, _directory: directory })
    }

    fn read(&self, keys: &[Vec<u8>], found: bool) -> potok::Result<Duration> {
        let mut value = Vec::new();
        time(|| {
            for key in keys {
                assert_eq!(self.store.get(TABLE, key, &mut value)?, found);
            }
            Ok(())
        })
    }

    fn scan(&self) -> potok::Result<Duration> {
        let mut entries = 0;
        let mut count = |_: &[u8], _: &[u8]| {
            entries += 1;
            true
        };
        let took = time(|| Ok(self.store.scan(TABLE, &[], &mut count)?))?;
        assert_eq!(entries, self.present.len());
        Ok(took)
    }
}

fn write(store: &dyn Store, keys: &[Vec<u8>], value: Option<&[u8]>) -> potok::Result<Duration> {
    time(|| {
        let mut update = Update::default();
        keys.iter().for_each(|key| update.put(TABLE, key, value));
        Ok(store.write(&update, true)?)
    })
}

pub(crate) fn run(bench: &Bench) -> potok::Result {
    let case = |name: &str, cache: usize, work: fn(&Filled) -> potok::Result<Duration>| {
        bench.case(&format!("store: {name}"), |entries| work(&Filled::new(entries, cache)?))
    };
    case("write to an empty store", ROOMY_CACHE, |it| Ok(it.filling))?;
    case("insert between entries", ROOMY_CACHE, |it| write(&*it.store, &it.absent, Some(VALUE)))?;
    case("overwrite", ROOMY_CACHE, |it| write(&*it.store, &it.present, Some(&[8; 24])))?;
    case("delete", ROOMY_CACHE, |it| write(&*it.store, &it.present, None))?;
    case("get", ROOMY_CACHE, |it| it.read(&it.present, true))?;
    case("get, small cache", SMALL_CACHE, |it| it.read(&it.present, true))?;
    case("get what is absent", ROOMY_CACHE, |it| it.read(&it.absent, false))?;
    case("scan", ROOMY_CACHE, Filled::scan)
}
