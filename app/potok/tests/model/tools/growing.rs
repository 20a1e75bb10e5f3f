//! Moving to more partitions. The output has to be that of a pipeline which never moved.

use potok_core::format::partition_of;
use potok_core::log::Log;
use potok_core::{Record, Records};
use potok_runtime::tools::Tools;

use super::rig::{Numbers, Rig, assert_refused, by_last_byte, numbers};

fn parts(seed: u64) -> [Numbers; 3] {
    [0, 1, 2].map(|part| numbers(10 * seed + part, 80))
}

#[track_caller]
fn assert_as_if_unmoved(rig: &Rig, parts: &[Numbers]) {
    assert_eq!(rig.finish(), Rig::after(1, &parts.concat()).finish());
}

#[test]
fn state_and_timers_follow_their_keys() {
    for (seed, (before, after)) in (0..).zip([(4, 8), (4, 6), (1, 5), (3, 4)]) {
        let parts = parts(seed);
        let mut rig = Rig::after(before, &parts[0]);
        rig.log.widen("in", after).unwrap();
        rig.write(&parts[1]);
        assert_refused(rig.run(), "`state repartition`");
        assert!(rig.apply(Tools::repartition).unwrap().states.values().all(|change| change.moved > 0));
        assert!(rig.apply(Tools::repartition).unwrap().is_harmless());
        assert_as_if_unmoved(&rig, &parts[..2]);
    }
}

#[test]
fn records_that_were_placed_for_the_old_count_are_handled_first() {
    for (seed, (before, after)) in (0..).zip([(4, 8), (4, 6), (2, 3)]) {
        let parts = parts(seed);
        let mut rig = Rig::after(before, &parts[0]);
        rig.write(&parts[1]);
        rig.log.widen("in", after).unwrap();
        rig.write(&parts[2]);
        assert_refused(rig.apply(Tools::repartition), "--catch-up");
        rig.catch_up().unwrap();
        rig.apply(Tools::repartition).unwrap();
        assert_as_if_unmoved(&rig, &parts);
    }
}

#[test]
fn the_input_gets_the_partitions_that_its_stream_asks_for() {
    let parts = parts(1);
    let mut rig = Rig::after(2, &parts[0]);
    rig.write(&parts[1]);
    rig.edit("topic: in,", "topic: in, partitions: 5, managed: false,");
    rig.catch_up().unwrap();
    assert_refused(rig.apply(Tools::repartition), "5 partitions in topic in, and the spec says `managed: false`");
    rig.edit(" managed: false,", "");
    assert_eq!(rig.apply(Tools::repartition).unwrap().widened["in"], 5);
    rig.write(&parts[2]);
    assert_as_if_unmoved(&rig, &parts);
}

#[test]
fn a_computation_whose_inputs_are_repartitioned_gets_more_tasks() {
    let (parts, mut rig) = (parts(2), Rig::new(3));
    rig.edit("topic: in,", "topic: in, repartition: true,");
    rig.edit("input: in,", "input: in, partitions: 2,");
    rig.write_by(&parts[0], by_last_byte);
    rig.run().unwrap();
    rig.write_by(&parts[1], by_last_byte);
    rig.edit("partitions: 2,", "partitions: 7,");
    assert_refused(rig.run(), "`state repartition`");
    assert_eq!(rig.apply(Tools::repartition).unwrap().widened["rig.repartition.it.in"], 7);
    assert_as_if_unmoved(&rig, &parts[..2]);

    rig.edit("partitions: 7,", "partitions: 6,");
    assert_refused(rig.apply(Tools::repartition), "cannot take partitions away");
}

