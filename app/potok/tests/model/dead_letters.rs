//! Bad inputs that go to the dead letters, wherever they are in a graph or a batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use potok::prelude::*;
use potok::testing::{Pipeline, Record};
use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
struct Weakness {
    /// It panics on a text that holds this, and on the timers of the key of this name.
    to: String,
}

/// Changes every kind of state, sets a timer and emits, and only then fails. Its outputs show all of its state.
macro_rules! brittle {
    ($($function:ident),*) => {$(
        #[function]
        struct $function {
            weakness: Params<Weakness>,
            calls: Service<AtomicUsize>,
            count: State<u64>,
            texts: MapState<String, ()>,
            list: ListState<()>,
            alarm: Timer,
            out: Output<String>,
        }

        impl $function {
            fn handle(&mut self, input: Timed, at: At) -> Result {
                self.calls.fetch_add(1, Ordering::Relaxed);
                let Timed::Text(text) = input else {
                    self.out.emit(at, format!("rang {}", shown(at.time())));
                    assert!(key(at) != self.weakness.to, "as asked");
                    return Ok(());
                };
                // What another node's timer has caused comes at a place that depends on the batch.
                if text.starts_with("rang") {
                    self.out.emit(at, text);
                    return Ok(());
                }
                *self.count.entry(at) += 1;
                self.texts.insert(at, &text[..1].to_owned(), ());
                self.list.push(at, ());
                // No two are equal: whether those are merged depends on the batch, in a function that takes several inputs.
                let delay = if text.len() % 2 == 0 { 3_000 } else { 5_000 } + *self.count.entry(at) as i64;
                self.alarm.set(at, at.time() + Span::from_millis(delay));
                let sizes = (*self.count.entry(at), self.texts.iter(at).count(), self.list.len(at));
                self.out.emit(at, format!("{text}{sizes:?}"));
                assert!(!text.contains(&self.weakness.to), "as asked");
                Ok(())
            }
        }
    )*};
}
brittle!(Brittle, BrittleKey, BrittleBatch);

impl Process for Brittle {
    type Input = Timed;

    fn process(&mut self, input: Timed, at: At) -> Result {
        self.handle(input, at)
    }
}

impl ProcessKey for BrittleKey {
    type Input = Timed;

    fn process_key(&mut self, inputs: Batch<'_, Timed>, _: At) -> Result {
        inputs.each(|input, at| self.handle(input, at))
    }
}

impl ProcessBatch for BrittleBatch {
    type Input = Timed;

    async fn process_batch(&mut self, batch: Batch<'_, Timed>) -> Result {
        batch.each(|input, at| self.handle(input, at))
    }
}

const FUNCTIONS: [&str; 3] = ["brittle", "brittle_key", "brittle_batch"];

/// A key, a second, and a text. The text `?` stands for a record that does not decode.
type Input = (&'static str, i64, String);

struct Outcome {
    /// Keys and values, sorted.
    out: Vec<(Option<String>, String)>,
    /// The node, key and value of each dead letter, sorted.
    letters: Vec<(String, String, Option<String>)>,
    calls: usize,
}

/// Runs two nodes, which are weak to these words.
fn run(functions: [&str; 2], weak_to: [&str; 2], batch_size: usize, inputs: &[Input]) -> Result<Outcome> {
    let ([a, b], [x, y], calls) = (functions, weak_to, Arc::new(AtomicUsize::new(0)));
    let nodes = format!(
        "a: {{ function: {a}, input: in, params: {{ to: {x} }}, outputs: {{ out: mid }} }}, \
         b: {{ function: {b}, input: mid, params: {{ to: {y} }} }}"
    );
    let yaml = spec(&format!("it: {{ limits: {{ batch_size: {batch_size} }}, nodes: {{ {nodes} }} }}"));
    let mut it = Pipeline::builder(&yaml).dead_letters().service("calls", calls.clone()).start()?;
    for (key, second, text) in inputs {
        if text == "?" {
            it.send_record("in", Record { key: Some(key.as_bytes()), value: Some(b"?"), ..Record::default() });
        } else {
            it.say(key, *second, text);
        }
    }
    it.finish()?;
    let mut out: Vec<_> =
        it.take_records("out").into_iter().map(|record| (record.key, record.value.unwrap())).collect();
    let letters = it.take_dead_letters().into_iter().map(|letter| {
        (letter.node, letter.key.unwrap(), letter.value.map(|value| String::from_utf8(value).unwrap().replace('"', "")))
    });
    let mut letters: Vec<_> = letters.collect();
    out.sort();
    letters.sort();
    Ok(Outcome { out, letters, calls: calls.load(Ordering::Relaxed) })
}

fn inputs(rng: &mut Rng, count: i64, bad_percent: u32) -> Vec<Input> {
    let input = |number: i64| {
        let bad = if rng.u32(..100) < bad_percent { ["X", "Y", "?"][rng.usize(..3)] } else { "" };
        let text = if bad == "?" { bad.to_owned() } else { format!("{}{number}{bad}", rng.lowercase()) };
        (["k", "l", "m", "n"][rng.usize(..4)], 1 + number / 3, text)
    };
    (0..count).map(input).collect()
}

#[test]
fn a_run_with_bad_records_gives_their_letters_and_what_a_run_without_them_gives() -> Result {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let functions = [(); 2].map(|()| FUNCTIONS[rng.usize(..3)]);
        let all = inputs(&mut rng, 120, [2, 20, 90][seed as usize % 3]);
        let node =
            |text: &str| [('X', "it.a"), ('Y', "it.b"), ('?', "it")].into_iter().find(|(mark, _)| text.contains(*mark));
        let good: Vec<_> = all.iter().filter(|(.., text)| node(text).is_none()).cloned().collect();
        let letter = |(key, _, text): &Input| Some((node(text)?.1.to_owned(), (*key).to_owned(), Some(text.clone())));
        let mut letters: Vec<_> = all.iter().filter_map(letter).collect();
        letters.sort();

        let outcome = run(functions, ["X", "Y"], [1, 7, 1_000][rng.usize(..3)], &all)?;
        assert_eq!(outcome.letters, letters, "seed {seed}");
        assert_eq!(outcome.out, run(functions, ["X", "Y"], 1_000, &good)?.out, "seed {seed}");
    }
    Ok(())
}

