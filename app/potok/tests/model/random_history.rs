//! A disordered history gives one result, however it is cut into batches and commits.

use std::collections::BTreeMap;

use fastrand::Rng;
use potok::prelude::*;
use potok::testing::{Pipeline, secs};

use crate::support::*;

/// Counts each key's messages in windows of ten seconds, and tells of those that are late.
#[function]
struct Windows {
    counts: MapState<Timestamp, u32>,
    alarm: Timer,
    out: Output<String>,
}

impl Process for Windows {
    type Input = Timed;

    fn process(&mut self, input: Timed, at: At) -> Result {
        match input {
            Timed::Text(_) if at.is_late() => self.out.emit(at, format!("{} late {}", key(at), shown(at.time()))),
            Timed::Text(_) => {
                let end = secs(window_end(at.time().millis() / 1_000));
                *self.counts.entry(at, &end) += 1;
                self.alarm.set(at, end);
            }
            Timed::Alarm(Fired { due }) => {
                let count = self.counts.remove(at, &due).unwrap();
                self.out.emit(at, format!("{} until {}: {count}", key(at), shown(due)));
            }
        }
        Ok(())
    }
}

fn window_end(second: i64) -> i64 {
    second / 10 * 10 + 10
}

/// What [`Windows`] emits for these counts by key and window, sorted.
fn totals(counts: &BTreeMap<(&String, i64), u32>) -> Vec<String> {
    let mut lines: Vec<_> = counts.iter().map(|((key, end), count)| format!("{key} until {end}: {count}")).collect();
    lines.sort();
    lines
}

/// Each message's key, second and text.
type History = Vec<(String, i64, String)>;

fn history(rng: &mut Rng, disorder: i64) -> History {
    let mut now = 100;
    let message = |_| {
        now += if rng.u8(..30) == 0 { 40 } else { rng.i64(0..2) };
        (format!("k{}", rng.u8(..8)), now - rng.i64(0..=disorder), format!("w{}", rng.u8(..3)))
    };
    (0..300).map(message).collect()
}

const DELAY: &str = "a: { function: delay, input: in, params: { by: 3s }, outputs: { out: mid }";

/// The sorted output. With `upset`, the history is cut at random by commits, aborts and restarts.
fn replay(computations: &str, partitions: u32, history: &History, mut upset: Option<&mut Rng>) -> Result<Vec<String>> {
    let size = upset.as_mut().map_or(1_000, |rng| [1, 2, 7, 1_000][rng.usize(..4)]);
    let computations = computations.replace("LIMITS", &format!("limits: {{ batch_size: {size} }}"));
    let builder = Pipeline::builder(&spec_with("disorder: 5s", "", &computations)).partitions(partitions);
    let mut it =
        if upset.as_mut().is_some_and(|rng| rng.bool()) { builder.without_cache() } else { builder }.start()?;
    for (key, second, text) in history {
        it.say(key, *second, text);
        match upset.as_mut().map(|rng| rng.u8(..30)) {
            Some(0..=4) => it.run()?,
            Some(5) => it.abort()?,
            Some(6) => it.restart()?,
            _ => {}
        }
    }
    it.finish()?;
    let mut out = it.out();
    out.sort();
    Ok(out)
}

#[test]
fn late_messages_and_timers_in_two_nodes_give_one_result() -> Result {
    let graph = format!("it: {{ LIMITS, nodes: {{ {DELAY} }}, b: {{ function: windows, input: mid }} }} }}");
    let stored = format!("{DELAY}, LIMITS }}\nb: {{ function: windows, input: mid, LIMITS }}");
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let history = history(&mut rng, 15);
        let expected = replay(&graph, 1, &history, None)?;
        assert!(expected.iter().any(|line| line.contains("late")), "seed {seed}");
        for computations in [&graph, &stored] {
            assert_eq!(replay(computations, 1, &history, Some(&mut rng))?, expected, "seed {seed}: {computations}");
        }
    }
    Ok(())
}

