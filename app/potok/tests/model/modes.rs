//! What each mode allows, and where topics appear.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use potok::prelude::*;
use potok::testing::{Measurement, Pipeline, secs};

use crate::support::*;

fn repartitions(pipeline: &Pipeline) -> Vec<String> {
    pipeline.topics().into_iter().filter(|topic| topic.contains("repartition")).collect()
}

#[test]
fn a_mode_refuses_a_function_that_needs_what_it_lacks() {
    let delay = "params: { by: 1s }";
    for (mode, function, settings, lacks) in [
        ("source", "count", "", "state"),
        ("ordered_source", "delay", delay, "timers or visits"),
        ("source", "grouped", "", "grouping by key"),
        ("source", "flush", "", "sync hook"),
        ("swift", "flush", "", "sync hook"),
    ] {
        let message = format!("5: mode `{mode}` has no {lacks}, which function `{function}` needs");
        assert_eq!(
            refusal(&single(function, &format!("mode: {mode}, {settings}"))),
            [&message, "use `mode: transform`"]
        );
    }
}

#[test]
fn a_source_reads_one_topic() {
    let yaml = spec(
        "one: { function: split, input: in, outputs: { out: mid } }
         two: { function: split, input: mid, mode: source }",
    );
    assert_eq!(refusal(&yaml)[0], "6: mode `source` reads one topic, under the keys that it has");
}

#[test]
fn a_stateless_function_takes_records_without_a_key_in_any_mode() -> Result {
    for mode in ["transform", "swift", "source", "ordered_source"] {
        let mut it = Pipeline::new(&single("split", &format!("mode: {mode}")))?;
        it.say_keyless("x y");
        assert_eq!(it.ran(), ["x", "y"]);
    }
    Ok(())
}

#[test]
fn swift_and_source_cost_a_topic_only_where_the_key_changes() -> Result {
    let (stored, same_key, new_key) = (&["test.repartition.two.mid"][..], ["a=1", "a=2"], ["x=1", "y=1"]);
    for (mode, key, topics, expected) in [
        ("swift", "", &[][..], same_key),
        ("source", "", &[], same_key),
        ("source", "key: .", stored, new_key),
        ("transform", "", stored, same_key),
        ("ordered_source", "", stored, same_key),
    ] {
        let mut it = Pipeline::new(&spec(&format!(
            "one: {{ function: split, input: in, mode: {mode}, outputs: {{ out: mid }} }}
             two: {{ function: count, input: mid, {key} }}"
        )))?;
        assert_eq!(repartitions(&it), topics);
        it.say("a", 1, "x y");
        assert_eq!(it.ran(), expected);
    }
    Ok(())
}

#[test]
fn an_ordered_source_keeps_one_state_for_its_partition() -> Result {
    let mut it = Pipeline::new(&single("count", "mode: ordered_source"))?;
    it.say("a", 1, "");
    it.say_keyless("");
    assert_eq!(it.ran(), ["a=1", "-=2"]);
    it.restart()?;
    it.say("b", 1, "");
    assert_eq!(it.ran(), ["b=3"]);
    assert_eq!(it.inspect("it", "any", |f: &mut Count, at| f.total.get(at).copied()), Some(3));
    Ok(())
}

#[test]
fn a_swift_output_has_several_origins_only_with_merge() -> Result {
    let start = |settings| {
        let mut it = Pipeline::new(&single("grouped", settings)).unwrap();
        ["x", "y"].into_iter().for_each(|text| it.say("a", 1, text));
        it
    };
    let cause = "output `out`: a swift output has one origin unless it has `merge: true`";
    let message = format!("`it` failed at topic in partition 0 offset 0, key \"a\": {cause}");
    assert_eq!(failure(start("mode: swift").run()), message);
    assert_eq!(start("mode: swift, outputs: { out: { stream: out, merge: true } }").ran(), ["x+y"]);
    Ok(())
}

#[test]
fn a_timer_in_swift_is_never_a_parent() -> Result {
    let mut it = Pipeline::new(&single("delay", "mode: swift, params: { by: 1s }"))?;
    it.say("a", 1, "x");
    let cause =
        "output `out`: its parent is not one that `depends_on` permits; in `swift`, timers and visits never are";
    assert_eq!(
        failure(it.finish()),
        format!("`it` failed at partition 0, key \"a\": timer `alarm` due at 2000: {cause}")
    );
    Ok(())
}

/// Emits a number of seconds with that event time. With a `!` after it, it is not distributed.
#[function]
struct Stamp {
    out: Output<String>,
}

impl Process for Stamp {
    type Input = String;

    fn process(&mut self, text: String, at: At) -> Result {
        let at = at.with_time(secs(text.trim_end_matches('!').parse()?));
        let options = if text.ends_with('!') { Emit::new().undistributed() } else { Emit::new() };
        self.out.emit_with(at, text, options);
        Ok(())
    }
}

#[test]
fn a_source_sets_event_time_and_an_undistributed_message_only_moves_the_watermark() -> Result {
    for key in ["", "key: ."] {
        let computations = format!(
            "one: {{ function: stamp, input: in, mode: source, outputs: {{ out: mid }} }}
             two: {{ function: probe, input: mid, {key} }}"
        );
        let mut it = Pipeline::new(&spec_with("", "mid: { disorder: 2s }", &computations))?;
        ["10", "50!", "20", "30!", "60"].into_iter().for_each(|text| it.say("a", 1_000, text));
        assert_eq!(it.ran(), ["10 time 10 mark ?", "20 time 20 mark 48 late", "60 time 60 mark 48"]);
        assert_eq!(it.metric("one/in", "late_messages"), Some(Measurement::Count(1)));
    }
    Ok(())
}

/// Passes messages on, and ends each epoch with a note.
#[function(sync)]
struct Flush {
    up: Service<AtomicBool>,
    out: Output<String>,
}

impl Process for Flush {
    type Input = String;

    fn process(&mut self, text: String, at: At) -> Result {
        self.out.emit(at, text);
        Ok(())
    }
}

impl SyncHook for Flush {
    async fn sync(&mut self, at: At<'_>) -> Result {
        self.out.emit(at, format!("epoch {} key {}", at.epoch(), key(at)));
        if self.up.load(Ordering::Relaxed) { Ok(()) } else { Err(Error::retry("down")) }
    }
}

#[test]
fn the_sync_hook_ends_each_epoch_and_its_failure_fails_the_epoch() -> Result {
    for mode in ["mode: transform", "mode: ordered_source"] {
        let up = Arc::new(AtomicBool::new(false));
        let mut it = Pipeline::builder(&single("flush", mode)).service("up", up.clone()).start()?;
        ["x", "y"].into_iter().for_each(|text| it.say("a", 1, text));
        assert_eq!(failure(it.run()), "`it` failed at partition 0: down");
        assert_eq!(it.out(), NOTHING);
        up.store(true, Ordering::Relaxed);
        assert_eq!(it.ran(), ["x", "y", "epoch 1 key -"]);
        assert_eq!(it.ran(), NOTHING);
        it.say("a", 1, "z");
        assert_eq!(it.ran(), ["z", "epoch 2 key -"]);
    }
    Ok(())
}
