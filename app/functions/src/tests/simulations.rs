//! Windows and joins under faults, against plain computations over the whole of a disordered input.

use std::collections::BTreeMap;

use fastrand::Rng;
use potok::{Result, Timestamp};
use potok_testkit::{Pipeline, Run, TestRecord};
use serde::{Deserialize, Serialize};

use super::builder;

const SEEDS: u64 = 8;
/// Each has an input of its own.
const INPUTS: u64 = 3;
const DISORDER: i64 = 5_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Event {
    id: i64,
    group: u8,
    n: i64,
    at: i64,
}

/// Events at distinct times, with bursts and pauses, as far out of order as the streams allow.
fn events(random: &mut Rng, count: i64) -> Vec<Event> {
    let mut at = 100_000;
    let event = |id| {
        at += 100 * if random.u8(..12) == 0 { random.i64(20..90) } else { random.i64(1..4) };
        (at + random.i64(0..=DISORDER), Event { id, group: random.u8(..4), n: random.i64(-50..50), at })
    };
    let mut events: Vec<_> = (0..count).map(event).collect();
    events.sort();
    events.into_iter().map(|(_, event)| event).collect()
}

fn send(pipeline: &mut Pipeline, stream: &str, events: &[Event], key: fn(&Event) -> i64) {
    events
        .iter()
        .for_each(|event| pipeline.send_at(stream, &key(event).to_string(), Timestamp::from_millis(event.at), *event));
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

fn simulate(pipeline: &Pipeline, check: impl Fn(&Run<'_>)) -> Result {
    let report = pipeline
        .simulation()
        .seeds(SEEDS)
        .check(|run| {
            check(run);
            Ok(())
        })
        .run()?;
    assert!(report.faults.len() >= 4, "{report:?}");
    Ok(())
}

/// `windows` gives the start, the end and the events of each window, from one key's events in order of time.
fn windows_agree(window: &str, windows: impl Fn(&[Event]) -> Vec<(i64, i64, Vec<Event>)>) -> Result {
    let fields = "[int(key()), windowStart(), windowEnd(), count(), sum(n), min(n), max(n), first(n), last(n), round(mean(n) * count())]";
    for seed in 0..INPUTS {
        let steps = format!("- key_by: group\n- aggregate: {{ window: {window}, fields: {fields} }}");
        let (mut pipeline, events) = (builder(&steps).partitions(3).start()?, events(&mut Rng::with_seed(seed), 120));
        send(&mut pipeline, "in", &events, |event| event.id);
        let wanted = sorted((0..4).flat_map(|group| {
            windows(&sorted(events.iter().copied().filter(|event| event.group == group))).into_iter().map(
                move |(start, end, inside)| {
                    let numbers: Vec<_> = inside.iter().map(|event| event.n).collect();
                    let (sum, ordered, last) = (numbers.iter().sum(), sorted(numbers.clone()), numbers.len() - 1);
                    vec![
                        group.into(),
                        start,
                        end,
                        numbers.len() as i64,
                        sum,
                        ordered[0],
                        ordered[last],
                        numbers[0],
                        numbers[last],
                        sum,
                    ]
                },
            )
        }));
        assert!(wanted.len() > 20 && wanted.iter().any(|window| window[3] > 2));
        simulate(&pipeline, |run| assert_eq!(sorted(run.values::<Vec<i64>>("out")), wanted))?;
    }
    Ok(())
}

fn fixed(length: i64, every: usize) -> impl Fn(&[Event]) -> Vec<(i64, i64, Vec<Event>)> {
    move |events| {
        let inside =
            |start| events.iter().copied().filter(|event| (start..start + length).contains(&event.at)).collect();
        let all = (0..=events[events.len() - 1].at).step_by(every).map(|start| (start, start + length, inside(start)));
        all.filter(|(.., inside): &(_, _, Vec<_>)| !inside.is_empty()).collect()
    }
}

#[test]
fn tumbling_windows_agree_with_a_batch() -> Result {
    windows_agree("{ tumbling: 3s }", fixed(3_000, 3_000))
}

/// A key has more open windows than are kept in one value.
#[test]
fn hopping_windows_agree_with_a_batch() -> Result {
    windows_agree("{ hopping: 10s, every: 1500ms }", fixed(10_000, 1_500))
}

#[test]
fn sessions_agree_with_a_batch() -> Result {
    windows_agree("{ session: 700ms }", |events| {
        let sessions = events.chunk_by(|a, b| b.at - a.at < 700);
        sessions.map(|inside| (inside[0].at, inside[inside.len() - 1].at + 700, inside.to_vec())).collect()
    })
}

#[test]
fn joins_of_streams_agree_with_a_batch() -> Result {
    for (seed, kind) in (0..INPUTS).zip(["inner", "left"].iter().cycle()) {
        let steps =
            format!("- key_by: group\n- join: {{ with: other, within: 800ms, type: {kind} }}\n- map: [id, other.?id]");
        let (mut pipeline, mut random) = (builder(&steps).partitions(3).start()?, Rng::with_seed(seed));
        let (lefts, rights) = (events(&mut random, 90), events(&mut random, 90));
        send(&mut pipeline, "in", &lefts, |event| event.id);
        send(&mut pipeline, "other", &rights, |event| event.group.into());
        let wanted = sorted(lefts.iter().flat_map(|left| {
            let partners = rights.iter().filter(|right| right.group == left.group && (right.at - left.at).abs() <= 800);
            let pairs: Vec<_> = partners.map(|right| (left.id, Some(right.id))).collect();
            if pairs.is_empty() && *kind == "left" { vec![(left.id, None)] } else { pairs }
        }));
        assert!(wanted.iter().filter(|(_, right)| right.is_some()).count() > 20);
        simulate(&pipeline, |run| assert_eq!(sorted(run.values::<(i64, Option<i64>)>("out")), wanted))?;
    }
    Ok(())
}

/// Sends changes of `keys` rows, a fifth of them deletions, and returns the table that they leave.
fn change(pipeline: &mut Pipeline, stream: &str, random: &mut Rng, count: i64, keys: u8) -> BTreeMap<String, Event> {
    let mut table = BTreeMap::new();
    for event in events(random, count) {
        let (key, row) = (random.u8(..keys).to_string(), Some(event).filter(|_| random.u8(..5) > 0));
        pipeline.send_all(stream, [TestRecord::new(row).key(&*key).time(Timestamp::from_millis(event.at))]);
        if let Some(row) = row {
            table.insert(key, row)
        } else {
            table.remove(&key)
        };
    }
    table
}

#[test]
fn joins_of_tables_agree_with_a_batch() -> Result {
    for (seed, kind) in (0..INPUTS).zip(["inner", "left"].iter().cycle()) {
        let steps = format!("- join_tables: {{ with: other, on: group, type: {kind} }}\n- map: [id, other.?id]");
        let (mut pipeline, mut random) = (builder(&steps).partitions(3).start()?, Rng::with_seed(seed));
        let (lefts, rights) =
            (change(&mut pipeline, "in", &mut random, 100, 16), change(&mut pipeline, "other", &mut random, 60, 3));
        let joined = lefts
            .iter()
            .map(|(key, left)| (key.clone(), (left.id, rights.get(&left.group.to_string()).map(|right| right.id))));
        let wanted: BTreeMap<_, _> = joined.filter(|(_, (_, right))| right.is_some() || *kind == "left").collect();
        assert!(wanted.len() > 2);
        simulate(&pipeline, |run| {
            let mut table = BTreeMap::new();
            for record in run.records::<(i64, Option<i64>)>("out") {
                match (record.key.unwrap(), record.value) {
                    (key, Some(row)) => drop(table.insert(key, row)),
                    (key, None) => assert!(table.remove(&key).is_some(), "only what was emitted is retracted"),
                }
            }
            assert_eq!(table, wanted);
        })?;
    }
    Ok(())
}
