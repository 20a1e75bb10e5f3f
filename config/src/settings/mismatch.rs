//! Serde's errors, worded so that they quote no value.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::error::Problem;
use crate::yaml::{Kind, Node, shown_key};
use crate::{Place, suggest};

#[derive(Debug, thiserror::Error)]
#[error("{fault:?}")]
pub(super) struct Mismatch {
    fault: Fault,
    mend: String,
    place: Option<Place>,
    /// The way to the value, such as `.retry.delays[2]`.
    path: String,
}

#[derive(Debug)]
enum Fault {
    UnknownField(String),
    MissingField(&'static str),
    /// The value was skipped, so the key that leads to it is unknown.
    Ignored,
    Value(String),
    /// A type's own words, which may quote the value.
    Custom(String),
}

impl Mismatch {
    fn new(fault: Fault, mend: impl Into<String>) -> Self {
        Self { fault, mend: mend.into(), place: None, path: String::new() }
    }

    pub(super) fn ignored() -> Self {
        Self::new(Fault::Ignored, "remove it")
    }

    pub(super) fn expected(wanted: impl fmt::Display, found: &str) -> Self {
        Self::new(Fault::Value(format!("expected {wanted}, found {found}")), "")
    }

    pub(super) fn value(message: String, mend: String) -> Self {
        Self::new(Fault::Value(message), mend)
    }

    /// Blames `node`, unless something inside it has been blamed.
    pub(super) fn at(mut self, node: &Node, confidential: bool) -> Self {
        if self.place.is_some() {
            return self;
        }
        self.place = Some(node.place);
        if let (Fault::Custom(message), Kind::Scalar(scalar)) = (&mut self.fault, &node.kind)
            && let Some((opening, character)) =
                message.strip_suffix(')').and_then(|it| it.rsplit_once(" (at character "))
            && let Some(place) =
                character.parse().ok().and_then(|nth: usize| scalar.place_at(node.place, nth.checked_sub(1)?))
        {
            message.truncate(opening.len());
            self.place = Some(place);
        }
        match &mut self.fault {
            Fault::UnknownField(name) => {
                let entry = node.entries().iter().find(|entry| entry.key.value == *name);
                self.place = entry.map(|entry| entry.key.place).or(self.place);
            }
            Fault::Custom(message) => node.for_each_scalar(&mut |_, scalar| {
                let values = scalar.substitution.as_ref().map_or(&[][..], |substitution| &substitution.values);
                if confidential || !values.is_empty() {
                    std::iter::once(&scalar.text).chain(values).for_each(|value| redact(message, value));
                }
            }),
            _ => {}
        }
        self
    }

    pub(super) fn under_key(mut self, key: &str) -> Self {
        self.path.insert_str(0, &format!(".{}", shown_key(key)));
        self
    }

    pub(super) fn under_index(mut self, index: usize) -> Self {
        self.path.insert_str(0, &format!("[{index}]"));
        self
    }

    pub(super) fn into_problem(self) -> Problem {
        let path = self.path.strip_prefix('.').unwrap_or(&self.path);
        let dot = if path.is_empty() { "" } else { "." };
        let message = match self.fault {
            Fault::UnknownField(name) => format!("unknown field `{path}{dot}{}`", shown_key(&name)),
            Fault::MissingField(name) => format!("missing field `{path}{dot}{name}`"),
            Fault::Ignored => format!("unknown field `{path}`"),
            Fault::Value(message) | Fault::Custom(message) if path.is_empty() => message,
            Fault::Value(message) | Fault::Custom(message) => format!("`{path}`: {message}"),
        };
        Problem::new(self.place.unwrap_or_default(), message, self.mend)
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Fault::Custom(message.to_string()), "")
    }

    fn invalid_type(found: Unexpected, wanted: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(_) => "a boolean",
            Unexpected::Unsigned(_) | Unexpected::Signed(_) | Unexpected::Float(_) => "a number",
            Unexpected::Char(_) | Unexpected::Str(_) => "text",
            Unexpected::Unit => "nothing",
            Unexpected::Seq => "a list",
            Unexpected::Map => "a mapping",
            _ => "something else",
        };
        Self::expected(wanted, found)
    }

    fn invalid_value(_: Unexpected, wanted: &dyn Expected) -> Self {
        Self::expected(wanted, "a value that does not fit")
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::value("unknown value".to_owned(), suggest(variant, known.iter().copied()))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::new(Fault::UnknownField(field.to_owned()), suggest(field, known.iter().copied()))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Fault::MissingField(field), "")
    }
}

/// Takes `value` out of `message`, as `{}` or `{:?}` would print it. A short value counts only as a whole word, so
/// that `0` leaves `100` alone.
fn redact(message: &mut String, value: &str) {
    if value.is_empty() {
        return;
    }
    let debug = format!("{value:?}");
    for form in [value, &debug[1..debug.len() - 1]] {
        let starts: Vec<usize> = message.match_indices(form).map(|(start, _)| start).collect();
        for start in starts.into_iter().rev() {
            let end = start + form.len();
            let in_word =
                message[..start].ends_with(char::is_alphanumeric) || message[end..].starts_with(char::is_alphanumeric);
            if form.len() >= 6 || !in_word {
                message.replace_range(start..end, "…");
            }
        }
    }
}
