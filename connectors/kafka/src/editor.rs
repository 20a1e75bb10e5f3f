//! A tool's transaction, from outside the group.

use std::sync::Arc;

use potok_core::log::Editor;
use potok_core::{Failure, Records};

use crate::native::{GroupMetadata, Producer};
use crate::writer::offset_list;

pub(crate) struct KafkaEditor {
    producer: Producer,
    /// It names the group and no member, so the broker takes the offsets in any generation.
    group: GroupMetadata,
    tasks: Arc<str>,
    is_open: bool,
}

impl KafkaEditor {
    pub(crate) fn new(producer: Producer, group: GroupMetadata, tasks: Arc<str>) -> Self {
        Self { producer, group, tasks, is_open: false }
    }
}

impl Editor for KafkaEditor {
    fn begin(&mut self, commit_records: &[(u32, String)], offsets: &[(Arc<str>, u32, i64)]) -> Result<(), Failure> {
        self.producer.begin().map_err(|error| error.failure("begin a transaction"))?;
        self.is_open = true;
        let offsets = offset_list(&self.tasks, commit_records, offsets);
        self.producer.send_offsets(&offsets, &self.group).map_err(|error| error.failure("send the group's offsets"))
    }

    fn send(&mut self, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        self.producer.send(topic, records).map_err(|error| error.failure("write"))
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.producer.flush().and_then(|()| self.producer.commit()).map_err(|error| error.failure("commit"))?;
        self.is_open = false;
        Ok(())
    }
}

impl Drop for KafkaEditor {
    fn drop(&mut self) {
        if self.is_open {
            // If this fails, the broker ends the transaction when its time is up.
            drop(self.producer.abort());
        }
    }
}
