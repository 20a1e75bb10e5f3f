//! The `kafka` section, and the addresses that flags can set.

use std::collections::BTreeMap;
use std::path::Path;

use super::section::Section;
use crate::error::Checked;
use crate::yaml::Entry;
use crate::{KafkaSpec, Located, Secret};

const DEFAULT_BOOTSTRAP: &str = "localhost:9092";

pub(super) fn kafka(entry: Option<&Entry>, directory: &Path) -> Checked<KafkaSpec> {
    let absent = Entry { key: Located::default(), node: Default::default() };
    let section = Section::of::<KafkaSpec>(entry.unwrap_or(&absent))?;
    let addresses = section.optional("bootstrap", |entry| entry.parsed("a list of addresses", bootstrap))?;
    let read = |key| section.or_default(key, |entry| properties(entry, directory));
    Ok(KafkaSpec {
        bootstrap: addresses.map_or_else(|| DEFAULT_BOOTSTRAP.to_owned(), |addresses| addresses.value),
        properties: read("properties")?,
        producer: read("producer")?,
        consumer: read("consumer")?,
    })
}

pub(super) fn bootstrap(text: &str) -> Result<String, String> {
    if text.split(',').all(|address| address.trim().is_empty()) || text.trim().contains(char::is_control) {
        return Err("write `HOST:PORT`, with commas between several".to_owned());
    }
    Ok(text.trim().to_owned())
}

fn properties(entry: &Entry, directory: &Path) -> Checked<BTreeMap<String, Located<Secret>>> {
    let property = |entry: &Entry| match owned(&entry.key) {
        Some(mend) => Err(entry.misplaced("is set by Potok", mend)),
        None => Ok((entry.key.value.clone(), entry.secret(directory)?)),
    };
    entry.entries()?.iter().map(property).collect()
}

/// The mend, if a spec may not set this property.
fn owned(property: &str) -> Option<&'static str> {
    // librdkafka also takes a topic's properties with this prefix.
    Some(match property.strip_prefix("topic.").unwrap_or(property) {
        "bootstrap.servers" | "metadata.broker.list" => "use `kafka.bootstrap`",
        "group.id" | "transactional.id" => "remove it: it is derived from the pipeline's `name`",
        "group.instance.id" => "use `instance`",
        "group.protocol" | "partition.assignment.strategy" => "remove it: tasks depend on how partitions are assigned",
        "enable.idempotence" | "acks" | "request.required.acks" | "isolation.level" | "delivery.report.only.error" => {
            "remove it: the pipeline's `guarantee` depends on it"
        }
        "enable.auto.commit" | "auto.commit.enable" | "enable.auto.offset.store" => {
            "remove it: positions are committed with the output"
        }
        "auto.offset.reset" => {
            "remove it: new inputs start at their beginning, and `on_lost_input` covers lost records"
        }
        "partitioner" => "remove it: a key must reach the partition that holds its state",
        "enable.partition.eof" => "remove it: it tells Potok when a partition is caught up",
        _ => return None,
    })
}

pub(super) fn url(text: &str) -> Result<Secret, String> {
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let is_http = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    if !is_http || host.is_empty() || host.starts_with(':') || text.contains(char::is_whitespace) {
        return Err("write `http://HOST:PORT` or `https://USER:PASSWORD@HOST/PATH`".to_owned());
    }
    Ok(text.to_owned().into())
}
