//! Free-form values, which a function or a service reads into a type of its own.

mod deserializer;
mod mismatch;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use self::deserializer::Reader;
use crate::Place;
use crate::error::Checked;
use crate::yaml::{self, Node};

/// The key of a step's one value, until its function says which parameter that is.
pub(crate) const BARE: &str = "(value)";

/// A mapping of free-form values, with the place of each key.
#[derive(Clone, Default)]
pub struct Settings {
    node: Node,
    values: Map<String, Value>,
    /// Where the files of secrets are. Values that did not come from a spec cannot name a file.
    directory: Option<PathBuf>,
    /// Whether any value may be a secret, and not only those of variables.
    confidential: bool,
}

/// Why settings do not fit a type.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SettingsError {
    /// The key or the value at fault; unknown if the settings did not come from a file.
    pub place: Place,
    /// What is wrong, with the field's path.
    pub message: String,
}

impl Settings {
    pub(crate) fn new(node: Node, directory: &Path) -> Self {
        Self { values: node.to_json_map(), node, directory: Some(directory.to_owned()), confidential: false }
    }

    pub(crate) fn confidential(self) -> Self {
        Self { confidential: true, ..self }
    }

    /// Settings that did not come from a file.
    pub fn from_values(values: Map<String, Value>) -> Self {
        Self { node: Node::from_json_map(&values), values, directory: None, confidential: false }
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The key that holds them; unknown if they were not written.
    pub fn place(&self) -> Place {
        self.node.place
    }

    /// The values, with variables substituted.
    pub fn values(&self) -> &Map<String, Value> {
        &self.values
    }

    /// Where the first value with this text is written, so many characters into it.
    pub fn locate(&self, text: &str, offset: usize) -> Option<Place> {
        let mut found = None;
        self.node.for_each_scalar(&mut |place, scalar| {
            if scalar.text == text && found.is_none() {
                found = Some(scalar.place_at(place, offset).unwrap_or(place));
            }
        });
        found.filter(|place| *place != Place::default())
    }

    /// Gives a name to the value of a step that has one in place of a mapping. Returns false if it stays without.
    pub fn name_bare_value(&mut self, name: Option<&str>) -> bool {
        let (Some(name), true) = (name, self.values.contains_key(BARE)) else { return !self.values.contains_key(BARE) };
        let mut entries = self.node.entries().to_vec();
        entries.retain(|entry| entry.key.value != BARE || !self.values.contains_key(name));
        entries.iter_mut().filter(|entry| entry.key.value == BARE).for_each(|entry| entry.key.value = name.to_owned());
        self.node.kind = yaml::Kind::Map(entries.into());
        self.values = self.node.to_json_map();
        true
    }

    /// Sets a key to a text. The other keys keep their places.
    pub fn set(&mut self, key: &str, text: &str) {
        let (mut entries, place) = (self.node.entries().to_vec(), self.node.place);
        entries.retain(|entry| entry.key.value != key);
        let node = Node::scalar(text.to_owned(), yaml::Style::Quoted, place);
        entries.push(yaml::Entry { key: crate::Located::new(key.to_owned(), place), node });
        self.node.kind = yaml::Kind::Map(entries.into());
        self.values = self.node.to_json_map();
    }

    /// Reads the values into `T`, refusing unknown fields at any depth.
    ///
    /// Serde buffers what is under `flatten`, `untagged` or `tag`, out of sight of this check: such a type needs
    /// `deny_unknown_fields`. A type's own message that ends in ` (at character N)` is placed there in the text.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, SettingsError> {
        self.check().map_err(|problem| {
            let separator = if problem.mend.is_empty() { "" } else { ": " };
            SettingsError { place: problem.place, message: [problem.message, problem.mend].join(separator) }
        })
    }

    pub(crate) fn check<T: DeserializeOwned>(&self) -> Checked<T> {
        let root = Node { place: self.node.place, kind: yaml::Kind::Map(self.node.entries().into()) };
        let reader = Reader { node: &root, settings: self };
        T::deserialize(reader).map_err(|mismatch| reader.locate(mismatch).into_problem())
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("keys", &self.values.keys().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}

/// Reads one YAML value, as typed on a command line. Variables are left to the shell.
pub fn parse_value(text: &str) -> Result<Value, String> {
    yaml::parse(text, None).map(|node| node.to_json()).map_err(|problem| problem.message)
}
