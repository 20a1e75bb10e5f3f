//! A stream's settings for its keys and its Avro schemas.

use std::path::Path;

use super::section::Section;
use crate::error::Checked;
use crate::yaml::Entry;
use crate::{Format, Located};

/// Refuses a setting for Avro where the format is another.
pub(super) fn check(section: &Section<'_>, value: Option<Format>, key: Option<Format>) -> Checked<()> {
    for (setting, format, dependents) in
        [("format", value, ["schema", "subject_strategy"]), ("key_format", key, ["key_schema", "key_subject_strategy"])]
    {
        if let Some(entry) = section.first_of(&dependents).filter(|_| format != Some(Format::Avro)) {
            return Err(entry.misplaced("is only for Avro", format!("write `{setting}: avro`, or remove it")));
        }
    }
    match (section.get("schema_references"), section.first_of(&["schema", "key_schema"])) {
        (Some(entry), None) => Err(entry.misplaced("needs a `schema` or a `key_schema`", "add one, or remove it")),
        _ => Ok(()),
    }
}

/// The text of the `.avsc` file that the value names.
pub(super) fn schema_file(entry: &Entry, directory: &Path) -> Checked<Located<String>> {
    let text = entry.file(directory, &format!("the schema `{}`", entry.scalar()?.written()))?;
    Ok(entry.located(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned()))
}

pub(super) fn references(entry: &Entry, directory: &Path) -> Checked<Vec<String>> {
    Ok(entry.list(|path| schema_file(path, directory))?.into_iter().map(|text| text.value).collect())
}
