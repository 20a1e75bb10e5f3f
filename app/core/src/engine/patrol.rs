//! Paced passes over the store, for key visitors and for deleting what has expired.

use std::collections::BTreeSet;

use super::Context;
use crate::format::entry;
use crate::format::progress::Pass;
use crate::{Error, Result};

/// The most that one batch passes.
const CHUNK: u64 = 1_024;

/// Passes over some tables once in each period, at an even pace.
pub(crate) struct Patrol {
    period: i64,
    tables: Vec<String>,
    pub(super) pass: Option<Pass>,
    /// The size of the largest table when the pass began.
    total: Option<u64>,
}

impl Patrol {
    pub(crate) fn new(period: i64, tables: Vec<String>) -> Self {
        Self { period, tables, pass: None, total: None }
    }

    /// Where to go on from, and how many to pass now.
    fn quota(&mut self, cx: &Context, most: u64) -> Result<Option<(Vec<u8>, usize)>> {
        let pass = self.pass.get_or_insert_with(|| Pass { began: cx.now, ..Pass::default() });
        let elapsed = cx.now - pass.began;
        if elapsed <= 0 || !cx.upkeep {
            return Ok(None);
        }
        if self.total.is_none() {
            let sizes = cx.store.tables().map_err(Error::retry)?;
            self.total = Some(self.tables.iter().filter_map(|table| sizes.get(table).copied()).max().unwrap_or(0));
        }
        let share = (self.total.unwrap_or(0) as f64 * elapsed as f64 / self.period as f64) as u64;
        let quota = if elapsed >= self.period { most } else { share.saturating_sub(pass.done).min(most) };
        Ok((quota > 0).then(|| (pass.cursor.clone(), quota as usize)))
    }

    /// Notes that `count` were passed, and that `next` follows them, or nothing does.
    fn advance(&mut self, cx: &mut Context, count: usize, next: Option<Vec<u8>>) {
        let Some(pass) = &mut self.pass else { return };
        match next {
            Some(cursor) => {
                (pass.done, pass.cursor) = (pass.done + count as u64, cursor);
                cx.behind |= count as u64 >= CHUNK.min(cx.most_wakes as u64);
            }
            None => {
                let due = pass.began.saturating_add(self.period);
                let began = if due.saturating_add(self.period) > cx.now { due } else { cx.now };
                (*pass, self.total) = (Pass { began, ..Pass::default() }, None);
            }
        }
    }

    /// Visits the next entries of the one table.
    pub(crate) fn pass_entries(&mut self, cx: &mut Context, mut visit: impl FnMut(&[u8], &[u8])) -> Result {
        let Some((from, quota)) = self.quota(cx, CHUNK)? else { return Ok(()) };
        let (mut count, mut next) = (0, None);
        let mut step = |key: &[u8], value: &[u8]| {
            if count == quota {
                next = Some(key.to_vec());
                return false;
            }
            count += 1;
            visit(key, value);
            true
        };
        cx.store.scan(&self.tables[0], &from, &mut step).map_err(Error::retry)?;
        self.advance(cx, count, next);
        Ok(())
    }

    /// The next keys that have an entry in any of the tables.
    pub(super) fn pass_keys(&mut self, cx: &mut Context) -> Result<BTreeSet<Vec<u8>>> {
        let Some((from, quota)) = self.quota(cx, CHUNK.min(cx.most_wakes as u64))? else { return Ok(BTreeSet::new()) };
        let mut keys = BTreeSet::new();
        for table in &self.tables {
            let mut from = from.clone();
            for _ in 0..=quota {
                let mut found = None;
                let mut first = |key: &[u8], _: &[u8]| found.replace(entry::split_key(key).0).is_some();
                cx.store.scan(table, &from, &mut first).map_err(Error::retry)?;
                let Some(key) = found else { break };
                from = entry::after_key(&key);
                keys.insert(key);
            }
        }
        let next = keys.iter().nth(quota).cloned().map(|next| {
            keys.retain(|key| *key < next);
            let mut cursor = Vec::new();
            entry::put_key(&mut cursor, &next);
            cursor
        });
        self.advance(cx, keys.len(), next);
        Ok(keys)
    }
}
