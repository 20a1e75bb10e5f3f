//! What the Avro codec needs from a schema registry.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::avro::Types;

/// A store of Avro schemas by id and subject. Calls may block.
///
/// Every schema that it gives has the schemas that it refers to written into it.
pub trait Registry: Send + Sync {
    /// The text of the schema with this id.
    fn schema(&self, id: u32) -> Result<String, RegistryError>;

    /// Adds `schema` to `subject` unless it is there already, and returns its id.
    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError>;

    /// The text of the schema with this GUID, which is written as a UUID.
    fn schema_by_guid(&self, guid: &str) -> Result<String, RegistryError> {
        Err(RegistryError::NotFound(format!("the registry has no schema {guid}")))
    }

    /// Whether schemas may be added. If not, they have to be found in their subjects.
    fn may_register(&self) -> bool {
        true
    }

    /// The id of `schema`, if `subject` has it.
    fn look_up(&self, _subject: &str, _schema: &str) -> Result<Option<u32>, RegistryError> {
        Ok(None)
    }

    /// The numbers of a subject's versions, in any order; none if there is no such subject.
    fn versions(&self, _subject: &str) -> Result<Vec<u32>, RegistryError> {
        Ok(Vec::new())
    }

    /// The id and text of one of a subject's versions.
    fn version(&self, subject: &str, version: u32) -> Result<(u32, String), RegistryError> {
        Err(RegistryError::NotFound(format!("`{subject}` has no version {version}")))
    }

    /// Why `subject` would refuse `schema`, if it would.
    fn objection(&self, _subject: &str, _schema: &str) -> Result<Option<String>, RegistryError> {
        Ok(None)
    }
}

/// A registry's failure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RegistryError {
    /// It cannot be reached, is failing, or does not let us in.
    #[error("{0}")]
    Unavailable(String),
    /// It does not know the id or the subject.
    #[error("{0}")]
    NotFound(String),
    /// The schema is invalid, is incompatible with the subject's earlier ones, or is absent and may not be added.
    #[error("{0}")]
    Refused(String),
}

/// A registry for local runs and tests. Ids start at 1, and any valid schema is accepted under any subject.
#[derive(Debug, Default)]
pub struct MemoryRegistry {
    schemas: Mutex<Vec<String>>,
    /// The id of each version.
    subjects: Mutex<BTreeMap<String, Vec<u32>>>,
}

impl MemoryRegistry {
    fn ids(&self, subject: &str) -> Vec<u32> {
        self.subjects.lock().get(subject).cloned().unwrap_or_default()
    }
}

/// The item's place in the list, counted from 1. It is added if it is new.
fn number_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let index = list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    });
    index as u32 + 1
}

impl Registry for MemoryRegistry {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        let schema = id.checked_sub(1).and_then(|index| self.schemas.lock().get(index as usize).cloned());
        schema.ok_or_else(|| RegistryError::NotFound(format!("the registry has no schema {id}")))
    }

    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError> {
        Types::parse(schema).map_err(RegistryError::Refused)?;
        let id = number_in(&mut self.schemas.lock(), schema.to_owned());
        number_in(self.subjects.lock().entry(subject.to_owned()).or_default(), id);
        Ok(id)
    }

    fn look_up(&self, subject: &str, schema: &str) -> Result<Option<u32>, RegistryError> {
        Ok(self.ids(subject).into_iter().find(|&id| self.schema(id).is_ok_and(|known| known == schema)))
    }

    fn versions(&self, subject: &str) -> Result<Vec<u32>, RegistryError> {
        Ok((1..=self.ids(subject).len() as u32).collect())
    }

    fn version(&self, subject: &str, version: u32) -> Result<(u32, String), RegistryError> {
        let id = version.checked_sub(1).and_then(|index| self.ids(subject).get(index as usize).copied());
        let id = id.ok_or_else(|| RegistryError::NotFound(format!("`{subject}` has no version {version}")))?;
        Ok((id, self.schema(id)?))
    }
}
