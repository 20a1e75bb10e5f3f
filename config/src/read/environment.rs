//! The `environments` section: parts of the spec that replace others in one deployment.

use std::collections::HashMap;

use super::names;
use super::section::Section;
use crate::error::{Checked, Problem};
use crate::json_schema::keys;
use crate::yaml::{Entry, Kind, Node, shown_key};
use crate::{Place, Spec, suggest};

const KEY: &str = "environments";

/// The spec as it is in the chosen environment, without the section; and the names of all.
pub(crate) fn choose(root: Node, chosen: Option<&str>) -> Checked<(Node, Vec<String>)> {
    let (section, rest): (Vec<_>, Vec<_>) = root.entries().iter().cloned().partition(|entry| *entry.key == KEY);
    let all = section.first().map(Entry::entries).transpose()?.unwrap_or_default();
    let keys: Vec<_> = keys::<Spec>().into_iter().filter(|key| *key != KEY).collect();
    for environment in all {
        names::ENVIRONMENT.key(environment)?;
        Section::new(environment, &keys)?;
    }
    let names = all.iter().map(|environment| environment.key.value.clone()).collect();
    let base = if root.is_map() { Node { place: root.place, kind: Kind::Map(rest.into()) } } else { root };
    let Some(chosen) = chosen.filter(|_| base.is_map()) else { return Ok((base, names)) };
    let Some(environment) = all.iter().find(|environment| *environment.key == chosen) else {
        let mend = match all {
            [] => "add it under `environments`, or leave out --env and POTOK_ENV".to_owned(),
            _ => suggest(chosen, all.iter().map(|environment| environment.key.as_str())),
        };
        let place = section.first().map_or_else(Place::default, |section| section.key.place);
        return Err(Problem::new(place, format!("there is no environment `{}`", shown_key(chosen)), mend));
    };
    Ok((merge(&base, &environment.node, false), names))
}

/// Mappings merge key by key, and any other value replaces. A null removes its key, unless it `discards` an output.
fn merge(base: &Node, over: &Node, discards: bool) -> Node {
    let mut entries: Vec<_> = base.entries().iter().cloned().map(Some).collect();
    let index: HashMap<_, _> = base.entries().iter().map(|entry| &entry.key.value).zip(0..).collect();
    for entry in over.entries() {
        let at: Option<usize> = index.get(&entry.key.value).copied();
        let merged = match at.map(|at| &base.entries()[at]) {
            _ if entry.node.is_null() && !discards => None,
            Some(old) if old.node.is_map() && entry.node.is_map() => {
                Some(Entry { key: old.key.clone(), node: merge(&old.node, &entry.node, *entry.key == "outputs") })
            }
            _ => Some(entry.clone()),
        };
        match at {
            Some(at) => entries[at] = merged,
            None => entries.push(merged),
        }
    }
    Node { place: base.place, kind: Kind::Map(entries.into_iter().flatten().collect()) }
}
