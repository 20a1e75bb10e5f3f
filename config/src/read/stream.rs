//! The `streams` section.

use std::collections::HashMap;
use std::path::Path;

use super::section::Section;
use super::{formats, names, topics};
use crate::error::{Checked, Problem};
use crate::json_schema::forms::{GroupStart, TimeField};
use crate::yaml::Entry;
use crate::{EventTime, Format, Located, Named, Start, StreamSpec, TimeUnit};

/// What a stream that is not a topic may have.
const INNER_KEYS: &[&str] = &["topic", "key", "event_time", "disorder"];

pub(super) fn streams(entry: &Entry, format: Option<Located<Format>>, directory: &Path) -> Checked<Named<StreamSpec>> {
    let streams = names::STREAM.named(entry, |entry| stream(entry, format, directory))?;
    let mut owners = HashMap::new();
    for (name, stream) in streams.iter() {
        if let Some(topic) = &stream.topic
            && let Some(first) = owners.insert(&topic.value, name)
        {
            let message = format!("streams `{first}` and `{name}` have the same topic");
            return Err(Problem::new(topic.place, message, format!("use `{first}` for both, or change one's topic")));
        }
    }
    Ok(streams)
}

fn stream(entry: &Entry, shared_format: Option<Located<Format>>, directory: &Path) -> Checked<StreamSpec> {
    let section = Section::of::<StreamSpec>(entry)?;
    let topic = section.optional("topic", |entry| names::TOPIC.value(entry))?;
    let format = section.optional("format", Entry::keyword)?.or(shared_format.filter(|_| topic.is_some()));
    match (&topic, entry.entries()?.iter().find(|entry| !INNER_KEYS.contains(&entry.key.as_str()))) {
        (None, Some(entry)) => return Err(entry.misplaced("needs a `topic`", "add `topic: NAME`, or remove it")),
        (Some(topic), _) if format.is_none() => {
            let message = format!("stream `{}` has a `topic` but no `format`", entry.key);
            return Err(Problem::new(topic.place, message, "add `format: json`, `avro`, `text` or `bytes`"));
        }
        _ => {}
    }
    let key_format = section.optional("key_format", Entry::keyword)?;
    formats::check(&section, format.map(|format| format.value), key_format.map(|format| format.value))?;
    let stream = StreamSpec {
        topic,
        format,
        schema: section.optional("schema", |entry| formats::schema_file(entry, directory))?,
        schema_references: section.or_default("schema_references", |entry| formats::references(entry, directory))?,
        subject_strategy: section.or_default("subject_strategy", Entry::keyword)?.value,
        key_format,
        key_schema: section.optional("key_schema", |entry| formats::schema_file(entry, directory))?,
        key_subject_strategy: section.or_default("key_subject_strategy", Entry::keyword)?.value,
        repartition: section.or_default("repartition", Entry::boolean)?,
        key: section.optional("key", Entry::field)?,
        partitions: section.optional("partitions", Entry::partitions)?,
        settings: topics::settings(&section)?,
        event_time: section.optional("event_time", event_time)?,
        disorder: section.optional("disorder", Entry::span)?,
        start: section.optional("start", start)?,
        on_lost_input: section.or_default("on_lost_input", Entry::keyword)?.value,
        id_header: section.optional("id_header", Entry::text)?,
    };
    refuse_fields_of_flat_values(&stream)?;
    Ok(stream)
}

fn event_time(entry: &Entry) -> Checked<Located<EventTime>> {
    if entry.node.is_map() {
        let section = Section::of::<TimeField>(entry)?;
        let field = section.required("field", "FIELD")?.field()?;
        let unit = section.or_default("unit", Entry::keyword)?.value;
        return Ok(Located::new(EventTime::Field { field: field.value, unit }, field.place));
    }
    Ok(entry.located(match entry.scalar()?.text.as_str() {
        "timestamp" => EventTime::Timestamp,
        _ => EventTime::Field { field: entry.field()?.value, unit: TimeUnit::default() },
    }))
}

fn start(entry: &Entry) -> Checked<Located<Start>> {
    if entry.node.is_map() {
        let group = Section::of::<GroupStart>(entry)?.required("group", "NAME")?.text()?;
        return Ok(Located::new(Start::Group(group.value), group.place));
    }
    entry.parsed("a place to start", |text| text.parse().map_err(|forms| format!("{forms}; or `{{ group: NAME }}`")))
}

fn refuse_fields_of_flat_values(stream: &StreamSpec) -> Checked<()> {
    let Some(format @ (Format::Text | Format::Bytes)) = stream.format.as_deref() else { return Ok(()) };
    let key = stream.key.as_ref().map(|key| ("key", &key.value, key.place));
    let time = stream.event_time.as_ref().and_then(|time| match &time.value {
        EventTime::Field { field, .. } => Some(("event_time", field, time.place)),
        EventTime::Timestamp => None,
    });
    match key.into_iter().chain(time).find(|(_, field, _)| !field.segments().is_empty()) {
        Some((setting, _, place)) => Err(Problem::new(
            place,
            format!("`{setting}` names a field, but a {format} value has none"),
            "write `.` for the whole value, remove it, or use `format: json` or `avro`",
        )),
        None => Ok(()),
    }
}
