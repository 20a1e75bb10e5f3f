//! A tool's transaction, which is held back until it commits.

use std::sync::Arc;

use potok_core::log::{Editor, Shipment, Transaction, Writer};
use potok_core::{Failure, Records};

use crate::MemoryLog;

pub(crate) struct MemoryEditor {
    log: MemoryLog,
    transaction: Transaction,
}

impl MemoryEditor {
    pub(crate) fn new(log: MemoryLog) -> Self {
        let (shipments, commit_records, offsets) = Default::default();
        Self { log, transaction: Transaction { generation: Arc::new(()), shipments, commit_records, offsets } }
    }
}

impl Editor for MemoryEditor {
    fn begin(&mut self, commit_records: &[(u32, String)], offsets: &[(Arc<str>, u32, i64)]) -> Result<(), Failure> {
        (self.transaction.commit_records, self.transaction.offsets) = (commit_records.to_vec(), offsets.to_vec());
        Ok(())
    }

    fn send(&mut self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        self.transaction.shipments.push(Shipment { topic: topic.into(), records: records.clone(), state_of: None });
        Ok(())
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.log.commit(&self.transaction).map(drop)
    }
}
