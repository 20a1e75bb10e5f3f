//! Bringing the state that a batch will use into the processor's cache. It changes no result.

use super::Stage;

impl Stage {
    /// Reads the state of the inputs' keys, and of the keys whose timers are likely to fire among them.
    pub(super) fn warm(&mut self) {
        if !self.cx.keys.are_many() {
            return;
        }
        let (cx, most) = (&self.cx, self.cx.most_wakes);
        let records = cx.inboxes.iter().zip(&self.stamps).flat_map(|(inbox, stamps)| {
            (inbox.cursor..inbox.cursor + stamps.len()).filter_map(|record| inbox.record(record).key)
        });
        let mut slots = cx.keys.guess(records);
        let until = self.stamps.iter().filter_map(|stamps| Some(stamps.last()?.time)).max().unwrap_or(i64::MAX);
        let most = if cx.inputs > 0 { cx.inputs } else { most };
        self.for_parts(|part, _| {
            slots.extend(part.timer().into_iter().flat_map(|timer| timer.upcoming(until).take(most)))
        });
        self.cx.keys.warm(slots.iter().copied());
        self.for_parts(|part, _| part.warm(&slots));
    }
}
