//! A Bloom filter over a store's keys, so that a key that is new costs no read of the file.
//!
//! It is built by a scan, once reads have found nothing often enough to pay for that, and is never stored.

use std::sync::atomic::{AtomicU64, Ordering};

use fastbloom::AtomicBloomFilter;
use parking_lot::RwLock;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const HASHES: u32 = 3;
/// With fewer bits than this for each entry, it would let most keys through.
const LEAST_BITS: u64 = 3;
/// It is built with this many, if it may be, and again once a quarter of them are left.
const ROOMY_BITS: u64 = 32;
/// A read that finds nothing costs about as much as scanning this many entries.
const MISS: u64 = 16;
const LEAST_MISSES: u64 = 1_000;

pub(crate) struct Filter {
    most_bits: u64,
    bloom: RwLock<Option<AtomicBloomFilter>>,
    /// Since it was last built: the reads that it let through for nothing, and the entries that were deleted.
    misses: AtomicU64,
    deleted: AtomicU64,
}

/// All entries of one key have one hash: two zeros end the key, and the subkey follows.
fn hash(table: &str, entry: &[u8]) -> u64 {
    let length = entry.windows(2).position(|pair| pair == [0, 0]).unwrap_or(entry.len());
    xxh3_64_with_seed(&entry[..length], xxh3_64(table.as_bytes()))
}

impl Filter {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { most_bits: 8 * bytes as u64, bloom: RwLock::default(), misses: 0.into(), deleted: 0.into() }
    }

    /// Runs a read unless its key is sure to be absent. The read says whether it found anything.
    pub(crate) fn guard<E>(
        &self,
        table: &str,
        entry: &[u8],
        read: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        if self.bloom.read().as_ref().is_some_and(|bloom| !bloom.contains_hash(hash(table, entry))) {
            return Ok(false);
        }
        read().inspect(|found| _ = self.misses.fetch_add(u64::from(!found), Ordering::Relaxed))
    }

    /// Notes a change, before it can be read.
    pub(crate) fn note(&self, table: &str, entry: &[u8], is_present: bool) {
        match &*self.bloom.read() {
            Some(bloom) if is_present => _ = bloom.insert_hash(hash(table, entry)),
            _ => _ = self.deleted.fetch_add(u64::from(!is_present), Ordering::Relaxed),
        }
    }

    /// Builds it anew if that pays. `scan` passes on each of the store's entries, and nothing is written meanwhile.
    pub(crate) fn refresh<E>(
        &self,
        entries: u64,
        scan: impl FnOnce(&mut dyn FnMut(&str, &[u8])) -> Result<(), E>,
    ) -> Result<(), E> {
        let (had, bits) = (
            self.bloom.read().as_ref().map(|bloom| bloom.num_bits() as u64),
            (entries * ROOMY_BITS).min(self.most_bits),
        );
        let is_outgrown = had.is_none_or(|had| had < bits && had < entries * ROOMY_BITS / 4);
        let is_stale = is_outgrown || self.deleted.load(Ordering::Relaxed) > entries;
        let pays = self.misses.load(Ordering::Relaxed) > LEAST_MISSES + entries / MISS;
        if is_stale && pays && entries * LEAST_BITS <= bits {
            *self.bloom.write() = None;
            let bloom = AtomicBloomFilter::with_num_bits(bits.max(1) as usize).seed(&0).hashes(HASHES);
            scan(&mut |table, entry| _ = bloom.insert_hash(hash(table, entry)))?;
            *self.bloom.write() = Some(bloom);
            [&self.misses, &self.deleted].into_iter().for_each(|count| count.store(0, Ordering::Relaxed));
        }
        Ok(())
    }
}
