//! Chooses the reader's branch for what was written.

use std::collections::HashSet;
use std::mem::discriminant;

use super::resolve::{Pair, Resolver, primitive};
use super::{Step, StepId};
use crate::avro::types::{Type, TypeId};

impl<'a> Resolver<'a> {
    /// Two unions of the same structure match branch for branch, whatever their namespaces.
    pub(super) fn writers_union(&mut self, pair: Pair<'a>, written: &[TypeId]) -> Step {
        let by_position =
            |wanted: &[TypeId]| written.iter().zip(wanted).map(|(&from, &to)| pair.at(from, to)).collect();
        let pairs: Vec<_> = match pair.types() {
            (_, Type::Union(wanted)) if wanted.len() == written.len() => by_position(wanted),
            _ => Vec::new(),
        };
        let is_match = !pairs.is_empty() && (pairs.iter().all(|&pair| self.is_namesake(pair)) || self.is_alike(pair));
        Step::Union(if is_match {
            pairs.into_iter().map(|pair| self.push_branch(pair)).collect()
        } else {
            written.iter().map(|&from| self.resolve(pair.at(from, pair.to))).collect()
        })
    }

    /// The branch of the same type and full name; else a record that can read the fields; else the first promotion.
    pub(super) fn readers_union(&mut self, pair: Pair<'a>, wanted: &[TypeId]) -> Result<Step, String> {
        let branches = || wanted.iter().map(|&to| pair.at(pair.from, to));
        let is_promotion = |pair: &Pair<'_>| primitive(pair.types().0, pair.types().1).is_some();
        let chosen = self.spend(wanted.len()).then(|| {
            let namesake = branches().find(|&pair| self.is_namesake(pair));
            namesake.or_else(|| self.fitting_record(branches())).or_else(|| branches().find(is_promotion))
        });
        Ok(self.branch(chosen.flatten().ok_or_else(|| pair.mismatch())?))
    }

    fn branch(&mut self, pair: Pair<'a>) -> Step {
        Step::Branch(pair.types().1.label().to_owned(), self.resolve(pair))
    }

    fn push_branch(&mut self, pair: Pair<'a>) -> StepId {
        let step = self.branch(pair);
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn is_namesake(&self, pair: Pair<'a>) -> bool {
        let (from, to) = pair.types();
        discriminant(from) == discriminant(to)
            && from.name().map(|name| &self.name(pair, name).full) == to.name().map(|name| &name.full)
    }

    /// Of the records whose own fields resolve, the last with the writer's short name, or else the first.
    fn fitting_record(&mut self, branches: impl Iterator<Item = Pair<'a>>) -> Option<Pair<'a>> {
        let mut found = None;
        for pair in branches {
            let (Type::Record { name, .. }, Type::Record { name: wanted, .. }) = pair.types() else { continue };
            let id = self.resolve(pair);
            let fails = |id: StepId| matches!(self.steps[id], Step::Mismatch(_));
            let fits = match &self.steps[id] {
                Step::Record(record) => !record.fields.iter().any(|field| fails(field.step)),
                _ => !fails(id),
            };
            if fits && (found.is_none() || self.name(pair, name).short == wanted.short) {
                found = Some(pair);
            }
        }
        found
    }

    /// Whether the two differ in nothing but namespaces and defaults, all the way down.
    fn is_alike(&mut self, pair: Pair<'a>) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![(pair.from, pair.to)]);
        while let Some(ids) = pending.pop() {
            let (from, to) = pair.at(ids.0, ids.1).types();
            let names = (from.name().map(|name| &self.name(pair, name).short), to.name().map(|name| &name.short));
            if discriminant(from) != discriminant(to) || names.0 != names.1 || !self.spend(1) {
                return false;
            } else if !seen.insert(ids) {
                continue;
            }
            match (from, to) {
                (&Type::Array(from), &Type::Array(to)) | (&Type::Map(from), &Type::Map(to)) => pending.push((from, to)),
                (Type::Fixed { size: from, .. }, Type::Fixed { size: to, .. }) if from != to => return false,
                (Type::Enum { symbols: from, .. }, Type::Enum { symbols: to, .. }) if from != to => return false,
                (Type::Union(from), Type::Union(to)) if from.len() != to.len() => return false,
                (Type::Union(from), Type::Union(to)) => pending.extend(from.iter().copied().zip(to.iter().copied())),
                (Type::Record { name, fields: from }, Type::Record { fields: to, .. }) => {
                    if !self.field_names(pair, name, from).into_iter().eq(to.iter().map(|field| &field.name)) {
                        return false;
                    }
                    pending.extend(from.iter().zip(to.iter()).map(|(from, to)| (from.ty, to.ty)));
                }
                _ => {}
            }
        }
        true
    }
}
