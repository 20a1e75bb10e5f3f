//! A stream's topic, written and read through Potok's own codecs.

use std::sync::Arc;

use potok_config::{Located, Overrides, Spec, StreamSpec};
use potok_registry::HttpRegistry;
use potok_schemas::{Codec, KEY_SCHEMA_HEADER, MemoryRegistry, VALUE_SCHEMA_HEADER};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Kafka, Pipeline, Record};

/// One of a spec's streams that has a topic. Keys are text, as functions see them.
pub struct Stream {
    kafka: Kafka,
    topic: String,
    spec: StreamSpec,
    registry: Arc<dyn potok_schemas::Registry>,
}

impl Pipeline {
    /// The stream of this name in the spec.
    #[track_caller]
    pub fn stream(&self, name: &str) -> Stream {
        let overrides = Overrides { registry: self.variable("POTOK_REGISTRY"), ..Overrides::default() };
        let path = self.file("stream.yaml", &self.spec);
        let spec = Spec::parse_with_variables(&self.spec, &path, &overrides, |name| self.variable(name));
        let spec = spec.unwrap_or_else(|error| panic!("{error}"));
        let stream = spec.streams.get(name).unwrap_or_else(|| panic!("the spec has no stream `{name}`"));
        let topic = stream.topic.as_ref().unwrap_or_else(|| panic!("the stream `{name}` has no topic"));
        let registry: Arc<dyn potok_schemas::Registry> = match &spec.registry {
            _ if stream.avro().is_none() => Arc::new(MemoryRegistry::default()),
            Some(registry) => Arc::new(HttpRegistry::new(registry).unwrap()),
            None => panic!("the stream `{name}` is in Avro: call `use_registry` first"),
        };
        Stream { kafka: self.kafka.clone(), topic: topic.value.clone(), spec: StreamSpec::clone(stream), registry }
    }
}

impl Stream {
    /// Its topic's real name.
    pub fn topic(&self) -> &str {
        &self.topic
    }

    /// Creates its topic, as the owner of an input would.
    #[must_use]
    pub fn create(self, partitions: i32) -> Self {
        self.kafka.create_topic(&self.topic, partitions, &[]);
        self
    }

    /// Uses this Avro schema for values, in place of the spec's: that of an older producer, for example.
    #[must_use]
    pub fn with_schema(mut self, schema: &str) -> Self {
        self.spec.schema = Some(Located { value: schema.to_owned(), ..Located::default() });
        self
    }

    /// Writes keys and values, in order, and waits until the cluster has them. A value of `None` is a tombstone.
    #[track_caller]
    pub fn write<T: Serialize + 'static>(&self, messages: impl IntoIterator<Item = (impl AsRef<[u8]>, T)>) {
        self.kafka.write(&self.topic, self.encode(messages));
    }

    /// The records that [`Self::write`] would write: to be given times or headers, or sent in a transaction.
    #[track_caller]
    pub fn encode<T: Serialize + 'static>(
        &self,
        messages: impl IntoIterator<Item = (impl AsRef<[u8]>, T)>,
    ) -> Vec<Record> {
        let (mut codec, mut records) = (self.codec(), Vec::new());
        for (plain, message) in messages {
            let (mut key, mut value) = (Vec::new(), Vec::new());
            let encoded = match codec.keys() {
                Some(keys) => keys.encode(plain.as_ref(), &mut key),
                None => {
                    plain.as_ref().clone_into(&mut key);
                    Ok(())
                }
            };
            match encoded.and_then(|()| codec.encode(&message, &mut value)) {
                Ok(present) => records.push(Record { value: present.then_some(value), ..Record::tombstone(key) }),
                Err(error) => panic!("message {} does not fit topic {}: {error}", records.len(), self.topic),
            }
        }
        records
    }

    /// The committed keys and values, each partition's in order. Only an `Option` sees tombstones.
    #[track_caller]
    pub fn read<T: DeserializeOwned + 'static>(&self) -> Vec<(String, T)> {
        self.read_at_least(0)
    }

    /// As [`Self::read`], once there are `count` records or more.
    #[track_caller]
    pub fn read_at_least<T: DeserializeOwned + 'static>(&self, count: usize) -> Vec<(String, T)> {
        let (mut codec, mut messages) = (self.codec(), Vec::new());
        let mut keys = codec.keys().cloned();
        for record in self.kafka.read_at_least(&self.topic, count) {
            let mut key = Vec::new();
            let decoded = match &mut keys {
                Some(keys) => keys.decode(record.header(KEY_SCHEMA_HEADER), record.key.as_deref(), &mut key).map(drop),
                None => {
                    key.extend(record.key.iter().flatten());
                    Ok(())
                }
            };
            match decoded.and_then(|()| codec.decode_with(record.header(VALUE_SCHEMA_HEADER), record.value.as_deref()))
            {
                Ok(value) => messages.extend(value.map(|value| (String::from_utf8_lossy(&key).into_owned(), value))),
                Err(error) => panic!("key {:?} in topic {} cannot be read: {error}", record.key_text(), self.topic),
            }
        }
        messages
    }

    #[track_caller]
    fn codec(&self) -> Codec {
        Codec::of(&self.spec, &self.registry).unwrap()
    }
}
