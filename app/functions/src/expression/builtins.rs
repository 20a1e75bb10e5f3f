//! The functions that have to keep decimals and times exact, those that are too common for the library's cost, and
//! Potok's own. `None` leaves the arguments to the library.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use cel::common::ast::operators;
use potok::{Decimal, Moment, Value};

use super::eval::name_of;
use super::{Arithmetic, order};

type Answer = Option<Result<Value, String>>;
pub(super) type Builtin = fn(&[&Value]) -> Answer;

/// The function of this name, if it is called on a value or is not, and how many arguments it takes with that value.
pub(super) fn find(name: &str, is_member: bool) -> Option<(Builtin, RangeInclusive<usize>)> {
    let function: Builtin = match (name, is_member) {
        ("size", _) => size,
        (operators::NEGATE, false) => negate,
        ("type", false) => |given| ok(given[0].kind()),
        ("dyn", false) => |given| ok(given[0].clone()),
        ("int", false) => int,
        ("double", false) => |given| ok(given[0].as_float()?),
        ("decimal", false) => decimal,
        ("string", false) => string,
        ("timestamp", false) => timestamp,
        ("fromMillis", false) => from_millis,
        ("millis", false) => millis,
        ("math.abs", false) => |given| {
            if order(given[0], &Value::Int(0)) == Ok(Some(Ordering::Less)) {
                negate(given)
            } else {
                given[0].as_float().and(ok(given[0].clone()))
            }
        },
        ("sum", true) => {
            |given| Some(items(given)?.iter().try_fold(Value::Int(0), |sum, item| Arithmetic::Add.apply(&sum, item)))
        }
        ("min", true) => |given| extreme(items(given)?.iter(), Ordering::Less),
        ("max", true) => |given| extreme(items(given)?.iter(), Ordering::Greater),
        _ => return find_longer(name, is_member),
    };
    Some((function, 1..=1))
}

fn find_longer(name: &str, is_member: bool) -> Option<(Builtin, RangeInclusive<usize>)> {
    let found: (Builtin, _) = match (name, is_member) {
        (operators::IN, false) => (contains, 2..=2),
        ("contains", true) => (|given| ok(given[0].as_str()?.contains(given[1].as_str()?)), 2..=2),
        ("startsWith", true) => (|given| ok(given[0].as_str()?.starts_with(given[1].as_str()?)), 2..=2),
        ("endsWith", true) => (|given| ok(given[0].as_str()?.ends_with(given[1].as_str()?)), 2..=2),
        ("round", false) => (round, 1..=2),
        ("math.least", false) => (|given| extreme(given.iter().copied(), Ordering::Less), 2..=usize::MAX),
        ("math.greatest", false) => (|given| extreme(given.iter().copied(), Ordering::Greater), 2..=usize::MAX),
        ("@mean", false) => (mean, 2..=2),
        _ => return None,
    };
    Some(found)
}

fn ok(value: impl Into<Value>) -> Answer {
    Some(Ok(value.into()))
}

fn or_refuse(value: Option<impl Into<Value>>, given: &Value, complaint: &str) -> Answer {
    Some(value.map(Into::into).ok_or_else(|| format!("{:.60} {complaint}", given.to_string())))
}

fn items<'a>(given: &[&'a Value]) -> Option<&'a [Value]> {
    if let Value::List(items) = given[0] { Some(items) } else { None }
}

fn size(given: &[&Value]) -> Answer {
    ok(match given[0] {
        Value::Text(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.len(),
        Value::Record(fields) => fields.len(),
        _ => return None,
    } as i64)
}

fn contains(given: &[&Value]) -> Answer {
    match given[1] {
        Value::List(items) => ok(items.contains(given[0])),
        Value::Record(fields) => ok(name_of(given[0]).is_ok_and(|name| fields.get(&name).is_some())),
        _ => None,
    }
}

fn negate(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Float(number) => ok(-number),
        Value::Duration(_) => Some(Arithmetic::Subtract.apply(&Value::Duration(0), given[0])),
        Value::Int(_) | Value::Decimal(_) => Some(Arithmetic::Subtract.apply(&Value::Int(0), given[0])),
        _ => None,
    }
}

fn int(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Int(number) => ok(*number),
        Value::Decimal(number) => or_refuse(number.truncated(), given[0], "does not fit an int"),
        _ => None,
    }
}

fn exact(value: &Value) -> Option<Decimal> {
    if let Value::Float(number) = value { Decimal::from_f64(*number) } else { value.as_decimal() }
}

fn decimal(given: &[&Value]) -> Answer {
    let number = given[0].as_str().map_or_else(|| exact(given[0]), |text| text.trim_ascii().parse().ok());
    or_refuse(number, given[0], "is not a number such as 1234.56")
}

fn round(given: &[&Value]) -> Answer {
    let number = exact(given[0])?;
    match given.get(1) {
        None => or_refuse(number.rounded(0).and_then(|whole| whole.truncated()), given[0], "does not fit an int"),
        Some(places) => {
            let rounded = u16::try_from(places.as_int()?).ok().and_then(|places| number.rounded(places));
            or_refuse(rounded, given[0], &format!("cannot be rounded to {places} places"))
        }
    }
}

fn string(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Text(text) => ok(text.clone()),
        Value::Int(_) | Value::Bool(_) | Value::Decimal(_) => ok(given[0].to_string()),
        Value::Time(time) => or_refuse(time.text(), given[0], OUT_OF_RANGE),
        _ => None,
    }
}

const OUT_OF_RANGE: &str = "is outside the years 0 to 9999";

/// As in CEL, a number counts seconds.
fn timestamp(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Time(time) => ok(*time),
        Value::Text(text) => or_refuse(Moment::parse(text), given[0], "is not ISO 8601, such as 2024-01-02T03:04:05Z"),
        Value::Int(seconds) => {
            let complaint = format!("seconds {OUT_OF_RANGE}; for milliseconds, use `fromMillis`");
            or_refuse(Moment::from_nanos(i128::from(*seconds) * 1_000_000_000), given[0], &complaint)
        }
        _ => None,
    }
}

/// It takes a timestamp too, so that one expression serves a JSON number and Avro's logical type.
fn from_millis(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Time(time) => ok(*time),
        other => ok(Value::from_millis(other.as_int()?)),
    }
}

fn millis(given: &[&Value]) -> Answer {
    match given[0] {
        Value::Time(time) => ok(time.millis()),
        Value::Duration(nanos) => ok(nanos / 1_000_000),
        other => ok(other.as_int()?),
    }
}

/// Null if there are none.
fn extreme<'a>(mut values: impl Iterator<Item = &'a Value>, wanted: Ordering) -> Answer {
    let Some(first) = values.next() else { return ok(Value::Null) };
    let best = values.try_fold(first, |best, value| Ok(if order(value, best)? == Some(wanted) { value } else { best }));
    Some(best.cloned())
}

/// Of a sum and a count.
fn mean(given: &[&Value]) -> Answer {
    match given[1].as_int()? {
        0 => ok(Value::Null),
        count => Some(Arithmetic::Divide.apply(given[0], &Decimal::from(count).into())),
    }
}
