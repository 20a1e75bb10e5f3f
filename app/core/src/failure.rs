//! What can go wrong outside a function.

/// An error of the log, the store or the runtime, classified by the caller's next move.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// An outage: wait, then try again.
    #[error("{0}")]
    Retry(String),
    /// Waiting will not help: a person has to act.
    #[error("{0}")]
    Stop(String),
}
