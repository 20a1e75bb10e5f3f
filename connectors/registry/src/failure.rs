//! What each failed call means, in words that are safe to print.

use std::error::Error;

use potok_config::RegistryLogin;
use potok_schemas::RegistryError;
use schema_registry_converter::error::SRCError;

use crate::connection::Connection;

/// How many characters of the registry's own message are shown.
const LONGEST_QUOTE: usize = 2_000;

impl Connection {
    pub(crate) fn classify(&self, error: SRCError) -> RegistryError {
        // The client library gives the HTTP status only as part of its message.
        let status = error.error.split_once("failed with status ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
        let Some(status) = status else { return self.unavailable(&error) };
        let cause = root_cause(&error);
        self.answered(status, if cause.contains("couldn't parse schema registry error json") { "" } else { &cause })
    }

    pub(crate) fn unavailable(&self, error: &(dyn Error + 'static)) -> RegistryError {
        let (address, cause) = (&self.address, self.quote(&root_cause(error)));
        let mend = match cause.to_lowercase() {
            cause if cause.contains("certificate required") => {
                "; set `registry.certificate` and `registry.private_key`"
            }
            cause if cause.contains("certificate verify failed") => "; check `registry.ca`, and the host in the URL",
            _ => "",
        };
        RegistryError::Unavailable(format!("the schema registry at {address} is unavailable: {cause}{mend}"))
    }

    pub(crate) fn answered(&self, status: u16, words: &str) -> RegistryError {
        let mut message = format!("the schema registry at {} answered {status}", self.address);
        if !words.is_empty() {
            message = format!("{message}: {}", self.quote(words));
        }
        match status {
            404 => RegistryError::NotFound(message),
            409 | 422 => RegistryError::Refused(message),
            401 => RegistryError::Unavailable(message + "; check `registry.user` and `password`, or `token`"),
            403 => RegistryError::Unavailable(message + "; if this user may only read, set `registry.register: false`"),
            _ => RegistryError::Unavailable(message),
        }
    }

    /// The registry's words on one line. It may repeat what it was sent, so the secret is taken out.
    pub(crate) fn quote(&self, words: &str) -> String {
        let words = match &self.login {
            Some(RegistryLogin::Basic { password: secret, .. } | RegistryLogin::Token(secret))
                if !secret.expose().is_empty() =>
            {
                &words.replace(secret.expose(), "...")
            }
            _ => words,
        };
        words.chars().take(LONGEST_QUOTE).map(|c| if c.is_control() { ' ' } else { c }).collect()
    }
}

/// The outer errors only say that a request failed; the innermost says why.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&cause| cause.source()).last().unwrap_or(error).to_string()
}
