//! Instances among a plan's dynamic values: those that the spec gives, and changes to them.

use std::sync::LazyLock;

use potok_config::{InstanceSpec, SpecError, suggest};
use serde_json::{Map, Value};

use super::{Arrangement, Problem, catalog};
use crate::FieldKind;
use crate::plan::{DynamicValues, NodePlan, Plan};

/// The target of the dynamic values that are instances. No node's id begins with a colon.
pub const INSTANCES: &str = ":execution";

/// Instances in their stored form, by name.
pub type Instances = Map<String, Value>;

/// An instance's name, and its new content, or none to remove it.
pub type InstanceChange = (String, Option<Value>);

/// The instances among these values.
pub fn instances_in(values: &DynamicValues) -> &Instances {
    static NONE: LazyLock<Instances> = LazyLock::new(Instances::new);
    values.get(INSTANCES).unwrap_or(&NONE)
}

fn types_of(node: &NodePlan) -> impl Iterator<Item = &'static str> + use<> {
    let fields = node.function.fields().into_iter();
    fields.filter_map(|(_, kind)| if let FieldKind::Execution(name) = kind { Some(name) } else { None })
}

impl Plan {
    /// The changes that store these instances.
    pub fn storing(instances: &[InstanceSpec]) -> Vec<InstanceChange> {
        instances.iter().map(|instance| (instance.name.value.clone(), Some(instance.to_json()))).collect()
    }

    pub(crate) fn spec_instances(&self) -> Instances {
        self.spec.execution_pipelines.iter().map(|instance| (instance.name.value.clone(), instance.to_json())).collect()
    }

    /// Checks the instances among these values.
    pub fn arrangement(&self, values: &DynamicValues) -> Arrangement {
        Arrangement::new(instances_in(values), &self.nodes().flat_map(types_of).collect::<Vec<_>>())
    }

    /// Makes the changes, unless an instance that they store is wrong, or they break another. What was broken before
    /// does not stand in the way, so that instances can be mended one by one.
    pub fn change_instances(&self, values: &mut DynamicValues, changes: &[InstanceChange]) -> Result<(), Vec<Problem>> {
        let mut instances = instances_in(values).clone();
        for (name, content) in changes {
            match content {
                Some(content) => drop(instances.insert(name.clone(), content.clone())),
                None if instances.remove(name).is_some() => {}
                None => {
                    let mend = suggest(name, instances.keys().map(String::as_str));
                    return Err(vec![Problem::new(format!("there is no instance {name:?}"), mend)]);
                }
            }
        }
        let mut changed = DynamicValues::from([(INSTANCES.to_owned(), instances)]);
        let (before, after) = (self.arrangement(values), self.arrangement(&changed));
        let counts = |problem: &&Problem| {
            changes.iter().any(|(name, _)| problem.instance.as_ref() == Some(name))
                || before.problems().iter().all(|old| old.message != problem.message)
        };
        let problems: Vec<_> = after.problems().iter().filter(counts).cloned().collect();
        if !problems.is_empty() {
            return Err(problems);
        }
        values.append(&mut changed);
        Ok(())
    }

    /// Refuses a spec whose instances are wrong, or that has no default for a type that a node runs.
    pub(crate) fn check_instances(&self) -> Result<(), SpecError> {
        let (spec, instances) = (&self.spec, &self.spec.execution_pipelines);
        let runner = self.nodes().find(|node| types_of(node).next().is_some());
        let computation = runner.and_then(|node| spec.computations.get_entry(node.computation()));
        let Some(place) = instances.first().map(|first| &first.name).or(computation.map(|(name, _)| name)) else {
            return Ok(());
        };
        catalog::check_names()
            .map_err(|cause| spec.error(place.place, cause, "rename one with `#[segment(name = ...)]`"))?;
        match self.arrangement(&self.dynamic_values()).problems().first() {
            None => Ok(()),
            Some(problem) if instances.is_empty() => {
                Err(spec.error(place.place, &problem.message, "add one under `execution_pipelines`"))
            }
            Some(problem) => {
                Err(spec.error(problem.place_in(instances).unwrap_or(place.place), &problem.message, &problem.mend))
            }
        }
    }
}
