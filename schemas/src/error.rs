//! Why a record could not be read or written.

use std::fmt::Display;

/// A codec's failure, by the caller's next move.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CodecError {
    /// The record or value is wrong, and always will be.
    #[error("{0}")]
    Bad(String),
    /// The record may be fine: the registry is down, does not know the id yet, or has not accepted our schema.
    #[error("{0}")]
    Retry(String),
}

impl CodecError {
    #[cold]
    pub(crate) fn bad(cause: impl Display) -> Self {
        Self::Bad(cause.to_string())
    }
}

/// The error of this crate's serializers and deserializers. One pointer wide, so that results stay in registers.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(Box<Box<str>>);

impl Fault {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(cause.to_string().into()))
    }

    #[cold]
    pub(crate) fn in_field(self, name: &str) -> Self {
        Self::new(format_args!("field `{name}`: {self}"))
    }
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

/// Quotes the start of a record's text, which may be megabytes long.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
