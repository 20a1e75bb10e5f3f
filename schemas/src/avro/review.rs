//! Holds a stream's schema against what its subjects have.

use super::Types;
use super::catalog::Catalog;
use super::plan::{Plan, Step};
use super::subjects::Subject;
use crate::review::SchemaReview;
use crate::{Registry, RegistryError};

pub(super) fn review(catalog: &Catalog) -> Result<Vec<SchemaReview>, RegistryError> {
    let Some((types, subjects)) = catalog.own() else { return Ok(Vec::new()) };
    let review = |subject: &Subject| {
        Ok(SchemaReview {
            part: catalog.part,
            subject: subject.name.clone(),
            standing: subject.standing(&*catalog.registry)?,
            unreadable: unreadable(subject, types, &*catalog.registry)?,
        })
    };
    subjects.all().iter().map(review).collect()
}

fn unreadable(subject: &Subject, reader: &Types, registry: &dyn Registry) -> Result<Vec<(u32, String)>, RegistryError> {
    let mut unreadable = Vec::new();
    for version in subject.versions(registry)? {
        let writer = match registry.version(&subject.name, version) {
            Ok((_, text)) => Types::parse_writer(&text),
            Err(RegistryError::Refused(cause)) => Err(cause),
            Err(error) => return Err(error),
        };
        let cause = writer.map_or_else(Some, |writer| mismatch(&Plan::new(&writer, reader)));
        unreadable.extend(cause.map(|cause| (version, cause)));
    }
    Ok(unreadable)
}

/// Why some record of the writer's could not be read, if there is such a record.
fn mismatch(plan: &Plan) -> Option<String> {
    let (mut pending, mut seen) = (vec![(0, String::new())], std::collections::HashSet::new());
    while let Some((step, path)) = pending.pop() {
        if !seen.insert(step) {
            continue;
        }
        let mut cause = None;
        match &plan[step] {
            Step::Mismatch(why) => cause = Some(why),
            Step::Enum(symbols) => cause = symbols.iter().find_map(|symbol| symbol.as_ref().err()),
            Step::Array(inner) | Step::Map(inner) | Step::Branch(_, inner) => pending.push((*inner, path.clone())),
            Step::Union(branches) => pending.extend(branches.iter().map(|&branch| (branch, path.clone()))),
            Step::Record(fields) => {
                pending
                    .extend(fields.iter().rev().map(|field| (field.step, format!("{path}field `{}`: ", field.name))));
            }
            _ => {}
        }
        if let Some(cause) = cause {
            return Some(format!("{path}{cause}"));
        }
    }
    None
}
