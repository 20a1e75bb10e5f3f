//! Timestamps and dates that keep their unit.

use super::Value;
use crate::avro::{Scale, Time, TimeKind};
use crate::time::{MILLIS, iso_nanos};

/// The order is stored, so it must never change.
const KINDS: [TimeKind; 3] = [TimeKind::Instant, TimeKind::Local, TimeKind::Date];
const SCALES: [Scale; 4] = [Scale::Millis, Scale::Micros, Scale::Nanos, Scale::Days];

/// A timestamp or a date, in the unit that it was read with. A date and a local time count as UTC.
///
/// In JSON, a timestamp in milliseconds is a number and the others are ISO 8601 text.
#[derive(Clone, Copy)]
pub struct Moment {
    pub(super) number: i64,
    pub(super) time: Time,
}

impl Moment {
    /// What a number of one of Avro's logical types stands for.
    pub(crate) fn value_of(time: Time, number: i64) -> Value {
        match time.kind {
            TimeKind::OfDay => time.text(number).map_or(Value::Int(number), Value::from),
            _ => Value::Time(Moment { number, time }),
        }
    }

    /// The timestamp this many milliseconds after the start of 1970.
    pub fn from_millis(millis: i64) -> Moment {
        Moment { number: millis, time: Time::MILLIS }
    }

    /// The timestamp this many nanoseconds after the start of 1970, if that is in the years 0 to 9999.
    pub fn from_nanos(nanos: i128) -> Option<Moment> {
        let in_scale = |scale| Moment::exactly(nanos, Time { kind: TimeKind::Instant, scale });
        in_scale(Scale::Micros).or_else(|| in_scale(Scale::Nanos))
    }

    fn exactly(nanos: i128, time: Time) -> Option<Moment> {
        let in_range = i64::try_from(nanos / 1_000_000).is_ok_and(|millis| MILLIS.contains(&millis));
        let number = i64::try_from(nanos / time.scale as i128).ok()?;
        (in_range && nanos % time.scale as i128 == 0).then_some(Moment { number, time })
    }

    /// Reads ISO 8601. Text with no offset is UTC.
    pub fn parse(text: &str) -> Option<Moment> {
        Moment::from_nanos(iso_nanos(text.trim_ascii())?)
    }

    /// Nanoseconds since the start of 1970.
    #[inline]
    pub fn nanos(self) -> i128 {
        i128::from(self.number) * self.time.scale as i128
    }

    /// Milliseconds since the start of 1970, rounded down.
    pub fn millis(self) -> i64 {
        self.time.millis(self.number).unwrap_or_default()
    }

    /// This many nanoseconds later, in the same unit if that is fine enough.
    pub fn shifted(self, nanos: i128) -> Option<Moment> {
        Moment::exactly(self.nanos() + nanos, self.time).or_else(|| Moment::from_nanos(self.nanos() + nanos))
    }

    /// ISO 8601, if it is in the years 0 to 9999.
    pub fn text(self) -> Option<String> {
        self.time.text(self.number).ok()
    }

    /// The number or the text that stands for it where there are no times.
    pub(crate) fn shown(self) -> Value {
        let text = (self.time != Time::MILLIS).then(|| self.text()).flatten();
        text.map_or(Value::Int(self.number), Value::from)
    }

    pub(super) fn to_bytes(self) -> [u8; 10] {
        let mut bytes = [0; 10];
        bytes[0] = KINDS.iter().take_while(|kind| **kind != self.time.kind).count() as u8;
        bytes[1] = SCALES.iter().take_while(|scale| **scale != self.time.scale).count() as u8;
        bytes[2..].copy_from_slice(&self.number.to_be_bytes());
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Moment> {
        let (&[kind, scale], number) = bytes.split_first_chunk()?;
        let time = Time { kind: *KINDS.get(usize::from(kind))?, scale: *SCALES.get(usize::from(scale))? };
        Some(Moment { number: i64::from_be_bytes(number.try_into().ok()?), time })
    }
}
