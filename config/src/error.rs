//! What is wrong with a spec, where, and how to mend it.

use std::fmt;

use crate::Place;

/// A mistake in a spec. It prints as `FILE:LINE:COLUMN: message`, the line with a caret, and `help: MEND`.
#[derive(Debug, Clone)]
pub struct SpecError {
    pub(crate) file: String,
    pub(crate) problem: Problem,
    pub(crate) excerpt: Option<String>,
}

impl SpecError {
    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.problem.message
    }

    /// How to mend it.
    pub fn mend(&self) -> &str {
        &self.problem.mend
    }

    /// Where it is. Unknown for an override, or for the file as a whole.
    pub fn place(&self) -> Place {
        self.problem.place
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Place { line: 0, .. } => write!(f, "{}: {}", self.file, self.message())?,
            Place { line, column } => write!(f, "{}:{line}:{column}: {}", self.file, self.message())?,
        }
        if let Some(excerpt) = &self.excerpt {
            write!(f, "\n{excerpt}")?;
        }
        if !self.mend().is_empty() {
            write!(f, "\nhelp: {}", self.mend())?;
        }
        Ok(())
    }
}

impl std::error::Error for SpecError {}

/// A mistake that is not yet tied to a file.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub(crate) place: Place,
    pub(crate) message: String,
    pub(crate) mend: String,
}

pub(crate) type Checked<T> = Result<T, Problem>;

impl Problem {
    pub(crate) fn new(place: Place, message: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { place, message: message.into(), mend: mend.into() }
    }
}
