//! Event time from a field.

use std::fmt::Display;

use jiff::civil;
pub(crate) use potok_config::iso_nanos;
use potok_config::{FieldPath, TimeUnit};
use serde::Serialize;

use crate::error::excerpt;
use crate::scalar::{self, Lists, Miss, Scalar};

/// Years 0 to 9999. The bound catches most times given in a finer unit than the spec says.
pub(crate) const MILLIS: std::ops::RangeInclusive<i64> = -62_167_219_200_000..=253_402_300_799_999;

pub(crate) const EPOCH: civil::DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// The name of the newtype in which a time in milliseconds is serialized, so that Avro can change its unit.
pub const TIMESTAMP: &str = "$potok::Timestamp";

const FORMS: &str = "a time is a number, or ISO 8601 text such as 2024-01-02T03:04:05Z";

/// Milliseconds since 1970, from a number in `unit`, such a number as text, or ISO 8601 text.
///
/// Text with no offset is UTC. Returns `None` if the whole value is `None`.
#[inline]
pub fn time_of<T: Serialize + ?Sized>(value: &T, field: &FieldPath, unit: TimeUnit) -> Result<Option<i64>, String> {
    let mut millis = 0;
    let found = scalar::find(value, field.segments(), Lists::Refused, |time| {
        millis = from_scalar(time, unit)?;
        Ok(())
    });
    match found {
        Ok(()) => Ok(Some(millis)),
        Err(Miss::Tombstone) => Ok(None),
        Err(miss) => Err(format!("the event-time field `{field}` {miss}")),
    }
}

#[inline(always)]
fn from_scalar(time: Scalar<'_>, unit: TimeUnit) -> Result<i64, Miss> {
    match time {
        Scalar::Byte(number) => from_integer(number, unit),
        Scalar::Signed(number) => from_integer(number, unit),
        Scalar::Unsigned(number) => from_integer(number, unit),
        Scalar::WideSigned(number) => from_integer(number, unit),
        Scalar::WideUnsigned(number) => from_integer(number, unit),
        Scalar::Float(number) => from_float(number.into(), unit),
        Scalar::Double(number) => from_float(number, unit),
        Scalar::Text(text) => from_text(text.trim_ascii(), unit),
        Scalar::Bool(value) => Err(Miss::refused(format_args!("is {value}; {FORMS}"))),
        Scalar::Bytes(_) => Err(Miss::refused(format_args!("is bytes; {FORMS}"))),
    }
}

#[inline]
fn from_integer(number: impl TryInto<i64> + Display + Copy, unit: TimeUnit) -> Result<i64, Miss> {
    let millis = |number: i64| match unit {
        TimeUnit::Days => number.checked_mul(86_400_000),
        TimeUnit::Seconds => number.checked_mul(1000),
        TimeUnit::Milliseconds => Some(number),
        TimeUnit::Microseconds => Some(number.div_euclid(1000)),
        TimeUnit::Nanoseconds => Some(number.div_euclid(1_000_000)),
    };
    in_range(number.try_into().ok().and_then(millis), number)
}

fn from_float(number: f64, unit: TimeUnit) -> Result<i64, Miss> {
    let millis = match unit {
        // Rounding to microseconds first keeps 0.123 s, which a float holds as 0.12299..., at 123 ms.
        TimeUnit::Seconds => ((number * 1e6).round() as i64).div_euclid(1000),
        TimeUnit::Days => (number * 86_400e3).round() as i64,
        TimeUnit::Milliseconds => number.floor() as i64,
        TimeUnit::Microseconds => (number / 1e3).floor() as i64,
        TimeUnit::Nanoseconds => (number / 1e6).floor() as i64,
    };
    in_range(number.is_finite().then_some(millis), format_args!("{number:?}"))
}

fn from_text(text: &str, unit: TimeUnit) -> Result<i64, Miss> {
    if let Ok(number) = text.parse::<i64>() {
        return from_integer(number, unit);
    }
    if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
        return from_float(number, unit);
    }
    match iso_nanos(text) {
        Some(nanos) => in_range(Some(nanos.div_euclid(1_000_000) as i64), text),
        None => Err(Miss::refused(format_args!("is {}; {FORMS}", excerpt(text)))),
    }
}

#[inline]
fn in_range(millis: Option<i64>, given: impl Display) -> Result<i64, Miss> {
    millis
        .filter(|millis| MILLIS.contains(millis))
        .ok_or_else(|| Miss::refused(format_args!("is {given}, which is outside the years 0 to 9999")))
}
