//! Avro's schema resolution: how to read what one schema wrote as another.

use std::collections::HashMap;
use std::mem::discriminant;
use std::ops::Index;

use super::types::{Field, Type, TypeId, Types};
use super::write;

/// A position in a [`Plan`].
pub(super) type StepId = usize;

/// The steps that read a writer's record. The first is the root.
pub(super) struct Plan(Vec<Step>);

pub(super) enum Step {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    LongAsFloat,
    LongAsDouble,
    FloatAsDouble,
    Bytes,
    String,
    Fixed(usize),
    /// For each of the writer's symbols, the reader's, or why there is none.
    Enum(Vec<Result<String, String>>),
    Array(StepId),
    Map(StepId),
    /// The writer's union: the data says which step comes next.
    Union(Vec<StepId>),
    /// A branch of the reader's union, with its label.
    Branch(String, StepId),
    /// The writer's fields in its order, then those that only the reader has.
    Record(Vec<FieldStep>),
    /// A mismatch fails only the records that reach it: it may be in a branch that is never written.
    Mismatch(String),
}

pub(super) struct FieldStep {
    pub(super) name: String,
    pub(super) step: StepId,
    pub(super) source: Source,
}

pub(super) enum Source {
    Record,
    /// The reader has no such field.
    Dropped,
    /// The writer has no such field. Holds the reader's default, encoded.
    Default(Vec<u8>),
}

impl Plan {
    pub(super) fn new(writer: &Types, reader: &Types) -> Plan {
        let mut resolver = Resolver { steps: Vec::new(), known: HashMap::new() };
        resolver.resolve(Side { types: writer, id: writer.root }, Side { types: reader, id: reader.root });
        Plan(resolver.steps)
    }
}

impl Index<StepId> for Plan {
    type Output = Step;

    #[inline]
    fn index(&self, id: StepId) -> &Step {
        &self.0[id]
    }
}

/// One type of the writer's or of the reader's.
#[derive(Clone, Copy)]
struct Side<'a> {
    types: &'a Types,
    id: TypeId,
}

impl<'a> Side<'a> {
    fn ty(self) -> &'a Type {
        &self.types[self.id]
    }

    fn at(self, id: TypeId) -> Self {
        Side { id, ..self }
    }
}

struct Resolver {
    steps: Vec<Step>,
    /// By the addresses of the writer's and the reader's type. It ties the knot of a recursive schema.
    known: HashMap<(*const Type, *const Type), StepId>,
}

impl Resolver {
    fn resolve(&mut self, writer: Side<'_>, reader: Side<'_>) -> StepId {
        let next = self.steps.len();
        let id = *self.known.entry((writer.ty(), reader.ty())).or_insert(next);
        if id == next {
            self.steps.push(Step::Null);
            self.steps[id] = self.step(writer, reader).unwrap_or_else(Step::Mismatch);
        }
        id
    }

