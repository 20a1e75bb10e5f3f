//! The two logs, and what a test does to each that the trait has no word for.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use potok::components::log::Log;
use potok_config::{Overrides, Spec};
use potok_integration_tests::{Kafka, Proxy};
use potok_kafka::KafkaLog;
use potok_memory::{MemoryLog, Network, Request, Timeouts};
use serde_json::json;

use crate::fixtures::await_compaction;

/// Longer than a test takes on a busy machine; and the session of a client that will be cut off.
const LONG: Duration = Duration::from_secs(240);
const SHORT: Duration = Duration::from_secs(3);

/// Cuts a client off for good.
pub(super) type Cut = Box<dyn Fn()>;

pub(super) trait Subject {
    fn client(&self) -> Arc<dyn Log>;

    fn client_to_cut(&self) -> (Arc<dyn Log>, Cut);

    /// Returns once all that the topic holds has been compacted. It may add aborted records.
    fn compact(&self, topic: &str);

    fn delete(&self, topic: &str);
}

pub(super) struct OnKafka {
    kafka: Kafka,
    group: String,
    tasks: Arc<str>,
}

impl OnKafka {
    pub(super) fn new(group: &str, tasks: Arc<str>) -> Self {
        Self { kafka: Kafka::shared(), group: group.to_owned(), tasks }
    }

    fn connect(&self, bootstrap: &str, session: Duration) -> Arc<dyn Log> {
        let spec = json!({
            "name": self.group,
            "kafka": {
                "bootstrap": bootstrap,
                "consumer": { "session.timeout.ms": session.as_millis().to_string() },
                "producer": { "transaction.timeout.ms": LONG.as_millis().to_string() },
            },
            "streams": { "unused": { "topic": "unused", "format": "bytes" } },
            "computations": { "copy": { "function": "copy", "input": "unused" } },
        });
        let spec = Spec::parse(&spec.to_string(), Path::new("contract.yaml"), &Overrides::default()).unwrap();
        Arc::new(KafkaLog::new(&spec, self.tasks.clone()).unwrap())
    }
}

impl Subject for OnKafka {
    fn client(&self) -> Arc<dyn Log> {
        self.connect(&self.kafka.bootstrap(), LONG)
    }

    fn client_to_cut(&self) -> (Arc<dyn Log>, Cut) {
        let proxy = Proxy::start(&self.kafka);
        (self.connect(&proxy.address().to_string(), SHORT), Box::new(move || proxy.disconnect()))
    }

    fn compact(&self, topic: &str) {
        await_compaction(&self.kafka, topic);
    }

    fn delete(&self, topic: &str) {
        self.kafka.delete_topic(topic);
    }
}

pub(super) struct InMemory(MemoryLog);

impl InMemory {
    pub(super) fn new(_: &str, tasks: Arc<str>) -> Self {
        Self(MemoryLog::new(tasks))
    }
}

impl Subject for InMemory {
    fn client(&self) -> Arc<dyn Log> {
        Arc::new(self.0.clone())
    }

    fn client_to_cut(&self) -> (Arc<dyn Log>, Cut) {
        let line = Arc::new(Line(AtomicBool::new(true)));
        let client = self.0.through(line.clone(), Timeouts { session: SHORT / 10, transaction: LONG });
        (Arc::new(client), Box::new(move || line.0.store(false, Ordering::SeqCst)))
    }

    fn compact(&self, topic: &str) {
        self.0.compact(topic).unwrap();
    }

    fn delete(&self, topic: &str) {
        self.0.delete(topic);
    }
}

struct Line(AtomicBool);

impl Network for Line {
    fn send(&self, _: Request) -> bool {
        self.is_up()
    }

    fn receive(&self, _: Request) -> bool {
        self.is_up()
    }

    fn deliver(&self, wanted: usize) -> usize {
        wanted
    }

    fn is_up(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}
