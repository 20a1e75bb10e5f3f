//! A case's steps, and what they expect.

use std::path::Path;

use super::record::{Use, literal, records};
use crate::cases::{Expect, Input, Step};
use crate::error::{Checked, Problem};
use crate::read::section::Section;
use crate::read::some_instances;
use crate::yaml::{Entry, Kind};
use crate::{Located, Named, suggest};

/// The steps that are one word, and those that have a value.
const WORDS: &[&str] = &["run", "finish", "visit", "restart", "abort"];
const KEYS: &[&str] =
    &["send", "seed", "dynamic", "instances", "watermark", "clock", "wait", "epochs", "fails", "expect"];
const CHECKS: &[&str] = &["outputs", "counts", "all_to", "dead_letters", "state", "timers", "metrics"];
const MOST_EPOCHS: u32 = 10_000;

pub(super) fn steps(entry: &Entry, directory: &Path) -> Checked<Vec<Located<Step>>> {
    let steps = entry.some_items("step", |item| Ok(item.located(step(item, directory)?)))?;
    match steps.last().filter(|last| !matches!(last.value, Step::Expect(_) | Step::Fails(_))) {
        Some(last) => {
            Err(Problem::new(last.place, "nothing checks this step", "end the case with `expect` or `fails`"))
        }
        None => Ok(steps),
    }
}

fn step(item: &Entry, directory: &Path) -> Checked<Step> {
    let (name, entry) = match (&item.node.kind, item.node.entries()) {
        (Kind::Scalar(word), _) => (word.text.as_str(), None),
        (_, [entry]) => (entry.key.as_str(), Some(entry)),
        (_, [_, second, ..]) => {
            return Err(second.misplaced("shares its step", "put `- ` before it, or indent it under the key above"));
        }
        _ => return Err(item.problem("must be a word, or one key with its value", suggest("", KEYS.iter().copied()))),
    };
    Ok(match (name, entry) {
        ("run", None) => Step::Run,
        ("finish", None) => Step::Finish,
        ("visit", None) => Step::Visit,
        ("restart", None) => Step::Restart,
        ("abort", None) => Step::Abort,
        ("send", Some(entry)) => Step::Send(entry.some_named(|stream| input(stream, directory))?),
        ("seed", Some(entry)) => Step::Seed(entry.some_named(|table| table.some_named(literal))?),
        ("dynamic", Some(entry)) => Step::Dynamic(entry.some_named(Entry::fields)?),
        ("instances", Some(entry)) => Step::Instances(some_instances(entry)?),
        ("watermark", Some(entry)) if entry.node.is_map() => Step::Watermarks(entry.some_named(Entry::moment)?),
        ("watermark", Some(entry)) => Step::Watermark(entry.moment()?),
        ("clock", Some(entry)) => Step::Clock(entry.moment()?),
        ("wait", Some(entry)) => Step::Wait(entry.positive_span()?.value),
        ("epochs", Some(entry)) => Step::Epochs(entry.number(1..=MOST_EPOCHS)?.value),
        ("fails", Some(entry)) => Step::Fails(entry.words()?),
        ("expect", Some(entry)) => Step::Expect(Box::new(expect(entry)?)),
        (_, Some(entry)) if WORDS.contains(&name) => {
            return Err(entry.problem("takes no value", format!("write `- {name}`")));
        }
        _ if KEYS.contains(&name) => {
            return Err(item.problem(&format!("`{name}` needs a value"), format!("write `- {name}: ...`")));
        }
        _ => {
            let mend = suggest(name, KEYS.iter().chain(WORDS).copied());
            return Err(Problem::new(
                item.node.place,
                format!("unknown step `{}`", crate::yaml::shown_key(name)),
                mend,
            ));
        }
    })
}

fn input(entry: &Entry, directory: &Path) -> Checked<Input> {
    if let [file] = entry.node.entries()
        && *file.key == "file"
    {
        return Ok(Input::File(directory.join(file.text()?.value)));
    }
    Some(records(entry, Use::Sent)?)
        .filter(|records| !records.is_empty())
        .map(Input::Records)
        .ok_or_else(|| entry.empty())
}

fn expect(entry: &Entry) -> Checked<Expect> {
    let section = Section::new(entry, &[CHECKS, &["order"]].concat())?;
    if section.first_of(CHECKS).is_none() {
        return Err(entry.problem("checks nothing", format!("put one of `{}` under it", CHECKS.join("`, `"))));
    }
    if let (Some(order), None) = (section.get("order"), section.get("outputs")) {
        return Err(order.misplaced("is only for `outputs`", "remove it"));
    }
    let counts = |all: &Entry| all.some_named(|count| Ok(count.number(0..=u32::MAX)?.value));
    let all_to = section.or_default("all_to", counts)?;
    if let Some(second) = all_to.keys().nth(1) {
        return Err(Problem::new(second.place, "`all_to` names one stream", "use `counts` for several"));
    }
    let by_key = |text: &str| (text == "by_key").then_some(()).ok_or_else(|| "write `by_key`, or remove it".to_owned());
    let number =
        |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "write one".to_owned());
    Ok(Expect {
        counts: section.or_default("counts", counts)?,
        all_to,
        outputs: section.or_default("outputs", |all| all.some_named(|stream| records(stream, Use::Output)))?,
        by_key: section.optional("order", |order| order.parsed("an order", by_key))?.is_some(),
        dead_letters: section.optional("dead_letters", |all| Ok(all.located(records(all, Use::Letter)?)))?,
        state: section.or_default("state", |all| all.some_named(|state| keyed(state, literal)))?,
        timers: section.or_default("timers", |all| all.some_named(|timer| keyed(timer, dues)))?,
        metrics: section
            .or_default("metrics", |all| all.some_named(|metric| Ok(metric.parsed("a number", number)?.value)))?,
    })
}

/// Something for each key. That there is nothing has to be said.
fn keyed<T>(entry: &Entry, read: fn(&Entry) -> Checked<T>) -> Checked<Named<T>> {
    if entry.node.is_null() {
        return Err(entry.problem("has no value", "write `KEY: VALUE` for each key, or `{}` if there is none"));
    }
    entry.named(read)
}

fn dues(entry: &Entry) -> Checked<Vec<i64>> {
    if let Kind::Scalar(_) = entry.node.kind {
        Ok(vec![entry.moment()?])
    } else {
        entry.items(&entry.key, Entry::moment)
    }
}
