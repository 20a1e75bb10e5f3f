//! What is known of a stream's values before any is read.

use std::collections::HashMap;
use std::sync::Arc;

use crate::avro::{Type, Types};

/// Which fields a value has. Whether it can be null is left out.
#[derive(Debug, Clone, Default)]
pub enum Outline {
    /// Nothing is known.
    #[default]
    Any,
    /// Text, a number or another value with no fields.
    Single,
    /// A list of such items.
    List(Arc<Outline>),
    /// A map with such values, under any names.
    Map(Arc<Outline>),
    /// A record with exactly these fields.
    Record(Arc<[Member]>),
}

/// A field of an [`Outline`].
#[derive(Debug, Clone)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its value.
    pub outline: Outline,
    /// Whether a schema refuses a record that lacks it.
    pub is_required: bool,
}

/// Bounds the walks through types that name each other.
const MAX_DEPTH: usize = 32;

impl Outline {
    /// The outline of an Avro schema; `Any` if it is none.
    pub fn of_schema(schema: &str) -> Outline {
        Types::parse(schema).map_or(Outline::Any, |types| Outline::of_types(&types))
    }

    pub(crate) fn of_types(types: &Types) -> Outline {
        walk(types, types.root, 0, &mut HashMap::new())
    }

    /// A record with these fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Outline)>) -> Outline {
        let member = |(name, outline): (&str, Outline)| Member { name: name.to_owned(), outline, is_required: false };
        Outline::Record(fields.into_iter().map(member).collect())
    }

    /// The names of its fields, if it is a record.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.members().iter().map(|member| member.name.as_str())
    }

    fn members(&self) -> &[Member] {
        if let Outline::Record(members) = self { members } else { &[] }
    }

    /// The outline of a field; `None` if it cannot have one of that name.
    pub fn field(&self, name: &str) -> Option<Outline> {
        match self {
            Outline::Any => Some(Outline::Any),
            Outline::Map(values) => Some(Outline::clone(values)),
            _ => self.members().iter().find(|member| member.name == name).map(|member| member.outline.clone()),
        }
    }

    /// The same record with a field added or replaced, or with `None` removed.
    #[must_use]
    pub fn with(&self, name: &str, outline: Option<Outline>) -> Outline {
        let Outline::Record(members) = self else { return Outline::Any };
        let others = members.iter().filter(|member| member.name != name);
        let others = others.map(|member| (member.name.as_str(), member.outline.clone()));
        Outline::record(others.chain(outline.map(|outline| (name, outline))))
    }

    /// Refuses a record that could never be written with a schema of the other outline.
    pub fn fits(&self, schema: &Outline) -> Result<(), String> {
        self.fits_at("", schema, &mut 100_000)
    }

    fn fits_at(&self, path: &str, schema: &Outline, work: &mut usize) -> Result<(), String> {
        let (Outline::Record(given), Outline::Record(wanted), 1..) = (self, schema, *work) else { return Ok(()) };
        *work = work.saturating_sub(given.len());
        for Member { name, outline, .. } in given.iter() {
            let wanted = schema.field(name).ok_or_else(|| format!("the schema lacks its field `{path}{name}`"))?;
            outline.fits_at(&format!("{path}{name}."), &wanted, work)?;
        }
        match wanted.iter().find(|member| member.is_required && self.field(&member.name).is_none()) {
            Some(Member { name, .. }) => {
                Err(format!("it lacks the schema's field `{path}{name}`, which has no default"))
            }
            None => Ok(()),
        }
    }
}

fn walk(types: &Types, id: usize, depth: usize, known: &mut HashMap<usize, Outline>) -> Outline {
    if depth == MAX_DEPTH {
        return Outline::Any;
    } else if let Some(outline) = known.get(&id) {
        return outline.clone();
    }
    // Inside itself, a type is not known yet.
    known.insert(id, Outline::Any);
    let mut inner = |id: usize| walk(types, id, depth + 1, known);
    let outline = match &types[id] {
        &Type::Array(item) => Outline::List(inner(item).into()),
        &Type::Map(item) => Outline::Map(inner(item).into()),
        Type::Record { fields, .. } => Outline::Record(
            fields
                .iter()
                .map(|field| Member {
                    name: field.name.clone(),
                    outline: inner(field.ty),
                    is_required: field.default.is_none() && !types.is_nullable(field.ty),
                })
                .collect(),
        ),
        Type::Union(branches) => match branches[..] {
            [null, other] | [other, null] if matches!(types[null], Type::Null) => inner(other),
            _ => Outline::Any,
        },
        _ => Outline::Single,
    };
    known.insert(id, outline.clone());
    outline
}
