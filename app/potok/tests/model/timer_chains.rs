//! Timers that follow other timers.

use potok::prelude::*;
use potok::testing::{Pipeline, secs};

use crate::support::*;

/// The nodes in a row from `in` to `out`: as one graph, and with a repartition topic between each two.
fn chains(nodes: &[&str]) -> [Pipeline; 2] {
    let stream = |index: usize| match index {
        0 => "in".to_owned(),
        _ if index == nodes.len() => "out".to_owned(),
        _ => format!("s{index}"),
    };
    let link = |(index, node)| {
        format!("n{index}: {{ {node}, input: {}, outputs: {{ out: {} }} }}", stream(index), stream(index + 1))
    };
    let nodes: Vec<_> = nodes.iter().enumerate().map(link).collect();
    [format!("it: {{ nodes: {{ {} }} }}", nodes.join(", ")), nodes.join("\n")]
        .map(|yaml| Pipeline::new(&spec(&yaml)).unwrap())
}

const DELAY: &str = "function: delay, params: { by: 10s }";
const PROBE: &str = "function: probe";

#[test]
fn a_pending_timer_holds_back_the_watermark_downstream_when_time_jumps() -> Result {
    for mut it in chains(&[DELAY, DELAY, PROBE]) {
        [(1, "x"), (5, "y")].into_iter().for_each(|(time, text)| it.say(text, time, text));
        it.run()?;
        it.restart()?;
        it.advance_watermark(secs(100))?;
        assert_eq!(it.out(), ["x time 21 mark 21", "y time 25 mark 25"]);
    }
    Ok(())
}

#[test]
fn a_delayed_timer_holds_back_the_watermark_between_upstream_timers() -> Result {
    for mut it in chains(&[DELAY, "function: alarms, timers: { alarm: { watch: { text: 5s } } }", PROBE]) {
        [(1, "set 20"), (13, "x"), (16, "y")].into_iter().for_each(|(time, text)| it.say("a", time, text));
        it.advance_watermark(secs(100))?;
        assert_eq!(it.out(), ["x time 23 mark 18", "a@20 time 20 mark 20", "y time 26 mark 21"]);
    }
    Ok(())
}

#[test]
fn finishing_fires_the_timers_that_upstream_timers_lead_to() -> Result {
    for mut it in chains(&[DELAY, DELAY, DELAY]) {
        it.say("a", 1, "x");
        it.finish()?;
        assert_eq!(it.out(), ["x"]);
    }
    Ok(())
}

#[test]
fn a_flood_of_timers_makes_nothing_late_downstream() -> Result {
    const MESSAGES: i64 = 20_000;
    for mut it in chains(&["function: delay, params: { by: 1d }", DELAY, PROBE]) {
        (1..=MESSAGES).for_each(|time| it.say(&(time % 500).to_string(), time, "x"));
        it.advance_watermark(secs(200_000))?;
        let expected: Vec<_> = (86_411..86_411 + MESSAGES).map(|time| format!("x time {time} mark {time}")).collect();
        assert!(it.out() == expected);
    }
    Ok(())
}

/// Sets a timer at the second that each message names.
#[function]
struct RemindKey {
    alarm: Timer,
    out: Output<String>,
}

impl ProcessKey for RemindKey {
    type Input = Timed;

    fn process_key(&mut self, inputs: Batch<'_, Timed>, _: At) -> Result {
        inputs.each(|input, at| {
            match input {
                Timed::Text(text) => self.alarm.set(at, secs(text.parse()?)),
                Timed::Alarm(_) => self.out.emit(at, key(at).to_owned()),
            }
            Ok(())
        })
    }
}

#[test]
fn a_timer_that_a_group_sets_and_that_is_due_within_the_batch_is_not_overtaken_by_the_watermark() -> Result {
    for (mut it, first) in chains(&["function: remind_key", PROBE]).into_iter().zip(["it:limits", "n0:limits"]) {
        it.set_dynamic(first, "batch_size: 1")?;
        it.say("a", 1, "50");
        it.run()?;
        it.say("b", 2, "20");
        it.say("c", 100, "999");
        assert_eq!(it.ran(), ["a time 50 mark 20", "b time 20 mark 20"]);
    }
    Ok(())
}

#[derive(Input)]
enum Staged {
    Text(String),
    Warn(Fired),
    Close(Fired),
}

#[function]
struct Escalate {
    warn: Timer,
    close: Timer,
    out: Output<String>,
}

impl Process for Escalate {
    type Input = Staged;

    fn process(&mut self, input: Staged, at: At) -> Result {
        let later = at.time() + Span::from_secs(10);
        match input {
            Staged::Text(_) => self.warn.set(at, later),
            Staged::Warn(_) => self.close.set(at, later),
            Staged::Close(Fired { due }) => {
                self.out.emit(at, shown(due));
                self.close.set(at, later);
            }
        }
        Ok(())
    }
}

#[test]
fn finishing_fires_a_timer_that_another_of_its_node_sets() -> Result {
    let mut it = Pipeline::new(&single("escalate", "timers: { close: { depends_on: [warn, close] } }"))?;
    it.say("a", 1, "");
    it.finish()?;
    assert_eq!(it.out(), ["21"]);
    Ok(())
}
