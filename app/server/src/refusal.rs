//! Why a request was not carried out.

use potok_core::Failure;

/// An error, classified by the caller's next move.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The request is wrong.
    #[error("{0}")]
    Invalid(String),
    /// What it names does not exist.
    #[error("{0}")]
    Missing(String),
    /// It does not fit what is stored now.
    #[error("{0}")]
    Conflict(String),
    /// An outage: try again.
    #[error("{0}")]
    Unavailable(String),
    /// The pipeline or the cluster needs a person.
    #[error("{0}")]
    Failed(String),
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Retry(cause) => Self::Unavailable(cause),
            Failure::Stop(cause) => Self::Failed(cause),
        }
    }
}

impl Refusal {
    /// For the failure of a change to the control topic.
    pub(crate) fn of_change(failure: Failure) -> Self {
        if let Failure::Stop(cause) = failure { Self::Conflict(cause) } else { failure.into() }
    }
}
