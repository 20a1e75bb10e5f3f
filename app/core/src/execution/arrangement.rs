//! All the instances of one version: which of them fit, and which one an input gets.

use std::collections::BTreeMap;

use potok_config::InstanceSpec;

use super::connections::{self, Junction};
use super::fit::Fitter;
use super::program::{Erased, Program};
use super::{Instances, PipelineType, Problem, Run};
use crate::{Error, Result};

/// The most instances. It also bounds the depth of the search for cycles.
const MOST_INSTANCES: usize = 256;

/// How a stored instance stands in this program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standing {
    /// Whether it runs for the inputs of its type that have no instance bound to their subject.
    pub default: bool,
    /// What is wrong with it.
    pub problems: Vec<Problem>,
}

/// Instances, checked against the program and against each other.
#[derive(Default)]
pub struct Arrangement {
    /// By name, each with its [`Program`] or why it has none.
    instances: Vec<(String, Result<Erased, String>)>,
    /// By pipeline type.
    choices: BTreeMap<String, Choice>,
    problems: Vec<Problem>,
}

/// The indexes of one type's instances.
struct Choice {
    /// Or why there is none.
    default: Result<usize, Problem>,
    bound: BTreeMap<String, usize>,
}

impl Arrangement {
    /// Checks instances in their stored form. Each of the types that nodes run, the `roots`, needs a default.
    pub(super) fn new(stored: &Instances, roots: &[&str]) -> Self {
        let (mut this, mut specs) = (Self::default(), Vec::new());
        for (name, value) in stored {
            let problem = match InstanceSpec::from_json(value) {
                Ok(spec) if specs.len() < MOST_INSTANCES => {
                    specs.push((name.as_str(), Some(spec)));
                    continue;
                }
                Ok(_) => {
                    Problem::of_instance(name, format_args!("there are more than {MOST_INSTANCES}"), "remove some")
                }
                Err((message, mend)) => Problem { instance: Some(name.clone()), ..Problem::new(message, mend) },
            };
            this.problems.push(problem);
            specs.push((name, None));
        }
        this.choose(stored, roots);

        let (fitter, mut junctions, mut parts) = (Fitter::new(&specs), Vec::new(), Vec::new());
        for (name, spec) in &specs {
            let fitted = spec.as_ref().and_then(|spec| fitter.fit(spec, &mut this.problems));
            let segments = fitted.as_ref().map_or(&[][..], |(_, segments)| segments);
            let connectors = segments.iter().filter_map(|(name, step)| Some((*name, this.reach(step.connected?))));
            junctions.push(Junction { name, segments: segments.len(), connectors: connectors.collect() });
            parts.push(fitted);
        }
        this.problems.extend(connections::check(&junctions));

        for ((name, _), fitted) in specs.iter().zip(parts) {
            let program = match (this.problems_of(name).find(|problem| !problem.skipped), fitted) {
                (None, Some((of, segments))) => Ok((of.assemble)(segments.into_iter().map(|(_, step)| step).collect())),
                (problem, _) => Err(problem.map(Problem::to_string).unwrap_or_default()),
            };
            this.instances.push(((*name).to_owned(), program));
        }
        this
    }

