//! Avro in Confluent's framing: a zero, the schema's id in four bytes, then the value.
//!
//! `apache-avro` parses and validates schemas. Values go straight between bytes and serde, because no library's direct
//! path resolves one schema against another, and `apache-avro`'s indirect one ignores aliases. Resolution happens once
//! per writer's schema and gives a [`Plan`], so an evolved record is read by the same code as a current one.

mod catalog;
mod compound;
mod plan;
mod read;
mod types;
mod wire;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::catalog::Catalog;
use self::plan::Plan;
use self::read::Reader;
pub(crate) use self::types::{Field, Type, Types};
use crate::tombstone::Present;
use crate::{CodecError, Registry, RegistryError, json};

/// How deep records, arrays and maps may nest. It bounds the stack that a recursive schema can use.
const MAX_DEPTH: u32 = 128;

#[derive(Clone)]
pub(crate) struct Avro {
    catalog: Arc<Catalog>,
    /// This clone's copy of the catalog's plans, which needs no lock.
    plans: BTreeMap<u32, Arc<Plan>>,
}

impl Avro {
    pub(crate) fn new(schema: Option<&str>, topic: &str, registry: Arc<dyn Registry>) -> Result<Avro, String> {
        Ok(Avro { catalog: Arc::new(Catalog::new(schema, topic, registry)?), plans: BTreeMap::new() })
    }

    #[inline]
    pub(crate) fn types(&self) -> Option<&Types> {
        self.catalog.types()
    }

    #[inline]
    pub(crate) fn types_for_writing(&self) -> Result<&Types, &'static str> {
        self.types().ok_or("writing Avro needs a schema: give the stream a `schema`")
    }

    pub(crate) fn register(&self) -> Result<(), RegistryError> {
        self.catalog.register()
    }

    #[inline]
    pub(crate) fn decode<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Result<T, CodecError> {
        self.read(bytes, |reader| T::deserialize(Present(reader.root())).map_err(CodecError::bad))
    }

    pub(crate) fn decode_json(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.read(bytes, |reader| json::transcode(reader.root(), out))
    }

    #[inline]
    pub(crate) fn encode<T: Serialize>(&self, value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let types = self.types_for_writing().map_err(CodecError::bad)?;
        let [a, b, c, d] = self.catalog.own_id()?.to_be_bytes();
        out.extend_from_slice(&[0, a, b, c, d]);
        write::root(types, value, out).map_err(CodecError::bad)
    }

    #[inline]
    fn read<T>(
        &mut self,
        bytes: &[u8],
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, CodecError>,
    ) -> Result<T, CodecError> {
        let &[0, a, b, c, d, ref body @ ..] = bytes else {
            return Err(CodecError::bad("not Confluent-framed Avro, which starts with a zero and a 4-byte schema id"));
        };
        let id = u32::from_be_bytes([a, b, c, d]);
        let plan = match self.plans.get(&id) {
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
    fn fetch(&mut self, id: u32) -> Result<&Arc<Plan>, CodecError> {
        Ok(self.plans.entry(id).or_insert(self.catalog.plan(id)?))
    }
}
