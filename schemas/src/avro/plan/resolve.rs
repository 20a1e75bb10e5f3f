//! Works out the step for each pair of a writer's and a reader's type.

use std::collections::{HashMap, HashSet};

use super::aliases::Aliases;
use super::{FieldStep, RecordStep, Source, Step, StepId};
use crate::Names;
use crate::avro::MAX_DEPTH;
use crate::avro::logical::Logical;
use crate::avro::types::{Field, Fields, Name, Node, Type, TypeId, Types};

/// Unions of records with no names in common are compared each with each.
const MAX_WORK: usize = 2_000_000;

pub(super) fn steps(writer: &Types, reader: &Types) -> Vec<Step> {
    let aliases = Aliases::new(writer, reader);
    let mut resolver = Resolver { steps: Vec::new(), aliases, known: HashMap::new(), depth: 0, work: 0 };
    resolver.resolve(Pair { writer, from: writer.root, reader, to: reader.root });
    if resolver.work > MAX_WORK {
        return vec![Step::Mismatch("the schemas have too many types that could stand for each other".to_owned())];
    }
    resolver.steps
}

/// A type that was written, and the type to read it as. A dropped field or a default has one schema on both sides.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub(super) writer: &'a Types,
    pub(super) from: TypeId,
    pub(super) reader: &'a Types,
    pub(super) to: TypeId,
}

impl<'a> Pair<'a> {
    fn within(types: &'a Types, id: TypeId) -> Self {
        Pair { writer: types, from: id, reader: types, to: id }
    }

    pub(super) fn at(self, from: TypeId, to: TypeId) -> Self {
        Pair { from, to, ..self }
    }

    pub(super) fn types(self) -> (&'a Type, &'a Type) {
        (&self.writer[self.from], &self.reader[self.to])
    }

    fn is_within_one(self) -> bool {
        std::ptr::eq(self.writer, self.reader)
    }

    pub(super) fn mismatch(self) -> String {
        let described = |node: &Node| match &node.ty {
            Type::Union(_) => "any branch of the union".to_owned(),
            _ => node.to_string(),
        };
        let (from, to) = (self.writer.node(self.from), self.reader.node(self.to));
        format!("it was written as {from}, and cannot be read as {}", described(to))
    }
}

pub(super) struct Resolver<'a> {
    pub(super) steps: Vec<Step>,
    aliases: Aliases<'a>,
    /// By the addresses of the writer's and the reader's type. It ties the knot of a recursive schema.
    known: HashMap<(*const Type, *const Type), StepId>,
    depth: u32,
    work: usize,
}

impl<'a> Resolver<'a> {
    pub(super) fn resolve(&mut self, pair: Pair<'a>) -> StepId {
        let ((from, to), next) = (pair.types(), self.steps.len());
        if !self.spend(1) {
            return 0;
        }
        let is_union = |ty| matches!(ty, &Type::Union(_));
        let level = u32::from(!is_union(from) && !is_union(to));
        if self.depth > MAX_DEPTH {
            self.steps.push(Step::Mismatch(format!("the schemas' types are nested more than {MAX_DEPTH} deep")));
            return next;
        }
        let id = *self.known.entry((from, to)).or_insert(next);
        if id == next {
            self.steps.push(Step::Null);
            self.depth += level;
            self.steps[id] = self.step(pair).unwrap_or_else(Step::Mismatch);
            self.depth -= level;
        }
        id
    }

    /// Returns false once the plan is given up.
    pub(super) fn spend(&mut self, work: usize) -> bool {
        self.work += work;
        self.work <= MAX_WORK
    }

