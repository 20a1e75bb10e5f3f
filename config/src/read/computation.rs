//! The `computations` section.

use std::path::Path;

use super::section::Section;
use super::{names, node, steps};
use crate::error::{Checked, Problem};
use crate::json_schema::keys;
use crate::yaml::Entry;
use crate::{ComputationSpec, Limits, Located, Mode, Named, NodeSpec, Settings};

pub(super) fn computations(entry: &Entry, directory: &Path) -> Checked<Named<ComputationSpec>> {
    names::COMPUTATION.named(entry, |entry| computation(entry, directory))
}

fn computation(entry: &Entry, directory: &Path) -> Checked<ComputationSpec> {
    let section = Section::of::<ComputationSpec>(entry)?;
    let nodes = match (section.get("steps"), section.get("nodes")) {
        (Some(steps), _) => steps::steps(&section, steps, &entry.key, directory)?,
        (_, Some(nodes)) => graph(&section, nodes, directory)?,
        _ => single(&section, entry, directory)?,
    };
    let streams = |entry: &Entry| entry.list(|item| names::STREAM.value(item));
    Ok(ComputationSpec {
        mode: section.optional("mode", Entry::keyword)?.unwrap_or(Located::new(Mode::default(), entry.key.place)),
        key: section.optional("key", Entry::field)?,
        partitions: section.optional("partitions", Entry::partitions)?,
        limits: section.or_default("limits", |entry| limits(entry, directory))?,
        is_graph: section.get("nodes").is_some(),
        has_steps: section.get("steps").is_some(),
        reads: section.optional("reads", streams)?,
        writes: section.or_default("writes", streams)?,
        nodes,
    })
}

fn graph(section: &Section, nodes: &Entry, directory: &Path) -> Checked<Named<NodeSpec>> {
    if let Some(entry) = section.first_of(&keys::<NodeSpec>()) {
        return Err(entry.misplaced("cannot stand beside `nodes`", "move it into the node that it is for"));
    }
    if nodes.entries()?.is_empty() {
        return Err(nodes.misplaced("is empty", "add a node, such as `NAME: { function: FUNCTION, input: STREAM }`"));
    }
    names::NODE.named(nodes, |entry| node::node(&Section::of::<NodeSpec>(entry)?, directory))
}

fn single(section: &Section, entry: &Entry, directory: &Path) -> Checked<Named<NodeSpec>> {
    if section.get("function").is_none() {
        let mend = "add `function: NAME`, a list of `steps`, or a graph under `nodes`";
        return Err(entry.misplaced("has neither `function` nor `nodes`", mend));
    }
    if let Some(entry) = section.first_of(&["reads", "writes"]) {
        return Err(entry.misplaced("needs `nodes`", "bind a single function with `input` or `inputs`, and `outputs`"));
    }
    Ok(Named(vec![(entry.key.clone(), node::node(section, directory)?)]))
}

fn limits(entry: &Entry, directory: &Path) -> Checked<Settings> {
    let settings = entry.settings(directory)?;
    match settings.check::<Limits>() {
        Ok(_) => Ok(settings),
        Err(problem) if problem.mend.is_empty() => {
            Err(Problem { mend: "change it, or remove it to take the default".to_owned(), ..problem })
        }
        Err(problem) => Err(problem),
    }
}
