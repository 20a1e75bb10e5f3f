//! Durations: months, days and milliseconds, each in four little-endian bytes.

use jiff::Span;

use crate::avro::wire::Input;
use crate::error::Fault;

/// ISO 8601, such as `P1M2DT3.5S`.
pub(super) fn text(bytes: &[u8]) -> Result<String, Fault> {
    let mut input = Input(bytes);
    let mut next = || input.array().map(|part| i64::from(u32::from_le_bytes(part)));
    let (months, days, millis) = (next()?, next()?, next()?);
    let span = Span::new().try_months(months).and_then(|span| span.try_days(days)?.try_milliseconds(millis));
    span.map(|span| span.to_string()).map_err(|_| Fault::new("a duration is longer than 19,998 years"))
}

pub(super) fn bytes(text: &str) -> Result<Vec<u8>, &'static str> {
    let span: Span = text.parse().map_err(|_| "it is not a duration such as P1M2DT3.5S")?;
    let seconds = (i64::from(span.get_hours()) * 60 + span.get_minutes()) * 60 + span.get_seconds();
    let nanos = i128::from(span.get_microseconds()) * 1000 + i128::from(span.get_nanoseconds());
    let parts = [
        i64::from(span.get_years()) * 12 + i64::from(span.get_months()),
        i64::from(span.get_weeks()) * 7 + i64::from(span.get_days()),
        seconds * 1000 + span.get_milliseconds() + (nanos / 1_000_000) as i64,
    ];
    let mut bytes = Vec::with_capacity(12);
    for part in parts {
        let part = u32::try_from(part).map_err(|_| "it is negative, or its hours, minutes and seconds pass 49 days")?;
        bytes.extend(part.to_le_bytes());
    }
    Ok(bytes)
}
