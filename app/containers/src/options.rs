//! What kind of cluster to start, and the settings of its brokers.

use std::net::SocketAddr;

use crate::container::chosen_image;
use crate::{Certificates, Kafka};

/// The listeners that clients can reach. Each is named after its security protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listener {
    Plaintext,
    SaslPlaintext,
    SaslSsl,
    Ssl,
}

impl Listener {
    pub(crate) fn protocol(self) -> &'static str {
        ["PLAINTEXT", "SASL_PLAINTEXT", "SASL_SSL", "SSL"][self as usize]
    }

    /// Its port inside the container, which all brokers share.
    pub(crate) fn port(self, broker: usize) -> u16 {
        port(broker, self as u16)
    }
}

fn port(broker: usize, number: u16) -> u16 {
    9000 + 10 * broker as u16 + number
}

/// A cluster that is yet to be started. The default is one broker, without TLS and without an authorizer.
#[derive(Debug, Clone)]
#[must_use]
pub struct KafkaOptions {
    pub(crate) image: String,
    pub(crate) brokers: usize,
    pub(crate) tls: bool,
    authorizer: bool,
    logins_from_containers: bool,
    settings: Vec<String>,
}

impl Default for KafkaOptions {
    fn default() -> Self {
        let image = chosen_image("POTOK_TEST_KAFKA_IMAGE", Kafka::IMAGE);
        Self { image, brokers: 1, tls: false, authorizer: false, logins_from_containers: false, settings: Vec::new() }
    }
}

impl KafkaOptions {
    /// Another image, as `NAME:TAG`. It needs `/bin/sh`, `java` on the path, and Kafka's jars in `/opt/kafka/libs`.
    pub fn image(self, image: &str) -> Self {
        Self { image: image.to_owned(), ..self }
    }

    /// Three brokers. Every topic then has three replicas, and a write needs two.
    pub fn three_brokers(self) -> Self {
        Self { brokers: 3, ..self }
    }

    /// Adds the listeners for each [`Login`](crate::Login), with certificates of a new authority.
    pub fn tls(self) -> Self {
        Self { tls: true, ..self }
    }

    /// Has the listeners with TLS serve other containers in place of this machine. Those must know the cluster's
    /// [container](Kafka::container_id) by the host name `broker`.
    pub fn logins_from_containers(self) -> Self {
        Self { logins_from_containers: true, ..self }
    }

    /// Turns on Kafka's standard authorizer. [`Kafka::GUEST`] may then do only what [`Kafka::allow`] allows.
    pub fn authorizer(self) -> Self {
        Self { authorizer: true, ..self }
    }

