//! Codecs made from a stream's settings, and a registry that can be strict or down.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use potok_config::{Overrides, Spec};
use potok_schemas::{Codec, MemoryRegistry, Registry, RegistryError};

/// The one GUID that a [`Scripted`] registry knows. It names schema 1.
pub(crate) const GUID: [u8; 16] = *b"\x01\x23\x45\x67\x89\xab\xcd\xef\x00\x11\x22\x33\x44\x55\x66\x77";

#[derive(Default)]
pub(crate) struct Scripted {
    pub(crate) inner: MemoryRegistry,
    pub(crate) read_only: bool,
    pub(crate) objection: Option<&'static str>,
    pub(crate) is_down: AtomicBool,
    pub(crate) fetches: AtomicUsize,
}

impl Registry for Scripted {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        self.fetches.fetch_add(1, Relaxed);
        if self.is_down.load(Relaxed) { Err(RegistryError::Unavailable("500".into())) } else { self.inner.schema(id) }
    }

    fn schema_by_guid(&self, guid: &str) -> Result<String, RegistryError> {
        self.schema(u32::from(guid == "01234567-89ab-cdef-0011-223344556677"))
    }

    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError> {
        assert!(!self.read_only, "a schema was registered");
        self.inner.register(subject, schema)
    }

    fn may_register(&self) -> bool {
        !self.read_only
    }

    fn look_up(&self, subject: &str, schema: &str) -> Result<Option<u32>, RegistryError> {
        self.inner.look_up(subject, schema)
    }

    fn versions(&self, subject: &str) -> Result<Vec<u32>, RegistryError> {
        self.inner.versions(subject)
    }

    fn version(&self, subject: &str, version: u32) -> Result<(u32, String), RegistryError> {
        self.inner.version(subject, version)
    }

    fn objection(&self, _: &str, _: &str) -> Result<Option<String>, RegistryError> {
        Ok(self.objection.map(str::to_owned))
    }
}

/// The codec of a stream on the topic `t`. Its settings can name the schemas as the files `0`, `1` and so on.
pub(crate) fn codec(registry: &Arc<Scripted>, settings: &str, schemas: &[&str]) -> Result<Codec, String> {
    let folder = tempfile::tempdir().unwrap();
    for (number, schema) in schemas.iter().enumerate() {
        std::fs::write(folder.path().join(number.to_string()), schema).unwrap();
    }
    let yaml = format!(
        "name: p\nstreams: {{ s: {{ topic: t, {settings} }} }}\ncomputations: {{ c: {{ function: f, input: s }} }}"
    );
    let spec =
        Spec::parse(&yaml, &folder.path().join("p.yaml"), &Overrides::default()).map_err(|error| error.to_string())?;
    Codec::of(spec.streams.get("s").unwrap(), &(registry.clone() as Arc<dyn Registry>))
}

/// A record schema with these fields, whose types are in JSON.
pub(crate) fn named(name: &str, fields: &[(&str, &str)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, ty)| format!(r#"{{"name": "{name}", "type": {ty}}}"#)).collect();
    format!(r#"{{"type": "record", "name": "{name}", "fields": [{}]}}"#, fields.join(", "))
}

pub(crate) const LONG: &str = r#""long""#;
pub(crate) const STRING: &str = r#""string""#;
