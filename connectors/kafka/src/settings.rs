//! Each client's librdkafka properties: Potok's defaults, then the spec's, then those that the guarantee rests on.

use std::collections::BTreeMap;
use std::time::Duration;

use potok_config::{Guarantee, Located, Secret, Spec, SpecError};
use potok_core::Failure;
use potok_core::log::{ReadLimits, WriteLimits};
use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes;

use crate::security;

/// What librdkafka holds for each record besides its bytes, when it has fetched it and when it is to send it.
const FETCHED_OVERHEAD: usize = 400;
const QUEUED_OVERHEAD: usize = 200;

type Properties = BTreeMap<String, Located<Secret>>;

/// Refuses a property that librdkafka does not know, or a value that it does not take.
pub fn check_properties(spec: &Spec) -> Result<(), SpecError> {
    security::check_login(spec)?;
    for (name, value) in [&spec.kafka.properties, &spec.kafka.producer, &spec.kafka.consumer].into_iter().flatten() {
        if let Err(error) = ClientConfig::new().set(name, value.expose()).create_native_config() {
            let message = format!("Kafka property `{name}`: {}", describe(&error));
            return Err(spec.error(value.place, message, "use the names and values of librdkafka's CONFIGURATION.md"));
        }
    }
    Ok(())
}

/// A client's error in words that hold no property's value.
fn describe(error: &KafkaError) -> String {
    match error {
        KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..) => "there is no such property".to_owned(),
        KafkaError::ClientConfig(..) => "its value is not allowed, or this build lacks what it needs".to_owned(),
        KafkaError::Nul(_) => "a property holds a NUL character".to_owned(),
        other => other.to_string(),
    }
}

pub(crate) fn refused(error: KafkaError) -> Failure {
    Failure::Stop(format!("the Kafka client refuses its settings: {}", describe(&error)))
}

/// The name under which Potok sets a property's default. Under two names, either value could win.
fn usual_name(name: &str) -> &str {
    match name {
        "compression.type" => "compression.codec",
        "queue.buffering.max.ms" => "linger.ms",
        "delivery.timeout.ms" => "message.timeout.ms",
        "fetch.message.max.bytes" => "max.partition.fetch.bytes",
        other => other,
    }
}

pub(crate) struct Settings(pub(crate) Spec);

impl Settings {
    fn config(
        &self,
        defaults: &[(&str, &dyn ToString)],
        own: Option<&Properties>,
        fixed: &[(&str, &dyn ToString)],
    ) -> ClientConfig {
        let (mut config, kafka) = (ClientConfig::new(), &self.0.kafka);
        config.set_log_level(RDKafkaLogLevel::Debug);
        let shared: &[(&str, &dyn ToString)] = &[
            ("bootstrap.servers", &kafka.bootstrap),
            ("client.id", &self.0.name),
            ("allow.auto.create.topics", &false),
            ("retry.backoff.ms", &20),
            ("reconnect.backoff.max.ms", &1_000),
            ("socket.keepalive.enable", &true),
            // A frozen broker keeps its connections, and a client turns from it only when a request has timed out.
            ("socket.timeout.ms", &10_000),
            ("socket.connection.setup.timeout.ms", &10_000),
            ("enable.metrics.push", &false),
        ];
        let text = |(name, value): &(&str, &dyn ToString)| ((*name).to_owned(), value.to_string());
        let given = kafka
            .properties
            .iter()
            .chain(own.into_iter().flatten())
            .map(|(name, value)| (usual_name(name).to_owned(), value.expose().to_owned()));
        config.extend(shared.iter().chain(defaults).map(text).chain(given).chain(fixed.iter().map(text)));
        security::trust_the_system(&mut config);
        config
    }

    pub(crate) fn admin(&self) -> ClientConfig {
        self.config(&[], None, &[])
    }

    /// A client that asks about the group and the topics, and joins nothing.
    pub(crate) fn inquirer(&self, isolation: &str) -> ClientConfig {
        let fixed: &[(&str, &dyn ToString)] =
            &[("group.id", &self.0.name), ("enable.auto.commit", &false), ("isolation.level", &isolation)];
        self.config(&[], Some(&self.0.kafka.consumer), fixed)
    }