    /// Goes by the stored form, so that an instance which a later version wrote keeps its inputs waiting, and does not
    /// leave them to another.
    fn choose(&mut self, stored: &Instances, roots: &[&str]) {
        let mut by_type: BTreeMap<&str, Vec<_>> = roots.iter().map(|root| (*root, Vec::new())).collect();
        for (index, (name, value)) in stored.iter().enumerate() {
            let instances = by_type.entry(value["type"].as_str().unwrap_or_default()).or_default();
            instances.push((index, name.as_str(), value["subject"].as_str()));
        }
        for (of, instances) in by_type {
            let mut bound = BTreeMap::new();
            for &(index, name, subject) in &instances {
                let Some((subject, rival)) =
                    subject.and_then(|each| Some((each, bound.insert(each.to_owned(), index)?)))
                else {
                    continue;
                };
                let rival = stored.keys().nth(rival).expect("an index is an instance's");
                let cause = format!("`{rival}` is bound to the subject {subject:?} too");
                self.problems.push(Problem::of_instance(name, cause, "keep one for each type and subject"));
            }
            let unbound: Vec<_> = instances.iter().filter(|(.., subject)| subject.is_none()).collect();
            let default = match (&unbound[..], unbound.iter().find(|(_, name, _)| *name == of)) {
                (_, Some((index, ..))) | ([(index, ..)], _) => Ok(*index),
                ([(_, first, _), (_, second, _), ..], None) => Err(Problem::new(
                    format!("either of `{first}` and `{second}` could be the default instance of type `{of}`"),
                    format!("give one a `subject`, or name the default `{of}`"),
                )),
                ([], None) => Err(Problem::new(
                    format!("pipeline type `{of}` has no default instance"),
                    "keep one instance of it that has no `subject`",
                )),
            };
            if roots.contains(&of) || (!bound.is_empty() && !unbound.is_empty()) {
                self.problems.extend(default.as_ref().err().cloned());
            }
            self.choices.insert(of.to_owned(), Choice { default, bound });
        }
    }

    fn choice_of_default(&self, index: usize) -> Option<&Choice> {
        self.choices.values().find(|choice| choice.is_default(index))
    }

    /// The instances that a connector to this one may run.
    fn reach(&self, index: usize) -> Vec<usize> {
        let bound = self.choice_of_default(index).into_iter().flat_map(|choice| choice.bound.values().copied());
        std::iter::once(index).chain(bound).collect()
    }

    fn problems_of(&self, name: &str) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(move |problem| problem.instance.as_deref() == Some(name))
    }

    /// All that is wrong.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How the instance of this name stands.
    pub fn standing(&self, name: &str) -> Standing {
        let index = self.instances.iter().position(|(each, _)| each == name);
        let default = index.and_then(|index| self.choice_of_default(index)).is_some();
        Standing { default, problems: self.problems_of(name).cloned().collect() }
    }

    /// Runs the instance that is bound to the input's subject, or else the default of one of the roots.
    pub(super) fn run_type<'a, T: PipelineType>(&'a self, input: T::Input, run: &mut Run<'a>) -> Result<T::Result> {
        let choice = &self.choices[T::TYPE_NAME];
        let index = choice.bound_to::<T>(&input).map_or_else(|| choice.default.as_ref().copied().map_err(waits), Ok)?;
        self.program::<T>(index)?.run(input, run)
    }

    /// Runs the instance that a connector names. If that is a default, one that is bound to the input's subject wins.
    pub(super) fn run<'a, T: PipelineType>(
        &'a self,
        index: usize,
        input: T::Input,
        run: &mut Run<'a>,
    ) -> Result<T::Result> {
        let choice = self.choices.get(T::TYPE_NAME).filter(|choice| choice.is_default(index));
        self.program::<T>(choice.and_then(|choice| choice.bound_to::<T>(&input)).unwrap_or(index))?.run(input, run)
    }

    fn program<T: PipelineType>(&self, index: usize) -> Result<&Program<T>> {
        let program = self.instances[index].1.as_ref().map_err(waits)?;
        Ok(program.downcast_ref().expect("no two pipeline types have one name"))
    }
}

impl Choice {
    fn is_default(&self, index: usize) -> bool {
        self.default.as_ref().is_ok_and(|default| *default == index)
    }

    fn bound_to<T: PipelineType>(&self, input: &T::Input) -> Option<usize> {
        self.bound.get(T::SUBJECT?(input)).copied()
    }
}

/// No record is to blame for a stored instance, so the work is tried again.
fn waits(problem: impl std::fmt::Display) -> Error {
    Error::retry(format_args!("the task waits for an execution pipeline to be mended: {problem}"))
}
