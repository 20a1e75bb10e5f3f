//! Shows and clicks. They are up to 4 s out of order, so none is late.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::SystemTime;

use crate::load::{Sink, Workload};

const WAIT_MS: i64 = 30_000;
const DISORDER_MS: i64 = 4_000;
/// Event time moves in steps of this length.
const TICK_MS: i64 = 100;
const SHOWS: usize = 0;
const CLICKS: usize = 1;

pub(crate) struct ClickJoin {
    start: i64,
    shows_in_a_tick: usize,
    /// Each show's time.
    times: Vec<i64>,
    /// The clicks to come: when each is sent, its show, and its time.
    clicks: BinaryHeap<Reverse<(i64, usize, i64)>>,
    /// The followed shows: key, time and attribution.
    followed: Vec<(String, i64, String)>,
}

impl ClickJoin {
    /// About `pending` shows wait at a time.
    pub(crate) fn new(pending: usize) -> Self {
        let a_day_ago = SystemTime::UNIX_EPOCH.elapsed().expect("it is after 1970").as_millis() as i64 - 86_400_000;
        let shows_in_a_tick = (pending / (WAIT_MS / TICK_MS) as usize).max(1);
        let (times, clicks, followed) = Default::default();
        Self { start: a_day_ago, shows_in_a_tick, times, clicks, followed }
    }

    fn now(&self) -> i64 {
        self.start + (self.times.len() / self.shows_in_a_tick) as i64 * TICK_MS
    }
}

impl Workload for ClickJoin {
    fn step(&mut self, sink: &mut Sink) {
        let now = self.now();
        if let Some(&Reverse((_, show, at))) = self.clicks.peek().filter(|Reverse((due, ..))| *due <= now) {
            self.clicks.pop();
            let key = format!("show-{show}");
            return sink.send(CLICKS, key.as_bytes(), format!(r#"{{"id":"{key}","at":{at}}}"#).as_bytes());
        }
        let (show, random) = (self.times.len(), &mut sink.random);
        let (key, at, ad) = (format!("show-{show}"), now - random.i64(0..DISORDER_MS), random.u32(..1_000));
        let delay = (random.u32(..5) == 0).then(|| random.i64(0..40_000));
        if let Some(delay) = delay {
            let due = at + delay + random.i64(0..DISORDER_MS - 2 * TICK_MS);
            self.clicks.push(Reverse((due.max(now + TICK_MS), show, at + delay)));
        }
        self.times.push(at);
        sink.send(SHOWS, key.as_bytes(), format!(r#"{{"id":"{key}","ad":{ad},"at":{at}}}"#).as_bytes());
        if sink.sample.follows(key.as_bytes()) {
            let clicked = delay.is_some_and(|delay| delay < WAIT_MS);
            let attribution = format!(r#"{{"id":"{key}","ad":{ad},"clicked":{clicked}}}"#);
            self.followed.push((key, at, attribution));
        }
    }

    /// Time stands still when the input ends, so the last shows may keep waiting.
    fn finish(&mut self, sink: &mut Sink) {
        let surely_due = self.now() - WAIT_MS - 15_000;
        sink.outputs = self.times.iter().filter(|at| **at < surely_due).count() as u64;
        sink.optional = self.times.len() as u64 - sink.outputs;
        for (key, at, attribution) in &self.followed {
            sink.expect(key.as_bytes(), attribution.as_bytes(), *at < surely_due);
        }
    }
}
