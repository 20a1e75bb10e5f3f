//! Gives a logical type's value in the form that the Rust type asks for.

use serde::de::Visitor;

use crate::avro::logical::{Coded, Time};
use crate::error::{Fault, excerpt};

/// What the Rust type asked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Want {
    /// It takes what comes, as `serde_json::Value` does.
    Any,
    Integer,
    Real,
    Text,
    Bytes,
    /// It is a `Timestamp`.
    Millis,
}

pub(super) enum Form<'a> {
    Integer(i128),
    Unsigned(u128),
    Real(f64),
    Text(String),
    Bytes(&'a [u8]),
}

impl<'a> Form<'a> {
    /// A bare number is taken for milliseconds wherever it goes next, so for `Any` the other units are text.
    pub(super) fn of_time(time: Time, number: i64, want: Want) -> Result<Self, Fault> {
        match want {
            Want::Millis => time.millis(number).map(|millis| Form::Integer(millis.into())),
            Want::Text => time.text(number).map(Form::Text),
            Want::Any if time != Time::MILLIS => Ok(time.text(number).map_or(Form::Integer(number.into()), Form::Text)),
            _ => Ok(Form::Integer(number.into())),
        }
    }

    pub(super) fn of_coded(coded: Coded, bytes: &'a [u8], want: Want) -> Result<Self, Fault> {
        if want == Want::Bytes {
            return Ok(Form::Bytes(bytes));
        }
        match (want, coded.text(bytes)) {
            (Want::Any, Err(_)) if !coded.is_number() => Ok(Form::Bytes(bytes)),
            (Want::Real, Ok(text)) if coded.is_number() => text.parse().map(Form::Real).map_err(Fault::new),
            (Want::Integer, Ok(text)) if coded.is_number() => {
                let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
                let whole = whole.map_or(&*text, |(whole, _)| whole);
                let number = whole.parse().map(Form::Integer).or_else(|_| whole.parse().map(Form::Unsigned));
                number.map_err(|_| Fault::new(format_args!("the decimal {} does not fit an integer", excerpt(&text))))
            }
            (_, text) => text.map(Form::Text),
        }
    }

    pub(super) fn visit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self {
            // Only the widest types take wide numbers.
            Form::Integer(number) => match (i64::try_from(number), u64::try_from(number)) {
                (Ok(number), _) => visitor.visit_i64(number),
                (_, Ok(number)) => visitor.visit_u64(number),
                _ => visitor.visit_i128(number),
            },
            Form::Unsigned(number) => visitor.visit_u128(number),
            Form::Real(number) => visitor.visit_f64(number),
            Form::Text(text) => visitor.visit_string(text),
            Form::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
        }
    }
}
