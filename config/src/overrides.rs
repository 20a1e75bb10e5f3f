//! What a deployment sets from outside the file.

use std::fmt;
use std::path::PathBuf;

use bytesize::ByteSize;

/// Values from flags and `POTOK_*` variables. They win over the YAML, and are checked like it.
#[derive(Clone, Default)]
pub struct Overrides {
    /// Chooses one of `environments`.
    pub environment: Option<String>,
    /// Replaces `name`.
    pub name: Option<String>,
    /// Replaces `kafka.bootstrap`.
    pub bootstrap: Option<String>,
    /// Replaces `registry.url`.
    pub registry: Option<String>,
    /// Replaces `instance`.
    pub instance: Option<String>,
    /// Replaces `state_dir`. A relative path starts from the working directory.
    pub state_dir: Option<PathBuf>,
    /// Replaces `memory`, in bytes.
    pub memory: Option<u64>,
    /// Replaces `workers`.
    pub workers: Option<usize>,
    /// Replaces `standby`.
    pub standby: Option<bool>,
}

impl fmt::Debug for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overrides")
            .field("environment", &self.environment)
            .field("name", &self.name)
            .field("bootstrap", &self.bootstrap)
            // The URL may hold a password.
            .field("registry", &self.registry.as_ref().map(|_| ".."))
            .field("instance", &self.instance)
            .field("state_dir", &self.state_dir)
            .field("memory", &self.memory)
            .field("workers", &self.workers)
            .field("standby", &self.standby)
            .finish()
    }
}

/// Reads a size such as `256MiB` as bytes.
pub fn parse_memory(text: &str) -> Result<u64, String> {
    match text.parse() {
        // The parser saturates where it overflows.
        Ok(ByteSize(bytes)) if bytes < u64::MAX => Ok(bytes),
        _ => Err("write a size such as `256MiB` or `2GiB`".to_owned()),
    }
}
