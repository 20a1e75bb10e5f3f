//! The ways into a cluster that has TLS.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Kafka;
use crate::options::Listener;

/// How a client proves that it is [`Kafka::USER`], over TLS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Login {
    /// SASL `PLAIN`.
    Plain,
    /// SASL `SCRAM-SHA-256`.
    Scram256,
    /// SASL `SCRAM-SHA-512`.
    Scram512,
    /// SASL `OAUTHBEARER`. The brokers take any unsigned token that has not expired; say where to get one with the
    /// `sasl.oauthbearer.*` properties.
    OAuth,
    /// A client certificate.
    Certificate,
}

impl Login {
    pub(crate) fn listener(self) -> Listener {
        if self == Self::Certificate { Listener::Ssl } else { Listener::SaslSsl }
    }
}

impl Kafka {
    /// The brokers' addresses for a login.
    #[track_caller]
    pub fn bootstrap_for(&self, login: Login) -> String {
        self.addresses(login.listener())
    }

    /// The client properties for a login, as in a spec's `kafka.properties`.
    #[track_caller]
    pub fn properties_for(&self, login: Login) -> BTreeMap<&'static str, String> {
        let path = |path: PathBuf| path.display().to_string();
        let password = |mechanism| {
            [("sasl.mechanism", mechanism), ("sasl.username", Self::USER), ("sasl.password", Self::PASSWORD)]
                .map(|(name, value)| (name, value.to_owned()))
        };
        let mut properties = BTreeMap::from([
            ("security.protocol", login.listener().protocol().to_owned()),
            ("ssl.ca.location", path(self.certificates().authority())),
        ]);
        match login {
            Login::Plain => properties.extend(password("PLAIN")),
            Login::Scram256 => properties.extend(password("SCRAM-SHA-256")),
            Login::Scram512 => properties.extend(password("SCRAM-SHA-512")),
            Login::OAuth => properties.extend([("sasl.mechanism", "OAUTHBEARER".to_owned())]),
            Login::Certificate => {
                let (key, certificate) = self.certificates().issue(Self::USER);
                properties.extend([("ssl.key.location", path(key)), ("ssl.certificate.location", path(certificate))]);
            }
        }
        properties
    }
}
