//! What one launch of a copy runs on: its network and its disk, where faults strike.
//!
//! A copy that has crashed is not torn down. It is cut off from both and told to stop, so nothing that it does counts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use potok_core::Failure;
use potok_core::store::{Store, Stores, Update};
use potok_core::system::thread;
use potok_memory::{MemoryDisk, Network, Request};
use potok_runtime::Signals;

use super::fault::{Blow, Journal, Step, Trap};
use super::history::Witness;
use super::scheduler::Gate;

pub(super) struct Machine {
    pub(super) name: String,
    pub(super) disk: Arc<MemoryDisk>,
    pub(super) signals: Arc<Signals>,
    pub(super) gate: Arc<Gate>,
    /// What is left of the disk, once the copy has crashed.
    pub(super) remains: Mutex<Option<Arc<MemoryDisk>>>,
    pub(super) traps: Mutex<Vec<Trap>>,
    line: Gate,
    journal: Arc<Mutex<Journal>>,
    witness: Arc<Witness>,
}

impl Machine {
    pub(super) fn new(
        name: String,
        disk: Arc<MemoryDisk>,
        journal: Arc<Mutex<Journal>>,
        witness: Arc<Witness>,
    ) -> Self {
        let (signals, gate, remains, traps, line) = Default::default();
        Self { name, disk, signals, gate, remains, traps, line, journal, witness }
    }

    pub(super) fn is_dead(&self) -> bool {
        self.remains.lock().is_some()
    }

    pub(super) fn die(&self, remains: MemoryDisk) {
        *self.remains.lock() = Some(Arc::new(remains));
        self.signals.stop();
    }

    /// Springs the trap that waits here, if one does. Returns whether the step succeeds.
    fn pass(&self, request: Option<Request>, after: bool) -> bool {
        let step = Step { request, after };
        let trap = self.traps.lock().extract_if(.., |trap| trap.step == step).next().filter(|_| !self.is_dead());
        if let Some(trap) = trap {
            self.journal.lock().note(Some(trap.fault), format_args!("{} {trap}", self.name));
            match trap.blow {
                Blow::Die => self.die(self.disk.after_crash()),
                Blow::DieWithDisk => self.die(MemoryDisk::default()),
                Blow::Lose => return false,
                Blow::Freeze(time) => self.gate.close(time),
                Blow::Stall(time) => thread::sleep(time),
                Blow::CutOff(time) => self.line.close(time),
            }
        }
        thread::sleep(Duration::from_micros(100));
        !self.is_dead() && (request.is_none() || self.line.remaining().is_none())
    }
}

impl Network for Machine {
    fn send(&self, request: Request) -> bool {
        if request == Request::Purge {
            self.witness.catch_up();
        }
        self.pass(Some(request), false)
    }

    fn receive(&self, request: Request) -> bool {
        self.journal.lock().commits += u64::from(request == Request::Commit);
        self.pass(Some(request), true)
    }

    /// Batches then end anywhere.
    fn deliver(&self, wanted: usize) -> usize {
        match fastrand::u8(..8) {
            _ if !self.is_up() => 0,
            0 => wanted.min(fastrand::usize(..8)),
            _ => wanted,
        }
    }

    fn is_up(&self) -> bool {
        !self.is_dead() && self.gate.remaining().is_none() && self.line.remaining().is_none()
    }

    fn reports_eviction(&self) -> bool {
        fastrand::bool()
    }
}

/// A machine's stores.
pub(super) struct Drive(pub(super) Arc<Machine>);

impl Stores for Drive {
    fn open(&self, name: &str, cache: usize) -> Result<Arc<dyn Store>, Failure> {
        Ok(Arc::new(File { store: self.0.disk.open(name, cache)?, machine: self.0.clone() }))
    }
}

/// Reads never wait: functions make them, and may be inside tokio.
struct File {
    store: Arc<dyn Store>,
    machine: Arc<Machine>,
}

impl File {
    fn change(&self, change: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        let pass =
            |after| self.machine.pass(None, after).then_some(()).ok_or(Failure::Retry("the disk fails".to_owned()));
        pass(false).and_then(|()| change()).and_then(|()| pass(true))
    }
}

impl Store for File {
    fn get(&self, table: &str, key: &[u8], value: &mut Vec<u8>) -> Result<bool, Failure> {
        self.store.get(table, key, value)
    }

    fn scan(&self, table: &str, from: &[u8], visit: &mut dyn FnMut(&[u8], &[u8]) -> bool) -> Result<(), Failure> {
        self.store.scan(table, from, visit)
    }

    fn last_key(&self, table: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.store.last_key(table)
    }

    fn tables(&self) -> Result<BTreeMap<String, u64>, Failure> {
        self.store.tables()
    }

    fn write(&self, update: &Update, durable: bool) -> Result<(), Failure> {
        self.change(|| self.store.write(update, durable))
    }

    fn clear(&self) -> Result<(), Failure> {
        self.change(|| self.store.clear())
    }
}
