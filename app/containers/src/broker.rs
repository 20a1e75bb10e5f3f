//! One broker of a cluster: finding it, and making it fail.

use crate::kafka::ATTEMPT;
use crate::options::Listener;
use crate::wire::{Api, Reply, Request};
use crate::{Kafka, wait_for, wait_until};

/// One broker. Faults are not for the shared cluster.
#[derive(Clone)]
pub struct Broker {
    kafka: Kafka,
    id: usize,
}

impl Kafka {
    /// The brokers, whether or not they are running.
    pub fn brokers(&self) -> impl Iterator<Item = Broker> + use<> {
        let kafka = self.clone();
        (1..=self.size()).map(move |id| Broker { kafka: kafka.clone(), id })
    }

    /// The broker that leads a partition.
    #[track_caller]
    pub fn leader(&self, topic: &str, partition: i32) -> Broker {
        wait_for(&format!("a leader of {topic} partition {partition}"), || {
            let metadata = self.admin().inner().fetch_metadata(Some(topic), ATTEMPT).ok()?;
            self.broker(metadata.topics().first()?.partitions().iter().find(|found| found.id() == partition)?.leader())
        })
    }

    /// The broker that coordinates a consumer group. A pipeline's group has the pipeline's name.
    #[track_caller]
    pub fn group_coordinator(&self, group: &str) -> Broker {
        self.coordinator(group, 0)
    }

    /// The broker that coordinates a transactional id. A worker's is `PIPELINE.INSTANCE.WORKER`, with workers from 0.
    #[track_caller]
    pub fn transaction_coordinator(&self, transactional_id: &str) -> Broker {
        self.coordinator(transactional_id, 1)
    }

    /// Waits until every partition has all its replicas in sync, so that the next broker can fail.
    #[track_caller]
    pub fn await_in_sync(&self) {
        wait_until("all replicas to be in sync", || {
            self.admin().inner().fetch_metadata(None, ATTEMPT).is_ok_and(|metadata| {
                let mut partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
                metadata.brokers().len() == self.size()
                    && partitions.all(|partition| partition.isr().len() == partition.replicas().len())
            })
        });
    }

    #[track_caller]
    fn coordinator(&self, key: &str, kind: u8) -> Broker {
        let request = Request::new(Api::FindCoordinator).text(key).byte(kind);
        wait_for(&format!("the coordinator of {key}"), || {
            let mut reply = self.brokers().find_map(|broker| broker.ask(&request))?;
            reply.outcome().ok()?;
            self.broker(reply.int())
        })
    }

    fn broker(&self, id: i32) -> Option<Broker> {
        self.brokers().find(|broker| broker.id as i32 == id)
    }
}

impl Broker {
    /// Its node id, from 1.
    pub fn id(&self) -> usize {
        self.id
    }

    /// Sends SIGKILL, and waits until it is gone. Its data stays.
    #[track_caller]
    pub fn kill(&self) {
        self.end("KILL");
    }

    /// Sends SIGTERM, and waits until it has handed over its partitions and ended.
    #[track_caller]
    pub fn stop(&self) {
        self.end("TERM");
    }

    /// Starts it again after [`Self::kill`] or [`Self::stop`], at the same addresses, and waits until it serves.
    #[track_caller]
    pub fn start(&self) {
        let id = self.id;
        let wake = format!("read pid </tmp/{id}.supervisor; [ -s /tmp/{id}.pid ] || ! kill -CONT $pid");
        wait_until(&format!("broker {id} to start"), || self.kafka.container().run(&wake));
        self.await_serving();
    }

    /// Stops it in its tracks, with its connections open.
    #[track_caller]
    pub fn freeze(&self) {
        self.signal("STOP");
    }

    /// Undoes [`Self::freeze`].
    #[track_caller]
    pub fn thaw(&self) {
        self.signal("CONT");
    }

    /// A broker opens its listeners only when the controller has let it in.
    #[track_caller]
    pub(crate) fn await_serving(&self) {
        let serves = || self.ask(&Request::new(Api::Versions)).is_some();
        self.kafka.container().await_server(&format!("broker {}", self.id), serves);
    }

    pub(crate) fn ask(&self, request: &Request) -> Option<Reply> {
        request.send(self.kafka.address_of(self.id, Listener::Plaintext)).ok()
    }

    #[track_caller]
    fn end(&self, signal: &str) {
        let (id, container) = (self.id, self.kafka.container());
        container.run(&format!("echo yes >/tmp/{id}.asked"));
        self.signal(signal);
        wait_until(&format!("broker {id} to end"), || container.run(&format!("[ ! -s /tmp/{id}.pid ]")));
    }

    #[track_caller]
    fn signal(&self, signal: &str) {
        let sent = self.kafka.container().run(&format!("read pid </tmp/{}.pid && kill -{signal} $pid", self.id));
        assert!(sent, "broker {} is not running", self.id);
    }
}
