//! Stores for a tool's work, which leave nothing behind.

use std::path::PathBuf;
use std::sync::Arc;

use potok_config::Spec;
use potok_core::Failure;
use potok_core::store::{Store, Stores};
use potok_redb::RedbStores;

/// Each store's file is removed as soon as it is open, so the disk is freed however the process ends.
pub(crate) struct Scratch {
    directory: PathBuf,
}

impl Scratch {
    /// The state directory is known to have room for the state, where the system's own may be in memory.
    pub(crate) fn new(spec: &Spec) -> Self {
        let is_usable = tempfile::tempfile_in(&spec.state_dir).is_ok();
        Self { directory: if is_usable { spec.state_dir.clone() } else { std::env::temp_dir() } }
    }
}

impl Stores for Scratch {
    fn open(&self, name: &str, cache: usize) -> Result<Arc<dyn Store>, Failure> {
        let folder = tempfile::tempdir_in(&self.directory).map_err(|error| {
            Failure::Stop(format!(
                "cannot write in {}: {error}; set POTOK_STATE_DIR or TMPDIR",
                self.directory.display()
            ))
        })?;
        RedbStores::new(folder.path()).open(name, cache)
    }
}