#[test]
fn each_timer_that_fails_gives_one_letter_and_no_output() -> Result {
    for seed in 0..45 {
        let mut rng = Rng::with_seed(seed);
        let functions = [FUNCTIONS[seed as usize % 3], FUNCTIONS[seed as usize / 3 % 3]];
        let mut all = inputs(&mut rng, 90, 0);
        all.iter_mut().for_each(|(key, ..)| *key = ["X", "Y", "k"][rng.usize(..3)]);
        let whole = run(functions, ["Z", "Z"], 1_000, &all)?.out;
        let outcome = run(functions, ["X", "Y"], [1, 7, 1_000][rng.usize(..3)], &all)?;

        let of = |out: &[(Option<String>, String)], wanted: &str, rang: bool| -> Vec<String> {
            let own =
                out.iter().filter(|(key, text)| key.as_deref() == Some(wanted) && text.starts_with("rang") == rang);
            own.map(|(_, text)| text.clone()).collect()
        };
        assert_eq!(of(&outcome.out, "k", true), of(&whole, "k", true), "seed {seed}");
        for (node, key) in [("it.a", "X"), ("it.b", "Y")] {
            assert_eq!(of(&outcome.out, key, false), of(&whole, key, false), "seed {seed}");
            let letters =
                outcome.letters.iter().filter(|letter| **letter == (node.to_owned(), key.to_owned(), None)).count();
            assert!(letters > 0, "seed {seed}");
            assert_eq!(of(&outcome.out, key, true).len() + letters, of(&whole, key, true).len(), "seed {seed}");
        }
        assert!(outcome.letters.iter().all(|(_, key, value)| key != "k" && value.is_none()), "seed {seed}");
    }
    Ok(())
}

#[test]
fn the_work_that_is_done_again_is_a_fixed_share_at_any_rate_of_bad_records() -> Result {
    for function in FUNCTIONS {
        let calls = |percent| {
            let inputs = inputs(&mut Rng::with_seed(1), 6_000, percent);
            run([function; 2], ["X", "Y"], 1_000, &inputs).map(|outcome| outcome.calls)
        };
        let clean = calls(0)?;
        for percent in [1, 10, 50] {
            assert!(calls(percent)? < 2 * clean, "{function}: {} calls at {percent}%, {clean} at 0%", calls(percent)?);
        }
    }
    Ok(())
}

/// Sets a timer, on which it fails for every tenth key, and has a sync hook.
#[function(sync)]
struct HookedAlarm {
    alarm: Timer,
    out: Output<String>,
}

impl Process for HookedAlarm {
    type Input = Timed;

    fn process(&mut self, input: Timed, at: At) -> Result {
        match input {
            Timed::Text(_) => self.alarm.set(at, at.time() + Span::from_secs(1)),
            Timed::Alarm(_) if key(at).ends_with('0') => return Err(at.reject("bad")),
            Timed::Alarm(_) => self.out.emit(at, String::new()),
        }
        Ok(())
    }
}

impl SyncHook for HookedAlarm {
    async fn sync(&mut self, _: At<'_>) -> Result {
        Ok(())
    }
}

#[test]
fn epochs_with_a_sync_hook_commit_in_the_middle_of_a_backlog_of_bad_timers() -> Result {
    let yaml = single("hooked_alarm", "");
    let mut it = Pipeline::builder(&yaml).dead_letters().start()?;
    (0..3_000).for_each(|key| it.say(&key.to_string(), 1, ""));
    it.run()?;
    it.say("later", 100, "");
    it.run_epochs(20)?;
    assert_eq!((it.out().len(), it.take_dead_letters().len()), (2_700, 300));
    Ok(())
}

/// Fails when the key `bad` is visited.
#[function]
struct Inspector {
    seen: State<()>,
    out: Output<String>,
}

#[derive(Input)]
enum Inspected {
    Text(String),
    Visit(Visit),
}

impl Process for Inspector {
    type Input = Inspected;

    fn process(&mut self, input: Inspected, at: At) -> Result {
        match input {
            Inspected::Text(text) => drop((text, self.seen.set(at, ()))),
            Inspected::Visit(_) if key(at) == "bad" => return Err(at.reject("no visitors")),
            Inspected::Visit(_) => self.out.emit(at, key(at).to_owned()),
        }
        Ok(())
    }
}

#[test]
fn a_visit_that_fails_gives_a_letter_and_the_pass_goes_on() -> Result {
    let mut it = Pipeline::builder(&single("inspector", "visit_every: 10s")).dead_letters().start()?;
    ["a", "bad", "c"].into_iter().for_each(|key| it.say(key, 1, ""));
    it.run()?;
    it.advance_clock(Span::from_secs(10))?;
    assert_eq!(it.out(), ["a", "c"]);
    let letters: Vec<_> =
        it.take_dead_letters().into_iter().map(|letter| (letter.key.unwrap(), letter.cause)).collect();
    assert_eq!(letters, [("bad".to_owned(), "visit: no visitors".to_owned())]);
    Ok(())
}
