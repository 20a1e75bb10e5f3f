//! Avro in Confluent's framing: a zero, the schema's id in four bytes, then the value.
//!
//! `apache-avro` parses and validates schemas. Values go straight between bytes and serde, because no library's direct
//! path resolves one schema against another, and `apache-avro`'s indirect one ignores aliases. Resolution happens once
//! per writer's schema and gives a [`Plan`], so an evolved record is read by the same code as a current one.

mod catalog;
mod derive;
mod logical;
mod plan;
mod read;
mod review;
mod sample;
mod subjects;
mod types;
mod wire;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::catalog::Catalog;
pub use self::derive::derive_schema;
pub(crate) use self::logical::{Logical, Scale, Time, TimeKind};
use self::plan::Plan;
use self::read::Reader;
pub use self::sample::Sampler;
pub(crate) use self::subjects::Declared;
use self::subjects::Subjects;
pub(crate) use self::types::{Field, Type, Types};
use crate::error::Fault;
use crate::framing::{SchemaId, frame};
use crate::review::SchemaReview;
use crate::tombstone::Present;
use crate::{CodecError, Registry, RegistryError, Value, json};

/// How deep records, arrays and maps may nest. It bounds the stack that a recursive schema can use.
const MAX_DEPTH: u32 = 128;

#[derive(Clone)]
pub(crate) struct Avro {
    catalog: Arc<Catalog>,
    /// This clone's copy of the catalog's plans, which needs no lock.
    plans: BTreeMap<u32, Arc<Plan>>,
    plans_by_guid: BTreeMap<[u8; 16], Arc<Plan>>,
}

const NO_SCHEMA: &str = "writing Avro needs a schema: give the stream a `schema`";

impl Avro {
    pub(crate) fn new(declared: Declared<'_>, registry: Arc<dyn Registry>) -> Result<Avro, String> {
        let catalog = Arc::new(Catalog::new(declared, registry)?);
        Ok(Avro { catalog, plans: BTreeMap::new(), plans_by_guid: BTreeMap::new() })
    }

    #[inline]
    pub(crate) fn types(&self) -> Option<&Types> {
        self.catalog.types()
    }

    #[inline]
    pub(crate) fn types_for_writing(&self) -> Result<&Types, &'static str> {
        self.types().ok_or(NO_SCHEMA)
    }

    pub(crate) fn register(&self) -> Result<(), RegistryError> {
        self.catalog.register()
    }

    pub(crate) fn review(&self) -> Result<Vec<SchemaReview>, RegistryError> {
        review::review(&self.catalog)
    }

    /// `header` names the schema, if the record has such a header.
    #[inline]
    pub(crate) fn decode<T: DeserializeOwned>(&mut self, header: Option<&[u8]>, bytes: &[u8]) -> Result<T, CodecError> {
        self.read(header, bytes, |reader| T::deserialize(Present(reader.root())).map_err(CodecError::bad))
    }

    pub(crate) fn decode_value(&mut self, header: Option<&[u8]>, bytes: &[u8]) -> Result<Value, CodecError> {
        self.read(header, bytes, |reader| reader.value(0).map_err(CodecError::bad))
    }

    pub(crate) fn decode_json(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.read(None, bytes, |reader| json::transcode(reader.root_for_json(), out))
    }

    #[inline]
    pub(crate) fn encode<T: Serialize>(&self, value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let (types, subjects) = self.catalog.own().ok_or_else(|| CodecError::bad(NO_SCHEMA))?;
        if let Subjects::One(subject) = subjects {
            out.extend_from_slice(&frame(self.catalog.id_in(subject)?));
        }
        let start = out.len();
        write::root(types, value, out).map_err(CodecError::bad)?;
        if let Subjects::PerBranch(subjects) = subjects {
            // The schema's id takes the place of the branch's number.
            let mut rest = wire::Input(&out[start..]);
            let id = self.catalog.id_in(rest.one_of(subjects).map_err(CodecError::bad)?)?;
            out.splice(start..out.len() - rest.0.len(), frame(id));
        }
        Ok(())
    }

    #[inline]
    fn read<T>(
        &mut self,
        header: Option<&[u8]>,
        bytes: &[u8],
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, CodecError>,
    ) -> Result<T, CodecError> {
        let framed =
            header.map_or_else(|| SchemaId::split(bytes), |header| Some((SchemaId::of_header(header)?, bytes)));
        let Some((id, body)) = framed else { return Err(unframed(header)) };
        let known = match id {
            SchemaId::Number(number) => self.plans.get(&number),
            SchemaId::Guid(guid) => self.plans_by_guid.get(&guid),
        };
        let plan = match known {
            Some(plan) => plan,
            None => self.fetch(id)?,
        };
        let mut reader = Reader::new(plan, body);
        let value = read(&mut reader)?;
        match reader.unread() {
            0 => Ok(value),
            count => Err(CodecError::bad(format_args!("{count} bytes are left after the Avro value"))),
        }
    }

    #[cold]
    fn fetch(&mut self, id: SchemaId) -> Result<&Arc<Plan>, CodecError> {
        let plan = self.catalog.plan(id)?;
        Ok(match id {
            SchemaId::Number(number) => self.plans.entry(number).or_insert(plan),
            SchemaId::Guid(guid) => self.plans_by_guid.entry(guid).or_insert(plan),
        })
    }
}

#[cold]
fn too_deep() -> Fault {
    Fault::new(format_args!("the value is nested more than {MAX_DEPTH} deep"))
}

#[cold]
fn unframed(header: Option<&[u8]>) -> CodecError {
    CodecError::bad(match header {
        None => "not Confluent-framed Avro, which starts with a zero and a 4-byte schema id",
        Some(_) => "its schema id header is neither a zero and a 4-byte id, nor a one and a 16-byte GUID",
    })
}
