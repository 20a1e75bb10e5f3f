//! What a test changes in a spec before it is planned.

use std::collections::BTreeSet;

use potok_config::{InstanceSpec, Located, LookupSource, NodeSpec, Place, ServiceSpec, Settings, Spec};
use potok_core::{FieldKind, Registration};
use serde_json::{Map, Value};

use crate::trouble::{Checked, Trouble};

#[derive(Clone)]
pub(crate) enum Amendment {
    /// Some static parameters of a node.
    Params(String, Map<String, Value>),
    /// A service's name, its provider and its settings.
    Service(String, String, Map<String, Value>),
    /// Instances of execution pipelines.
    Instances(Vec<InstanceSpec>),
    /// The computations and nodes to keep.
    Only(Vec<String>),
    DeadLetters,
    /// Every topic takes any type.
    AnyType,
}

impl Amendment {
    pub(crate) fn apply(&self, spec: &mut Spec) -> Checked {
        match self {
            Self::Params(id, fields) => {
                let ids: Vec<_> = nodes(spec).map(|(id, _)| id).collect();
                let index = ids.iter().position(|each| each == id).ok_or_else(|| Trouble::unknown("node", id, &ids))?;
                let node = nodes_mut(spec).nth(index).expect("the node was found");
                node.params =
                    Settings::from_values(node.params.values().clone().into_iter().chain(fields.clone()).collect());
            }
            Self::Service(name, provider, settings) => {
                let service =
                    ServiceSpec { provider: nowhere(provider), settings: Settings::from_values(settings.clone()) };
                if !nodes(spec).flat_map(|(_, node)| services(node)).any(|each| each == *name) {
                    return Err(Trouble::unknown("service", name, nodes(spec).flat_map(|(_, node)| services(node))));
                }
                spec.services.retain(|each, _| each != name);
                spec.services.get_or_insert_with(name, || service);
            }
            Self::Instances(instances) => {
                spec.execution_pipelines.retain(|old| instances.iter().all(|new| *new.name != *old.name));
                // Their places are not the spec's.
                let placeless = |new: &InstanceSpec| InstanceSpec::from_json(&new.to_json()).ok();
                spec.execution_pipelines.extend(instances.iter().filter_map(placeless));
            }
            Self::Only(parts) => {
                keep(spec, parts)?;
                mend_streams(spec);
            }
            Self::DeadLetters => drop(spec.dead_letters.get_or_insert_default()),
            Self::AnyType => spec.streams.values_mut().for_each(|stream| stream.format = None),
        }
        Ok(())
    }
}

/// Each node with its id.
pub(crate) fn nodes(spec: &Spec) -> impl Iterator<Item = (String, &NodeSpec)> {
    spec.computations.iter().flat_map(|(name, computation)| {
        computation.nodes.iter().map(move |(node, settings)| (NodeSpec::id(name, node), settings))
    })
}

fn nodes_mut(spec: &mut Spec) -> impl Iterator<Item = &mut NodeSpec> {
    spec.computations.values_mut().flat_map(|computation| computation.nodes.values_mut())
}

fn nowhere(name: &str) -> Located<String> {
    Located::new(name.to_owned(), Place::default())
}

/// The names of a node's fields of one kind. The planner refuses a function that is not registered.
fn fields(node: &NodeSpec, wanted: fn(&FieldKind) -> bool) -> impl Iterator<Item = &'static str> + use<> {
    let function = potok_companion::find(&node.function).or_else(|| Registration::find(&node.function));
    let fields = function.map(Registration::fields).unwrap_or_default();
    fields.into_iter().filter(move |(_, kind)| wanted(kind)).map(|(name, _)| name)
}

fn services(node: &NodeSpec) -> impl Iterator<Item = String> {
    let named = |field: &str| node.services.get(field).map_or(field, |name| name.as_str()).to_owned();
    fields(node, |kind| matches!(kind, FieldKind::Service(..))).map(named)
}

fn reads(node: &NodeSpec) -> impl Iterator<Item = String> {
    node.input.iter().chain(node.inputs.values()).map(|stream| stream.value.clone())
}

fn writes(node: &NodeSpec) -> impl Iterator<Item = String> {
    let unlisted =
        fields(node, |kind| matches!(kind, FieldKind::Output(_))).filter(|field| node.outputs.get(field).is_none());
    node.outputs
        .values()
        .filter_map(|output| Some(output.stream.as_ref()?.value.clone()))
        .chain(unlisted.map(str::to_owned))
}

/// Removes the nodes that are not among `parts`, and the computations that have none left.
fn keep(spec: &mut Spec, parts: &[String]) -> Checked {
    let computations = spec.computations.keys().map(|name| name.value.clone());
    let known: Vec<_> = computations.chain(nodes(spec).map(|(id, _)| id)).collect();
    if let Some(part) = parts.iter().find(|part| !known.contains(part)) {
        return Err(Trouble::unknown("computation or node", part, known));
    }
    spec.computations.retain(|name, computation| {
        if parts.iter().any(|part| part == name) {
            return true;
        }
        let inside: BTreeSet<_> = computation.nodes.values().flat_map(writes).collect();
        computation.nodes.retain(|node, _| parts.contains(&NodeSpec::id(name, node)));
        let written: BTreeSet<_> = computation.nodes.values().flat_map(writes).collect();
        computation.writes.retain(|stream| written.contains(&stream.value));
        computation.reads = None;
        // What the nodes before handed on has its key already, and need not have the field.
        if computation.nodes.values().flat_map(reads).all(|stream| inside.contains(&stream)) {
            computation.key = None;
        }
        !computation.nodes.is_empty()
    });
    Ok(())
}

/// Drops the streams that no node uses, and gives a topic to each that lacks its writer or its readers.
fn mend_streams(spec: &mut Spec) {
    let ids: Vec<_> = nodes(spec).map(|(id, _)| id).collect();
    let mut tables = BTreeSet::new();
    for node in nodes_mut(spec) {
        for source in node.lookups.values_mut().map(|lookup| &mut lookup.source.value) {
            let owned = |state: &str| state.rsplit_once('.').is_some_and(|(owner, _)| ids.iter().any(|id| id == owner));
            match source.clone() {
                LookupSource::State(state) if owned(&state) => {}
                LookupSource::State(name) | LookupSource::Stream(name) => {
                    tables.insert(name.clone());
                    *source = LookupSource::Stream(name);
                }
            }
        }
        tables.extend(node.state.values().filter_map(|state| Some(state.stream.as_ref()?.value.clone())));
    }
    let read: BTreeSet<_> = nodes(spec).flat_map(|(_, node)| reads(node)).collect();
    let written: BTreeSet<_> = nodes(spec).flat_map(|(_, node)| writes(node)).collect();
    spec.streams.retain(|name, _| [&read, &written, &tables].iter().any(|used| used.contains(name)));
    for name in read.symmetric_difference(&written).chain(&tables) {
        // With no format, it holds any type. No other topic has a colon in its name.
        spec.streams
            .get_or_insert_with(name, Default::default)
            .topic
            .get_or_insert_with(|| nowhere(&format!("stream:{name}")));
    }
}
