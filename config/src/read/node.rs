//! A function and its bindings.

use std::path::Path;

use super::names;
use super::section::Section;
use crate::error::{Checked, Problem};
use crate::yaml::{Entry, Kind};
use crate::{Clock, Located, LookupSource, LookupSpec, Named, NodeSpec, OutputSpec, Span, StateSpec, TimerSpec};

pub(super) fn node(section: &Section, directory: &Path) -> Checked<NodeSpec> {
    if let (Some(_), Some(inputs)) = (section.get("input"), section.get("inputs")) {
        let mend = "keep `input` for a function with one input, or `inputs` for one with several";
        return Err(inputs.misplaced("cannot stand beside `input`", mend));
    }
    bindings(section, directory)
}

/// The same for a step, whose `inputs` are those besides the step before it.
pub(super) fn bindings(section: &Section, directory: &Path) -> Checked<NodeSpec> {
    Ok(NodeSpec {
        input: section.optional("input", stream)?,
        inputs: section.or_default("inputs", |all| all.named(stream))?,
        output: section.optional("output", main_output)?,
        outputs: section.or_default("outputs", |all| all.named(output))?,
        params: section.or_default("params", |entry| entry.settings(directory))?,
        dynamic: section.or_default("dynamic", |entry| entry.settings(directory))?,
        timers: section.or_default("timers", |all| all.named(timer))?,
        state: section.or_default("state", |all| all.named(state))?,
        lookups: section.or_default("lookups", |all| all.named(lookup))?,
        services: section.or_default("services", |all| all.named(|entry| names::SERVICE.value(entry)))?,
        visit_every: section.optional("visit_every", Entry::positive_span)?,
        ..NodeSpec::new(section.required("function", "NAME")?.text()?)
    })
}

fn stream(entry: &Entry) -> Checked<Located<String>> {
    names::STREAM.value(entry)
}

fn depends_on(section: &Section) -> Checked<Option<Vec<Located<String>>>> {
    section.optional("depends_on", |entry| entry.list(Entry::text))
}

fn target(entry: &Entry) -> Checked<Option<Located<String>>> {
    if entry.node.is_null() { Ok(None) } else { stream(entry).map(Some) }
}

pub(super) fn main_output(entry: &Entry) -> Checked<OutputSpec> {
    target(entry).map(OutputSpec::to)
}

fn output(entry: &Entry) -> Checked<OutputSpec> {
    if !entry.node.is_map() {
        return main_output(entry);
    }
    let section = Section::of::<OutputSpec>(entry)?;
    Ok(OutputSpec {
        stream: section.get("stream").map_or_else(|| names::STREAM.key(entry).map(Some), target)?,
        depends_on: depends_on(&section)?,
        merge: section.or_default("merge", Entry::boolean)?,
    })
}

fn timer(entry: &Entry) -> Checked<TimerSpec> {
    if let Kind::Scalar(_) = entry.node.kind {
        return Ok(TimerSpec { clock: entry.keyword()?.value, ..TimerSpec::default() });
    }
    let section = Section::of::<TimerSpec>(entry)?;
    Ok(TimerSpec {
        clock: section.or_default("clock", Entry::keyword)?.value,
        watch: section.or_default("watch", watch)?,
        depends_on: depends_on(&section)?,
    })
}

fn watch(entry: &Entry) -> Checked<Named<Span>> {
    if entry.node.is_map() {
        return entry.named(|delay| if delay.node.is_null() { Ok(Span::ZERO) } else { Ok(delay.span()?.value) });
    }
    Ok(Named(entry.list(Entry::text)?.into_iter().map(|input| (input, Span::ZERO)).collect()))
}

fn state(entry: &Entry) -> Checked<StateSpec> {
    let section = Section::of::<StateSpec>(entry)?;
    let ttl = section.optional("ttl", Entry::positive_span)?;
    let clock = section.optional("clock", |entry| match entry.scalar()?.text.as_str() {
        _ if ttl.is_none() => Err(entry.misplaced("needs a `ttl`", "add `ttl: DURATION`, or remove it")),
        "system_time" => Err(entry.problem("of a `ttl` cannot be `system_time`", "use `wall_clock` or `event_time`")),
        _ => Ok(entry.keyword()?.value),
    })?;
    Ok(StateSpec { ttl, clock: clock.unwrap_or(Clock::WallClock), stream: section.optional("stream", stream)? })
}

fn lookup(entry: &Entry) -> Checked<LookupSpec> {
    let section = Section::of::<LookupSpec>(entry)?;
    let source = match (section.get("stream"), section.get("state")) {
        (Some(entry), None) => entry.located(LookupSource::Stream(stream(entry)?.value)),
        (None, Some(entry)) => entry.parsed("the path of a state", state_path)?,
        _ => {
            let message = format!("lookup `{}` needs exactly one of `stream` and `state`", entry.key);
            let mend = "write `{ stream: STREAM }` or `{ state: COMPUTATION.FIELD }`";
            return Err(Problem::new(entry.key.place, message, mend));
        }
    };
    Ok(LookupSpec { source, replicated: section.or_default("replicated", Entry::boolean)? })
}

fn state_path(text: &str) -> Result<LookupSource, String> {
    if !matches!(text.split('.').count(), 2 | 3) || text.split('.').any(str::is_empty) {
        return Err("write `COMPUTATION.FIELD` or `COMPUTATION.NODE.FIELD`".to_owned());
    }
    Ok(LookupSource::State(text.to_owned()))
}
