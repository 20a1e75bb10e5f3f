//! Holds the dynamic parameters in force against the spec's.

use std::collections::BTreeSet;

use potok_core::plan::{DynamicValues, Plan};
use serde_json::Value;

use super::report::{Cause, Change, Override, Report};
use crate::Version;

pub(super) fn compare(plan: &Plan, current: &Version, report: &mut Report) {
    let (mut next, spec) = (current.clone(), plan.dynamic_values());
    if let Err(message) = next.deploy(plan) {
        report.refuse(Cause::Parameters, message);
    }
    plan.arrangement(&next.values)
        .problems()
        .iter()
        .for_each(|problem| report.warn(Cause::Instances, problem.warning()));
    let edited = differences(&current.values, &next.values);
    report.changes.extend(edited.map(|(target, field, from, to)| Change::SetParameter { target, field, from, to }));
    let kept = differences(&spec, &next.values).filter(|(target, ..)| spec.contains_key(target));
    report.overridden.extend(kept.map(|(target, field, spec, live)| Override { target, field, spec, live }));
}

/// Each target and field whose values differ, with both.
fn differences<'a>(
    a: &'a DynamicValues,
    b: &'a DynamicValues,
) -> impl Iterator<Item = (String, String, Option<Value>, Option<Value>)> + 'a {
    let fields = a.iter().chain(b).flat_map(|(target, fields)| fields.keys().map(move |field| (target, field)));
    fields.collect::<BTreeSet<_>>().into_iter().filter_map(move |(target, field)| {
        let [a, b] = [a, b].map(|values| values.get(target)?.get(field).cloned());
        (a != b).then(|| (target.clone(), field.clone(), a, b))
    })
}
