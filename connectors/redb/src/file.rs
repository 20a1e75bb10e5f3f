//! A store's file, of which redb sees only what was written.
//!
//! redb verifies its checksums only in a repair, which reads the whole file. Otherwise a changed byte gives a wrong value,
//! a missing key or a panic. So each page is checked here as it is read, and a file that fails is removed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use redb::{BackendError, StorageBackend};

use crate::sums::{PAGE, SUM, Sums, open_or_create, sum};

/// redb's header is rewritten in place, so its sum has to change with it: they share a sector, which the sum ends.
const SECTOR: usize = 512;
const HEADER: usize = SECTOR - SUM;

#[derive(Debug)]
pub(crate) struct CheckedFile {
    path: PathBuf,
    file: File,
    sums: Sums,
    discarded: AtomicBool,
}

impl CheckedFile {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = open_or_create(path)?;
        file.try_lock().map_err(|error| io::Error::other(format!("it is still open ({error})")))?;
        let (sums, length) = (Sums::open(&sums_of(path))?, file.metadata()?.len());
        let checked = Self { path: path.to_owned(), file, sums, discarded: AtomicBool::new(false) };
        if length < checked.sums.covered() || length % PAGE as u64 != 0 {
            return Err(checked.discard(io::Error::other("it has been cut short")));
        }
        Ok(checked)
    }

    /// Removes the file, so that the next to open it starts from nothing.
    fn discard(&self, cause: io::Error) -> io::Error {
        if !self.discarded.swap(true, Ordering::SeqCst)
            && let Err(error) = remove(&self.path, &cause)
        {
            return error;
        }
        cause
    }

    fn sector(&self) -> io::Result<[u8; SECTOR]> {
        let mut sector = [0; SECTOR];
        self.file.read_exact_at(&mut sector, 0)?;
        let intact = sector == [0; SECTOR] || sector[HEADER..] == sum(&sector[..HEADER]);
        if intact { Ok(sector) } else { Err(io::Error::other("its header is damaged")) }
    }

    fn read_checked(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        if is_header(offset, out)? {
            out.copy_from_slice(&self.sector()?[offset as usize..][..out.len()]);
            return Ok(());
        }
        self.file.read_exact_at(out, offset)?;
        self.sums.check(offset, out)
    }
}

/// Whether redb means its header, and not whole pages.
fn is_header(offset: u64, bytes: &[u8]) -> io::Result<bool> {
    if offset + bytes.len() as u64 <= HEADER as u64 {
        Ok(true)
    } else if offset > 0 && offset.is_multiple_of(PAGE as u64) && bytes.len().is_multiple_of(PAGE) {
        Ok(false)
    } else {
        Err(io::Error::other(format!("{} bytes at {offset} are not whole pages", bytes.len())))
    }
}

impl StorageBackend for CheckedFile {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.file.metadata()?.len())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        Ok(self.read_checked(offset, out).map_err(|cause| self.discard(cause))?)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.sums.cut_to(length)?;
        Ok(self.file.set_len(length)?)
    }

    /// redb points its header at new pages only after a sync, so whatever a crash leaves in use has its sum.
    fn sync_data(&self) -> Result<(), BackendError> {
        self.file.sync_data()?;
        Ok(self.sums.save()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        if is_header(offset, data)? {
            let mut sector = self.sector().map_err(|cause| self.discard(cause))?;
            let (header, its_sum) = sector.split_at_mut(HEADER);
            header[offset as usize..][..data.len()].copy_from_slice(data);
            its_sum.copy_from_slice(&sum(header));
            return Ok(self.file.write_all_at(&sector, 0)?);
        }
        self.sums.note(offset, data);
        Ok(self.file.write_all_at(data, offset)?)
    }
}

fn sums_of(path: &Path) -> PathBuf {
    path.with_extension("sums")
}

/// Removes a store that cannot be trusted. The changelog has all that it had.
pub(crate) fn remove(path: &Path, reason: &dyn std::fmt::Display) -> io::Result<()> {
    tracing::warn!(file = %path.display(), %reason, "rebuilding the local store");
    fs::remove_file(sums_of(path)).and(fs::remove_file(path))
}
