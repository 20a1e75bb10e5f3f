//! Avro's schema resolution: how to read what one schema wrote as another.
//!
//! Where the specification leaves a choice, or Java's library departs from it, this does as Java's library does.

mod aliases;
mod resolve;
mod unions;

use std::ops::Index;

use super::logical::{Coded, Time};
use super::types::Types;
use crate::Names;

/// A position in a [`Plan`].
pub(super) type StepId = usize;

/// The steps that read a writer's record. The first is the root.
pub(super) struct Plan(Vec<Step>);

// An explicit tag is quicker to test than one that hides in a vector's capacity.
#[repr(u8)]
pub(super) enum Step {
    Null,
    Boolean,
    Int,
    Long,
    Time(Time),
    Float,
    Double,
    LongAsFloat,
    LongAsDouble,
    FloatAsDouble,
    String,
    /// With the size of a `fixed`.
    Bytes(Option<usize>),
    Coded(Option<usize>, Coded),
    /// For each of the writer's symbols, the reader's, or why there is none.
    Enum(Vec<Result<String, String>>),
    Array(StepId),
    Map(StepId),
    /// The writer's union: the data says which step comes next.
    Union(Vec<StepId>),
    /// A branch of the reader's union, with its label.
    Branch(String, StepId),
    Record(RecordStep),
    /// A mismatch fails only the records that reach it: it may be in a branch that is never written.
    Mismatch(String),
}

pub(super) struct RecordStep {
    /// The writer's fields in its order, then those that only the reader has.
    pub(super) fields: Vec<FieldStep>,
    /// Those of the fields that are not dropped.
    pub(super) names: Names,
    /// What reading it counts for: one for each field, and one for each 16 bytes of defaults.
    pub(super) cost: usize,
}

pub(super) struct FieldStep {
    pub(super) name: String,
    pub(super) step: StepId,
    pub(super) source: Source,
}

#[repr(u8)]
pub(super) enum Source {
    Record,
    /// The reader has no such field.
    Dropped,
    /// The writer has no such field. Holds the reader's default, encoded.
    Default(Vec<u8>),
}

impl Plan {
    pub(super) fn new(writer: &Types, reader: &Types) -> Plan {
        Plan(resolve::steps(writer, reader))
    }

    /// Why some of the writer's records cannot be read, if there are such.
    pub(super) fn mismatch(&self) -> Option<String> {
        let (mut seen, mut pending) = (vec![false; self.0.len()], vec![(0, String::new())]);
        while let Some((id, path)) = pending.pop() {
            if std::mem::replace(&mut seen[id], true) {
                continue;
            }
            let mut cause = None;
            match &self[id] {
                Step::Mismatch(mismatch) => cause = Some(mismatch),
                Step::Enum(symbols) => cause = symbols.iter().find_map(|symbol| symbol.as_ref().err()),
                &(Step::Array(inner) | Step::Map(inner) | Step::Branch(_, inner)) => {
                    pending.push((inner, path.clone()))
                }
                Step::Union(branches) => pending.extend(branches.iter().rev().map(|&branch| (branch, path.clone()))),
                Step::Record(record) => {
                    let inside = |field: &FieldStep| (field.step, format!("{path}field `{}`: ", field.name));
                    pending.extend(record.fields.iter().rev().map(inside));
                }
                _ => {}
            }
            if let Some(cause) = cause {
                return Some(format!("{path}{cause}"));
            }
        }
        None
    }
}

impl Index<StepId> for Plan {
    type Output = Step;

    #[inline]
    fn index(&self, id: StepId) -> &Step {
        &self.0[id]
    }
}
