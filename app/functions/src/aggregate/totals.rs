//! The totals that an aggregate's fields ask for. They are stored as a record, each under its text.

use std::cmp::Ordering;

use potok::Names;

use crate::expression::{Arithmetic, Scope, Total, TotalKind, a, order};
use crate::prelude::*;

pub(super) struct Totals {
    fields: Expression,
    names: Names,
}

impl<'de> Deserialize<'de> for Totals {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Totals, D::Error> {
        let fields = Expression::read(from, true)?;
        let labels = fields.needs().totals.iter().flatten().map(|total| &total.label);
        Ok(Totals { names: Names::new(labels).map_err(serde::de::Error::custom)?, fields })
    }
}

impl Totals {
    #[inline]
    fn list(&self) -> &[Total] {
        self.fields.needs().totals.as_deref().unwrap_or_default()
    }

    pub(super) fn window_use(&self) -> Option<&(String, usize)> {
        self.fields.needs().window.as_ref()
    }

    pub(super) fn check(&self, input: &Outline) -> Result<Outline, Refusal> {
        self.list().iter().try_for_each(|total| total.argument.check(input).map(drop))?;
        self.fields.check(&Outline::Any)
    }

    /// The totals of this message alone, with null for those that it adds nothing to.
    #[inline]
    pub(super) fn arguments(&self, value: &Value, at: At, into: &mut Vec<Value>) -> Result {
        into.clear();
        for total in self.list() {
            into.push(match (total.kind, total.argument.eval(value, Some(at)).or_reject()?) {
                (TotalKind::Time, _) => Value::Int(at.time().millis()),
                (_, Value::Null) => Value::Null,
                (TotalKind::Count, _) => Value::Int(1),
                (_, argument) => argument,
            });
        }
        Ok(())
    }

    /// The stored totals in the order of the list. They may be null, or from other `fields`.
    #[inline]
    fn aligned<'a>(&self, stored: &'a mut Value) -> &'a mut Fields {
        if !matches!(stored, Value::Record(fields) if fields.names().is(&self.names)) {
            let value = |total: &Total| match (stored.get(&total.label), total.kind) {
                (Some(value), _) => value.clone(),
                (None, TotalKind::Count | TotalKind::Sum) => Value::Int(0),
                (None, _) => Value::Null,
            };
            let values: std::sync::Arc<[Value]> = self.list().iter().map(value).collect();
            *stored = Fields::new(self.names.clone(), values).into();
        }
        let Value::Record(fields) = stored else { unreachable!("it was just made a record") };
        fields
    }

    #[inline]
    pub(super) fn add(&self, stored: &mut Value, added: &[Value]) -> Result {
        let held = self.aligned(stored).values_mut();
        for (index, (total, new)) in self.list().iter().zip(added).enumerate().filter(|(_, (_, new))| !new.is_null()) {
            let combined = match total.kind {
                TotalKind::Count | TotalKind::Sum => sum(&held[index], new).map(|sum| held[index] = sum),
                TotalKind::Min => keep_if(&mut held[index], new, Ordering::Less),
                TotalKind::Max => keep_if(&mut held[index], new, Ordering::Greater),
                kind @ (TotalKind::First | TotalKind::Last) => {
                    let is_earlier = added[index + 1].compare(&held[index + 1]).map(Ordering::is_lt);
                    if is_earlier.is_none_or(|is_earlier| is_earlier == (kind == TotalKind::First)) {
                        held[index..index + 2].clone_from_slice(&added[index..index + 2]);
                    }
                    Ok(())
                }
                TotalKind::Time => Ok(()),
            };
            combined.map_err(|cause| Error::bad_record(format_args!("`{}`: {cause}", total.label)))?;
        }
        Ok(())
    }

    pub(super) fn merge(&self, stored: &mut Value, mut other: Value) -> Result {
        if stored.is_null() {
            *stored = other;
            return Ok(());
        }
        self.add(stored, self.aligned(&mut other).values())
    }

    pub(super) fn result(&self, stored: &mut Value, window: [i64; 2], at: At) -> Result<Value> {
        let mut scope = Scope::new(&Value::Null, Some(&at));
        (scope.totals, scope.window) = (self.aligned(stored).values(), window);
        self.fields.eval_in(&scope).or_reject()
    }
}

#[inline]
fn sum(held: &Value, new: &Value) -> Result<Value, String> {
    if !matches!(new, Value::Int(_) | Value::Decimal(_) | Value::Float(_)) {
        return Err(format!("{} is not a number", a(new)));
    }
    match Arithmetic::Add.apply(held, new)? {
        Value::Float(sum) if !sum.is_finite() => Err(Arithmetic::Add.failure(held, new)),
        sum => Ok(sum),
    }
}

fn keep_if(held: &mut Value, new: &Value, wanted: Ordering) -> Result<(), String> {
    // A first value is held against itself, so that one that has no order is never stored.
    match order(new, if held.is_null() { new } else { held })? {
        Some(place) if place == wanted || held.is_null() => *held = new.clone(),
        Some(_) => {}
        None => return Err("NaN has no order".to_owned()),
    }
    Ok(())
}
