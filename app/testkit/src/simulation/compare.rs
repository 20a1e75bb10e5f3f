//! Whether a run committed what the one without faults did: each key's records, and the state at the end.

use std::collections::{BTreeMap, BTreeSet};

use potok_core::format::entry::{self, TableKind};
use potok_core::format::headers::Headers;
use potok_core::format::pack::{self, Item};
use potok_core::plan::{CHANGELOG, Role, StatePlan};
use potok_core::{MessageId, Record, Records};
use serde_json::{Value, json};

use super::Scenario;
use super::history::History;
use super::reference::Reference;
use crate::diff::difference;
use crate::wire::{Wire, show_bytes};

/// What the dead letters are called where a stream's name is wanted.
pub(super) const DEAD_LETTERS: &str = "dead_letters";
/// A timestamp this soon after the simulation's start is taken to be the clock's, and is not compared.
const CLOCK_MILLIS: i64 = 24 * 60 * 60 * 1_000;

/// What the test has said may differ.
#[derive(Default)]
pub(super) struct Leeway {
    pub(super) varying: BTreeSet<String>,
    pub(super) unordered: BTreeSet<String>,
}

pub(super) struct Difference {
    /// The stream or the state.
    pub(super) name: String,
    pub(super) text: String,
    /// Whether the records are the same but for their order.
    pub(super) only_order: bool,
}

/// The first difference, upstream first.
pub(super) fn first(scenario: &Scenario, wanted: &Reference, got: &History, leeway: &Leeway) -> Option<Difference> {
    let plan = &scenario.plan;
    let mut topics: Vec<_> = plan.topics.iter().enumerate().filter(|(_, topic)| topic.written).collect();
    let reader =
        |topic| plan.inputs().find(|(_, input)| input.topic == topic).map_or(usize::MAX, |(stage, _)| stage.index);
    topics.sort_by_key(|(index, _)| reader(*index));
    let streams = topics.into_iter().filter_map(|(index, topic)| {
        let (wire, packed) = match topic.role {
            Role::Public => (Wire::of(plan, topic.stream.as_ref()?).ok()?, false),
            Role::Repartition { .. } => (Wire::internal(topic.name.rsplit('.').next()?), true),
            Role::DeadLetters => (Wire::plain(DEAD_LETTERS), false),
            _ => return None,
        };
        let writers = wanted.writers[index].iter().map(|records| messages(records.iter(), packed));
        let ordered = !leeway.unordered.contains(&wire.name);
        (!leeway.varying.contains(&wire.name)).then(|| {
            stream(scenario, wire, &writers.collect::<Vec<_>>(), &messages(got.records(index), packed), ordered)
        })?
    });
    // When an expired entry is deleted is up to the clock.
    let states =
        plan.states().into_iter().filter(|state| state.ttl.is_none() && !leeway.varying.contains(state.name()));
    streams.chain(states.filter_map(|each| state(scenario, &each, &wanted.history, got))).next()
}

/// The records, or the messages in them if they are packs. Those get headers for their id and for being late.
fn messages<'a>(records: impl Iterator<Item = (u32, Record<'a>)>, packed: bool) -> Records<u32> {
    let (mut messages, mut watermarks) = (Records::default(), BTreeMap::new());
    for (partition, record) in records {
        if !packed {
            messages.push(partition, record);
            continue;
        }
        let unpacked = pack::unpack(record.value.unwrap_or_default(), |writer, item| {
            let watermark = watermarks.entry((partition, writer)).or_insert(i64::MIN);
            match item {
                Item::Watermark(time) => *watermark = time.max(*watermark),
                Item::Message(message, id) => {
                    let mut headers = message.headers.as_bytes().to_vec();
                    if let Some(id) = id {
                        Headers::append(&mut headers, b"(id)", Some(MessageId(id).to_string().as_bytes()));
                    }
                    if message.timestamp < *watermark {
                        Headers::append(&mut headers, b"(late)", None);
                    }
                    messages.push(partition, Record { headers: Headers::from_bytes(&headers), ..message });
                }
            }
        });
        unpacked.expect("the engine wrote the pack");
    }
    messages
}