    fn step(&mut self, writer: Side<'_>, reader: Side<'_>) -> Result<Step, String> {
        let (from, to) = (writer.ty(), reader.ty());
        if let (Some(from), Some(to)) = (writer.types.unit(writer.id), reader.types.unit(reader.id))
            && from != to
        {
            return Err(format!("it was written as {from}, and cannot be read as {to}"));
        }
        let mismatch = || format!("it was written as {from}, and cannot be read as {to}");
        Ok(match (from, to) {
            (Type::Union(branches), _) => {
                Step::Union(branches.iter().map(|&branch| self.resolve(writer.at(branch), reader)).collect())
            }
            (_, Type::Union(branches)) => {
                let ranked = branches.iter().filter_map(|&id| Some((closeness(from, &reader.types[id])?, id)));
                let (_, id) = ranked.min_by_key(|&(rank, _)| rank).ok_or_else(mismatch)?;
                Step::Branch(reader.types[id].label().to_owned(), self.resolve(writer, reader.at(id)))
            }
            // Like Java's library, ignore a record's name unless it has to choose a union's branch.
            (Type::Record { fields: written, .. }, Type::Record { fields: wanted, .. }) => {
                Step::Record(self.fields(writer, written, reader, wanted)?)
            }
            _ if closeness(from, to).is_none() => return Err(mismatch()),
            (Type::Enum { symbols: written, .. }, Type::Enum { symbols, default, .. }) => {
                let read = |symbol: &String| {
                    let known = if symbols.contains(symbol) { Some(symbol) } else { default.as_ref() };
                    known.cloned().ok_or_else(|| format!("{to} has no symbol `{symbol}`, and no default"))
                };
                Step::Enum(written.iter().map(read).collect())
            }
            (&Type::Array(from), &Type::Array(to)) => Step::Array(self.resolve(writer.at(from), reader.at(to))),
            (&Type::Map(from), &Type::Map(to)) => Step::Map(self.resolve(writer.at(from), reader.at(to))),
            (Type::Int | Type::Long, Type::Float) => Step::LongAsFloat,
            (Type::Int | Type::Long, Type::Double) => Step::LongAsDouble,
            (Type::Float, Type::Double) => Step::FloatAsDouble,
            (_, Type::Null) => Step::Null,
            (_, Type::Boolean) => Step::Boolean,
            (_, Type::Int) => Step::Int,
            (_, Type::Long) => Step::Long,
            (_, Type::Float) => Step::Float,
            (_, Type::Double) => Step::Double,
            (_, Type::Bytes) => Step::Bytes,
            (_, Type::String) => Step::String,
            (_, &Type::Fixed { size, .. }) => Step::Fixed(size),
            _ => return Err(mismatch()),
        })
    }

    fn fields(
        &mut self,
        writer: Side<'_>,
        written: &[Field],
        reader: Side<'_>,
        wanted: &[Field],
    ) -> Result<Vec<FieldStep>, String> {
        // Names are matched first, so that an alias never takes a field from its namesake.
        let mut unmatched: Vec<&Field> = wanted.iter().collect();
        let mut claim = |test: &dyn Fn(&Field) -> bool| {
            unmatched.iter().position(|field| test(field)).map(|index| unmatched.remove(index))
        };
        let by_name: Vec<_> = written.iter().map(|from| claim(&|to| to.name == from.name)).collect();
        let mut steps = Vec::new();
        for (from, to) in written.iter().zip(by_name) {
            let (field, side, source) = match to.or_else(|| claim(&|to| to.aliases.contains(&from.name))) {
                Some(to) => (to, reader, Source::Record),
                None => (from, writer, Source::Dropped),
            };
            let step = self.resolve(writer.at(from.ty), side.at(field.ty));
            steps.push(FieldStep { name: field.name.clone(), step, source });
        }
        for Field { name, ty, default, .. } in unmatched {
            let default = default.as_ref().ok_or_else(|| format!("`{name}` was not written, and has no default"))?;
            let bytes = write::default(reader.types, *ty, default)
                .map_err(|fault| format!("the default of `{name}` is wrong: {fault}"))?;
            let step = self.resolve(reader.at(*ty), reader.at(*ty));
            steps.push(FieldStep { name: name.clone(), step, source: Source::Default(bytes) });
        }
        Ok(steps)
    }
}

/// Whether `from` can be read as `to`, and how well: 0 for the same type, 1 for a renamed one, 2 for a promotion.
fn closeness(from: &Type, to: &Type) -> Option<u8> {
    match (from, to) {
        (Type::Int, Type::Long)
        | (Type::Int | Type::Long, Type::Float)
        | (Type::Int | Type::Long | Type::Float, Type::Double)
        | (Type::String, Type::Bytes)
        | (Type::Bytes, Type::String) => Some(2),
        (Type::Fixed { size: from, .. }, Type::Fixed { size: to, .. }) if from != to => None,
        _ if discriminant(from) != discriminant(to) => None,
        _ => match from.name().zip(to.name()) {
            Some((from, to)) if from.full != to.full => {
                (from.short == to.short || to.aliases.contains(&from.short)).then_some(1)
            }
            _ => Some(0),
        },
    }
}