    pub(crate) fn member(&self, instance: &str) -> ClientConfig {
        let fixed: &[(&str, &dyn ToString)] = &[
            ("group.id", &self.0.name),
            ("group.instance.id", &instance),
            ("group.protocol", &"classic"),
            ("partition.assignment.strategy", &"cooperative-sticky"),
            ("enable.auto.commit", &false),
            ("enable.auto.offset.store", &false),
        ];
        self.config(
            &[("session.timeout.ms", &10_000), ("heartbeat.interval.ms", &200)],
            Some(&self.0.kafka.consumer),
            fixed,
        )
    }

    /// librdkafka fetches while a partition's queue is under both of its limits, and then adds a whole response, which
    /// can grow thirtyfold as small records are unpacked.
    pub(crate) fn reader(&self, limits: ReadLimits) -> ClientConfig {
        let defaults: &[(&str, &dyn ToString)] = &[
            ("queued.min.messages", &(limits.prefetch / 3 / FETCHED_OVERHEAD).clamp(100, 50_000)),
            ("queued.max.messages.kbytes", &(limits.prefetch / 4 / 1_024).clamp(16, 16_384)),
            ("max.partition.fetch.bytes", &(limits.prefetch / 32).clamp(16 << 10, 1 << 20)),
            ("fetch.max.bytes", &(50 << 20)),
            ("fetch.wait.max.ms", &limits.patience.as_millis()),
            ("fetch.queue.backoff.ms", &5),
            ("fetch.error.backoff.ms", &50),
            ("check.crcs", &true),
        ];
        let fixed: &[(&str, &dyn ToString)] = &[
            ("isolation.level", &"read_committed"),
            ("auto.offset.reset", &"error"),
            ("enable.partition.eof", &true),
            ("enable.auto.offset.store", &false),
            ("auto.commit.enable", &false),
        ];
        self.config(defaults, Some(&self.0.kafka.consumer), fixed)
    }

    /// A producer, which is transactional if it has a name and the guarantee is exactly-once.
    pub(crate) fn producer(&self, name: Option<&str>, limits: WriteLimits) -> ClientConfig {
        let defaults: &[(&str, &dyn ToString)] = &[
            ("compression.codec", &"lz4"),
            // A commit flushes, so this only keeps a batch from being overdue; see `Producer::let_through`.
            ("linger.ms", &900),
            ("batch.num.messages", &2_500),
            ("batch.size", &(limits.batch / 10 * 9).clamp(1, 1_000_000)),
            ("message.max.bytes", &limits.record.saturating_add(1_024).clamp(1_000_000, 1_000_000_000)),
            ("queue.buffering.max.messages", &(limits.queue / 2 / QUEUED_OVERHEAD).clamp(5_000, 1_000_000)),
            // A record that is larger than the queue would wait for ever.
            ("queue.buffering.max.kbytes", &((limits.queue / 2).max(2 * limits.record) / 1_024)),
            // A transaction often finds the one before still being completed, and has to ask again.
            ("retry.backoff.ms", &2),
            ("retry.backoff.max.ms", &100),
            // Starting again from the bootstrap servers leaves a dead broker in the cache of coordinators, on which
            // sending offsets then hangs. A producer that fails is replaced, which comes to the same.
            ("metadata.recovery.strategy", &"none"),
        ];
        let (mut defaults, mut fixed) = (defaults.to_vec(), vec![("enable.idempotence", &true as &dyn ToString)]);
        let name = name.filter(|_| self.is_transactional());
        match &name {
            Some(name) => {
                defaults.push(("transaction.timeout.ms", &10_000));
                fixed.push(("transactional.id", name));
            }
            None => defaults.push(("message.timeout.ms", &10_000)),
        }
        let mut config = self.config(&defaults, Some(&self.0.kafka.producer), &fixed);
        // librdkafka then fits it to the transaction's timeout, which it must not exceed.
        let is_given = |properties: &Properties| properties.contains_key("socket.timeout.ms");
        if name.is_some() && !is_given(&self.0.kafka.properties) && !is_given(&self.0.kafka.producer) {
            config.remove("socket.timeout.ms");
        }
        config
    }

    /// A producer for a tool's one transaction.
    pub(crate) fn editor(&self, name: &str, limits: WriteLimits, timeout: Duration) -> ClientConfig {
        let (mut config, requests) = (self.producer(None, limits), timeout.min(Duration::from_secs(10)));
        let timeout = timeout.as_millis().to_string();
        config.set("socket.timeout.ms", requests.as_millis().to_string());
        config.set("transactional.id", name).set("transaction.timeout.ms", &timeout).set("message.timeout.ms", timeout);
        config
    }

    pub(crate) fn is_transactional(&self) -> bool {
        self.0.guarantee == Guarantee::ExactlyOnce
    }
}
