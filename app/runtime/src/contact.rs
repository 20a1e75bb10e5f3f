//! Where each copy answers questions. It says so in the control topic, where the other copies and the commands find it.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use potok_core::system::{Instant, Mutex};
use serde::{Deserialize, Serialize};

use crate::Control;

pub(crate) const VERSION: u32 = 1;
/// A contact's key in the control topic is this, and then the instance.
pub(crate) const KEY_PREFIX: &str = "copy/";

/// A copy repeats its contact this often, and is forgotten when it has missed two turns.
const REPEAT: Duration = Duration::from_secs(3_600);
const KEPT: i64 = 3 * REPEAT.as_millis() as i64;
const RETRY: Duration = Duration::from_secs(30);

/// How to reach one run of a copy.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    version: u32,
    /// The copy's stable name.
    pub instance: String,
    /// `HOST:PORT`.
    pub address: String,
    /// What a caller has to show. It is of no use after this run, so it may be sent to whoever has the address by then.
    pub key: String,
    /// When it was stored, in milliseconds since 1970.
    pub at: i64,
}

impl Contact {
    /// A contact that has yet to be stored.
    pub fn new(instance: String, address: String, key: String) -> Self {
        Self { version: VERSION, instance, address, key, at: 0 }
    }

    pub(crate) fn is_current(&self) -> bool {
        crate::now().saturating_sub(self.at) < KEPT
    }
}

impl fmt::Debug for Contact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} at {:?}", self.instance, self.address)
    }
}

/// A run's contact, and those that it has seen. They stay known through an outage of Kafka.
#[derive(Debug, Default)]
pub struct Directory {
    own: OnceLock<Contact>,
    seen: Mutex<Vec<Contact>>,
}

impl Directory {
    /// Has the run tell the others of this contact. Only the first call counts.
    pub fn announce(&self, contact: Contact) {
        self.own.get_or_init(|| contact);
    }

    /// What [`Control::contacts`] last gave the run: nothing before it has announced itself.
    pub fn contacts(&self) -> Vec<Contact> {
        self.seen.lock().clone()
    }
}

/// Keeps a directory and the control topic in step.
#[derive(Default)]
pub(crate) struct Announcer {
    due: Option<Instant>,
    position: i64,
}

impl Announcer {
    /// A contact that cannot be stored leaves the copy out of the status, and is no reason to end it.
    pub(crate) fn poll(&mut self, directory: &Directory, control: &Control) {
        let Some(own) = directory.own.get() else { return };
        if std::mem::replace(&mut self.position, control.position()) != self.position {
            *directory.seen.lock() = control.contacts().cloned().collect();
        }
        if self.due.is_none_or(|due| Instant::now() >= due) {
            let stored = control.store_contact(&Contact { at: crate::now(), ..own.clone() });
            let stored =
                stored.inspect_err(|cause| tracing::warn!("cannot tell the other copies of this one: {cause}"));
            self.due = Some(Instant::now() + if stored.is_ok() { REPEAT } else { RETRY });
        }
    }
}
