//! What a function receives, reads and emits.

use std::sync::{Arc, Mutex};

use potok::Headers;
use potok::prelude::*;
use potok::testing::{Harness, Measurement, Pipeline, Record, secs};

use crate::support::*;

#[function]
struct Grouped {
    out: Output<String>,
}

impl ProcessKey for Grouped {
    type Input = String;

    fn process_key(&mut self, inputs: Batch<'_, String>, all: At) -> Result {
        self.out.emit(all, inputs.map(|(text, _)| text).collect::<Vec<_>>().join("+"));
        Ok(())
    }
}

fn keys_and_times(pipeline: &mut Pipeline) -> Vec<String> {
    let records = pipeline.take_records::<String>("out").into_iter();
    records.map(|r| format!("{} {} {}", r.key.unwrap(), shown(r.time), r.value.as_deref().unwrap_or("none"))).collect()
}

#[test]
fn a_function_per_message_keeps_each_keys_order_at_any_batch_size() -> Result {
    for size in [1, 2, 1_000] {
        let mut it = Pipeline::new(&single("count", &format!("limits: {{ batch_size: {size} }}")))?;
        ["a", "b", "a", "a", "b"].into_iter().for_each(|key| it.say(key, 1, ""));
        assert_eq!(it.ran(), ["a=1", "b=1", "a=2", "a=3", "b=2"]);
    }
    Ok(())
}

#[test]
fn a_function_per_key_gets_a_keys_messages_together_with_their_earliest_time() -> Result {
    let mut it = Pipeline::new(&single("grouped", ""))?;
    [("a", 7, "1"), ("b", 5, "2"), ("a", 3, "3")].into_iter().for_each(|(key, time, text)| it.say(key, time, text));
    it.run()?;
    assert_eq!(keys_and_times(&mut it), ["a 3 1+3", "b 5 2"]);
    Ok(())
}

#[function]
struct Whole {
    out: Output<String>,
}

impl ProcessBatch for Whole {
    type Input = String;

    async fn process_batch(&mut self, batch: Batch<'_, String>) -> Result {
        let size = batch.len();
        let size = tokio::spawn(async move { size }).await?;
        batch.each(|text, at| {
            self.out.emit(at, format!("{text} of {size}"));
            Ok(())
        })
    }
}

#[test]
fn a_batch_function_awaits_once_and_can_fall_back_on_each_message() -> Result {
    let mut it = Pipeline::new(&single("whole", "limits: { batch_size: 2 }"))?;
    [("a", "x"), ("b", "y"), ("a", "z")].into_iter().for_each(|(key, text)| it.say(key, 1, text));
    assert_eq!(it.ran(), ["x of 2", "y of 2", "z of 1"]);
    Ok(())
}

#[derive(Input)]
enum Mixed {
    Word(String),
    Number(u32),
}

#[function]
struct Sort {
    words: Output<String>,
    numbers: Output<u32>,
}

impl Process for Sort {
    type Input = Mixed;

    fn process(&mut self, input: Mixed, at: At) -> Result {
        match input {
            Mixed::Word(word) => self.words.emit(at, word),
            Mixed::Number(number) => self.numbers.emit(at.with_time(secs(99)), number),
        }
        Ok(())
    }
}

#[test]
fn inputs_and_outputs_are_typed_and_an_output_can_have_its_own_time() -> Result {
    let mut sort = Harness::<Sort>::new("")?;
    sort.send("a", secs(1), Mixed::Word("x".to_owned()));
    sort.send("a", secs(2), Mixed::Number(7));
    sort.run()?;
    assert_eq!(sort.take(|f| &f.words), ["x"]);
    let numbers = sort.take_records::<u32>("numbers");
    assert_eq!(numbers.iter().map(|r| (r.value, r.time)).collect::<Vec<_>>(), [(Some(7), secs(99))]);
    Ok(())
}

#[function]
struct Describe {
    out: Output<String>,
}

impl Process for Describe {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let (source, task) = (at.source().unwrap(), at.task());
        let facts = [
            format!("key {} time {} now {}", key(at), shown(at.time()), shown(at.now())),
            format!("{}/{}@{} epoch {}", source.topic, source.partition, source.offset, at.epoch()),
            format!("{} {} {}", task.computation, task.node, task.partition),
            format!("{:?} {:?}", at.watermark_of("input").map(shown), at.watermark_of("other")),
        ];
        facts.into_iter().for_each(|fact| self.out.emit(at, fact));
        Ok(())
    }
}

