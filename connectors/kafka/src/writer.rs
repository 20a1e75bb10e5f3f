//! One transaction: offsets, then records, then the commit.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use potok_core::Failure;
use potok_core::log::{Generation, Shipment, Transaction, Writer};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use crate::membership::KafkaGeneration;
use crate::native::{GroupMetadata, Producer, ProducerError};
use crate::reporter::failed;

/// A little longer than the call's own timeout.
const GIVE_UP_AFTER: Duration = Duration::from_secs(11);

pub(crate) struct KafkaWriter {
    producer: Arc<Producer>,
    /// Only a transactional writer has one.
    courier: Option<Courier>,
    tasks: Arc<str>,
    spent: bool,
}

impl KafkaWriter {
    pub(crate) fn new(producer: Producer, is_transactional: bool, tasks: Arc<str>) -> Self {
        let producer = Arc::new(producer);
        Self { courier: is_transactional.then(|| Courier::new(&producer)), producer, tasks, spent: false }
    }

    fn offsets(&self, transaction: &Transaction) -> TopicPartitionList {
        offset_list(&self.tasks, &transaction.commit_records, &transaction.offsets)
    }

    /// Sends the wanted shipments, and empties them.
    fn send(&self, shipments: &mut [Shipment], wanted: impl Fn(&Shipment) -> bool) -> Result<(), ProducerError> {
        shipments.iter_mut().filter(|shipment| wanted(shipment)).try_for_each(|shipment| {
            let records = std::mem::take(&mut shipment.records);
            match shipment.state_of {
                Some(task) => self.producer.send_state(&shipment.topic, task, &records),
                None => self.producer.send(&shipment.topic, &records),
            }
        })
    }

    /// The offsets go first. A member that the group has dropped is then refused before it writes anything; and from
    /// then on they are pending, which makes the next owner of each task wait for this transaction's outcome.
    fn transact(&self, transaction: &mut Transaction, courier: &Courier) -> Result<(), ProducerError> {
        self.producer.begin()?;
        courier.send(self.offsets(transaction), transaction.generation.clone())?;
        self.send(&mut transaction.shipments, |_| true)?;
        self.producer.commit()
    }

    /// The changelog holds the positions, so it is written only once all else is safe. Nothing fences those writes,
    /// so the offsets are committed before them, as proof that the tasks were still this copy's a moment ago.
    fn write_in_order(&self, transaction: &mut Transaction, generation: &KafkaGeneration) -> Result<(), Failure> {
        let (offsets, changelog) =
            (self.offsets(transaction), transaction.shipments.last().map(|last| last.topic.clone()));
        let mut write = |wanted: &dyn Fn(&Shipment) -> bool| {
            let sent = self.send(&mut transaction.shipments, wanted);
            sent.and_then(|()| self.producer.flush()).map_err(|error| error.failure("write"))
        };
        write(&|shipment| shipment.state_of.is_none())?;
        let seated =
            |consumer: &Arc<BaseConsumer<_>>| GroupMetadata::of(consumer.client()).seat() == generation.metadata.seat();
        let consumer = generation.consumer.upgrade().filter(seated).ok_or_else(no_seat)?;
        consumer.commit(&offsets, CommitMode::Sync).map_err(failed("commit offsets"))?;
        let is_changelog = |shipment: &Shipment| changelog.as_ref() == Some(&shipment.topic);
        write(&|shipment| shipment.state_of.is_some() && !is_changelog(shipment))?;
        write(&is_changelog)
    }
}

/// The offsets of a commit: each task's commit record on the topic `tasks`, and the inputs' own.
pub(crate) fn offset_list(
    tasks: &Arc<str>,
    commit_records: &[(u32, String)],
    inputs: &[(Arc<str>, u32, i64)],
) -> TopicPartitionList {
    let mut offsets = TopicPartitionList::new();
    let records = commit_records.iter().map(|(task, record)| (tasks, *task, 0, record.as_str()));
    let inputs = inputs.iter().map(|(topic, partition, offset)| (topic, *partition, *offset, ""));
    for (topic, partition, offset, metadata) in records.chain(inputs) {
        let mut element = offsets.add_partition(topic, partition as i32);
        element.set_offset(Offset::Offset(offset)).expect("an offset is not negative");
        element.set_metadata(metadata);
    }
    offsets
}

fn no_seat() -> Failure {
    Failure::Retry("this copy has no seat in the group".to_owned())
}

/// Sends offsets on a thread that can be left behind. librdkafka waits for ever, whatever the timeout, if the group's
/// coordinator is a broker that it has since forgotten.
struct Courier {
    requests: Sender<(TopicPartitionList, Generation)>,
    answers: Receiver<Result<(), ProducerError>>,
}

impl Courier {
    fn new(producer: &Arc<Producer>) -> Self {
        let ((requests, queue), (answer, answers)) = (mpsc::channel::<(_, Generation)>(), mpsc::channel());
        let producer = Arc::downgrade(producer);
        let carry = move || {
            for (offsets, generation) in queue {
                let sent = producer
                    .upgrade()
                    .map(|producer| producer.send_offsets(&offsets, &KafkaGeneration::of(&generation).metadata));
                drop(sent.map(|sent| answer.send(sent)));
            }
        };
        thread::Builder::new().name("kafka-offsets".to_owned()).spawn(carry).expect("a thread starts");
        Self { requests, answers }
    }

    fn send(&self, offsets: TopicPartitionList, generation: Generation) -> Result<(), ProducerError> {
        drop(self.requests.send((offsets, generation)));
        let unanswered =
            |_| Err(ProducerError::new(Code::OperationTimedOut, "the group's coordinator does not answer"));
        self.answers.recv_timeout(GIVE_UP_AFTER).unwrap_or_else(unanswered)
    }
}

impl Writer for KafkaWriter {
    fn commit(&mut self, transaction: &mut Transaction) -> Result<Vec<Option<i64>>, Failure> {
        // The broker fences nobody if it is shown no generation, or no offset.
        let proof = transaction.generation.clone();
        let generation = KafkaGeneration::of(&proof);
        assert!(!transaction.commit_records.is_empty(), "a transaction names its tasks");
        generation.metadata.seat().ok_or_else(no_seat)?;
        if let Some(courier) = &self.courier {
            let outcome = self.transact(transaction, courier);
            // After any other error the commit may have happened, and only a new producer epoch settles that. And since
            // the epoch does not change between transactions, a request that was sent twice could still end a later one.
            let aborted = outcome.as_ref().is_err_and(|error| error.requires_abort && self.producer.abort().is_ok());
            // An abort does not mend a producer whose id the broker has forgotten.
            let sound = outcome.as_ref().map_or_else(|error| aborted && error.is_rebalance(), |()| true);
            self.spent = !sound || self.producer.has_unanswered_requests();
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
