//! A report, for people.

use std::fmt::{self, Display, Formatter};

use potok_runtime::deploy::{Change, Override, Report, Status};
use serde_json::Value;

use super::commands;

pub(super) struct Text<'a> {
    pub(super) pipeline: &'a str,
    pub(super) report: &'a Report,
    /// Whether the changes were made, unless there is a refusal.
    pub(super) applied: bool,
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { changes, for_administrator, refusals, warnings, overridden } = self.report;
        let mut lines: Vec<_> = changes.iter().flat_map(change).collect();
        lines.extend(overridden.iter().map(|Override { target, field, spec, live }| {
            format!(
                "= parameter {target} {field} stays {}, as an operator set it; the spec has {}",
                value(live),
                value(spec)
            )
        }));
        lines.extend(warnings.iter().map(|warning| format!("warning: {}", warning.message)));
        lines.extend(refusals.iter().map(|refusal| format!("refused: {}", refusal.message)));
        if !for_administrator.is_empty() {
            lines.push("The topics' administrator must run:".to_owned());
            lines.extend(for_administrator.iter().filter_map(commands::make).map(|command| format!("  {command}")));
        }
        for line in lines {
            // The broker and the registry have a say in these lines.
            line.chars()
                .try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_debug()) } else { write!(f, "{c}") })?;
            writeln!(f)?;
        }
        let (name, changes) = (self.pipeline, count(changes.len(), "change"));
        match self.report.status() {
            Status::Unchanged => write!(f, "{name}: no change."),
            Status::Changes if self.applied => write!(f, "{name}: made {changes}."),
            Status::Changes => write!(f, "{name}: {changes} to make; `apply` or `run` makes them."),
            Status::Refused => write!(f, "{name}: refused, for {}.", count(refusals.len(), "reason")),
        }
    }
}

fn change(change: &Change) -> Vec<String> {
    match change {
        Change::CreateTopic { topic, partitions, replication, configs } => {
            let partitions =
                partitions.map_or("partitions by the broker's default".to_owned(), |n| count(n as usize, "partition"));
            let replicas = replication.map(|replicas| format!(", {}", count(replicas as usize, "replica")));
            let configs: String = configs.iter().map(|(name, value)| format!(", {name}={value}")).collect();
            vec![format!("+ topic {topic}: {partitions}{}{configs}", replicas.unwrap_or_default())]
        }
        Change::AddPartitions { topic, from, to } => vec![format!("~ topic {topic}: partitions {from} -> {to}")],
        Change::SetConfigs { topic, from, to } => {
            let line = |(name, value)| {
                format!("~ topic {topic}: {name} {} -> {value}", from.get(name).map_or("unset", String::as_str))
            };
            to.iter().map(line).collect()
        }
        Change::RegisterSchema { topic, subject } => vec![format!("+ schema of topic {topic}, in subject {subject}")],
        Change::SetParameter { target, field, from, to } => {
            vec![format!("~ parameter {target} {field}: {} -> {}", value(from), value(to))]
        }
    }
}

fn value(value: &Option<Value>) -> String {
    value.as_ref().map_or("the default".to_owned(), Value::to_string)
}

fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
