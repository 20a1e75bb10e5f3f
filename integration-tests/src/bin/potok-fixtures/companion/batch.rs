//! Reads a batch's columns, and runs a function on them.

use std::collections::BTreeSet;

use potok_companion::protocol::{Batch, Failure, FailureKind, Open, Reply, TimerChanges, Values, Written};
use potok_schemas::{decode_internal, encode_internal};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Line, functions};
use crate::script::World;

fn longs(column: &[u8]) -> impl Iterator<Item = i64> {
    column.as_chunks().0.iter().copied().map(i64::from_le_bytes)
}

pub(super) fn list(values: Option<&Values>) -> Vec<Option<&[u8]>> {
    values.map(|values| values.read().unwrap().collect()).unwrap_or_default()
}

pub(super) fn decode<T: DeserializeOwned>(value: Option<&[u8]>) -> Option<T> {
    value.map(|bytes| decode_internal(bytes).unwrap())
}

pub(super) fn write(into: &mut Written, input: usize, value: Option<impl Serialize>) {
    into.inputs.extend((input as u32).to_le_bytes());
    let values = into.values.get_or_insert_default();
    match value {
        Some(value) => values.push_with(|out| encode_internal(&value, out).unwrap()),
        None => values.push(None),
    }
}

#[derive(Default)]
struct Group {
    count: i64,
    writer: Option<usize>,
    timers: Vec<BTreeSet<i64>>,
    is_halted: bool,
}

/// A batch, and the input that is being handled.
pub(super) struct Row<'a> {
    pub(super) batch: &'a Batch,
    pub(super) index: usize,
    pub(super) value: Option<&'a [u8]>,
    pub(super) time: i64,
    pub(super) watermark: i64,
    pub(super) reply: Reply,
    groups: Vec<Group>,
}

impl Row<'_> {
    fn group(&mut self) -> &mut Group {
        let number = self.batch.groups.as_chunks().0.get(self.index).copied().map_or(0, u32::from_le_bytes);
        &mut self.groups[number as usize]
    }
}

impl World for Row<'_> {
    fn count(&mut self) -> i64 {
        let index = self.index;
        let group = self.group();
        (group.count, group.writer) = (group.count + 1, Some(index));
        group.count
    }

    fn pending(&mut self, timer: usize) -> Vec<i64> {
        self.group().timers[timer].iter().copied().collect()
    }

    fn change(&mut self, timer: usize, due: i64, set: bool) {
        let horizon = self.batch.horizons[timer];
        let group = self.group();
        if if set { group.timers[timer].insert(due) } else { group.timers[timer].remove(&due) } {
            group.is_halted |= set && due <= horizon;
            let TimerChanges { inputs, actions, dues } = self.reply.timers.get_or_insert_default();
            inputs.extend((self.index as u32).to_le_bytes());
            actions.push(2 * timer as u8 + u8::from(set));
            dues.extend(due.to_le_bytes());
        }
    }

    fn say(&mut self, text: String) {
        write(&mut self.reply.outputs[0], self.index, Some(text));
    }
}

pub(super) fn run(open: &Open, batch: &Batch, line: &mut Line) -> Result<Reply, Failure> {
    if batch.lookups.iter().any(|values| values.data.len() > 17 << 20) {
        return Err(Failure {
            kind: FailureKind::Stop.into(),
            cause: "the batch is too large".to_owned(),
            input: None,
        });
    }
    let values = list(batch.values.as_ref());
    if open.function == "guest_sum" {
        return functions::sum(&values);
    }
    let counts = list(batch.states.first()).into_iter().map(|count| decode(count).unwrap_or(0));
    let mut groups: Vec<_> = counts.map(|count| Group { count, ..Group::default() }).collect();
    for timer in &batch.timers {
        for (group, dues) in groups.iter_mut().zip(list(Some(timer))) {
            group.timers.push(longs(dues.unwrap()).collect());
        }
    }
    let reply = Reply { outputs: vec![Written::default()], ..Reply::default() };
    let mut row = Row { batch, index: 0, value: None, time: 0, watermark: 0, reply, groups };
    let mut watermarks = longs(&batch.watermarks);
    for (index, (value, time)) in values.into_iter().zip(longs(&batch.times)).enumerate() {
        (row.index, row.value, row.time, row.watermark) = (index, value, time, watermarks.next().unwrap_or(i64::MIN));
        let timer = usize::from(batch.ports[index]).checked_sub(1).filter(|timer| *timer < batch.timers.len());
        let fired = timer.map(|timer| (timer, decode::<i64>(value).unwrap()));
        if row.group().is_halted {
            row.reply.skipped.extend((index as u32).to_le_bytes());
        } else if fired.is_none_or(|(timer, due)| row.group().timers[timer].remove(&due)) {
            let outcome = functions::handle(open, &mut row, fired, line);
            outcome.map_err(|(kind, cause)| Failure { kind: kind.into(), cause, input: Some(index as u32) })?;
        }
    }
    let mut counts = Written::default();
    row.groups
        .iter()
        .for_each(|group| group.writer.into_iter().for_each(|by| write(&mut counts, by, Some(group.count))));
    Ok(Reply { states: vec![counts], ..row.reply })
}
