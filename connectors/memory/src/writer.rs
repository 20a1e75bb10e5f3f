//! A client's transactions: the same requests as on Kafka, in the same order.

use std::sync::Arc;
use std::time::Duration;

use potok_core::log::{Editor, Shipment, Transaction, Writer};
use potok_core::{Failure, Records};

use crate::group::Pass;
use crate::transactions::Identity;
use crate::{MemoryLog, Request};

pub(crate) struct Client {
    log: MemoryLog,
    identity: Identity,
    spent: bool,
}

impl Client {
    pub(crate) fn connect(log: &MemoryLog, name: &str, timeout: Duration) -> Result<Self, Failure> {
        let identity = log.request(Request::Connect, |cluster| Ok(cluster.connect(name, timeout)))?;
        Ok(Self { log: log.clone(), identity, spent: false })
    }

    /// Returns the end of a task's records, if they are its state.
    fn ship(&self, topic: &str, records: &Records<u32>, state_of: Option<u32>) -> Result<Option<i64>, Failure> {
        self.log.request(Request::Records, |cluster| {
            cluster.add_records(&self.identity, topic, records)?;
            state_of.map(|task| Ok(cluster.partition(topic, task)?.offsets.end)).transpose()
        })
    }

    fn end(&self, request: Request) -> Result<(), Failure> {
        self.log.request(request, |cluster| cluster.end_transaction(&self.identity, request == Request::Commit))
    }

    /// All but the commit. As on Kafka, only a transaction that has offsets is checked against the group.
    fn prepare(&self, transaction: &Transaction) -> Result<Vec<Option<i64>>, Failure> {
        let Transaction { generation, shipments, commit_records, offsets } = transaction;
        let pass: &Pass = generation.downcast_ref().expect("the generation is this log's");
        if !commit_records.is_empty() || !offsets.is_empty() {
            self.log.request(Request::Offsets, |cluster| {
                cluster.group.admit(pass)?;
                cluster.add_offsets(&self.identity, commit_records, offsets)
            })?;
        }
        shipments.iter().map(|Shipment { topic, records, state_of }| self.ship(topic, records, *state_of)).collect()
    }
}

impl Writer for Client {
    fn commit(&mut self, transaction: &mut Transaction) -> Result<Vec<Option<i64>>, Failure> {
        let ends = self.prepare(transaction).inspect_err(|_| self.spent = self.end(Request::Abort).is_err())?;
        self.end(Request::Commit).inspect_err(|_| self.spent = true).map(|()| ends)
    }

    fn is_spent(&self) -> bool {
        self.spent
    }
}

/// A tool's transaction.
pub(crate) struct Edit(pub(crate) Client);

impl Editor for Edit {
    fn begin(&mut self, commit_records: &[(u32, String)], offsets: &[(Arc<str>, u32, i64)]) -> Result<(), Failure> {
        self.0.log.request(Request::Offsets, |cluster| cluster.add_offsets(&self.0.identity, commit_records, offsets))
    }

    fn send(&mut self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        self.0.ship(topic, records, None).map(drop)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.0.end(Request::Commit)
    }
}

impl Drop for Edit {
    fn drop(&mut self) {
        drop(self.0.end(Request::Abort));
    }
}
