//! Epochs, hooks, threads, time, timers and visits.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use potok::prelude::*;
use potok::testing::{Builder, Harness, Pipeline, TestRecord, secs};

use super::{complaint, hoard, word_count};
use crate::support::*;

#[test]
fn an_epoch_takes_one_batch_and_crosses_one_repartition() -> Result {
    let mut it = Pipeline::new(&word_count())?;
    it.set_dynamic("split:limits", "batch_size: 2")?;
    ["a", "b", "c", "d", "e"].into_iter().for_each(|word| it.say("", 1, word));
    it.run_epochs(1)?;
    assert_eq!((it.take::<String>("words").len(), it.out().len()), (2, 0));
    it.run_epochs(2)?;
    assert_eq!(it.out(), ["a=1", "b=1", "c=1", "d=1"]);
    it.run_epochs(5)?;
    assert_eq!(it.out(), ["e=1"]);
    Ok(())
}

#[test]
fn the_first_epoch_of_a_function_with_timers_takes_input_too() -> Result {
    let mut it = Pipeline::new(&hoard(""))?;
    it.say("k", 1, "x");
    it.run_epochs(1)?;
    it.assert_state("it.last", [("k", "x")]);
    Ok(())
}

type Diary = Mutex<Vec<String>>;

/// Notes its hooks, and the thread of each message.
#[function(hooks)]
struct Diarist {
    diary: Service<Diary>,
}

impl Hooks for Diarist {
    fn start(&mut self, _: TaskInfo<'_>) -> Result {
        self.diary.lock().unwrap().push("start".to_owned());
        Ok(())
    }

    fn stop(&mut self, _: TaskInfo<'_>) {
        self.diary.lock().unwrap().push("stop".to_owned());
    }
}

impl Process for Diarist {
    type Input = String;

    fn process(&mut self, _: String, _: At) -> Result {
        self.diary.lock().unwrap().push(format!("{:?}", std::thread::current().id()));
        Ok(())
    }
}

/// What is noted in one epoch with a message in each of so many partitions.
fn diary(partitions: u32, options: fn(Builder) -> Builder) -> Result<Vec<String>> {
    let diary = Arc::<Diary>::default();
    let mut it = Harness::<Diarist>::with("", |builder| {
        options(builder).partitions(partitions).service("diary", diary.clone())
    })?;
    it.send_all("in-input", (0..partitions).map(|partition| TestRecord::new("").partition(partition)));
    it.run_epochs(1)?;
    drop(it);
    Ok(diary.lock().unwrap().clone())
}

#[test]
fn hooks_can_be_left_out() -> Result {
    let here = format!("{:?}", std::thread::current().id());
    assert_eq!(diary(1, |builder| builder)?, ["start", &here, "stop"]);
    assert_eq!(diary(1, Builder::without_hooks)?, [here]);
    Ok(())
}

#[test]
fn partitions_are_shared_among_threads() -> Result {
    for (partitions, threads) in [(4, 3), (2, 2)] {
        let noted = diary(partitions, |builder| builder.threads(3).without_hooks())?;
        assert_eq!((noted.len(), HashSet::<_>::from_iter(&noted).len()), (partitions as usize, threads));
    }
    Ok(())
}

#[test]
fn threads_do_not_change_the_output() -> Result {
    let output = |threads| -> Result<Vec<String>> {
        let mut it = Pipeline::builder(&word_count()).partitions(5).threads(threads).start()?;
        (0..200).for_each(|line| it.say(&line.to_string(), 1, &format!("{} {}", line % 7, line % 11)));
        Ok(it.ran())
    };
    assert_eq!(output(1)?.len(), 400);
    assert_eq!(output(4)?, output(1)?);
    Ok(())
}

#[test]
fn the_clock_starts_and_goes_where_it_is_put() -> Result {
    let mut it = Pipeline::builder(&hoard("timers: { alarm: wall_clock }")).clock(secs(100)).start()?;
    it.send("in", "k", "x".to_owned());
    it.set_clock(secs(109))?;
    assert_eq!((it.now(), it.out().len()), (secs(109), 0));
    it.advance_clock(Span::from_secs(1))?;
    assert_eq!(it.out(), ["k rang at 110"]);
    Ok(())
}

#[derive(Input)]
enum Sides {
    Left(()),
    Right(()),
    Alarm(Fired),
}

/// Tells when both sides have passed ten seconds.
#[function]
struct AwaitBoth {
    alarm: Timer,
    out: Output<Timestamp>,
}

impl Process for AwaitBoth {
    type Input = Sides;

    fn process(&mut self, input: Sides, at: At) -> Result {
        match input {
            Sides::Left(()) | Sides::Right(()) => self.alarm.set(at, secs(10)),
            Sides::Alarm(Fired { due }) => self.out.emit(at, due),
        }
        Ok(())
    }
}

#[test]
fn one_streams_watermark_moves_alone() -> Result {
    let mut it = Harness::<AwaitBoth>::new("")?;
    it.send_all("in-left", [TestRecord::bytes([0xc0]).key("k").time(secs(1))]);
    it.advance_watermark_of("in-left", secs(60))?;
    it.assert_timers("await_both.alarm", [("k", secs(10))]);
    it.advance_watermark_of("in-right", secs(60))?;
    it.assert_values("out", [secs(10)]);
    assert!(complaint(|| drop(it.advance_watermark_of("out", secs(1)))).contains("no input stream `out`"));
    Ok(())
}

#[test]
fn the_last_timers_fire_and_each_key_is_visited_once_while_the_clock_stands() -> Result {
    let mut it = Pipeline::builder(&hoard("")).partitions(2).start()?;
    let start = it.now();
    (0..2_500).for_each(|key| it.say(&key.to_string(), 1, "x"));
    for _ in 0..2 {
        it.visit()?;
        let visits = it.out();
        assert_eq!((visits.len(), HashSet::<_>::from_iter(&visits).len()), (2_500, 2_500));
    }
    assert_eq!((it.ran().len(), it.now()), (0, start));
    it.finish()?;
    it.assert_count("out", 2_500);
    it.assert_empty("it.alarm");
    Ok(())
}

#[test]
fn state_that_is_too_large_is_found_as_a_bad_record_in_one_run() -> Result {
    let mut it = Pipeline::builder(&hoard("")).dead_letters().start()?;
    ["a", &"b".repeat(2 << 20), "c"].into_iter().for_each(|text| it.say("k", 1, text));
    it.run()?;
    it.assert_dead_letters([(TestRecord::any().parents(["in#1"]), "max.message.bytes")]);
    it.assert_state("it.all", [("k", ["a", "c"])]);

    let mut it = Pipeline::new(&hoard(""))?;
    it.say("k", 1, &"b".repeat(2 << 20));
    assert!(failure(it.run()).contains("offset 0") && !it.is_retrying());
    Ok(())
}
