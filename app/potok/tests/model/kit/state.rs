//! Seeding and asserting state and timers.

use std::collections::BTreeMap;

use potok::prelude::*;
use potok::testing::{Pipeline, secs};

use super::{complaint, hoard};
use crate::support::*;

#[test]
fn every_kind_of_state_is_compared_whole() -> Result {
    let mut it = Pipeline::builder(&hoard("")).partitions(3).start()?;
    it.assert_empty("it.all");
    [("b", "x"), ("a", "yy"), ("a", "z")].into_iter().for_each(|(key, text)| it.say(key, 1, text));
    it.run()?;
    it.assert_state("it.last", [("b", Some("x")), ("a", Some("z")), ("c", None)]);
    it.assert_state("it.all", [("a", vec!["yy", "z"]), ("b", vec!["x"])]);
    it.assert_state("it.lengths", [("a", BTreeMap::from([(-2, "yy"), (-1, "z")])), ("b", BTreeMap::from([(-1, "x")]))]);
    assert_eq!(
        complaint(|| it.assert_state("it.last", [("a", "y")])),
        r#"the state `it.last` differs (- wanted, + got):
- {"key":"a","value":"y"}
+ {"key":"a","value":"z"}
+ {"key":"b","value":"x"}"#
    );
    assert!(complaint(|| it.assert_empty("it.all")).contains("differs"));
    assert!(complaint(|| it.assert_empty("it.lasts")).ends_with("did you mean `it.last`?"));
    Ok(())
}

#[test]
fn pending_timers_are_compared_whole() -> Result {
    let mut it = Pipeline::new(&hoard(""))?;
    [("a", 1), ("b", 2), ("a", 3)].into_iter().for_each(|(key, second)| it.say(key, second, "x"));
    it.run()?;
    it.assert_timers("it.alarm", [("a", secs(11)), ("b", secs(12)), ("a", secs(13))]);
    it.advance_watermark(secs(12))?;
    assert_eq!(
        complaint(|| it.assert_timers("it.alarm", [("a", secs(14))])),
        "the timers `it.alarm` differ (- wanted, + got):\n- {\"due\":14000,\"key\":\"a\"}\n+ {\"due\":13000,\"key\":\"a\"}"
    );
    Ok(())
}

#[test]
fn state_that_has_expired_is_not_there() -> Result {
    let mut it = Pipeline::new(&hoard("state: { last: { ttl: 5s }, all: { ttl: 5s, clock: event_time } }"))?;
    it.say("k", 1, "x");
    it.advance_clock(Span::from_secs(5))?;
    it.assert_empty("it.last");
    it.assert_state("it.all", [("k", ["x"])]);
    it.advance_watermark(secs(6))?;
    it.assert_empty("it.all");
    Ok(())
}

#[test]
fn a_functions_own_state_is_seeded_wherever_it_is_kept() -> Result {
    let external = "it: { function: count, input: in, state: { total: { stream: totals } } }";
    for yaml in [single("count", ""), spec_with("", "totals: { topic: totals, format: text }", external)] {
        let mut it = Pipeline::builder(&yaml).partitions(3).start()?;
        it.say("a", 1, "");
        it.say("b", 1, "");
        it.run()?;
        it.seed("it.total", "a", Some(40));
        it.seed("it.total", "b", None::<u64>);
        it.say("a", 2, "");
        it.run()?;
        it.restart()?;
        it.assert_state("it.total", [("a", 41)]);
        assert!(complaint(|| it.seed("it.total", "a", Some(-1))).starts_with("the value does not fit `u64`"));
    }
    Ok(())
}

#[test]
fn joined_state_is_seeded_from_a_topic_or_from_another_computation() -> Result {
    let by_topic = "it: { function: annotate, input: in, lookups: { notes: { stream: notes } } }";
    let by_state = "it: { function: annotate, input: in, lookups: { notes: { state: tally.total } } }
                    tally: { function: count, input: notes, outputs: { out: null } }";
    for (computations, only, name) in
        [(by_topic, "", "notes"), (by_state, "", "tally.total"), (by_state, "it", "tally.total")]
    {
        let builder =
            Pipeline::builder(&spec_with("", "notes: { topic: notes, format: json }", computations)).partitions(2);
        let mut it = if only.is_empty() { builder } else { builder.only([only]) }.start()?;
        for (value, wanted) in [(Some(7), "x Some(7)"), (None, "x None")] {
            it.seed(name, "k", value);
            it.say("k", 1, "x");
            assert_eq!(it.ran(), [wanted]);
        }
    }
    Ok(())
}
