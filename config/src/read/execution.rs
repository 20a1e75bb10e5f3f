//! Instances of execution pipelines. Whether their segments exist and fit is for the planner to say.

use super::names;
use super::section::Section;
use crate::error::{Checked, Problem};
use crate::yaml::{Entry, Kind};
use crate::{InstanceSpec, Located, SegmentKind, SegmentSpec};

const MOST_SEGMENTS: usize = 100;
const LONGEST_SUBJECT: usize = 200;

/// A list of instances, or one alone.
pub(super) fn instances(entry: &Entry) -> Checked<Vec<InstanceSpec>> {
    let instances = match entry.node.kind {
        Kind::Null => Vec::new(),
        Kind::List(_) => entry.items("instance", instance)?,
        _ => vec![instance(entry)?],
    };
    distinct(instances.iter().map(|instance| &instance.name), |name| format!("there are two instances `{name}`"))?;
    Ok(instances)
}

pub(crate) fn some_instances(entry: &Entry) -> Checked<Vec<InstanceSpec>> {
    let none = || Problem::new(entry.node.place, "there is no instance", "write its `name`, `type` and `segments`");
    Some(instances(entry)?).filter(|instances| !instances.is_empty()).ok_or_else(none)
}

pub(crate) fn instance(entry: &Entry) -> Checked<InstanceSpec> {
    let owner = name_of(entry, names::EXECUTION).map(|name| format!("instance `{name}`"));
    let head = || -> Checked<_> {
        let section = Section::of::<InstanceSpec>(entry)?;
        let instance = InstanceSpec {
            name: names::EXECUTION.value(section.required("name", "NAME")?)?,
            pipeline_type: names::PIPELINE_TYPE.value(section.required("type", "PIPELINE_TYPE")?)?,
            subject: section.get("subject").filter(|entry| !entry.node.is_null()).map(subject).transpose()?,
            segments: Vec::new(),
        };
        let segments = section.required("segments", "[...]")?.items("segment", |item| Ok(item.clone()))?;
        if let Some(extra) = segments.get(MOST_SEGMENTS) {
            let message = format!("it has more than {MOST_SEGMENTS} segments");
            return Err(Problem::new(extra.node.place, message, "move some into a connected pipeline"));
        }
        Ok((instance, segments))
    };
    let (mut instance, items) = head().map_err(|problem| within(owner, problem))?;
    let name = &instance.name;
    for (number, item) in (1..).zip(&items) {
        let owner = match name_of(item, names::SEGMENT) {
            Some(segment) => format!("segment `{name}.{segment}`"),
            None => format!("segment {number} of `{name}`"),
        };
        instance.segments.push(segment(item).map_err(|problem| within(Some(owner), problem))?);
    }
    distinct(instance.segments.iter().map(|segment| &segment.name), |segment| {
        format!("there are two segments `{name}.{segment}`")
    })?;
    Ok(instance)
}

fn segment(entry: &Entry) -> Checked<SegmentSpec> {
    let section = Section::of::<SegmentSpec>(entry)?;
    let kind = section.required("kind", "point")?.keyword()?.value;
    let connected = match (kind, section.first_of(&["connectedPipeline", "collection"])) {
        (SegmentKind::Connector, _) => Some(section.required("connectedPipeline", "INSTANCE")?),
        (_, Some(entry)) => return Err(entry.misplaced("is only for a connector", "remove it")),
        (_, None) => None,
    };
    let optional = |entry: &Entry| match (entry.boolean()?, kind) {
        (true, SegmentKind::Start | SegmentKind::Finish) => {
            Err(entry.misplaced(&format!("is not for a {kind}, which cannot be skipped"), "remove it"))
        }
        (optional, _) => Ok(optional),
    };
    Ok(SegmentSpec {
        name: names::SEGMENT.value(section.required("name", "NAME")?)?,
        segment_type: names::SEGMENT.value(section.required("type", "SEGMENT")?)?.value,
        kind,
        connected_pipeline: connected.map(|entry| names::EXECUTION.value(entry)).transpose()?.map(|name| name.value),
        collection: section.or_default("collection", Entry::boolean)?,
        optional: section.or_default("optional", optional)?,
        params: section.or_default("params", |entry| entry.entries().map(|_| entry.node.to_json_map()))?,
    })
}

fn subject(entry: &Entry) -> Checked<Located<String>> {
    let subject = entry.text()?;
    if subject.len() > LONGEST_SUBJECT || subject.contains(char::is_control) {
        return Err(entry.problem("is not valid", format!("write one line of at most {LONGEST_SUBJECT} bytes")));
    }
    Ok(subject)
}

/// A mapping's `name`, if that is valid, whatever is wrong with the rest.
fn name_of(entry: &Entry, rule: names::Rule) -> Option<Located<String>> {
    rule.value(entry.node.entries().iter().find(|own| *own.key == "name")?).ok()
}

fn within(owner: Option<String>, problem: Problem) -> Problem {
    let Some(owner) = owner else { return problem };
    Problem { message: format!("{owner}: {}", problem.message), ..problem }
}

fn distinct<'a>(mut names: impl Iterator<Item = &'a Located<String>>, message: impl Fn(&str) -> String) -> Checked<()> {
    let mut seen = std::collections::BTreeSet::new();
    match names.find(|name| !seen.insert(&name.value)) {
        Some(name) => Err(Problem::new(name.place, message(name), "rename one")),
        None => Ok(()),
    }
}