#[test]
fn a_function_reads_where_and_when_it_is() -> Result {
    let yaml = spec_with("disorder: 2s", "", "graph: { nodes: { node: { function: describe, input: in } } }");
    let mut it = Pipeline::builder(&yaml).partitions(15).start()?;
    it.say("TT0124", 5, "");
    it.ran();
    it.restart()?;
    it.say("TT0124", 9, "");
    assert_eq!(it.ran(), ["key TT0124 time 9 now 1893456000", "in/10@1 epoch 2", "graph node 10", "Some(\"7\") None"]);
    Ok(())
}

#[function]
struct Relabel {
    out: Output<String>,
}

impl Process for Relabel {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let old = String::from_utf8(at.headers().get("set").unwrap().to_vec())?;
        self.out.emit_with(at, old, Emit::new().header("set", "new").without_header("drop"));
        Ok(())
    }
}

#[test]
fn headers_are_inherited_set_and_dropped_and_cross_a_repartition() -> Result {
    let mut it = Pipeline::new(&spec(
        "one: { function: relabel, input: in, outputs: { out: mid } }
         two: { function: split, input: mid, key: . }",
    ))?;
    let mut headers = Vec::new();
    for name in ["keep", "set", "drop"] {
        Headers::append(&mut headers, name.as_bytes(), Some(b"old"));
    }
    let headers = Headers::from_bytes(&headers);
    it.send_record("in", Record { key: Some(b"a"), value: Some(b"\"\""), headers, timestamp: 1 });
    it.run()?;
    let [record] = &it.take_records::<String>("out")[..] else { panic!("one record comes out") };
    assert_eq!((record.key.as_deref(), record.value.as_deref()), (Some("old"), Some("old")));
    assert_eq!(record.headers, [("keep".into(), "old".into()), ("set".into(), "new".into())]);
    Ok(())
}

#[test]
fn a_tombstone_keeps_its_key_and_time_across_repartitions() -> Result {
    let mut it = Pipeline::new(&spec(
        "one: { function: pass, input: in, key: ., outputs: { out: mid } }
         two: { function: pass, input: mid, key: . }",
    ))?;
    it.say("a", 3, "x");
    it.send_at("in", "a", secs(4), None::<String>);
    it.run()?;
    assert_eq!(keys_and_times(&mut it), ["x 3 x", "a 4 none"]);
    Ok(())
}

#[test]
fn a_tombstone_is_passed_over_unless_the_input_is_an_option() -> Result {
    let mut it = Pipeline::new(&single("count", ""))?;
    it.send("in", "a", None::<String>);
    it.say("a", 1, "");
    assert_eq!(it.ran(), ["a=1"]);
    Ok(())
}

#[function(hooks)]
struct Hooked {
    log: Service<Mutex<Vec<String>>>,
}

impl Hooks for Hooked {
    fn start(&mut self, task: TaskInfo<'_>) -> Result {
        self.log.lock().unwrap().push(format!("start {}", task.partition));
        Ok(())
    }

    fn stop(&mut self, task: TaskInfo<'_>) {
        self.log.lock().unwrap().push(format!("stop {}", task.partition));
    }
}

impl Process for Hooked {
    type Input = String;

    fn process(&mut self, _: String, _: At) -> Result {
        Ok(())
    }
}

#[test]
fn hooks_run_once_for_each_task() -> Result {
    let log = Arc::new(Mutex::new(Vec::<String>::new()));
    let mut it = Harness::<Hooked>::with("", |builder| builder.partitions(2).service("log", log.clone()))?;
    it.send("a", secs(1), String::new());
    it.abort()?;
    it.run()?;
    it.run()?;
    drop(it);
    assert_eq!(*log.lock().unwrap(), ["start 0", "start 1", "stop 0", "stop 1"]);
    Ok(())
}

#[function]
struct Measure {
    seen: Counter,
    last: Gauge,
}

impl Process for Measure {
    type Input = u32;

    fn process(&mut self, number: u32, at: At) -> Result {
        self.seen.add(1);
        self.last.set(number.into());
        if number == 0 { Err(at.reject("zero")) } else { Ok(()) }
    }
}

#[test]
fn metrics_count_only_committed_work() -> Result {
    let mut it = Harness::<Measure>::new("")?;
    [5, 7].into_iter().for_each(|number| it.send("a", secs(1), number));
    it.abort()?;
    assert_eq!(it.metric("measure", "seen"), None);
    it.send("a", secs(1), 0);
    assert!(it.run().is_err());
    assert_eq!(it.metric("measure", "seen"), Some(Measurement::Count(2)));
    assert_eq!(it.metric("measure", "last"), Some(Measurement::Level(7.0)));
    Ok(())
}
