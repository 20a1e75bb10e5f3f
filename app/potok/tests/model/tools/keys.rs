//! Reading one key, which has to agree with an export of everything.

use std::collections::BTreeSet;

use potok_core::Failure;
use potok_core::log::Log;
use potok_core::store::Stores;
use potok_memory::MemoryDisk;
use potok_runtime::tools::{KeyEntries, KeyLimits};
use serde_json::Value;

use super::rig::{Rig, by_last_byte, numbers};

fn read(rig: &Rig, disk: Option<&MemoryDisk>, (task, key): (u32, &[u8]), limits: KeyLimits) -> Vec<KeyEntries> {
    let store = || disk?.open(&format!("task-{task}"), 0).ok();
    rig.key_reader().read((task, key), limits, &store, &|| Ok(())).unwrap()
}

fn search(rig: &Rig, disk: Option<&MemoryDisk>, key: &[u8], limits: KeyLimits) -> Vec<KeyEntries> {
    rig.key_reader().search(key, |task| Ok::<_, Failure>(read(rig, disk, (task, key), limits))).unwrap()
}

fn lines(found: impl IntoIterator<Item = KeyEntries>) -> Vec<String> {
    let mut lines: Vec<_> = found.into_iter().flat_map(|state| state.entries).map(|line| line.to_string()).collect();
    lines.sort();
    lines
}

/// A hash map has its entries in any order.
fn values(lines: &[String]) -> Vec<Value> {
    lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_key_is_the_same_from_no_store_from_an_old_one_and_from_a_current_one() {
    for seed in 0..3 {
        let (early, late) = (numbers(seed, 150), numbers(seed + 100, 150));
        let mut rig = Rig::after(3, &early);
        let old = rig.disk.after_crash();
        rig.write(&late);
        rig.run().unwrap();
        let (keys, all): (BTreeSet<_>, _) = (early.iter().chain(&late).map(|(key, _)| key).collect(), rig.export(&[]));
        for disk in [None, Some(&old), Some(&*rig.disk)] {
            let found = keys.iter().flat_map(|key| search(&rig, disk, key, KeyLimits::NONE));
            assert_eq!(values(&lines(found)), values(&all), "seed {seed}");
        }
        assert!(search(&rig, Some(&old), b"key", KeyLimits::NONE).is_empty(), "it only begins other keys");
    }
}

#[test]
fn with_a_store_only_the_rest_of_the_changelog_is_read() {
    let mut rig = Rig::after(1, &[(b"early".to_vec(), 1)]);
    let (old, before) = (rig.disk.after_crash(), rig.log.ends("rig.changelog", 0..1).unwrap()[0]);
    let whole = values(&lines(search(&rig, None, b"early", KeyLimits::NONE)));
    rig.write(&[(b"late".to_vec(), 1)]);
    rig.run().unwrap();
    rig.log.purge("rig.changelog", 0, before - 1).unwrap();
    assert_eq!(values(&lines(search(&rig, Some(&old), b"early", KeyLimits::NONE))), whole);
}

#[test]
fn a_limit_keeps_the_first_entries_of_each_state_and_says_so() {
    let mut rig = Rig::after(1, &[1, 2, 3].map(|number| (b"k".to_vec(), number)));
    let old = rig.disk.after_crash();
    rig.write(&[4, 5, 6].map(|number| (b"k".to_vec(), number)));
    rig.run().unwrap();
    for (limits, queue) in [
        (KeyLimits { entries: 3, ..KeyLimits::NONE }, &[2, 3, 5][..]),
        (KeyLimits { bytes: 1, ..KeyLimits::NONE }, &[2]),
    ] {
        let found = search(&rig, Some(&old), b"k", limits);
        let of = |name: &str| found.iter().find(|state| state.state == name).unwrap();
        let items: Vec<_> = values(&lines([of("it.queue").clone()])).iter().map(|line| line["value"].clone()).collect();
        assert_eq!(
            (&items[..], of("it.queue").cut, of("it.sum").cut),
            (&queue.iter().map(|item| Value::from(*item)).collect::<Vec<_>>()[..], true, false)
        );
    }
    let little = KeyLimits { memory: 100, ..KeyLimits::NONE };
    let refusal = rig.key_reader().read((0, b"k"), little, &|| None, &|| Ok(())).unwrap_err();
    assert!(refusal.to_string().contains("too many entries"), "{refusal}");
}

#[test]
fn a_key_is_found_where_another_partitioner_has_put_it() {
    let sarama = |key: &[u8], partitions: u32| {
        let hash = key.iter().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193));
        (hash as i32).unsigned_abs() % partitions
    };
    let (input, mut known, mut own) = (numbers(7, 60), Rig::new(7), Rig::new(7));
    known.write_by(&input, sarama);
    own.write_by(&input, by_last_byte);
    [&known, &own].iter().for_each(|rig| rig.run().unwrap());
    let keys: BTreeSet<_> = input.iter().map(|(key, _)| key).collect();
    let found = keys.iter().flat_map(|key| search(&known, None, key, KeyLimits::NONE));
    assert_eq!(values(&lines(found)), values(&known.export(&[])));
    let found = keys.iter().flat_map(|key| read(&own, None, (by_last_byte(key, 7), key), KeyLimits::NONE));
    assert_eq!(values(&lines(found)), values(&own.export(&[])));
}
