//! Writing records, with or without a transaction.

use std::sync::OnceLock;

use rdkafka::error::KafkaError;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

use crate::kafka::ATTEMPT;
use crate::wait::patience;
use crate::{Kafka, Record, unique_name, wait_until};

impl Kafka {
    /// Writes records, in order, and waits until the broker has them.
    pub fn write(&self, topic: &str, records: impl IntoIterator<Item = Record>) {
        self.writer().write(topic, records);
    }

    /// A producer that lasts, for a steady load.
    pub fn writer(&self) -> Writer {
        Writer::new(&mut self.client())
    }

    /// Begins a transaction that stays open until it is committed or aborted.
    pub fn begin(&self) -> Transaction {
        let writer = self.transactional_writer(&unique_name());
        writer.0.begin_transaction().unwrap();
        Transaction(writer)
    }

    /// Takes over a transactional id, which aborts its open transaction and fences its producer.
    pub fn fence(&self, transactional_id: &str) {
        self.transactional_writer(transactional_id);
    }

    fn transactional_writer(&self, id: &str) -> Writer {
        let writer = Writer::new(self.client().set("transactional.id", id).set("transaction.timeout.ms", "600000"));
        writer.0.init_transactions(patience()).unwrap();
        writer
    }
}

/// An open transaction.
pub struct Transaction(Writer);

impl Transaction {
    /// Writes records, in order, and waits until the broker has them.
    #[must_use = "the transaction is still open"]
    pub fn write(self, topic: &str, records: impl IntoIterator<Item = Record>) -> Self {
        self.0.write(topic, records);
        self
    }

    /// Commits it.
    pub fn commit(self) {
        self.0.0.commit_transaction(patience()).unwrap();
    }

    /// Aborts it.
    pub fn abort(self) {
        self.0.0.abort_transaction(patience()).unwrap();
    }
}

/// An idempotent producer. It keeps each partition's order through the failure of brokers.
pub struct Writer(ThreadedProducer<FirstFailure>);

impl Writer {
    fn new(config: &mut ClientConfig) -> Self {
        config
            .set("enable.idempotence", "true")
            .set("partitioner", "murmur2_random")
            .set("sticky.partitioning.linger.ms", "0")
            .set("queue.buffering.max.messages", "0");
        Self(config.create_with_context(FirstFailure::default()).unwrap())
    }

    fn write(&self, topic: &str, records: impl IntoIterator<Item = Record>) {
        // An idempotent producer that is not yet connected waits half a second before it asks for its id again.
        wait_until("a broker", || self.0.client().fetch_metadata(Some(topic), ATTEMPT).is_ok());
        self.send(topic, records);
        self.flush();
    }

    /// Queues records, and does not wait.
    pub fn send(&self, topic: &str, records: impl IntoIterator<Item = Record>) {
        for record in records {
            let headers = record.headers.iter().fold(OwnedHeaders::new(), |headers, (key, value)| {
                headers.insert(Header { key, value: value.as_ref() })
            });
            let message = BaseRecord {
                partition: record.partition,
                key: record.key.as_ref(),
                payload: record.value.as_ref(),
                timestamp: record.timestamp,
                headers: Some(headers),
                ..BaseRecord::to(topic)
            };
            self.0.send(message).map_err(|(error, _)| error).unwrap();
        }
    }

    /// Waits until the cluster has all that was queued.
    pub fn flush(&self) {
        wait_until("records to reach their topics", || self.0.in_flight_count() == 0);
        assert_eq!(self.0.context().0.get(), None, "a record was refused");
    }
}

#[derive(Default)]
struct FirstFailure(OnceLock<KafkaError>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.0.get_or_init(|| error.clone());
        }
    }
}
