//! The records of a case.

use serde_json::Value;

use crate::Located;
use crate::cases::{CaseRecord, Literal};
use crate::error::{Checked, Problem};
use crate::read::section::Section;
use crate::yaml::{Entry, Kind};

const SENT: &[&str] = &["key", "value", "bytes", "time", "headers", "partition"];
const OUTPUT: &[&str] = &["contains", "parents"];
const LETTER: &[&str] = &["node", "cause"];

/// What a record is for, which decides its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Sent,
    Output,
    Letter,
}

pub(super) fn records(entry: &Entry, purpose: Use) -> Checked<Vec<Located<CaseRecord>>> {
    entry.items("record", |item| Ok(item.located(record(item, purpose)?)))
}

fn record(entry: &Entry, purpose: Use) -> Checked<CaseRecord> {
    match entry.node.kind {
        Kind::Scalar(_) => return Ok(CaseRecord { value: Some(literal(entry)?), ..CaseRecord::default() }),
        Kind::Map(_) if !entry.node.entries().is_empty() => {}
        Kind::List(_) => return Err(entry.problem("cannot be a list", "write `{ value: [...] }`")),
        _ => return Err(entry.problem("says nothing", "give it a `value`, which is `null` for a tombstone")),
    }
    let keys = match purpose {
        Use::Sent => SENT.to_vec(),
        Use::Output => [SENT, OUTPUT].concat(),
        Use::Letter => [SENT, OUTPUT, LETTER].concat(),
    };
    let section = Section::new(entry, &keys).map_err(|problem| Problem {
        mend: format!("a value's own fields go under `value`; for the record, {}", problem.mend),
        ..problem
    })?;
    if section.at_most_one(&["value", "bytes", "contains"])?.is_none() && purpose == Use::Sent {
        return Err(entry.problem("has no `value`", "add one, which is `null` for a tombstone"));
    }
    Ok(CaseRecord {
        key: section.optional("key", bytes_or_none)?,
        value: section.optional("value", literal)?,
        bytes: section.optional("bytes", bytes)?,
        contains: section.optional("contains", |entry| entry.fields().and_then(|_| some_fields(entry)))?,
        time: section.optional("time", Entry::moment)?,
        headers: section.or_default("headers", |all| all.some_named(bytes_or_none))?,
        partition: section.optional("partition", |entry| Ok(entry.number(0..=super::MOST_PARTITIONS - 1)?.value))?,
        parents: section.optional("parents", |all| all.items("parent", Entry::words))?,
        node: section.optional("node", Entry::words)?,
        cause: section.optional("cause", Entry::words)?,
    })
}

/// A value in which no mapping is empty, since every mapping contains that.
fn some_fields(entry: &Entry) -> Checked<Value> {
    if entry.node.is_map() {
        entry.some_named(some_fields)?;
    }
    Ok(entry.node.to_json())
}

pub(super) fn literal(entry: &Entry) -> Checked<Literal> {
    Ok(Literal { json: entry.node.to_json(), text: entry.scalar().ok().map(|scalar| scalar.text.clone()) })
}

/// Text, or a list of numbers.
fn bytes(entry: &Entry) -> Checked<Vec<u8>> {
    match entry.node.kind {
        Kind::List(_) => entry.items("byte", |byte| Ok(byte.number(0..=255)?.value as u8)),
        _ => Ok(entry.scalar()?.text.clone().into_bytes()),
    }
}

fn bytes_or_none(entry: &Entry) -> Checked<Option<Vec<u8>>> {
    if entry.node.is_null() { Ok(None) } else { bytes(entry).map(Some) }
}
