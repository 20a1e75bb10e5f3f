//! The kinds of random value.

use fastrand::Rng;
use potok::{Sampler, Value};
use serde::Deserialize;

const LONGEST_TEXT: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Draw {
    Uuid,
    Bool,
    Int(Bounds<i64>),
    Double(Bounds<f64>),
    Decimal(Decimals),
    Text(Length),
    OneOf(Choices),
}

impl Draw {
    pub(super) fn value(&self, random: &mut Rng) -> Value {
        match self {
            Self::Uuid => Sampler::uuid(random),
            Self::Bool => random.bool().into(),
            Self::Int(Bounds(low, high)) => random.i64(*low..=*high).into(),
            Self::Double(Bounds(low, high)) => {
                // Unlike a share of their difference, this cannot overflow.
                let share = random.f64();
                (low * (1.0 - share) + high * share).clamp(*low, *high).into()
            }
            Self::Decimal(Decimals { units: Bounds(low, high), places }) => {
                let units = random.i64(*low..=*high);
                let mut digits = format!("{:0width$}", units.unsigned_abs(), width = places + 1);
                digits.insert_str(digits.len() - places, if *places > 0 { "." } else { "" });
                let sign = if units < 0 { "-" } else { "" };
                Value::Decimal(format!("{sign}{digits}").parse().expect("these are digits"))
            }
            Self::Text(Length(length)) => Sampler::word(random, *length).into(),
            Self::OneOf(Choices(values)) => values[random.usize(..values.len())].clone(),
        }
    }
}

/// The least and the greatest value.
#[derive(Deserialize)]
#[serde(try_from = "[T; 2]")]
pub(super) struct Bounds<T: PartialOrd>(T, T);

impl<T: PartialOrd> TryFrom<[T; 2]> for Bounds<T> {
    type Error = &'static str;

    fn try_from([low, high]: [T; 2]) -> Result<Self, Self::Error> {
        if low <= high { Ok(Self(low, high)) } else { Err("write the lower bound first") }
    }
}

/// Bounds in units of their last place.
#[derive(Deserialize)]
#[serde(try_from = "[String; 2]")]
pub(super) struct Decimals {
    units: Bounds<i64>,
    places: usize,
}

impl TryFrom<[String; 2]> for Decimals {
    type Error = &'static str;

    fn try_from(bounds: [String; 2]) -> Result<Self, Self::Error> {
        let [low, high] = bounds.each_ref().map(|text| text.split_once('.').unwrap_or((text, "")));
        let places = low.1.len().max(high.1.len());
        let units = |(whole, fraction): (&str, &str)| {
            let is_plain = places <= 18 && whole.ends_with(|last: char| last.is_ascii_digit());
            let units = is_plain.then(|| format!("{whole}{fraction:0<places$}").parse().ok());
            units.flatten().ok_or("write each bound with at most 18 digits, such as 9.95")
        };
        Ok(Self { units: [units(low)?, units(high)?].try_into()?, places })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "usize")]
pub(super) struct Length(usize);

impl TryFrom<usize> for Length {
    type Error = &'static str;

    fn try_from(length: usize) -> Result<Self, Self::Error> {
        if length <= LONGEST_TEXT { Ok(Self(length)) } else { Err("a text has at most 1,000,000 letters") }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<Value>")]
pub(super) struct Choices(Vec<Value>);

impl TryFrom<Vec<Value>> for Choices {
    type Error = &'static str;

    fn try_from(values: Vec<Value>) -> Result<Self, Self::Error> {
        if values.is_empty() { Err("give at least one value") } else { Ok(Self(values)) }
    }
}
