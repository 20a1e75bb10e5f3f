//! What each output stems from.

use potok::prelude::*;
use potok::testing::{Pipeline, TestRecord, secs};

use super::{hoard, word_count};
use crate::support::*;

fn from<const N: usize>(parents: [&str; N]) -> TestRecord {
    TestRecord::any().parents(parents)
}

/// Joins a key's texts, and then emits the last alone. Its sync hook says that it ran.
#[function(sync)]
struct Bundle {
    out: Output<String>,
}

impl ProcessKey for Bundle {
    type Input = String;

    fn process_key(&mut self, inputs: Batch<'_, String>, all: At) -> Result {
        let (texts, ats): (Vec<_>, Vec<_>) = inputs.unzip();
        self.out.emit_with(all, texts.join(" "), Emit::new().header("bundled", "yes"));
        self.out.emit(ats[ats.len() - 1], texts[texts.len() - 1].clone());
        Ok(())
    }
}

impl SyncHook for Bundle {
    async fn sync(&mut self, at: At<'_>) -> Result {
        self.out.emit(at, "synced".to_owned());
        Ok(())
    }
}

/// Joins a key's texts.
#[function]
struct Concatenate {
    out: Output<String>,
}

impl ProcessKey for Concatenate {
    type Input = String;

    fn process_key(&mut self, inputs: Batch<'_, String>, all: At) -> Result {
        let texts: Vec<_> = inputs.map(|(text, _)| text).collect();
        self.out.emit_with(all, texts.join(" "), Emit::new().header(all.task().node, "passed"));
        Ok(())
    }
}

#[test]
fn a_merged_output_has_every_parent_and_its_sibling_only_its_own() -> Result {
    let mut it = Pipeline::new(&single("bundle", ""))?;
    ["a", "b", "a", "a"].into_iter().for_each(|key| it.say(key, 1, key));
    it.run()?;
    let wanted = [from(["in#0", "in#2", "in#3"]), from(["in#3"]), from(["in#1"]), from(["in#1"]), from(["sync it"])];
    it.assert_records("out", wanted);
    Ok(())
}

#[test]
fn merged_parents_and_headers_pass_through_a_graph() -> Result {
    let nodes = "nodes:
                   a: { function: concatenate, input: in, outputs: { out: joined } }
                   b: { function: split, input: joined, outputs: { out: apart } }
                   c: { function: concatenate, input: apart }";
    let mut it = Pipeline::graph(&format!("                 {nodes}")).start()?;
    it.send_all("in", [TestRecord::new("x").key("k").header("own", "1"), TestRecord::new("y").key("k")]);
    it.run()?;
    let both = from(["in#0", "in#1"]).key("k").header("own", "1").header("a", "passed");
    it.assert_records("apart", [both.clone(), both.clone()]);
    it.assert_records("out", [both.header("c", "passed")]);
    Ok(())
}

#[test]
fn timers_and_visits_are_parents() -> Result {
    let mut it = Pipeline::new(&hoard(""))?;
    it.say("k", 1, "x");
    it.advance_watermark(secs(60))?;
    it.visit()?;
    it.assert_records("out", [from(["timer it.alarm"]), from(["visit it"])]);
    Ok(())
}

#[test]
fn parents_are_followed_through_a_repartition_whatever_the_epochs() -> Result {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut it =
            Pipeline::builder(&word_count()).partitions(random.u32(1..5)).threads(random.usize(1..3)).start()?;
        let mut words = 0;
        for line in 0..40 {
            // Some lines are long enough to fill several packs.
            let (count, width) = (random.usize(1..6), [1, 1, 1, 20_000][random.usize(..4)]);
            let text: Vec<_> = (0..count).map(|word| format!("{line}/{}", word.to_string().repeat(width))).collect();
            it.say(&random.u8(..).to_string(), 1, &text.join(" "));
            words += count;
            match random.u8(..10) {
                0 => it.run()?,
                1 => it.abort()?,
                2 => it.restart()?,
                3 => it.run_epochs(1)?,
                _ => {}
            }
        }
        it.run()?;
        let records = it.take_records::<String>("out");
        assert_eq!(records.len(), words, "seed {seed}");
        for record in records {
            let line = record.value.as_ref().unwrap().split_once('/').unwrap().0;
            assert_eq!(record.parents, [format!("in#{line}")], "seed {seed}");
        }
    }
    Ok(())
}
