//! Types that are known only at run time, and how their values become those of another type.

use std::any::TypeId;

use potok_config::FieldPath;
use potok_schemas::{Codec, CodecError, Value};

use super::{MessageType, Stamp, Tap};
use crate::{Error, Message};

/// What is known of a type whose Rust type can hold anything. An empty part is not known.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shape {
    /// Its name.
    pub name: &'static str,
    /// Its fields.
    pub fields: &'static [String],
    /// Its Avro schema.
    pub schema: &'static str,
}

impl MessageType {
    /// Makes it a type that can meet any other on a stream. Values are converted there, and one that does not fit is bad.
    #[must_use]
    pub fn loose(mut self, shape: Shape) -> Self {
        (self.name, self.shape) = (if shape.name.is_empty() { "value" } else { shape.name }, Some(shape));
        self
    }

    /// Whether it is `Value` or `Option<Value>`.
    pub(crate) fn is_value(&self) -> bool {
        [TypeId::of::<Value>(), TypeId::of::<Option<Value>>()].contains(&self.id)
    }

    /// Whether both can be the ends of one stream.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        match (self.shape, other.shape) {
            (None, None) => self.id == other.id || self.is_value() || other.is_value(),
            (Some(a), Some(b)) => self.id != other.id || a.name == b.name || a.name.is_empty() || b.name.is_empty(),
            _ => true,
        }
    }

    /// Refuses a field that it cannot have.
    pub(crate) fn check_field(&self, field: &FieldPath) -> Result<(), String> {
        match (self.shape, field.segments().first()) {
            (Some(Shape { fields: fields @ [_, ..], .. }), Some(first)) if !fields.contains(first) => {
                Err(format!("`{}` has no field `{field}`: it has `{}`", self.name, fields.join("`, `")))
            }
            _ => (self.check_field)(field),
        }
    }

    pub(crate) fn derive_schema(&self) -> Result<String, String> {
        match self.shape {
            Some(Shape { schema, .. }) if !schema.is_empty() => Ok(schema.to_owned()),
            _ => (self.derive_schema)(),
        }
    }
}

impl Tap<'_> {
    /// Whether the edge's values are of another type.
    pub(super) fn converts<T: Message>(&self) -> bool {
        self.cx.plan.edges[self.edge].id != TypeId::of::<T>()
    }

    /// Reads each value as a `T`, by way of the internal format unless either is a [`Value`]. A tombstone that `T` cannot
    /// stand for is passed over.
    #[inline(never)]
    pub(super) fn convert<T: Message>(self, take: &mut dyn FnMut(T, Stamp)) {
        let (plan, mut codec, mut bytes) = (&self.cx.plan, Codec::internal(), Vec::new());
        self.edges.0[self.edge].each(&mut |value, stamp| {
            if self.cx.is_interrupted() {
                return;
            }
            let from = &plan.edges[self.edge];
            let converted = if from.is_value() || Value::stands_for::<T>() {
                (from.to_value)(value).and_then(Value::into_message)
            } else {
                bytes.clear();
                from.encode(value, &mut bytes).and_then(|present| codec.decode::<T>(present.then_some(&bytes)))
            };
            match converted {
                Ok(value) => value.into_iter().for_each(|value| take(value, *stamp)),
                Err(CodecError::Bad(cause) | CodecError::Retry(cause)) => {
                    let (stream, name) = (&plan.streams[self.edge], std::any::type_name::<T>());
                    let cause = format_args!("the message on `{stream}` does not fit `{name}`: {cause}");
                    self.cx.fail(Error::bad_record(cause).blame(*stamp));
                }
            }
        });
    }
}
