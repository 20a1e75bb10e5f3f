//! An Apache Kafka cluster. Its brokers are processes of one container, so they need no network of their own.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::admin::AdminClient;
use rdkafka::client::DefaultClientContext;
use testcontainers::ImageExt;

use crate::container::{Container, image};
use crate::options::Listener;
use crate::{Certificates, KafkaOptions};

/// A cluster in a container, which is removed when the last clone is dropped.
#[derive(Clone)]
pub struct Kafka(Arc<Cluster>);

struct Cluster {
    admin: AdminClient<DefaultClientContext>,
    container: Container,
    options: KafkaOptions,
    certificates: Option<Certificates>,
}

impl Kafka {
    /// The image, unless `POTOK_TEST_KAFKA_IMAGE` or [`KafkaOptions::image`] names another.
    pub const IMAGE: &str = "apache/kafka:4.2.0";
    /// A SASL user who may do everything.
    pub const USER: &str = "potok";
    /// That user's password.
    pub const PASSWORD: &str = "correct-horse-battery";
    /// A `PLAIN` user who, under [`KafkaOptions::authorizer`], has no rights.
    pub const GUEST: &str = "guest";
    /// That user's password.
    pub const GUEST_PASSWORD: &str = "humble-pony-staple";

    /// The cluster that tests share: one broker, with the authorizer. They keep apart by unique names.
    pub fn shared() -> Self {
        static SHARED: LazyLock<Kafka> = LazyLock::new(|| Kafka::options().authorizer().start());
        SHARED.clone()
    }

    /// Starts one broker, for a test that would disturb others.
    pub fn start() -> Self {
        Self::options().start()
    }

    /// Describes another kind of cluster.
    pub fn options() -> KafkaOptions {
        KafkaOptions::default()
    }

    pub(crate) fn start_with(options: KafkaOptions) -> Self {
        let certificates = options.tls.then(Certificates::generate);
        let listeners = options.listeners();
        let ports: Vec<_> =
            (1..=options.brokers).flat_map(|id| listeners.iter().map(move |listener| listener.port(id))).collect();
        let cluster_id: String = std::iter::repeat_with(fastrand::alphanumeric).take(21).chain(['A']).collect();
        let shell = image(&options.image).with_entrypoint("/bin/sh");
        let container = Container::start(shell, &ports, |shell, addresses| {
            let request = shell
                .with_cmd(["-c", include_str!("cluster.sh")])
                .with_env_var("SUPERVISOR", include_str!("supervisor.sh"))
                .with_env_var("CLUSTER_ID", &cluster_id)
                .with_env_var("BROKERS", options.brokers.to_string())
                .with_env_var("SCRAM_USER", format!("[name={},password={}]", Self::USER, Self::PASSWORD));
            addresses.chunks(listeners.len()).zip(1..).fold(request, |request, (addresses, id)| {
                request.with_env_var(format!("BROKER_{id}"), options.properties(id, addresses, certificates.as_ref()))
            })
        });
        let admin = client_of(&joined(&container, &options, Listener::Plaintext)).create().unwrap();
        let kafka = Self(Arc::new(Cluster { admin, container, options, certificates }));
        kafka.brokers().for_each(|broker| broker.await_serving());
        kafka
    }

    /// The first broker's listener that asks for no password.
    pub fn address(&self) -> SocketAddr {
        self.address_of(1, Listener::Plaintext)
    }

    /// The first broker's `SASL_PLAINTEXT` listener, whose mechanism is `PLAIN`.
    pub fn sasl_address(&self) -> SocketAddr {
        self.address_of(1, Listener::SaslPlaintext)
    }

    /// Every broker's listener that asks for no password, as in `POTOK_BOOTSTRAP`.
    pub fn bootstrap(&self) -> String {
        self.addresses(Listener::Plaintext)
    }

    /// The settings that every client of this cluster starts from.
    pub fn client(&self) -> ClientConfig {
        client_of(&self.bootstrap())
    }

    /// The authority that the brokers trust, and that has signed their certificates.
    #[track_caller]
    pub fn certificates(&self) -> &Certificates {
        self.0.certificates.as_ref().expect(NO_TLS)
    }

    /// Stops all brokers in their tracks, with their connections open. Not for the shared cluster.
    pub fn freeze(&self) {
        self.container().inner.pause().unwrap();
    }

    /// Undoes [`Self::freeze`].
    pub fn thaw(&self) {
        self.container().inner.unpause().unwrap();
    }

    /// What the brokers have logged.
    pub fn log(&self) -> String {
        self.container().log()
    }

    /// The id of the brokers' container.
    pub fn container_id(&self) -> &str {
        self.container().inner.id()
    }

    pub(crate) fn size(&self) -> usize {
        self.0.options.brokers
    }

    pub(crate) fn address_of(&self, broker: usize, listener: Listener) -> SocketAddr {
        self.container().addresses[(broker - 1) * self.0.options.listeners().len() + listener as usize]
    }

    #[track_caller]
    pub(crate) fn addresses(&self, listener: Listener) -> String {
        assert!(self.0.options.listeners().contains(&listener), "{NO_TLS}");
        joined(self.container(), &self.0.options, listener)
    }

    pub(crate) fn container(&self) -> &Container {
        &self.0.container
    }

    pub(crate) fn admin(&self) -> &AdminClient<DefaultClientContext> {
        &self.0.admin
    }
}

const NO_TLS: &str = "this cluster has no TLS: start it with Kafka::options().tls()";

/// How long one request may take before it is made again, perhaps of another broker.
pub(crate) const ATTEMPT: Duration = Duration::from_secs(5);

fn joined(container: &Container, options: &KafkaOptions, listener: Listener) -> String {
    let addresses = container.addresses.iter().skip(listener as usize).step_by(options.listeners().len());
    addresses
        .zip(1..)
        .map(|(address, broker)| options.advertised(broker, listener, *address))
        .collect::<Vec<_>>()
        .join(",")
}

fn client_of(bootstrap: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", bootstrap).set("retry.backoff.ms", "10").set("reconnect.backoff.max.ms", "500");
    // A frozen broker is given up only when a request to it times out.
    config.set("socket.timeout.ms", "10000");
    config
}
