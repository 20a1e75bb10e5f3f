//! The spec's text, kept for the excerpts in errors.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::Problem;
use crate::json_schema::keys;
use crate::read::CASE_FILE_KEYS;
use crate::yaml::Node;
use crate::{InstanceSpec, Place, Spec, SpecError};

const SECRET_SECTIONS: [&str; 5] = ["kafka", "registry", "services", "companion", "environments"];
/// How many characters an excerpt shows on each side of its caret.
const REACH: usize = 100;

/// The file as it was written, before variables are substituted.
pub(crate) struct Source {
    path: PathBuf,
    text: String,
    hidden_lines: HashSet<u32>,
}

impl Source {
    pub(crate) fn new(path: &Path, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        Self { path: path.to_owned(), text, hidden_lines: HashSet::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The directory that relative paths start from.
    pub(crate) fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Hides the lines that secret sections take values from, which through an alias can be anywhere.
    pub(crate) fn hide_secrets_of(&mut self, root: &Node) {
        for section in root.entries().iter().filter(|entry| SECRET_SECTIONS.contains(&entry.key.as_str())) {
            section.node.for_each_scalar(&mut |place, _| {
                self.hidden_lines.insert(place.line);
            });
        }
    }

    pub(crate) fn error(&self, problem: Problem) -> SpecError {
        SpecError { file: self.path.display().to_string(), excerpt: self.excerpt(problem.place), problem }
    }

    fn excerpt(&self, Place { line, column }: Place) -> Option<String> {
        let index = line.checked_sub(1)? as usize;
        let text = self.text.lines().nth(index)?;
        if self.hidden_lines.contains(&line) || may_hold_secret(self.text.lines().take(index + 1)) {
            return None;
        }
        let caret = (column.saturating_sub(1) as usize).min(text.chars().count());
        let start = caret.saturating_sub(REACH);
        let shown: String =
            text.chars().take(caret + REACH).skip(start).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let gutter = " ".repeat(line.to_string().len());
        Some(format!(" {line} | {shown}\n {gutter} | {}^", " ".repeat(caret - start)))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// Whether the last of these lines may hold a secret.
///
/// This goes by indentation, because a file with a syntax error has no tree. Only sections that are known to be
/// harmless are shown, so a misspelt or wrongly indented `kafka` stays hidden.
fn may_hold_secret<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let pipeline_keys = [keys::<Spec>(), keys::<InstanceSpec>()].concat();
    let mut root_indent = None;
    let mut section = "";
    let mut hidden_below = None;
    let mut hidden = true;
    for line in lines {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') || content.trim_end() == "---" {
            hidden = true;
            continue;
        }
        let indent = line.len() - content.len();
        let (key, rest) = content.split_once(':').unwrap_or((content, "?"));
        let key = key.trim_matches(['"', '\'', ' ']);
        hidden_below = hidden_below.filter(|&outer| indent > outer);
        let at_root = indent <= *root_indent.get_or_insert(indent);
        if at_root {
            if content.starts_with(['{', '[']) || content.starts_with("---") {
                return true;
            }
            section = key;
        }
        let binds_services = section == "computations" && key == "services";
        if (SECRET_SECTIONS.contains(&key) && !binds_services)
            || (at_root && !pipeline_keys.contains(&key) && !CASE_FILE_KEYS.contains(&key))
        {
            hidden_below.get_or_insert(indent);
        }
        let bare_heading = at_root && rest.trim().is_empty() && !SECRET_SECTIONS.contains(&key);
        hidden = hidden_below.is_some() && !bare_heading;
    }
    hidden
}
