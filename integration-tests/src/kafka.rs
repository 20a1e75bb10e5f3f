//! A one-broker Apache Kafka cluster.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use rdkafka::ClientConfig;
use rdkafka::admin::AdminClient;
use rdkafka::client::DefaultClientContext;
use testcontainers::{Container, GenericImage};

use crate::ClosedPort;
use crate::container::{self, JAVA};

/// A cluster in a container, which is removed when the last clone is dropped.
#[derive(Clone)]
pub struct Kafka(Arc<Broker>);

struct Broker {
    admin: AdminClient<DefaultClientContext>,
    container: Container<GenericImage>,
    plain: SocketAddr,
    sasl: SocketAddr,
}

impl Kafka {
    /// The user that [`Self::sasl_address`] accepts.
    pub const USER: &str = "potok";
    /// That user's password.
    pub const PASSWORD: &str = "correct-horse-battery";

    /// The cluster that tests share. They keep apart by unique names.
    pub fn shared() -> Self {
        static SHARED: LazyLock<Kafka> = LazyLock::new(Kafka::start);
        SHARED.clone()
    }

    /// Starts a cluster for a test that would disturb others.
    pub fn start() -> Self {
        let [plain, sasl] = [ClosedPort::reserve(), ClosedPort::reserve()].map(|port| port.address());
        let cluster_id: String = std::iter::repeat_with(fastrand::alphanumeric).take(21).chain(['A']).collect();
        let script = format!(
            "echo '{settings}' >/tmp/kafka.properties
             {JAVA} -cp '/opt/kafka/libs/*' kafka.tools.StorageTool format -t {cluster_id} -c /tmp/kafka.properties
             exec {JAVA} -cp '/opt/kafka/libs/*' kafka.Kafka /tmp/kafka.properties",
            settings = settings(plain, sasl),
        );
        let container = container::start(&script, &[plain, sasl], "Kafka Server started");
        Self(Arc::new(Broker { admin: client_of(plain).create().unwrap(), container, plain, sasl }))
    }

    /// The listener that asks for no password.
    pub fn address(&self) -> SocketAddr {
        self.0.plain
    }

    /// The `SASL_PLAINTEXT` listener, whose mechanism is `PLAIN`.
    pub fn sasl_address(&self) -> SocketAddr {
        self.0.sasl
    }

    /// The settings that every client of this cluster starts from.
    pub fn client(&self) -> ClientConfig {
        client_of(self.address())
    }

    /// Stops the broker in its tracks, with its connections open. Not for the shared cluster.
    pub fn freeze(&self) {
        self.0.container.pause().unwrap();
    }

    /// Undoes [`Self::freeze`].
    pub fn thaw(&self) {
        self.0.container.unpause().unwrap();
    }

    pub(crate) fn admin(&self) -> &AdminClient<DefaultClientContext> {
        &self.0.admin
    }
}

fn client_of(broker: SocketAddr) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", broker.to_string()).set("retry.backoff.ms", "10");
    config
}

fn settings(plain: SocketAddr, sasl: SocketAddr) -> String {
    format!(
        "node.id=1
         process.roles=broker,controller
         listeners=PLAINTEXT://:{plain_port},SASL_PLAINTEXT://:{sasl_port},CONTROLLER://127.0.0.1:9093
         advertised.listeners=PLAINTEXT://{plain},SASL_PLAINTEXT://{sasl}
         listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
         controller.listener.names=CONTROLLER
         controller.quorum.voters=1@127.0.0.1:9093
         sasl.enabled.mechanisms=PLAIN
         listener.name.sasl_plaintext.plain.sasl.jaas.config=\
             org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}=\"{password}\";
         log.dirs=/tmp/kafka
         auto.create.topics.enable=false
         offsets.topic.num.partitions=4
         offsets.topic.replication.factor=1
         transaction.state.log.num.partitions=4
         transaction.state.log.replication.factor=1
         transaction.state.log.min.isr=1
         transaction.abort.timed.out.transaction.cleanup.interval.ms=300
         group.initial.rebalance.delay.ms=0
         group.min.session.timeout.ms=500
         log.cleaner.backoff.ms=300
         log.cleaner.dedupe.buffer.size=16777216",
        plain_port = plain.port(),
        sasl_port = sasl.port(),
        user = Kafka::USER,
        password = Kafka::PASSWORD,
    )
}
