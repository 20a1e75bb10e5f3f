//! Writes numbers and text to whichever type can hold them, logical types among them.

use std::fmt::Debug;

use serde::ser::{Serialize, Serializer};

use super::record::Record;
use super::slot::Slot;
use crate::avro::logical::{Coded, Logical};
use crate::avro::types::{Node, Type};
use crate::avro::wire::{put_bytes, put_long};
use crate::error::{Fault, excerpt};
use crate::scalar::{self, Lists, Miss, Scalar};

fn decimal(node: &Node) -> Option<Coded> {
    let Some(Logical::Coded(coded)) = node.logical else { return None };
    coded.is_number().then_some(coded)
}

fn size(node: &Node) -> Option<usize> {
    if let Type::Fixed { size, .. } = node.ty { Some(size) } else { None }
}

impl Slot<'_> {
    pub(super) fn other_integer(mut self, value: i64) -> Result<(), Fault> {
        let is_int = i32::try_from(value).is_ok();
        let node = self.choose(|node| match node.ty {
            Type::Int if is_int => Some(0),
            Type::Long => Some(0),
            Type::Double => Some(2),
            Type::Float => Some(3),
            _ => decimal(node).map(|_| 1),
        });
        match node.ty {
            Type::Int if is_int => put_long(value, self.writer.out),
            Type::Long => put_long(value, self.writer.out),
            Type::Float => return self.serialize_f32(value as f32),
            Type::Double => return self.serialize_f64(value as f64),
            _ => return self.number(itoa::Buffer::new().format(value)),
        }
        Ok(())
    }

    /// A decimal takes the digits that `shown` is printed with.
    pub(super) fn float(mut self, shown: impl Debug, value: f64, is_single: bool) -> Result<(), Fault> {
        let node = self.choose(|node| match node.ty {
            Type::Float => Some(u8::from(!is_single)),
            Type::Double => Some(u8::from(is_single)),
            _ => decimal(node).map(|_| 2),
        });
        match (&node.ty, decimal(node)) {
            (Type::Double, _) => self.writer.out.extend_from_slice(&value.to_le_bytes()),
            (Type::Float, _) if (value as f32).is_finite() == value.is_finite() => {
                self.writer.out.extend_from_slice(&(value as f32).to_le_bytes());
            }
            (_, Some(coded)) => return self.coded(coded, &format!("{shown:?}")),
            _ => return Err(self.refuse(format_args!("{shown:?}"))),
        }
        Ok(())
    }

    /// A number that no `i64` holds, in digits.
    pub(super) fn number(mut self, digits: &str) -> Result<(), Fault> {
        let node = self.choose(|node| match node.ty {
            Type::Double => Some(1),
            Type::Float => Some(2),
            _ => decimal(node).map(|_| 0),
        });
        match (&node.ty, decimal(node), digits.parse()) {
            (_, Some(coded), _) => self.coded(coded, digits),
            (Type::Float | Type::Double, _, Ok(value)) => self.serialize_f64(value),
            _ => Err(self.refuse(excerpt(digits).replace('"', ""))),
        }
    }

    /// What a newtype of a reserved name holds: a `Timestamp`'s milliseconds, or at a path the digits of a decimal.
    pub(super) fn marked<T: Serialize + ?Sized>(self, value: &T, path: &[String]) -> Result<(), Fault> {
        let mut slot = Some(self);
        let written = scalar::find(value, path, Lists::Refused, |scalar| match (scalar, slot.take()) {
            (Scalar::Signed(millis), Some(slot)) => slot.timestamp(millis).map_err(Miss::Refused),
            (Scalar::Text(digits), Some(slot)) => slot.number(digits).map_err(Miss::Refused),
            _ => Err(Miss::Composite),
        });
        written.map_err(Fault::new)
    }

    fn timestamp(mut self, millis: i64) -> Result<(), Fault> {
        let fits =
            |node: &Node| matches!(node.logical, Some(Logical::Time(time)) if time.number_of_millis(millis).is_ok());
        let node = self.choose(|node| match (&node.ty, node.logical) {
            (_, Some(Logical::Time(_))) => Some(if fits(node) { 0 } else { 2 }),
            (Type::Long, _) => Some(1),
            _ => None,
        });
        let Some(Logical::Time(time)) = node.logical else { return self.serialize_i64(millis) };
        let refuse = |cause| self.refuse_because(format_args!("the timestamp {millis}"), cause);
        put_long(time.number_of_millis(millis).map_err(refuse)?, self.writer.out);
        Ok(())
    }

    /// `is_symbol` says that the text is the name of a Rust enum's variant.
    pub(super) fn other_text(mut self, text: &str, is_symbol: bool) -> Result<(), Fault> {
        let is_named = |ty: &Type| is_symbol && ty.label().eq_ignore_ascii_case(text);
        let is_endless = matches!(text, "NaN" | "Infinity" | "-Infinity");
        let node = self.choose(|node| match (&node.ty, node.logical) {
            (Type::String, None) => Some(1),
            (_, Some(Logical::Time(time))) => Some(if time.number_of_text(text).is_ok() { 2 } else { 4 }),
            (_, Some(Logical::Coded(coded))) => Some(if coded.bytes(text, size(node)).is_ok() { 2 } else { 4 }),
            (Type::Enum { symbols, .. }, _) if symbols.iter().any(|symbol| symbol == text) => {
                Some(if is_symbol { 0 } else { 2 })
            }
            (ty @ (Type::Null | Type::Record { .. }), _) if is_named(ty) => Some(2),
            (Type::Float | Type::Double, _) if is_endless => Some(2),
            (Type::Bytes | Type::Fixed { .. }, _) => Some(3),
            _ => None,
        });
        let refuse = |cause| self.refuse_because(excerpt(text), cause);
        match (&node.ty, node.logical) {
            (Type::String, Some(Logical::Coded(uuid))) => {
                let canonical = uuid.text(&uuid.bytes(text, None).map_err(refuse)?)?;
                put_bytes(canonical.as_bytes(), self.writer.out);
            }
            (_, Some(Logical::Time(time))) => put_long(time.number_of_text(text).map_err(refuse)?, self.writer.out),
            (_, Some(Logical::Coded(coded))) => return self.coded(coded, text),
            (Type::String, _) => put_bytes(text.as_bytes(), self.writer.out),
            (Type::Enum { symbols, .. }, _) => {
                let index = symbols.iter().position(|symbol| symbol == text);
                put_long(index.ok_or_else(|| self.refuse(excerpt(text)))? as i64, self.writer.out);
            }
            (ty @ Type::Null, _) if is_named(ty) => {}
            (ty @ Type::Record { fields, .. }, _) if is_named(ty) => return Record::new(self.writer, fields).finish(),
            (Type::Float | Type::Double, _) if is_endless => {
                return self.serialize_f64(text.parse().map_err(Fault::new)?);
            }
            (Type::Bytes | Type::Fixed { .. }, _) => return self.serialize_bytes(text.as_bytes()),
            _ => return Err(self.refuse(excerpt(text))),
        }
        Ok(())
    }

    fn coded(self, coded: Coded, text: &str) -> Result<(), Fault> {
        let bytes = coded.bytes(text, size(self.node)).map_err(|cause| self.refuse_because(excerpt(text), cause))?;
        self.serialize_bytes(&bytes)
    }
}