/// Compares each key's records with those of its writers, whose turns may come in any order.
pub(super) fn stream(
    scenario: &Scenario,
    mut wire: Wire,
    writers: &[Records<u32>],
    got: &Records<u32>,
    ordered: bool,
) -> Option<Difference> {
    // The last of each key's lists is what was got.
    let mut keys = BTreeMap::<_, Vec<Vec<Record<'_>>>>::new();
    for (side, records) in writers.iter().chain([got]).enumerate() {
        for (partition, mut record) in records.iter() {
            if (scenario.clock..scenario.clock + CLOCK_MILLIS).contains(&record.timestamp) {
                record.timestamp = scenario.clock;
            }
            keys.entry((record.key, partition)).or_insert_with(|| vec![Vec::new(); writers.len() + 1])[side]
                .push(record);
        }
    }
    keys.into_iter().find_map(|((key, partition), sides)| {
        misfit(&sides, ordered, |record| (record.value, record.timestamp, record.headers.as_bytes()))?;
        // Equal values can have other bytes, as when they hold a hash map.
        let (wanted, got, only_order) = misfit(&sides, ordered, |record| brief(wire.show(*record)))?;
        let values =
            |texts: Vec<String>| texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect::<Vec<_>>();
        let (name, key, lines) = (wire.name.clone(), show_bytes(key), difference(&values(wanted), &values(got))?);
        let text = format!("`{name}` differs for the key {key} in partition {partition} (- wanted, + got):\n{lines}");
        Some(Difference { name, text: crate::diff::printable(&text), only_order })
    })
}

/// A shown record without its key, as text that equal records share.
fn brief(mut shown: Value) -> String {
    if let Some(fields) = shown.as_object_mut() {
        fields.retain(|name, field| name != "key" && (name != "headers" || *field != json!({})));
    }
    shown.sort_all_objects();
    shown.to_string()
}

/// What was wanted and got, and whether only their order differs, unless the last list is made of the others.
fn misfit<R, T: Ord + Clone>(
    sides: &[Vec<R>],
    ordered: bool,
    mut form: impl FnMut(&R) -> T,
) -> Option<(Vec<T>, Vec<T>, bool)> {
    let mut writers: Vec<Vec<_>> = sides.iter().map(|side| side.iter().map(&mut form).collect()).collect();
    let got = writers.pop()?;
    writers.retain(|writer| !writer.is_empty());
    let [all_wanted, all_got] = [writers.concat(), got.clone()].map(|mut records| {
        records.sort();
        records
    });
    if all_wanted != all_got {
        return Some(if ordered && writers.len() == 1 {
            (writers.concat(), got, false)
        } else {
            (all_wanted, all_got, false)
        });
    }
    let is_kept = |writer: &Vec<T>| {
        let mut rest = got.iter();
        writer.iter().all(|wanted| rest.any(|record| record == wanted))
    };
    writers.into_iter().find(|writer| ordered && !is_kept(writer)).map(|writer| (writer, got, true))
}

fn state(scenario: &Scenario, state: &StatePlan, wanted: &History, got: &History) -> Option<Difference> {
    let topic = state.external.as_ref().map_or(CHANGELOG, |(topic, _)| *topic);
    let [wanted, got] = [wanted, got].map(|history| {
        let mut entries = BTreeMap::new();
        for (partition, record) in history.records(topic) {
            let key = record.key.unwrap_or_default();
            let own = entry::split_table(key).ok().filter(|(table, _)| *table == state.table).map(|(_, key)| key);
            entries
                .extend(state.external.as_ref().map_or(own, |_| Some(key)).map(|key| ((key, partition), record.value)));
        }
        entries.into_iter().filter_map(|(place, value)| Some((place, value?))).collect::<Vec<_>>()
    });
    if wanted == got {
        return None;
    }
    let external = scenario.plan.topics[topic].stream.as_ref().and_then(|stream| Wire::of(&scenario.plan, stream).ok());
    let mut wire = external.unwrap_or_else(|| Wire::internal(state.name()));
    let mut show = |((key, partition), value): ((&[u8], u32), &[u8])| {
        if state.external.is_some() {
            return json!({ "key": show_bytes(Some(key)), "value": wire.show_value(Some(value)) });
        }
        let (key, subkey) = entry::split_key(key);
        let key = if state.by_partition { partition.into() } else { show_bytes(Some(&key)) };
        let mut value = wire.show_value(entry::split_header(value).ok().map(|(_, content)| content));
        value.sort_all_objects();
        match state.kind {
            TableKind::Timer => json!({ "key": key, "due": entry::from_ordered(subkey) }),
            TableKind::Map => json!({ "key": key, "entry": show_bytes(Some(subkey)), "value": value }),
            _ => json!({ "key": key, "value": value }),
        }
    };
    let [wanted, got] = [wanted, got].map(|entries| entries.into_iter().map(&mut show).collect::<Vec<_>>());
    let (name, lines) = (state.name().to_owned(), difference(&wanted, &got)?);
    Some(Difference {
        text: format!("the final state `{name}` differs (- wanted, + got):\n{lines}"),
        name,
        only_order: false,
    })
}
