//! Looking at state. The pipeline may be running.

use potok_config::Clock;
use potok_core::Failure;
use potok_core::engine::{printable, printable_cause};
use potok_core::format::entry::{self, TableKind};
use potok_core::format::partition_of;
use potok_core::format::progress::Progress;
use serde::Serialize;

use super::Tools;
use super::line::Entry;
use super::names::select;
use super::snapshot::{Snapshot, each};

/// A state, or a field's timers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct StateInfo {
    /// `COMPUTATION[.NODE].FIELD`.
    pub state: String,
    /// What it holds, in words.
    pub kind: &'static str,
    /// Whether a node of the spec has it.
    pub claimed: bool,
    /// The keys that have an entry.
    pub keys: u64,
    /// Its values, entries of maps, items of lists, or timers.
    pub entries: u64,
    /// Their size as they are stored.
    pub bytes: u64,
}

/// The partitions that a state or a computation of this name was built with, if they are on record.
pub(super) fn built_with(progress: &Progress, name: &str) -> Option<u32> {
    let computation = name.split('.').next();
    progress.inputs.iter().filter(|(id, _)| id.split('/').next() == computation).find_map(|(_, input)| input.partitions)
}

impl Tools {
    /// Every state that is stored, or that a node has.
    pub fn list(&self) -> Result<Vec<StateInfo>, Failure> {
        let snapshot = self.existing()?;
        let mut tables = snapshot.tables()?;
        tables.extend(self.states.iter().map(|state| state.table.clone()));
        let describe = |table: &String| {
            let (kind, claimed) =
                (TableKind::of(table).map_or("", TableKind::describe), self.claimant(table).is_some());
            let mut info = StateInfo { state: table[2..].to_owned(), kind, claimed, keys: 0, entries: 0, bytes: 0 };
            let mut last = None;
            snapshot.each(table, |task, key, value| {
                let this = Some((task, entry::split_key(key).0));
                info.keys += u64::from(last != this);
                (last, info.entries, info.bytes) =
                    (this, info.entries + 1, info.bytes + (key.len() + value.len()) as u64);
                Ok::<_, Failure>(())
            })?;
            Ok(info)
        };
        let mut states = tables.iter().map(describe).collect::<Result<Vec<_>, Failure>>()?;
        states.sort_by(|a, b| a.state.cmp(&b.state));
        Ok(states)
    }

    /// Visits each entry as a line of JSON: those of the named states, nodes and computations, or with none of all; and with
    /// a `key`, only its own. What has expired by the wall clock is left out.
    pub fn export<E: From<Failure>>(
        &self,
        names: &[String],
        key: Option<&[u8]>,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let snapshot = self.existing()?;
        let mut tables = snapshot.tables()?;
        tables.extend(self.states.iter().map(|state| state.table.clone()));
        if !names.is_empty() {
            tables = names
                .iter()
                .map(|name| select(&tables, name))
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .flatten()
                .collect();
        }
        let (mut prefix, mut line, progress, now) = (Vec::new(), Vec::new(), snapshot.progress(0)?, crate::now());
        key.into_iter().for_each(|key| entry::put_key(&mut prefix, key));
        for table in &tables {
            let state = self.claimant(table);
            let mut codec = state.and_then(|state| Some(state.external.clone()?.1));
            let width = built_with(&progress, &table[2..]).unwrap_or(snapshot.stores.len() as u32);
            let is_on_the_clock = state.is_some_and(|state| matches!(state.ttl, Some((Clock::WallClock, _))));
            for (task, store) in (0..).zip(&snapshot.stores) {
                let (mut last, mut index) = (None, 0);
                each(&**store, table, &prefix, |key, value| {
                    let (key, subkey) = entry::split_key(key);
                    let unreadable =
                        |cause| Failure::Stop(format!("`{}` of key {}: {cause}", &table[2..], printable(&key)));
                    let (expires, content) = entry::split_header(value).map_err(unreadable)?;
                    if is_on_the_clock && expires <= now {
                        return Ok(());
                    }
                    index = if last.as_ref() == Some(&key) { index + 1 } else { 0 };
                    let is_placed = partition_of(&key, width) == task && !state.is_some_and(|state| state.by_partition);
                    let origin = (!is_placed).then_some((task, width));
                    line.clear();
                    let entry = Entry { table, key: &key, origin, subkey, index, expires, content };
                    entry
                        .write(state, codec.as_mut(), &mut line)
                        .map_err(|error| unreadable(printable_cause(&error.to_string())))?;
                    last = Some(key);
                    visit(&line)
                })?;
            }
        }
        Ok(())
    }

    fn existing(&self) -> Result<Snapshot, Failure> {
        let snapshot = self.snapshot(self.describe()?)?;
        if !snapshot.has_changelog() {
            return Err(Failure::Stop(format!(
                "the pipeline {} has no changelog on this cluster",
                self.plan.spec.name
            )));
        }
        Ok(snapshot)
    }
}
