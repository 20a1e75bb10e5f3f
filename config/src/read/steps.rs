//! `steps`: nodes in a row, each of which reads what the one before has written.

use std::path::Path;

use super::section::Section;
use super::{names, node};
use crate::error::{Checked, Problem};
use crate::json_schema::keys;
use crate::settings::BARE;
use crate::yaml::{Entry, Kind, Node, Style, shown_key};
use crate::{Located, Named, NodeSpec, OutputSpec};

/// The keys of a node that the steps' order and their first keys stand for.
const IMPLIED: [&str; 4] = ["function", "params", "input", "output"];
const EXAMPLE: &str = "write `- FUNCTION: PARAMETERS`, such as `- filter: amount > 10`";

pub(super) fn steps(section: &Section, steps: &Entry, computation: &str, directory: &Path) -> Checked<Named<NodeSpec>> {
    let own: Vec<_> = keys::<NodeSpec>()
        .into_iter()
        .filter(|key| !IMPLIED[2..].contains(key))
        .chain(["nodes", "reads", "writes"])
        .collect();
    if let Some(entry) = section.first_of(&own) {
        return Err(
            entry.misplaced("cannot stand beside `steps`", "move it into the step that it is for, or remove it")
        );
    }
    let Kind::List(items) = &steps.node.kind else { return Err(steps.problem("must be a list", EXAMPLE)) };
    if items.is_empty() {
        return Err(steps.problem("is empty", EXAMPLE));
    }
    let read = items.iter().map(|item| step(item, directory)).collect::<Checked<Vec<_>>>()?;
    let (mut nodes, mut input) = (Named::default(), section.optional("input", |input| names::STREAM.value(input))?);
    for (index, (given, node)) in read.iter().enumerate() {
        let is_twin =
            |(name, other): &&(Option<_>, NodeSpec)| name.is_none() && other.function.value == node.function.value;
        let is_numbered = given.is_none() && read.iter().filter(is_twin).count() > 1;
        let mut name = given.clone().unwrap_or_else(|| node.function.clone());
        if is_numbered {
            name.value = format!("{name}_{}", 1 + read[..index].iter().filter(is_twin).count());
        }
        if nodes.get(&name).is_some() {
            return Err(Problem::new(name.place, format!("two steps are called `{name}`"), "give one another `name`"));
        }
        let next = Located::new(format!("{computation}.{name}"), name.place);
        let output = if index + 1 < read.len() {
            Some(OutputSpec::to(Some(next.clone())))
        } else {
            section.optional("output", node::main_output)?
        };
        nodes.set(name, NodeSpec { input: input.replace(next), output, is_numbered, ..node.clone() });
    }
    Ok(nodes)
}

/// Its `name`, and the node.
fn step(item: &Node, directory: &Path) -> Checked<(Option<Located<String>>, NodeSpec)> {
    let known: Vec<_> = keys::<NodeSpec>().into_iter().filter(|key| !IMPLIED.contains(key)).chain(["name"]).collect();
    let (mut entries, others): (Vec<_>, Vec<_>) =
        item.entries().iter().cloned().partition(|entry| known.contains(&entry.key.as_str()));
    let call = match (&item.kind, &others[..]) {
        (Kind::Scalar(name), _) => Entry { key: Located::new(name.text.clone(), item.place), node: Node::default() },
        (_, [call]) if !IMPLIED.contains(&call.key.as_str()) => call.clone(),
        _ if let Some(entry) = others.iter().find(|entry| IMPLIED.contains(&entry.key.as_str())) => {
            return Err(
                entry.misplaced("is not for a step", format!("{EXAMPLE}; `input` and `output` go beside `steps`"))
            );
        }
        (_, [call, other, ..]) => {
            let mend =
                format!("indent a parameter further, under `{}`, or begin another step with `-`", shown_key(&call.key));
            return Err(other.misplaced("is a second function in one step", mend));
        }
        _ => return Err(Problem::new(item.place, "a step has no function", EXAMPLE)),
    };
    let (function, place) = (names::NODE.key(&call)?, call.key.place);
    let under = |key: &str, node: Node| Entry { key: Located::new(key.to_owned(), place), node };
    let params = match call.node.kind {
        Kind::Null | Kind::Map(_) => call.node,
        _ => Node { place, kind: Kind::Map([under(BARE, call.node)].into()) },
    };
    entries.extend([
        under("function", Node::scalar(function.value.clone(), Style::Quoted, place)),
        under("params", params),
    ]);
    let whole = Entry { key: function, node: Node { place, kind: Kind::Map(entries.into()) } };
    let section = Section::new(&whole, &[&known[..], &IMPLIED].concat())?;
    Ok((section.optional("name", |name| names::NODE.value(name))?, node::bindings(&section, directory)?))
}
