//! YAML as a tree whose nodes know their places.

mod parse;
mod scalar;
mod variables;

use std::sync::Arc;

use serde_json::{Map, Value};

pub(crate) use self::parse::{parse, require_variables};
pub(crate) use self::scalar::{Scalar, Style};
use crate::{Located, Place};

/// A value. Clones share their content, so an alias costs no memory.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// Where a scalar starts. A list, a mapping or a null under a key has the key's place, since that line names it.
    pub(crate) place: Place,
    pub(crate) kind: Kind,
}

#[derive(Clone, Default)]
pub(crate) enum Kind {
    #[default]
    Null,
    Scalar(Arc<Scalar>),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

/// A key of a mapping, and its value.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: Located<String>,
    pub(crate) node: Node,
}

impl Node {
    pub(crate) fn scalar(text: String, style: Style, place: Place) -> Self {
        Self {
            place,
            kind: Kind::Scalar(Arc::new(Scalar { text, style, spelling: None, substitution: None, unset: None })),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    /// A mapping's entries; none for anything else.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    /// What kind of value this is, for a message.
    pub(crate) fn describe(&self) -> &'static str {
        match &self.kind {
            Kind::Null => "nothing",
            Kind::Scalar(scalar) => match scalar.to_json() {
                Value::Bool(_) => "a boolean",
                Value::Number(_) => "a number",
                _ => "text",
            },
            Kind::List(_) => "a list",
            Kind::Map(_) => "a mapping",
        }
    }

    pub(crate) fn for_each_scalar(&self, visit: &mut impl FnMut(Place, &Scalar)) {
        match &self.kind {
            Kind::Null => {}
            Kind::Scalar(scalar) => visit(self.place, scalar),
            Kind::List(items) => items.iter().for_each(|item| item.for_each_scalar(visit)),
            Kind::Map(entries) => entries.iter().for_each(|entry| entry.node.for_each_scalar(visit)),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Null => Value::Null,
            Kind::Scalar(scalar) => scalar.to_json(),
            Kind::List(items) => items.iter().map(Node::to_json).collect(),
            Kind::Map(_) => Value::Object(self.to_json_map()),
        }
    }

    pub(crate) fn to_json_map(&self) -> Map<String, Value> {
        self.entries().iter().map(|entry| (entry.key.value.clone(), entry.node.to_json())).collect()
    }

    pub(crate) fn from_json(value: &Value) -> Self {
        let place = Place::default();
        match value {
            Value::Null => Self::default(),
            Value::Bool(_) | Value::Number(_) => Self::scalar(value.to_string(), Style::Plain, place),
            Value::String(text) => Self::scalar(text.clone(), Style::Loose, place),
            Value::Array(items) => Self { place, kind: Kind::List(items.iter().map(Self::from_json).collect()) },
            Value::Object(map) => Self::from_json_map(map),
        }
    }

    pub(crate) fn from_json_map(map: &Map<String, Value>) -> Self {
        let place = Place::default();
        let entries = map
            .iter()
            .map(|(key, value)| Entry { key: Located::new(key.clone(), place), node: Self::from_json(value) });
        Self { place, kind: Kind::Map(entries.collect()) }
    }
}

/// A key as a message may show it. A slip such as `password:hunter2` makes a value part of the key, so it is cut there.
pub(crate) fn shown_key(key: &str) -> String {
    let shown: String = key.chars().take_while(|c| c.is_alphanumeric() || "_-.".contains(*c)).take(80).collect();
    if shown.len() < key.len() { shown + "…" } else { shown }
}
