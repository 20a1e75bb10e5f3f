//! The stores that a run has open, for those who want to look into them.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use potok_core::Failure;
use potok_core::store::{Store, Stores};
use potok_core::system::Mutex;

/// The name of a task's store.
pub(crate) fn of_task(task: u32) -> String {
    format!("task-{task}")
}

/// [`Stores`] that remember what they have opened, without keeping it open.
pub struct OpenStores {
    stores: Arc<dyn Stores>,
    open: Mutex<BTreeMap<String, Weak<dyn Store>>>,
}

impl OpenStores {
    /// Wraps the stores that a run is given.
    pub fn new(stores: Arc<dyn Stores>) -> Self {
        Self { stores, open: Mutex::default() }
    }

    /// A task's store, if it is open. While it is held, the run cannot open it anew.
    pub fn task(&self, task: u32) -> Option<Arc<dyn Store>> {
        self.open.lock().get(&of_task(task))?.upgrade()
    }
}

impl Stores for OpenStores {
    fn open(&self, name: &str, cache: usize) -> Result<Arc<dyn Store>, Failure> {
        let store = self.stores.open(name, cache)?;
        self.open.lock().insert(name.to_owned(), Arc::downgrade(&store));
        Ok(store)
    }
}
