//! The process that runs functions in another language.

use std::path::PathBuf;

use schemars::JsonSchema;

use crate::{Place, Secret, Span};

/// The `companion` section.
#[derive(Debug, Clone, JsonSchema)]
pub struct CompanionSpec {
    /// The program and its arguments. It runs in the spec's directory, with no shell. Default: there is no companion.
    pub command: Vec<Secret>,
    /// How long it may take to listen and to describe itself. Default: 2 minutes.
    pub start_timeout: Span,
    /// How long it may take over one batch before it is killed and started again. Default: 30 s.
    pub timeout: Span,
    /// Where the command runs.
    #[schemars(skip)]
    pub directory: PathBuf,
    /// Where the command is written.
    #[schemars(skip)]
    pub place: Place,
}

impl Default for CompanionSpec {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            start_timeout: Span::from_secs(120),
            timeout: Span::from_secs(30),
            directory: PathBuf::new(),
            place: Place::default(),
        }
    }
}
