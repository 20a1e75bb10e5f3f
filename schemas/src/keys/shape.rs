//! A canonical key is only bytes. The key's schema says which value they stand for.

use serde::{Serialize, Serializer};

use crate::avro::{Type, Types};

/// Bounds the walk through a record whose only field is itself.
const MOST_WRAPPERS: usize = 128;

#[derive(Clone, Default)]
pub(super) struct KeyShape {
    /// The fields of the one-field records around the value, outermost first.
    wrappers: Vec<String>,
    /// What the value can be besides text or bytes. A union can set several.
    integer: bool,
    boolean: bool,
    composite: bool,
}

impl KeyShape {
    pub(super) fn of(types: &Types) -> KeyShape {
        let (mut shape, mut id) = (KeyShape::default(), types.root);
        loop {
            let branches: Vec<_> = match &types[id] {
                Type::Union(branches) => branches.iter().map(|&branch| &types[branch]).collect(),
                ty => vec![ty],
            };
            let branches: Vec<_> = branches.into_iter().filter(|ty| !matches!(ty, Type::Null)).collect();
            if let [Type::Record { fields, .. }] = branches[..]
                && let [only] = &fields[..]
                && shape.wrappers.len() < MOST_WRAPPERS
            {
                shape.wrappers.push(only.name.clone());
                id = only.ty;
                continue;
            }
            for ty in branches {
                shape.integer |= matches!(ty, Type::Int | Type::Long);
                shape.boolean |= matches!(ty, Type::Boolean);
                shape.composite |= matches!(ty, Type::Record { .. } | Type::Array(_) | Type::Map(_));
            }
            return shape;
        }
    }

    pub(super) fn fill<'a>(&'a self, key: &'a [u8]) -> Filled<'a> {
        Filled { shape: self, wrappers: &self.wrappers, key }
    }
}

/// A key as a value of its schema.
pub(super) struct Filled<'a> {
    shape: &'a KeyShape,
    wrappers: &'a [String],
    key: &'a [u8],
}

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [name, wrappers @ ..] = self.wrappers {
            return serializer.collect_map([(name, Filled { wrappers, ..*self })]);
        }
        let Ok(text) = str::from_utf8(self.key) else { return serializer.serialize_bytes(self.key) };
        // `007` and `+7` are other keys than `7`, and must not be written as it.
        if self.shape.integer
            && let Ok(number) = text.parse::<i64>()
            && itoa::Buffer::new().format(number) == text
        {
            return serializer.serialize_i64(number);
        }
        if self.shape.boolean
            && let Ok(value) = text.parse()
        {
            return serializer.serialize_bool(value);
        }
        if self.shape.composite
            && text.starts_with(['{', '['])
            && let Ok(value) = serde_json::from_str::<serde_json::Value>(text)
        {
            return value.serialize(serializer);
        }
        serializer.serialize_str(text)
    }
}
