//! A parsed schema as a flat list, with names resolved and defaults encoded.

mod defaults;
mod parse;
mod text;

use std::fmt;
use std::ops::{Deref, Index};

pub(crate) use self::text::plain_json;
use super::logical::Logical;

/// A position in [`Types`].
pub(crate) type TypeId = usize;

pub(crate) struct Types {
    pub(crate) root: TypeId,
    nodes: Vec<Node>,
}

/// What is on the wire, and what it means.
pub(crate) struct Node {
    pub(crate) ty: Type,
    pub(crate) logical: Option<Logical>,
}

pub(crate) enum Type {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed { name: Name, size: usize },
    Enum { name: Name, symbols: Vec<String>, default: Option<String> },
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Record { name: Name, fields: Fields },
}

pub(crate) struct Name {
    pub(crate) full: String,
    pub(crate) short: String,
    /// With their namespaces.
    pub(crate) aliases: Vec<String>,
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) ty: TypeId,
    /// Encoded.
    pub(crate) default: Option<Vec<u8>>,
}

/// A record's fields, in their order.
pub(crate) struct Fields {
    list: Vec<Field>,
    /// Positions in the list, in the order of their names.
    by_name: Vec<usize>,
}

impl Fields {
    fn new(list: Vec<Field>) -> Fields {
        let mut by_name: Vec<_> = (0..list.len()).collect();
        by_name.sort_by_key(|&index| &list[index].name);
        Fields { list, by_name }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let found = self.by_name.binary_search_by_key(&name, |&index| &self.list[index].name);
        Some(self.by_name[found.ok()?])
    }
}

impl Deref for Fields {
    type Target = [Field];

    #[inline]
    fn deref(&self) -> &[Field] {
        &self.list
    }
}

impl Types {
    #[inline]
    pub(crate) fn node(&self, id: TypeId) -> &Node {
        &self.nodes[id]
    }

    /// Every type's id.
    pub(crate) fn ids(&self) -> std::ops::Range<TypeId> {
        0..self.nodes.len()
    }

    /// The records, enums and fixed types.
    pub(crate) fn named(&self) -> impl Iterator<Item = (TypeId, &Name)> {
        self.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.ty.name()?)))
    }

    pub(crate) fn is_nullable(&self, id: TypeId) -> bool {
        self.branches(&id).iter().any(|&branch| matches!(self[branch], Type::Null))
    }

    /// The logical type at a path of fields, looking through unions.
    pub(crate) fn logical_at(&self, id: TypeId, path: &[String]) -> Option<Logical> {
        self.branches(&id).iter().find_map(|&branch| match (path.split_first(), self.node(branch)) {
            (None, node) => node.logical,
            (Some((name, rest)), Node { ty: Type::Record { fields, .. }, .. }) => {
                self.logical_at(fields[fields.position(name)?].ty, rest)
            }
            _ => None,
        })
    }

    /// A union's branches, or any other type alone.
    fn branches<'a>(&'a self, id: &'a TypeId) -> &'a [TypeId] {
        match &self[*id] {
            Type::Union(branches) => branches,
            _ => std::slice::from_ref(id),
        }
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.nodes[id].ty
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.logical {
            Some(logical) => write!(f, "`{logical}`"),
            None => self.ty.fmt(f),
        }
    }
}

impl Type {
    pub(crate) fn name(&self) -> Option<&Name> {
        match self {
            Type::Fixed { name, .. } | Type::Enum { name, .. } | Type::Record { name, .. } => Some(name),
            _ => None,
        }
    }

    /// What a Rust enum's variant is called, case aside, to stand for this branch of a union.
    pub(crate) fn label(&self) -> &str {
        match self {
            Type::Null => "null",
            Type::Boolean => "boolean",
            Type::Int => "int",
            Type::Long => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::Bytes => "bytes",
            Type::String => "string",
            Type::Array(_) => "array",
            Type::Map(_) => "map",
            Type::Union(_) => "union",
            Type::Fixed { name, .. } | Type::Enum { name, .. } | Type::Record { name, .. } => &name.short,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Fixed { name, size } => write!(f, "fixed `{}` of {size} bytes", name.full),
            Type::Enum { name, .. } => write!(f, "enum `{}`", name.full),
            Type::Record { name, .. } => write!(f, "record `{}`", name.full),
            _ => write!(f, "`{}`", self.label()),
        }
    }
}
