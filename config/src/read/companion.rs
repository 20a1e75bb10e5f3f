//! The `companion` section.

use std::path::Path;

use super::section::Section;
use crate::error::Checked;
use crate::yaml::{Entry, Kind};
use crate::{CompanionSpec, Secret};

pub(super) fn companion(entry: &Entry, directory: &Path) -> Checked<CompanionSpec> {
    let (section, default) = (Section::of::<CompanionSpec>(entry)?, CompanionSpec::default());
    let span = |key, default| Ok(section.optional(key, Entry::positive_span)?.map_or(default, |span| span.value));
    Ok(CompanionSpec {
        command: section.or_default("command", |entry| command(entry, directory))?,
        start_timeout: span("start_timeout", default.start_timeout)?,
        timeout: span("timeout", default.timeout)?,
        directory: directory.to_owned(),
        place: section.get("command").unwrap_or(entry).key.place,
    })
}

fn command(entry: &Entry, directory: &Path) -> Checked<Vec<Secret>> {
    let word = |node| Ok(Entry { key: entry.key.clone(), node }.secret(directory)?.value);
    match &entry.node.kind {
        Kind::List(words) if !words.is_empty() => words.iter().cloned().map(word).collect(),
        _ => Err(entry.problem("must list a program and its arguments", "write `[java, -jar, app.jar]`")),
    }
}
