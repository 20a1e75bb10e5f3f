//! Holds a stream's schema against what its subjects have.

use super::Types;
use super::catalog::Catalog;
use super::plan::Plan;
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
        let cause = writer.map_or_else(Some, |writer| Plan::new(&writer, reader).mismatch());
        unreadable.extend(cause.map(|cause| (version, cause)));
    }
    Ok(unreadable)
}