    /// Sets a broker setting, over any that these helpers set.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push(format!("{name}={}", escaped(&value.to_string())));
        self
    }

    /// Starts the cluster, and waits until every broker serves.
    pub fn start(self) -> Kafka {
        Kafka::start_with(self)
    }

    pub(crate) fn listeners(&self) -> &'static [Listener] {
        &[Listener::Plaintext, Listener::SaslPlaintext, Listener::SaslSsl, Listener::Ssl]
            [..if self.tls { 4 } else { 2 }]
    }

    /// Where clients reach a broker's listener that is published at `address`.
    pub(crate) fn advertised(&self, broker: usize, listener: Listener, address: SocketAddr) -> String {
        match listener {
            Listener::SaslSsl | Listener::Ssl if self.logins_from_containers => {
                format!("broker:{}", listener.port(broker))
            }
            _ => address.to_string(),
        }
    }

    /// A broker's properties file. Its listeners are published at `addresses`.
    pub(crate) fn properties(&self, broker: usize, addresses: &[SocketAddr], tls: Option<&Certificates>) -> String {
        let parts = [
            self.network(broker, addresses),
            self.replication(),
            logins("sasl_plaintext"),
            tls.map(secure_listeners).unwrap_or_default(),
            if self.authorizer { authorizer() } else { String::new() },
            QUICK.to_owned(),
        ];
        [&parts[..], &self.settings].concat().join("\n")
    }

    fn network(&self, broker: usize, addresses: &[SocketAddr]) -> String {
        let (peers, controller) = (|broker| port(broker, 8), |broker| port(broker, 9));
        let inner = format!("PEERS://127.0.0.1:{},CONTROLLER://127.0.0.1:{}", peers(broker), controller(broker));
        let (mut bound, mut advertised) = (inner.clone(), inner);
        let mut protocols = "PEERS:PLAINTEXT,CONTROLLER:PLAINTEXT".to_owned();
        for (listener, address) in self.listeners().iter().zip(addresses) {
            let name = listener.protocol();
            bound += &format!(",{name}://:{}", listener.port(broker));
            advertised += &format!(",{name}://{}", self.advertised(broker, *listener, *address));
            protocols += &format!(",{name}:{name}");
        }
        let voters: Vec<_> = (1..=self.brokers).map(|id| format!("{id}@127.0.0.1:{}", controller(id))).collect();
        format!(
            "node.id={broker}
             process.roles=broker,controller
             log.dirs=/tmp/{broker}.data
             listeners={bound}
             advertised.listeners={advertised}
             listener.security.protocol.map={protocols}
             inter.broker.listener.name=PEERS
             controller.listener.names=CONTROLLER
             controller.quorum.voters={}",
            voters.join(","),
        )
    }

    fn replication(&self) -> String {
        let (replicas, in_sync) = (self.brokers, self.brokers / 2 + 1);
        // A lone broker has nobody to hand over to, so nothing is gained by giving up on it early.
        let session = if replicas == 1 { 9_000 } else { 6_000 };
        format!(
            "default.replication.factor={replicas}
             min.insync.replicas={in_sync}
             offsets.topic.replication.factor={replicas}
             transaction.state.log.replication.factor={replicas}
             transaction.state.log.min.isr={in_sync}
             broker.heartbeat.interval.ms=500
             broker.session.timeout.ms={session}"
        )
    }
}

/// Settings that shorten what a test waits for.
const QUICK: &str = "
    auto.create.topics.enable=false
    offsets.topic.num.partitions=4
    transaction.state.log.num.partitions=4
    transaction.abort.timed.out.transaction.cleanup.interval.ms=300
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=500
    log.cleaner.backoff.ms=300
    log.cleaner.dedupe.buffer.size=16777216";

fn logins(listener: &str) -> String {
    format!(
        "sasl.enabled.mechanisms=PLAIN
         listener.name.{listener}.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
             required user_{}=\"{}\" user_{}=\"{}\";",
        Kafka::USER,
        Kafka::PASSWORD,
        Kafka::GUEST,
        Kafka::GUEST_PASSWORD,
    )
}

fn secure_listeners(certificates: &Certificates) -> String {
    let pem = |path| escaped(&std::fs::read_to_string(path).unwrap());
    let (key, certificate) = certificates.issue("broker");
    let scram = "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;";
    format!(
        "ssl.keystore.type=PEM
         ssl.keystore.key={key}
         ssl.keystore.certificate.chain={certificate}
         ssl.truststore.type=PEM
         ssl.truststore.certificates={authority}
         ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
         listener.name.ssl.ssl.client.auth=required
         {plain}
         listener.name.sasl_ssl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
         listener.name.sasl_ssl.scram-sha-256.{scram}
         listener.name.sasl_ssl.scram-sha-512.{scram}
         listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
             org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule \
             required unsecuredLoginStringClaim_sub=\"broker\";",
        key = pem(key),
        certificate = pem(certificate),
        authority = pem(certificates.authority()),
        plain = logins("sasl_ssl"),
    )
}

fn authorizer() -> String {
    format!(
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
         super.users=User:ANONYMOUS;User:{}",
        Kafka::USER,
    )
}

fn escaped(value: &str) -> String {
    value.replace('\\', "\\\\").replace('\n', "\\n")
}
