//! A serde serializer that follows a schema.

mod compound;
mod record;
mod scalars;
mod serializer;
mod slot;

use std::cell::Cell;

use serde::ser::Serialize;

use self::slot::{Slot, has_fields};
use super::types::{Node, Type, TypeId, Types};
use super::{MAX_DEPTH, too_deep};
use crate::error::Fault;

/// In a recursive schema, trying each branch of each union could take exponential time.
const SPARE_RETRIES: usize = 100_000;
const RETRIES_PER_BYTE: usize = 16;

#[inline]
pub(super) fn root<T: Serialize>(types: &Types, value: &T, out: &mut Vec<u8>) -> Result<(), Fault> {
    let retries = &Retries { start: out.len(), count: Cell::new(0) };
    Writer { types, out, depth: 0, retries }.value(types.root, value)
}

struct Retries {
    /// Where the value began.
    start: usize,
    count: Cell<usize>,
}

struct Writer<'a> {
    types: &'a Types,
    out: &'a mut Vec<u8>,
    depth: u32,
    retries: &'a Retries,
}

impl Writer<'_> {
    #[inline]
    fn value<T: Serialize + ?Sized>(&mut self, id: TypeId, value: &T) -> Result<(), Fault> {
        match self.types.node(id) {
            node @ Node { ty: Type::Union(branches), .. } => self.union(node, branches, value),
            node => value.serialize(Slot { writer: self.inner(), node, attempt: 0 }),
        }
    }

    /// A map has no name to choose a record by, so each branch that has fields is tried in turn.
    fn union<T: Serialize + ?Sized>(&mut self, node: &Node, branches: &[TypeId], value: &T) -> Result<(), Fault> {
        let (start, retries) = (self.out.len(), self.retries);
        let Err(fault) = value.serialize(Slot { writer: self.inner(), node, attempt: 0 }) else { return Ok(()) };
        for attempt in 1..branches.iter().filter(|&&branch| has_fields(&self.types[branch])).count() {
            if retries.count.get() >= SPARE_RETRIES + RETRIES_PER_BYTE * (start - retries.start) {
                break;
            }
            retries.count.update(|count| count + 1);
            self.out.truncate(start);
            if value.serialize(Slot { writer: self.inner(), node, attempt }).is_ok() {
                return Ok(());
            }
        }
        Err(fault)
    }

    #[inline]
    fn inner(&mut self) -> Writer<'_> {
        Writer { out: &mut *self.out, ..*self }
    }

    #[inline]
    fn nested(self) -> Result<Self, Fault> {
        if self.depth == MAX_DEPTH { Err(too_deep()) } else { Ok(Writer { depth: self.depth + 1, ..self }) }
    }
}
