//! The input that the engine makes for a function that takes ticks.

use potok::Tick;
use potok::prelude::*;
use potok::testing::{Builder, Pipeline, secs};
use serde::Deserialize;

#[derive(Deserialize)]
#[expect(dead_code, reason = "the engine reads them")]
struct Extent {
    count: Option<u64>,
    start: Option<Timestamp>,
    step: Option<Span>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "the engine reads it")]
struct Pace {
    rate: Option<f64>,
}

#[function]
struct Number {
    _extent: Params<Extent>,
    _pace: Dynamic<Pace>,
    out: Output<u64>,
}

impl Process for Number {
    type Input = Tick;

    fn process(&mut self, Tick(number): Tick, at: At) -> Result {
        self.out.emit(at, number);
        Ok(())
    }
}

fn numbering(settings: &str) -> Builder {
    let streams = "streams: { out: { topic: out, format: json } }";
    Pipeline::builder(&format!("{streams}\ncomputations: {{ it: {{ function: number, {settings} }} }}")).partitions(3)
}

fn numbers(it: &mut Pipeline) -> Vec<u64> {
    let mut numbers = it.take("out");
    numbers.sort_unstable();
    numbers
}

#[test]
fn ticks_come_at_a_rate_that_can_change() -> Result {
    let mut it = numbering("dynamic: { rate: 10 }").start()?;
    it.advance_clock(Span::from_secs(3))?;
    assert_eq!(numbers(&mut it), Vec::from_iter(0..30));
    it.set_dynamic("it", "rate: 0")?;
    it.advance_clock(Span::from_secs(60))?;
    it.assert_count("out", 0);
    it.set_dynamic("it", "rate: 3000")?;
    it.advance_clock(Span::from_secs(2))?;
    assert_eq!(numbers(&mut it), Vec::from_iter(30..6_030));
    it.set_dynamic("it", "rate: 0.5")?;
    it.advance_clock(Span::from_secs(6))?;
    assert_eq!(numbers(&mut it), [6_030, 6_031, 6_032]);
    Ok(())
}

#[test]
fn with_neither_a_count_nor_a_rate_there_are_a_thousand_a_second() -> Result {
    let mut it = numbering("").start()?;
    it.advance_clock(Span::from_secs(1))?;
    it.assert_count("out", 1_000);
    Ok(())
}

#[test]
fn a_count_ends_them_and_a_restart_repeats_none() -> Result {
    let mut it = numbering("params: { count: 2500 }").start()?;
    it.run_epochs(1)?;
    it.abort()?;
    it.restart()?;
    it.advance_clock(Span::from_secs(9))?;
    it.restart()?;
    it.run()?;
    assert_eq!(numbers(&mut it), Vec::from_iter(0..2_500));
    Ok(())
}

#[test]
fn a_start_and_a_step_give_their_times() -> Result {
    let mut it = numbering("params: { count: 4, start: 1970-01-01T00:01:00Z, step: 2s }").start()?;
    it.run()?;
    let mut times: Vec<_> = it.take_records::<u64>("out").iter().map(|record| (record.value, record.time)).collect();
    times.sort();
    assert_eq!(times, [0, 1, 2, 3].map(|number| (Some(number), secs(60 + 2 * number as i64))));
    numbering("params: { step: 2s }").assert_invalid("`step` needs a `start`");
    Ok(())
}

#[test]
fn each_is_handled_once_under_faults() -> Result {
    let it = numbering("params: { count: 200, start: 1000 }, dynamic: { rate: 40 }").start()?;
    let simulation = it.simulation().seeds(20).check(|run| {
        let mut numbers: Vec<_> = run.records::<u64>("out").iter().filter_map(|record| record.value).collect();
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..200));
        Ok(())
    });
    assert!(simulation.run()?.faults.len() > 3);
    Ok(())
}
