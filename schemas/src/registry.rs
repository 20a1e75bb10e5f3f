//! What the Avro codec needs from a schema registry.

use parking_lot::Mutex;

use crate::avro::Types;

/// A store of Avro schemas by id. Calls may block.
pub trait Registry: Send + Sync {
    /// The text of the schema with this id, with any schemas that it refers to written into it.
    fn schema(&self, id: u32) -> Result<String, RegistryError>;

    /// Adds `schema` to `subject` unless it is there already, and returns its id.
    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError>;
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
    /// The schema is invalid, or incompatible with the subject's earlier ones.
    #[error("{0}")]
    Refused(String),
}

/// A registry for local runs and tests. Ids start at 1, and any valid schema is accepted under any subject.
#[derive(Debug, Default)]
pub struct MemoryRegistry {
    schemas: Mutex<Vec<String>>,
}

impl Registry for MemoryRegistry {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        let schema = id.checked_sub(1).and_then(|index| self.schemas.lock().get(index as usize).cloned());
        schema.ok_or_else(|| RegistryError::NotFound(format!("the registry has no schema {id}")))
    }

    fn register(&self, _subject: &str, schema: &str) -> Result<u32, RegistryError> {
        Types::parse(schema).map_err(RegistryError::Refused)?;
        let mut schemas = self.schemas.lock();
        let index = schemas.iter().position(|known| known == schema).unwrap_or_else(|| {
            schemas.push(schema.to_owned());
            schemas.len() - 1
        });
        Ok(index as u32 + 1)
    }
}