    /// What the reader calls the writer's type.
    pub(super) fn name(&self, pair: Pair<'a>, written: &'a Name) -> &'a Name {
        if pair.is_within_one() { written } else { self.aliases.name(written) }
    }

    /// What the reader calls the writer's fields.
    pub(super) fn field_names(&self, pair: Pair<'a>, record: &'a Name, written: &'a Fields) -> Vec<&'a str> {
        if pair.is_within_one() {
            return written.iter().map(|field| field.name.as_str()).collect();
        }
        self.aliases.field_names(record, written)
    }

    fn step(&mut self, pair: Pair<'a>) -> Result<Step, String> {
        let logical = pair.reader.node(pair.to).logical;
        // Java would take the bytes as they are, and so change their meaning.
        if pair.writer.node(pair.from).logical.zip(logical).is_some_and(|(from, to)| !from.agrees_with(to)) {
            return Err(pair.mismatch());
        }
        let step = match pair.types() {
            (Type::Union(branches), _) => self.writers_union(pair, branches),
            (_, Type::Union(branches)) => self.readers_union(pair, branches)?,
            // A record's name matters only to aliases, and in a union.
            (Type::Record { name, fields: written }, Type::Record { fields: wanted, .. }) => {
                Step::Record(self.record(pair, name, written, wanted)?)
            }
            (Type::Enum { name, symbols: written, .. }, to @ Type::Enum { name: wanted, symbols, default })
                if self.name(pair, name).short == wanted.short =>
            {
                let symbols: HashSet<_> = symbols.iter().collect();
                let read = |symbol: &String| {
                    let known = symbols.get(symbol).copied().or(default.as_ref());
                    known.cloned().ok_or_else(|| format!("{to} has no symbol `{symbol}`, and no default"))
                };
                self.spend(written.len() + symbols.len());
                Step::Enum(written.iter().map(read).collect())
            }
            (Type::Fixed { name, size: written }, Type::Fixed { name: wanted, size })
                if self.name(pair, name).short == wanted.short && written == size =>
            {
                Step::Bytes(Some(*size))
            }
            (&Type::Array(from), &Type::Array(to)) => Step::Array(self.resolve(pair.at(from, to))),
            (&Type::Map(from), &Type::Map(to)) => Step::Map(self.resolve(pair.at(from, to))),
            (from, to) => primitive(from, to).ok_or_else(|| pair.mismatch())?,
        };
        Ok(match (step, logical) {
            (Step::Int | Step::Long, Some(Logical::Time(time))) => Step::Time(time),
            (Step::Bytes(size), Some(Logical::Coded(coded))) => Step::Coded(size, coded),
            (step, _) => step,
        })
    }

    fn record(
        &mut self,
        pair: Pair<'a>,
        name: &'a Name,
        written: &'a Fields,
        wanted: &'a Fields,
    ) -> Result<RecordStep, String> {
        self.spend(written.len() + wanted.len());
        let mut unmatched: Vec<Option<&Field>> = wanted.iter().map(Some).collect();
        let names = self.field_names(pair, name, written);
        let matches: Vec<_> = names.iter().map(|name| unmatched[wanted.position(name)?].take()).collect();
        let mut defaults = Vec::new();
        for field in unmatched.into_iter().flatten() {
            let missing = || format!("`{}` was not written, and has no default", field.name);
            defaults.push((field, field.default.as_ref().ok_or_else(missing)?));
        }
        let cost = written.len() + defaults.iter().map(|(_, bytes)| 1 + bytes.len() / 16).sum::<usize>();
        let sources = written.iter().zip(matches).map(|(from, to)| match to {
            Some(to) => (to, pair.at(from.ty, to.ty), Source::Record),
            None => (from, Pair::within(pair.writer, from.ty), Source::Dropped),
        });
        let defaults = defaults
            .into_iter()
            .map(|(field, bytes)| (field, Pair::within(pair.reader, field.ty), Source::Default(bytes.clone())));
        let mut fields = Vec::new();
        for (field, pair, source) in sources.chain(defaults) {
            fields.push(FieldStep { name: field.name.clone(), step: self.resolve(pair), source });
        }
        let kept = fields.iter().filter(|field| !matches!(field.source, Source::Dropped));
        let names =
            Names::new(kept.map(|field| &field.name)).map_err(|name| format!("two fields are named `{name}`"))?;
        Ok(RecordStep { fields, names, cost })
    }
}

/// The step between two primitive types, if they are the same or the first can be promoted.
pub(super) fn primitive(from: &Type, to: &Type) -> Option<Step> {
    Some(match (from, to) {
        (Type::Null, Type::Null) => Step::Null,
        (Type::Boolean, Type::Boolean) => Step::Boolean,
        (Type::Int, Type::Int) => Step::Int,
        (Type::Int | Type::Long, Type::Long) => Step::Long,
        (Type::Int | Type::Long, Type::Float) => Step::LongAsFloat,
        (Type::Int | Type::Long, Type::Double) => Step::LongAsDouble,
        (Type::Float, Type::Float) => Step::Float,
        (Type::Float, Type::Double) => Step::FloatAsDouble,
        (Type::Double, Type::Double) => Step::Double,
        (Type::Bytes | Type::String, Type::Bytes) => Step::Bytes(None),
        (Type::Bytes | Type::String, Type::String) => Step::String,
        _ => return None,
    })
}
