//! The `topics` section, and the settings of one topic.

use std::collections::BTreeMap;

use super::section::Section;
use crate::error::Checked;
use crate::yaml::{Entry, Kind};
use crate::{Located, Span, TopicSettings, TopicsSpec, parse_memory};

const LONGEST_VALUE: usize = 4_096;

pub(super) fn topics(entry: &Entry) -> Checked<TopicsSpec> {
    if let Some(partitions) = entry.entries()?.iter().find(|entry| *entry.key == "partitions") {
        return Err(partitions.misplaced("is not a key of `topics`", "move it to the top level, or to a stream"));
    }
    let section = Section::of::<TopicsSpec>(entry)?;
    let derived = |key, needs: &[(&str, &str)]| section.or_default(key, |entry| derived(entry, needs));
    let compact = [("cleanup.policy", "compact")];
    Ok(TopicsSpec {
        shared: settings(&section)?,
        format: section.optional("format", Entry::keyword)?,
        changelog: derived("changelog", &compact)?,
        repartition: derived("repartition", &[("cleanup.policy", "delete")])?,
        control: derived("control", &compact)?,
        tasks: derived("tasks", &[])?,
        dead_letters: derived("dead_letters", &[("cleanup.policy", "delete")])?,
    })
}

/// The settings of a topic that cannot do without these values.
fn derived(entry: &Entry, needs: &[(&str, &str)]) -> Checked<TopicSettings> {
    let section = Section::of::<TopicSettings>(entry)?;
    let settings = settings(&section)?;
    for config in section.get("configs").into_iter().flat_map(|configs| configs.node.entries()) {
        let given = &settings.configs[&config.key.value].value;
        if let Some((_, needed)) = needs.iter().find(|(name, needed)| *name == *config.key && needed != given) {
            let complaint = format!("must be `{needed}` in `{}`, or the pipeline would lose data", entry.key);
            return Err(config.problem(&complaint, "remove it"));
        }
    }
    Ok(settings)
}

pub(super) fn settings(section: &Section) -> Checked<TopicSettings> {
    Ok(TopicSettings {
        managed: section.optional("managed", Entry::boolean)?,
        replication: section.optional("replication", |entry| entry.number(1..=1_000))?,
        configs: section.or_default("configs", configs)?,
    })
}

fn configs(entry: &Entry) -> Checked<BTreeMap<String, Located<String>>> {
    entry.entries()?.iter().map(|entry| Ok((entry.key.value.clone(), config(entry)?))).collect()
}

/// A config's value, as Kafka writes it.
fn config(entry: &Entry) -> Checked<Located<String>> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if !(1..=249).contains(&entry.key.len()) || !entry.key.chars().all(is_name) {
        return Err(entry.misplaced("is not the name of a topic config", "use Kafka's, such as `retention.ms`"));
    }
    let value = match entry.node.kind {
        Kind::List(_) => entry.list(Entry::text)?.iter().map(|item| item.as_str()).collect::<Vec<_>>().join(","),
        Kind::Map(_) => return Err(entry.problem("must be a single value", "keep the dots: `retention.ms: 7d`")),
        _ if entry.key.ends_with(".ms") => {
            amount(entry, "a duration", |text| text.parse::<Span>().map(|span| span.millis().to_string()))?
        }
        _ if entry.key.ends_with(".bytes") => {
            amount(entry, "a size", |text| parse_memory(text).map(|bytes| bytes.to_string()))?
        }
        _ => entry.scalar()?.boolean().map_or(entry.scalar()?.text.trim().to_owned(), |flag| flag.to_string()),
    };
    if value.len() > LONGEST_VALUE || value.contains(char::is_control) {
        return Err(entry.problem("is not a config's value", "write one line of at most 4,096 bytes"));
    }
    Ok(entry.located(value))
}

/// A whole number, or what `with_unit` makes of other text.
fn amount(entry: &Entry, what: &str, with_unit: impl FnOnce(&str) -> Result<String, String>) -> Checked<String> {
    let read = |text: &str| text.trim().parse::<i64>().map(|number| number.to_string()).or_else(|_| with_unit(text));
    Ok(entry.parsed(&format!("a whole number or {what}"), read)?.value)
}
