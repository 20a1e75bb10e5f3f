//! A key's open windows. The first few are one value, which is quick to change; any more are entries of a map.

use super::totals::Totals;
use crate::prelude::*;

const NEAR: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Window {
    pub(super) start: i64,
    pub(super) end: i64,
    /// Null until a message is added.
    pub(super) totals: Value,
}

impl Window {
    pub(super) fn result(&mut self, fields: &Totals, at: At) -> Result<Value> {
        fields.result(&mut self.totals, [self.start, self.end], at)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Open {
    near: Vec<Window>,
    /// How many are in the map.
    more: u64,
}

/// A window is known by its end.
pub(super) struct Windows<'a> {
    open: &'a mut State<Open>,
    more: &'a mut MapState<i64, Window>,
}

impl<'a> Windows<'a> {
    #[inline]
    pub(super) fn of(open: &'a mut State<Open>, more: &'a mut MapState<i64, Window>) -> Self {
        Self { open, more }
    }

    /// Changes a window, which is opened if need be.
    #[inline]
    pub(super) fn update<T>(&mut self, at: At, start: i64, end: i64, change: impl FnOnce(&mut Window) -> T) -> T {
        if let Some(window) = self.open.entry(at).near.iter_mut().find(|window| window.end == end) {
            return change(window);
        }
        let mut window = self.take(at, end).unwrap_or(Window { start, end, totals: Value::Null });
        let outcome = change(&mut window);
        self.put(at, window);
        outcome
    }

    pub(super) fn put(&mut self, at: At, window: Window) {
        let open = self.open.entry(at);
        if open.near.len() < NEAR {
            open.near.push(window);
        } else {
            open.more += 1;
            self.more.insert(at, &window.end.clone(), window);
        }
    }

    pub(super) fn take(&mut self, at: At, end: i64) -> Option<Window> {
        let open = self.open.get_mut(at)?;
        let window = match open.near.iter().position(|window| window.end == end) {
            Some(index) => open.near.remove(index),
            None if open.more == 0 => return None,
            None => self.more.remove(at, &end).inspect(|_| open.more -= 1)?,
        };
        if open.near.is_empty() && open.more == 0 {
            self.open.take(at);
        }
        Some(window)
    }

    /// Takes the first window that ends after `from`, if it starts before `until`. No two may overlap.
    pub(super) fn take_overlapping(&mut self, at: At, from: i64, until: i64) -> Option<Window> {
        let open = self.open.get(at)?;
        let far = if open.more > 0 { self.more.range(at, from.saturating_add(1)..).next() } else { None };
        let later = open.near.iter().filter(|window| window.end > from).chain(far.map(|(_, window)| window));
        let end = later.min_by_key(|window| window.end).filter(|window| window.start < until)?.end;
        self.take(at, end)
    }
}
