//! Random operations on state and timers give what a plain model gives, whatever happens to the task meanwhile.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use potok::prelude::*;
use potok::testing::{Pipeline, secs};
use serde::{Deserialize, Serialize};

use crate::support::*;

/// Some are prefixes of others, in the bytes that separate a key from what follows it in the store.
const KEYS: [&str; 6] = ["", "a", "a\0", "a\0\0", "ab", "a key that is too long to be held inline"];

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Op {
    Set(u8),
    Take,
    Insert(i8, u8),
    Remove(i8),
    ClearMap,
    Push(u8),
    PopFront,
    PopBack,
    Replace(usize, u8),
    Arm(i64),
    Cancel(i64),
    Reset(i64),
    Show,
}

fn random_op(rng: &mut Rng, now: i64) -> Op {
    let (value, entry, due) = (rng.u8(..), rng.i8(-3..3), now + rng.i64(-2..20));
    match rng.u8(..18) {
        0 => Op::Set(value),
        1 => Op::Take,
        2..=4 => Op::Insert(entry, value),
        5 => Op::Remove(entry),
        6 => Op::ClearMap,
        7..=9 => Op::Push(value),
        10 => Op::PopFront,
        11 => Op::PopBack,
        12 => Op::Replace(rng.usize(..4), value),
        13 | 14 => Op::Arm(due),
        15 => Op::Cancel(due),
        16 => Op::Reset(due),
        _ => Op::Show,
    }
}

fn text(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

#[derive(Input)]
enum Step {
    Op(Op),
    Alarm(Fired),
}

#[function]
struct Operate {
    value: State<u8>,
    map: MapState<i8, u8>,
    list: ListState<u8>,
    alarm: Timer,
    out: Output<String>,
}

impl Process for Operate {
    type Input = Step;

    fn process(&mut self, step: Step, at: At) -> Result {
        let seen = match step {
            Step::Alarm(Fired { due }) => format!("fired {}", shown(due)),
            Step::Op(Op::Set(value)) => text(self.value.set(at, value)),
            Step::Op(Op::Take) => text(self.value.take(at)),
            Step::Op(Op::Insert(entry, value)) => text(self.map.insert(at, &entry, value)),
            Step::Op(Op::Remove(entry)) => text(self.map.remove(at, &entry)),
            Step::Op(Op::PopFront) => text(self.list.pop_front(at)),
            Step::Op(Op::PopBack) => text(self.list.pop_back(at)),
            Step::Op(Op::Replace(index, value)) => text(self.list.replace(at, index, value)),
            Step::Op(Op::Cancel(due)) => text(self.alarm.cancel(at, secs(due))),
            Step::Op(Op::Show) => text((
                self.value.get(at),
                self.map.iter(at).collect::<BTreeMap<_, _>>(),
                self.list.iter(at).collect::<Vec<_>>(),
                self.alarm.pending(at).map(|due| due.millis() / 1_000).collect::<BTreeSet<_>>(),
            )),
            Step::Op(op) => {
                match op {
                    Op::Push(value) => self.list.push(at, value),
                    Op::Arm(due) => self.alarm.set(at, secs(due)),
                    Op::Reset(due) => self.alarm.reset(at, secs(due)),
                    _ => self.map.clear(at),
                }
                return Ok(());
            }
        };
        self.out.emit(at, seen);
        Ok(())
    }
}

/// One key's state, and what it has emitted.
#[derive(Default)]
struct Model {
    value: Option<u8>,
    map: BTreeMap<i8, u8>,
    list: VecDeque<u8>,
    timers: BTreeSet<i64>,
    out: Vec<String>,
}

impl Model {
    fn fire(&mut self, now: i64) {
        self.out.extend(self.timers.extract_if(..=now, |_| true).map(|due| format!("fired {due}")));
    }

    fn apply(&mut self, op: Op) {
        let seen = match op {
            Op::Set(value) => text(self.value.replace(value)),
            Op::Take => text(self.value.take()),
            Op::Insert(entry, value) => text(self.map.insert(entry, value)),
            Op::Remove(entry) => text(self.map.remove(&entry)),
            Op::PopFront => text(self.list.pop_front()),
            Op::PopBack => text(self.list.pop_back()),
            Op::Replace(index, value) => text(self.list.get_mut(index).map(|item| std::mem::replace(item, value))),
            Op::Cancel(due) => text(self.timers.remove(&due)),
            Op::Show => text((self.value, &self.map, &self.list, &self.timers)),
            Op::ClearMap => return self.map.clear(),
            Op::Push(value) => return self.list.push_back(value),
            Op::Arm(due) => return self.timers.extend([due]),
            Op::Reset(due) => return self.timers = [due].into(),
        };
        self.out.push(seen);
    }
}

/// Random operations, and what a plain model makes of them.
pub(crate) struct Script {
    models: [Model; KEYS.len()],
    now: i64,
}

impl Script {
    pub(crate) fn new() -> Self {
        Self { models: Default::default(), now: 10 }
    }

    pub(crate) fn next(&mut self, rng: &mut Rng) -> (&'static str, Timestamp, Op) {
        self.now += rng.i64(0..2);
        let (key, op) = (rng.usize(..KEYS.len()), random_op(rng, self.now));
        self.models[key].fire(self.now);
        self.models[key].apply(op);
        (KEYS[key], secs(self.now), op)
    }

    /// Compares each key's output, once every timer has fired.
    pub(crate) fn check(self, out: &[(String, String)], seed: u64) {
        for (key, mut model) in KEYS.into_iter().zip(self.models) {
            model.fire(i64::MAX);
            let own: Vec<_> = out.iter().filter(|(each, _)| each == key).map(|(_, text)| text.clone()).collect();
            assert_eq!(own, model.out, "seed {seed}, key {key:?}");
        }
    }
}

#[test]
fn state_and_timers_match_a_plain_model() -> Result {
    for seed in 0..60 {
        let (mut rng, mut script) = (Rng::with_seed(seed), Script::new());
        let limits = format!("limits: {{ batch_size: {} }}", [1, 3, 1_000][rng.usize(..3)]);
        let builder = Pipeline::builder(&single("operate", &limits));
        let mut it = if rng.bool() { builder.without_cache() } else { builder }.start()?;
        for _ in 0..500 {
            let (key, time, op) = script.next(&mut rng);
            it.send_at("in", key, time, op);
            match rng.u8(..40) {
                0..=3 => it.run()?,
                4 | 5 => it.abort()?,
                6 => it.restart()?,
                _ => {}
            }
        }
        it.finish()?;
        let out: Vec<_> = it.take_records("out").into_iter().map(|r| (r.key.unwrap(), r.value.unwrap())).collect();
        script.check(&out, seed);
    }
    Ok(())
}
