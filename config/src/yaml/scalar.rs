//! Scalars keep their text, so that the field that takes one decides its type.

use serde_json::{Number, Value};

use crate::Place;

pub(crate) struct Scalar {
    pub(crate) text: String,
    pub(crate) style: Style,
    /// What the file has, if quotes, escapes or line breaks make that differ from the text.
    pub(crate) spelling: Option<Box<str>>,
    pub(crate) substitution: Option<Substitution>,
    /// A variable of it that is not set. That is an error only if the chosen environment keeps the scalar.
    pub(crate) unset: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// A number or a boolean if it looks like one, and text for a field that wants text.
    Plain,
    /// Text, but a number or a boolean for a field that wants one.
    Loose,
    /// Text only.
    Quoted,
}

/// How variables made a scalar.
pub(crate) struct Substitution {
    /// The scalar as the file has it.
    pub(crate) written: String,
    /// What the variables held.
    pub(crate) values: Vec<String>,
}

impl Scalar {
    /// The text that a message may quote: never a variable's value.
    pub(crate) fn written(&self) -> &str {
        self.substitution.as_ref().map_or(&self.text, |substitution| &substitution.written)
    }

    /// Where the file has the text's character at `offset`, if the scalar is at `start`. YAML adds characters and
    /// changes white space, so the others are found one after another.
    pub(crate) fn place_at(&self, start: Place, offset: usize) -> Option<Place> {
        if start == Place::default() || self.substitution.is_some() {
            return None;
        }
        let spelling = self.spelling.as_deref().unwrap_or(&self.text);
        let places = spelling.chars().scan(start, |next, character| {
            let Place { line, column } = *next;
            *next = if character == '\n' {
                Place { line: line + 1, column: 1 }
            } else {
                Place { line, column: column + 1 }
            };
            Some((character, Place { line, column }))
        });
        let mut places = places.skip(usize::from(self.spelling.is_some() && spelling.starts_with(['"', '\''])));
        let mut after = start;
        for (index, wanted) in self.text.chars().enumerate().filter(|(_, character)| !character.is_whitespace()) {
            let (_, place) = places.find(|(character, _)| *character == wanted)?;
            if index >= offset {
                return Some(place);
            }
            after = Place { column: place.column + 1, ..place };
        }
        Some(after)
    }

    pub(crate) fn boolean(&self) -> Option<bool> {
        match self.unquoted()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    pub(crate) fn integer(&self) -> Option<i128> {
        let text = self.unquoted()?;
        match text.split_at_checked(2) {
            Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok().map(i128::from),
            Some(("0o", digits)) => u64::from_str_radix(digits, 8).ok().map(i128::from),
            _ => text.parse().ok(),
        }
    }

    pub(crate) fn number(&self) -> Option<Number> {
        match self.integer().and_then(Number::from_i128) {
            Some(number) => Some(number),
            None => Number::from_f64(self.unquoted()?.parse().ok()?),
        }
    }

    /// The value when no field says what is wanted.
    pub(crate) fn to_json(&self) -> Value {
        let typed = || match self.style {
            Style::Plain => self.boolean().map(Value::Bool).or_else(|| self.number().map(Value::Number)),
            Style::Loose | Style::Quoted => None,
        };
        // `007`, or a variable that holds `1.10`, stays text: as a number it would lose what a text field needs.
        let padded = matches!(self.text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let keeps_text = |value: &Value| serde_json::to_string(value).is_ok_and(|text| text == self.text);
        typed()
            .filter(|value| !padded && (self.substitution.is_none() || keeps_text(value)))
            .unwrap_or_else(|| Value::String(self.text.clone()))
    }

    fn unquoted(&self) -> Option<&str> {
        (self.style != Style::Quoted).then_some(&self.text)
    }
}
