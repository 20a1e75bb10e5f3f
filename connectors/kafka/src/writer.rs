//! One transaction: offsets, then records, then the commit.

use std::sync::Arc;

use potok_core::Failure;
use potok_core::log::{Shipment, Transaction, Writer};
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use crate::membership::KafkaGeneration;
use crate::native::{Producer, ProducerError};
use crate::reporter::failed;

pub(crate) struct KafkaWriter {
    producer: Producer,
    transactional: bool,
    tasks: Arc<str>,
    spent: bool,
}

impl KafkaWriter {
    pub(crate) fn new(producer: Producer, transactional: bool, tasks: Arc<str>) -> Result<Self, Failure> {
        if transactional {
            producer.init_transactions().map_err(|error| error.failure("start transactions"))?;
        }
        Ok(Self { producer, transactional, tasks, spent: false })
    }

    fn offsets(&self, transaction: &Transaction) -> TopicPartitionList {
        let mut offsets = TopicPartitionList::new();
        let records = transaction.commit_records.iter().map(|(task, record)| (&self.tasks, *task, 0, record.as_str()));
        let inputs = transaction.offsets.iter().map(|(topic, partition, offset)| (topic, *partition, *offset, ""));
        for (topic, partition, offset, metadata) in records.chain(inputs) {
            let mut element = offsets.add_partition(topic, partition as i32);
            element.set_offset(Offset::Offset(offset)).expect("an offset is not negative");
            element.set_metadata(metadata);
        }
        offsets
    }

    fn send<'a>(&mut self, mut shipments: impl Iterator<Item = &'a Shipment>) -> Result<(), ProducerError> {
        shipments.try_for_each(|shipment| self.producer.send(&shipment.topic, &shipment.records))
    }

    /// The offsets go first. A member that the group has dropped is then refused before it writes anything; and from
    /// then on they are pending, which makes the next owner of each task wait for this transaction's outcome.
    fn transact(&mut self, transaction: &Transaction, generation: &KafkaGeneration) -> Result<(), ProducerError> {
        self.producer.begin()?;
        self.producer.send_offsets(&self.offsets(transaction), &generation.metadata)?;
        self.send(transaction.shipments.iter())?;
        self.producer.commit()
    }

    /// The changelog holds the positions, so it is written only once the outputs are safe.
    fn write_in_order(&mut self, transaction: &Transaction, generation: &KafkaGeneration) -> Result<(), Failure> {
        for state in [false, true] {
            let sent = self.send(transaction.shipments.iter().filter(|shipment| shipment.state_of.is_some() == state));
            sent.and_then(|()| self.producer.flush()).map_err(|error| error.failure("write"))?;
        }
        let consumer =
            generation.consumer.upgrade().ok_or_else(|| Failure::Retry("this copy has left the group".to_owned()))?;
        consumer.commit(&self.offsets(transaction), CommitMode::Sync).map_err(failed("commit offsets"))
    }
}

impl Writer for KafkaWriter {
    fn commit(&mut self, transaction: &Transaction) -> Result<Vec<Option<i64>>, Failure> {
        // The broker fences nobody if it is shown no generation, or no offset.
        let generation: &KafkaGeneration = transaction.generation.downcast_ref().expect("the generation is this log's");
        assert!(!transaction.commit_records.is_empty(), "a transaction names its tasks");
        if !generation.metadata.has_member() || generation.metadata.generation() <= 0 {
            return Err(Failure::Retry("this copy has no seat in the group".to_owned()));
        }
        if self.transactional {
            let outcome = self.transact(transaction, generation);
            // After any other error the commit may have happened, and only a new producer epoch settles that. And since
            // the epoch does not change between transactions, a request that was sent twice could still end a later one.
            let aborted = outcome.as_ref().is_err_and(|error| error.requires_abort && self.producer.abort().is_ok());
            self.spent = !(outcome.is_ok() || aborted) || self.producer.has_unanswered_requests();
            outcome.map_err(|error| error.failure("commit"))?;
        } else {
            self.write_in_order(transaction, generation).inspect_err(|_| self.spent = true)?;
        }
        let end = |shipment: &Shipment| self.producer.delivered_end(&shipment.topic, shipment.state_of?);
        Ok(transaction.shipments.iter().map(end).collect())
    }

    fn is_spent(&self) -> bool {
        self.spent
    }
}
