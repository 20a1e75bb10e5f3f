//! Joined state.

use potok::prelude::*;
use potok::testing::Pipeline;

use crate::support::*;

/// Tells what is joined under the key that the text names.
#[function]
struct Find {
    joined: Lookup<u64>,
    out: Output<String>,
}

impl Process for Find {
    type Input = String;

    fn process(&mut self, key: String, at: At) -> Result {
        let found = self.joined.get_by(at, key);
        self.out.emit(at, format!("{found:?}"));
        Ok(())
    }
}

fn joining(lookup: &str) -> Pipeline {
    let computation = format!("it: {{ function: find, input: in, lookups: {{ joined: {{ {lookup} }} }} }}");
    let yaml = spec_with("", "table: { topic: table, format: json }", &computation);
    Pipeline::builder(&yaml).partitions(3).start().unwrap()
}

fn find(it: &mut Pipeline, key: &str, other: &str) -> String {
    it.say(key, 1, other);
    it.ran().concat()
}

#[test]
fn a_lookup_is_caught_up_first_and_then_follows_its_topic_and_its_tombstones() {
    let mut it = joining("stream: table");
    it.say("a", 1, "a");
    it.send("table", "a", 1);
    assert_eq!(it.ran(), ["Some(1)"]);
    it.send("table", "a", 2);
    assert_eq!(find(&mut it, "a", "a"), "Some(2)");
    it.send("table", "a", None::<u64>);
    assert_eq!(find(&mut it, "a", "a"), "None");
}

#[test]
fn only_a_replicated_lookup_is_read_by_another_key() {
    let mut it = joining("stream: table, replicated: true");
    it.send("table", "b", 1);
    assert_eq!(find(&mut it, "a", "b"), "Some(1)");
    let mut it = joining("stream: table");
    it.say("a", 1, "b");
    let message = failure(it.run());
    assert!(message.ends_with("is read by another key than the message's; set `replicated: true`"), "{message}");
}

/// `counter` counts the messages of `counted`, and `it` looks its state up.
fn counted(streams: &str, state: &str, lookup: &str) -> Pipeline {
    let computations = format!(
        "counter: {{ function: count, input: counted, outputs: {{ out: null }}, state: {{ total: {{ {state} }} }} }}
         it: {{ function: find, input: in, lookups: {{ joined: {{ {lookup} }} }} }}"
    );
    let streams = format!("counted: {{ topic: counted, format: json }}\n{streams}");
    let mut it = Pipeline::new(&spec_with("", &streams, &computations)).unwrap();
    (0..2).for_each(|_| it.send_at("counted", "a", Timestamp::from_secs(1), String::new()));
    it.run().unwrap();
    it
}

#[test]
fn a_lookup_reads_another_computations_state_until_it_expires() -> Result {
    let mut it = counted("", "ttl: 10s", "state: counter.total");
    assert_eq!(find(&mut it, "a", "a"), "Some(2)");
    it.advance_clock(Span::from_secs(10))?;
    assert_eq!(find(&mut it, "a", "a"), "None");
    Ok(())
}

#[test]
fn a_lookup_of_external_state_expires_it_on_its_owners_clock() {
    for lookup in ["state: counter.total", "stream: totals"] {
        let mut it =
            counted("totals: { topic: totals, format: json }", "ttl: 10s, clock: event_time, stream: totals", lookup);
        assert_eq!(find(&mut it, "a", "a"), "Some(2)", "{lookup}");
        it.say("a", 11, "a");
        assert_eq!(it.ran(), ["None"], "{lookup}");
    }
}
