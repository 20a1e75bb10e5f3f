//! How to reach the schema registry.

use schemars::JsonSchema;

use crate::Secret;
use crate::json_schema::forms::{Identity, Login};

/// The `registry` section.
#[derive(Debug, Clone, JsonSchema)]
pub struct RegistrySpec {
    /// The registry's URL, which may have a path, and a user and password.
    pub url: Secret,
    /// How to log in. Default: as the URL says.
    #[schemars(flatten, with = "Login")]
    pub login: Option<RegistryLogin>,
    /// The certificates, in PEM, of the only authorities to trust. Default: the system's.
    pub ca: Option<Secret>,
    /// The client's certificate and its private key, in PEM.
    #[schemars(flatten, with = "Identity")]
    pub identity: Option<(Secret, Secret)>,
    /// Whether Potok adds the schemas that it writes with. If not, they have to be there. Default: yes.
    pub register: bool,
}

impl RegistrySpec {
    /// The registry at `url`, with the defaults.
    pub fn at(url: impl Into<String>) -> Self {
        Self { url: url.into().into(), login: None, ca: None, identity: None, register: true }
    }
}

/// What the registry is sent with each request.
#[derive(Debug, Clone)]
pub enum RegistryLogin {
    /// HTTP basic authentication.
    Basic {
        /// The user, or an API key.
        user: Secret,
        /// The password, or the key's secret.
        password: Secret,
    },
    /// A bearer token.
    Token(Secret),
}
