//! The place for one value, and the choice of its branch in a union.

use std::fmt::Display;

use super::Writer;
use crate::avro::types::{Node, Type, TypeId};
use crate::avro::wire::put_long;
use crate::error::Fault;

pub(super) struct Slot<'a> {
    pub(super) writer: Writer<'a>,
    pub(super) node: &'a Node,
    /// How many of a union's branches with fields have failed already.
    pub(super) attempt: usize,
}

pub(super) fn has_fields(ty: &Type) -> bool {
    matches!(ty, Type::Record { .. } | Type::Map(_))
}

impl<'a> Slot<'a> {
    /// The type to write. In a union it is the branch of lowest `rank`, whose index this writes.
    #[inline]
    pub(super) fn choose(&mut self, rank: impl FnMut(&Node) -> Option<u8>) -> &'a Node {
        if let Type::Union(branches) = &self.node.ty {
            self.choose_branch(branches, rank);
        }
        self.node
    }

    fn choose_branch(&mut self, branches: &[TypeId], mut rank: impl FnMut(&Node) -> Option<u8>) {
        let types = self.writer.types;
        let ranked = branches.iter().enumerate().filter_map(|(index, &id)| Some((rank(types.node(id))?, index)));
        if let Some((_, index)) = ranked.min() {
            put_long(index as i64, self.writer.out);
            self.node = types.node(branches[index]);
        }
    }

    /// Chooses the branch that a Rust enum's variant is named after.
    pub(super) fn variant(mut self, variant: &str) -> Result<Self, Fault> {
        let named = |node: &Node| node.ty.label().eq_ignore_ascii_case(variant);
        if matches!(self.node.ty, Type::Union(_)) && named(self.choose(|node| named(node).then_some(0))) {
            return Ok(self);
        }
        Err(self.refuse(format_args!("the variant `{variant}`")))
    }

    #[inline]
    pub(super) fn choose_with_fields(&mut self, name: &str) -> &'a Type {
        let (attempt, mut seen) = (self.attempt, 0);
        let rank = |Node { ty, .. }: &Node| {
            seen += usize::from(has_fields(ty));
            if has_fields(ty) && ty.label() == name {
                Some(0)
            } else {
                (has_fields(ty) && seen == attempt + 1).then_some(1)
            }
        };
        &self.choose(rank).ty
    }

    #[cold]
    pub(super) fn refuse(&self, value: impl Display) -> Fault {
        let Type::Union(branches) = &self.node.ty else {
            return Fault::new(format_args!("{value} cannot be written as {}", self.node));
        };
        let branches: Vec<_> = branches.iter().map(|&id| self.writer.types.node(id).to_string()).collect();
        Fault::new(format_args!("{value} cannot be written as {}", branches.join(" or ")))
    }

    #[cold]
    pub(super) fn refuse_because(&self, value: impl Display, cause: &str) -> Fault {
        Fault::new(format_args!("{}: {cause}", self.refuse(value)))
    }
}