#[test]
fn windows_behind_a_repartition_count_every_message_that_is_within_the_disorder() -> Result {
    let computations = format!("{DELAY}, LIMITS }}\nb: {{ function: windows, input: mid, key: ., LIMITS }}");
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let (history, mut counts) = (history(&mut rng, 5), BTreeMap::new());
        for (_, second, text) in &history {
            *counts.entry((text, window_end(second + 3))).or_default() += 1;
        }
        let expected = totals(&counts);
        assert_eq!(replay(&computations, 3, &history, None)?, expected, "seed {seed}");
        assert_eq!(replay(&computations, 3, &history, Some(&mut rng))?, expected, "seed {seed}");
    }
    Ok(())
}

#[test]
fn delayed_timers_between_other_timers_make_nothing_late() -> Result {
    let nodes = [
        &format!("{DELAY} }}"),
        "b: { function: delay, input: mid, params: { by: 1s }, timers: { alarm: { watch: { text: 4s } } }, outputs: { out: slow } }",
        "c: { function: gather, inputs: { made: slow, original: mid }, outputs: { out: both } }",
        "d: { function: windows, input: both }",
    ];
    let graph = format!("it: {{ LIMITS, nodes: {{ {} }} }}", nodes.join(", "));
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let (history, mut counts) = (history(&mut rng, 5), BTreeMap::new());
        for (key, second, _) in &history {
            [3, 4].into_iter().for_each(|by| *counts.entry((key, window_end(second + by))).or_default() += 1);
        }
        for computations in [&graph, &nodes.join("\n")] {
            assert_eq!(
                replay(computations, 1, &history, Some(&mut rng))?,
                totals(&counts),
                "seed {seed}: {computations}"
            );
        }
    }
    Ok(())
}

/// Emits an empty message three seconds after each message.
macro_rules! echo {
    ($function:ident) => {
        #[function]
        struct $function {
            held: MapState<Timestamp, u32>,
            alarm: Timer,
            out: Output<String>,
        }

        impl $function {
            fn handle(&mut self, input: Timed, at: At) -> Result {
                match input {
                    Timed::Text(_) => {
                        let due = at.time() + Span::from_secs(3);
                        *self.held.entry(at, &due) += 1;
                        self.alarm.set(at, due);
                    }
                    Timed::Alarm(Fired { due }) => {
                        (0..self.held.remove(at, &due).unwrap_or(0)).for_each(|_| self.out.emit(at, String::new()));
                    }
                }
                Ok(())
            }
        }
    };
}
echo!(EchoKey);
echo!(EchoBatch);

impl ProcessKey for EchoKey {
    type Input = Timed;

    fn process_key(&mut self, inputs: Batch<'_, Timed>, _: At) -> Result {
        inputs.each(|input, at| self.handle(input, at))
    }
}

impl ProcessBatch for EchoBatch {
    type Input = Timed;

    async fn process_batch(&mut self, batch: Batch<'_, Timed>) -> Result {
        batch.each(|input, at| self.handle(input, at))
    }
}

#[test]
fn the_timers_of_groups_and_whole_batches_make_nothing_late() -> Result {
    for (seed, function) in (0..40).zip(["echo_key", "echo_batch"].into_iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let (history, mut counts) = (history(&mut rng, 5), BTreeMap::new());
        for (key, second, _) in &history {
            *counts.entry((key, window_end(second + 3))).or_default() += 1;
        }
        let (a, b) = (
            format!("a: {{ function: {function}, input: in, outputs: {{ out: mid }}"),
            "b: { function: windows, input: mid }",
        );
        for computations in [format!("it: {{ LIMITS, nodes: {{ {a} }}, {b} }} }}"), format!("{a}, LIMITS }}\n{b}")] {
            let out = replay(&computations, 1, &history, Some(&mut rng))?;
            assert_eq!(out, totals(&counts), "seed {seed}: {computations}");
        }
    }
    Ok(())
}
