//! Text that must not reach a log.

use std::fmt;

use serde::{Deserialize, Deserializer, de};

/// The name by which the settings' deserializer knows a secret, and so reads `{ file: PATH }` for it.
pub(crate) const SERDE_NAME: &str = "potok_config::Secret";

/// Text that is never printed. A spec gives it in place, or as `{ file: PATH }`.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// The text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(SERDE_NAME, SecretVisitor)
    }
}

struct SecretVisitor;

macro_rules! as_text {
    ($($method:ident($kind:ty)),+) => {$(
        fn $method<E: de::Error>(self, value: $kind) -> Result<Secret, E> {
            Ok(Secret(value.to_string()))
        }
    )+};
}

impl<'de> de::Visitor<'de> for SecretVisitor {
    type Value = Secret;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Secret, D::Error> {
        deserializer.deserialize_any(self)
    }

    as_text!(visit_str(&str), visit_bool(bool), visit_u64(u64), visit_i64(i64), visit_f64(f64));
}
