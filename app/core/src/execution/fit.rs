//! Holds one instance against what the program offers.

use potok_config::{InstanceSpec, SegmentKind, SegmentSpec, Settings, suggest};

use super::catalog::{sorted_segments, types};
use super::program::Fitted;
use super::{Problem, SegmentRegistration, TypeRegistration};

/// What is wrong, and the mend.
type Misfit = (String, String);

pub(super) struct Fitter<'a> {
    /// Every instance by its index, with its name, and its content if that can be read.
    instances: &'a [(&'a str, Option<InstanceSpec>)],
    segments: Vec<&'static SegmentRegistration>,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(instances: &'a [(&'a str, Option<InstanceSpec>)]) -> Self {
        Self { instances, segments: sorted_segments() }
    }

    /// The instance's type and the segments that fit, each with its name. Adds a problem for all that does not.
    pub(super) fn fit(
        &self,
        instance: &'a InstanceSpec,
        problems: &mut Vec<Problem>,
    ) -> Option<(&'static TypeRegistration, Vec<(&'a str, Fitted)>)> {
        let (name, wanted) = (instance.name.as_str(), instance.pipeline_type.as_str());
        let Some(of) = types().find(|each| each.name == wanted) else {
            let mend = one_of(wanted, types().map(|each| each.name), "run the program that has it");
            problems.push(Problem::of_instance(
                name,
                format_args!("this program has no pipeline type `{wanted}`"),
                mend,
            ));
            return None;
        };
        if instance.subject.is_some() && !of.has_subjects {
            let cause = format_args!("the inputs of type `{wanted}` have no subject");
            problems.push(Problem::of_instance(name, cause, "remove `subject`"));
        }
        check_order(instance, problems);
        let mut fitted = Vec::new();
        for segment in &instance.segments {
            match self.segment(name, of, segment) {
                Ok(step) => fitted.push((segment.name.as_str(), step)),
                Err((cause, mend)) => {
                    let problem = Problem::of_segment(name, &segment.name, cause, mend);
                    problems.push(Problem { skipped: segment.optional, ..problem });
                }
            }
        }
        Some((of, fitted))
    }

    fn segment(&self, instance: &str, of: &TypeRegistration, segment: &SegmentSpec) -> Result<Fitted, Misfit> {
        let (name, offered) = (&segment.segment_type, self.find(of, segment)?);
        if offered.kind != segment.kind {
            let cause = format!("`{name}` is a {}, not a {}", offered.kind, segment.kind);
            return Err((cause, format!("write `kind: {}`", offered.kind)));
        }
        if offered.changes && !of.changes {
            let cause = format!("`{name}` may change the record, and pipelines of type `{}` only read", of.name);
            return Err((cause, "remove it".to_owned()));
        }
        let connected = offered.connects.map(|connects| self.connected(segment, connects)).transpose()?;
        let step = (offered.build)(&Settings::from_values(segment.params.clone()))
            .map_err(|error| (format!("`params`: {}", error.message), format!("make `params` fit `{name}`")))?;
        Ok(Fitted { id: format!("{instance}.{}", segment.name), step, connected })
    }

    /// What is written for the type wins over what is written for all.
    fn find(&self, of: &TypeRegistration, segment: &SegmentSpec) -> Result<&'static SegmentRegistration, Misfit> {
        let name = &segment.segment_type;
        let usable = || self.segments.iter().copied().filter(|each| each.supports == of.name || each.is_for_all());
        usable().rfind(|each| each.name == name).ok_or_else(|| {
            let alike = usable().filter(|each| each.kind == segment.kind && (of.changes || !each.changes));
            let cause = if self.segments.iter().any(|each| each.name == name) {
                format!("`{name}` does not support pipelines of type `{}`", of.name)
            } else {
                format!("this program has no segment `{name}`")
            };
            (cause, one_of(name, alike.map(|each| each.name), "remove it"))
        })
    }

    fn connected(&self, segment: &SegmentSpec, (wanted, collection): (&str, bool)) -> Result<usize, Misfit> {
        let (connector, name) = (&segment.segment_type, segment.connected_pipeline.as_deref().unwrap_or_default());
        if collection != segment.collection {
            let how = if collection { "for each element of a collection" } else { "once" };
            return Err((
                format!("`{connector}` runs its pipeline {how}"),
                format!("write `collection: {collection}`"),
            ));
        }
        let fits = |spec: &InstanceSpec| *spec.pipeline_type == wanted;
        let cause = match self.instances.iter().enumerate().find(|(_, (each, _))| *each == name) {
            Some((index, (_, spec))) if spec.as_ref().is_none_or(fits) => return Ok(index),
            Some(_) => format!("`{connector}` runs a pipeline of type `{wanted}`, and `{name}` is of another"),
            None => format!("there is no instance `{name}` to connect to"),
        };
        let others = self.instances.iter().filter(|(_, spec)| spec.as_ref().is_some_and(fits)).map(|(name, _)| *name);
        Err((cause, one_of(name, others, &format!("store one of type `{wanted}`, or remove the connector"))))
    }
}

fn check_order(instance: &InstanceSpec, problems: &mut Vec<Problem>) {
    let (name, last) = (&instance.name, instance.segments.len().saturating_sub(1));
    for (kind, place, word) in [(SegmentKind::Start, 0, "first"), (SegmentKind::Finish, last, "last")] {
        let found: Vec<_> = instance.segments.iter().enumerate().filter(|(_, segment)| segment.kind == kind).collect();
        if found.is_empty() {
            let mend = format!("put a segment with `kind: {kind}` {word}");
            problems.push(Problem::of_instance(name, format_args!("it has no {kind}"), mend));
        }
        for (_, segment) in found.iter().filter(|(index, _)| *index != place) {
            let mend = if found.len() > 1 { format!("keep one {kind}") } else { "move it".to_owned() };
            problems.push(Problem::of_segment(name, &segment.name, format_args!("a {kind} comes {word}"), mend));
        }
    }
}

/// What to write in place of `wrong`, or else what to do if nothing is `known`.
fn one_of<'n>(wrong: &str, known: impl Iterator<Item = &'n str>, otherwise: &str) -> String {
    let known: std::collections::BTreeSet<_> = known.collect();
    if known.is_empty() { otherwise.to_owned() } else { suggest(wrong, known) }
}