#[test]
fn messages_that_wait_in_a_repartition_topic_are_handled_first() {
    let mut rig = Rig::new(1);
    rig.edit("topic: in,", "topic: in, repartition: true,");
    rig.write(&[(b"a".to_vec(), 1)]);
    rig.run().unwrap();
    let mut pack = potok_core::format::pack::PackWriter::default();
    let message =
        potok_core::Record { key: Some(b"a"), value: Some(&[2]), timestamp: super::rig::EARLY, ..Default::default() };
    pack.push(0, potok_core::format::pack::Item::Message(message, None));
    rig.log.append("rig.repartition.it.in", b"", pack.bytes()).unwrap();

    rig.edit("input: in,", "input: in, partitions: 4,");
    assert_refused(rig.apply(Tools::repartition), "messages are waiting in topic rig.repartition.it.in");
    rig.catch_up().unwrap();
    rig.apply(Tools::repartition).unwrap();
    assert_as_if_unmoved(&rig, &[vec![(b"a".to_vec(), 1), (b"a".to_vec(), 2)]]);
}

#[test]
fn keys_that_another_partitioner_placed_move_only_if_potok_places_them() {
    let (parts, mut rig) = (parts(3), Rig::new(2));
    rig.write_by(&parts[0], by_last_byte);
    rig.run().unwrap();
    rig.log.widen("in", 4).unwrap();
    assert_refused(rig.apply(Tools::repartition), "Set `repartition: true`");
    rig.edit("topic: in,", "topic: in, repartition: true,");
    rig.edit("input: in,", "input: in, partitions: 4,");
    rig.apply(Tools::repartition).unwrap();
    rig.write_by(&parts[1], by_last_byte);
    assert_as_if_unmoved(&rig, &parts[..2]);
}

#[potok::function]
struct VaultReader {
    seen: potok::State<u64>,
    known: potok::Lookup<u64>,
}

impl potok::Process for VaultReader {
    type Input = u64;

    fn process(&mut self, _: u64, at: potok::At) -> potok::Result {
        *self.seen.entry(at) += self.known.get(at).unwrap_or(0);
        Ok(())
    }
}

#[test]
fn a_lookup_that_would_miss_its_keys_is_refused() {
    let reading = |lookup: &str| {
        let mut rig = Rig::new(2);
        let stream = if lookup.contains("rates") { "  rates: { topic: rates, format: json }\n" } else { "" };
        let reader = format!(
            "{stream}computations:\n  reader: {{ function: vault_reader, input: in, lookups: {{ known: {lookup} }} }}"
        );
        rig.edit("computations:", &reader);
        rig.write(&numbers(1, 20));
        rig.run().unwrap();
        rig.log.widen("in", 4).unwrap();
        rig
    };
    assert_refused(
        reading("{ state: it.sum, replicated: true }").apply(Tools::repartition),
        "a replicated lookup reads `sums`",
    );
    reading("{ state: it.sum }").apply(Tools::repartition).unwrap();

    let rig = reading("{ stream: rates }");
    assert_refused(rig.apply(Tools::repartition), "`rates`, in which it looks things up, has 2");
    numbers(1, 20).iter().for_each(|(key, _)| rig.log.append("rates", key, b"1").unwrap());
    rig.log.widen("rates", 4).unwrap();
    assert_refused(rig.apply(Tools::repartition), "topic rates lacks key");
}

#[test]
fn a_computation_and_the_topic_that_it_looks_things_up_in_grow_together() {
    let (parts, mut rig) = (parts(4), Rig::new(2));
    let reader = "  rates: { topic: rates, format: json, partitions: 2 }\ncomputations:\n  \
                  reader: { function: vault_reader, input: in, lookups: { known: { stream: rates } } }";
    rig.edit("computations:", reader);
    let write_rates = |rig: &Rig, partitions| {
        let mut records = Records::default();
        for (key, _) in parts.iter().flatten() {
            records
                .push(partition_of(key, partitions), Record { key: Some(key), value: Some(b"1"), ..Record::default() });
        }
        rig.log.write("rates", &records).unwrap();
    };
    rig.run().unwrap();
    write_rates(&rig, 2);
    rig.write(&parts[0]);
    rig.run().unwrap();
    rig.write(&parts[1]);

    rig.edit("format: json, partitions: 2", "format: json");
    ["in", "rates"].into_iter().for_each(|topic| rig.log.widen(topic, 4).unwrap());
    write_rates(&rig, 4);
    rig.catch_up().unwrap();
    rig.apply(Tools::repartition).unwrap();
    rig.write(&parts[2]);
    assert_as_if_unmoved(&rig, &parts);
}
