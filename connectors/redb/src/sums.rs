//! A checksum for each page of a store, in a file beside it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use parking_lot::{Mutex, RwLock};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) const PAGE: usize = 4096;
pub(crate) const SUM: usize = 4;

/// Sums are saved by the page.
const PER_BLOCK: usize = PAGE / SUM;

pub(crate) fn sum(bytes: &[u8]) -> [u8; SUM] {
    (xxh3_64(bytes) as u32).to_le_bytes()
}

pub(crate) fn open_or_create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

#[derive(Debug)]
pub(crate) struct Sums {
    file: File,
    /// By page, up to the last that was written.
    sums: RwLock<Vec<[u8; SUM]>>,
    /// The blocks that differ from the file. It is locked first.
    unsaved: Mutex<BTreeSet<usize>>,
}

impl Sums {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut bytes) = (open_or_create(path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        Ok(Self { file, sums: RwLock::new(bytes.as_chunks().0.to_vec()), unsaved: Mutex::default() })
    }

    /// The length that the store's file has at least.
    pub(crate) fn covered(&self) -> u64 {
        (self.sums.read().len() * PAGE) as u64
    }

    pub(crate) fn check(&self, offset: u64, pages: &[u8]) -> io::Result<()> {
        for (bytes, page) in pages.chunks(PAGE).zip(offset as usize / PAGE..) {
            let found = sum(bytes);
            if self.sums.read().get(page) != Some(&found) {
                return Err(io::Error::other(format!("its page {page} is damaged")));
            }
        }
        Ok(())
    }

    pub(crate) fn note(&self, offset: u64, pages: &[u8]) {
        for (bytes, page) in pages.chunks(PAGE).zip(offset as usize / PAGE..) {
            let new = sum(bytes);
            let (mut unsaved, mut sums) = (self.unsaved.lock(), self.sums.write());
            if page >= sums.len() {
                sums.resize(page + 1, [0; SUM]);
            }
            sums[page] = new;
            unsaved.insert(page / PER_BLOCK);
        }
    }

    /// Forgets the pages past `length`.
    pub(crate) fn cut_to(&self, length: u64) -> io::Result<()> {
        let (pages, mut unsaved) = (length as usize / PAGE, self.unsaved.lock());
        self.sums.write().truncate(pages);
        unsaved.retain(|block| block * PER_BLOCK < pages);
        let most = (pages * SUM) as u64;
        if self.file.metadata()?.len() > most {
            self.file.set_len(most)?;
            self.file.sync_data()?;
        }
        Ok(())
    }

    pub(crate) fn save(&self) -> io::Result<()> {
        let mut unsaved = self.unsaved.lock();
        if unsaved.is_empty() {
            return Ok(());
        }
        for (block, sums) in self.sums.read().chunks(PER_BLOCK).enumerate().filter(|(block, _)| unsaved.contains(block))
        {
            self.file.write_all_at(sums.as_flattened(), (block * PAGE) as u64)?;
        }
        self.file.sync_data()?;
        unsaved.clear();
        Ok(())
    }
}
