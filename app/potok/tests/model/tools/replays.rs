//! Replays of dead letters, where they meet the state tools.

use potok_config::Start;
use potok_core::log::Log;
use potok_core::{Failure, Record, Records};
use potok_runtime::tools::{Reset, Tools};

use super::rig::{Rig, assert_refused, numbers};

const BAD: usize = 40;

/// A pipeline with dead letters whose replay is ordered. They stay bad, so each replay of one makes one more.
fn with_pending_replay() -> Rig {
    let (mut rig, mut records) = (Rig::new(2), Records::default());
    rig.edit("workers: 2", "workers: 2\ndead_letters: true");
    for key in (0..BAD as u8).map(|key| [key]) {
        let record = Record { key: Some(&key), value: Some(b"?"), ..Record::default() };
        records.push(potok_core::format::partition_of(&key, 2), record);
    }
    rig.log.write("in", &records).unwrap();
    rig.write(&numbers(1, 20));
    rig.run().unwrap();
    assert_eq!(rig.letters().replay(&[]).unwrap().ordered, BAD as u64);
    rig
}

/// The name of each letter's record.
fn origins(rig: &Rig) -> Vec<String> {
    let mut origins = Vec::new();
    let outcome = rig.letters().each(&[], |posted| {
        origins.push(posted.letter.origin.name(posted.letter.partition));
        Ok::<_, Failure>(())
    });
    outcome.unwrap();
    origins.sort();
    origins
}

#[test]
fn each_letter_is_replayed_once_and_keeps_its_place_across_a_growth() {
    let rig = with_pending_replay();
    let each = origins(&rig);
    rig.log.widen("in", 5).unwrap();
    assert_refused(rig.apply(Tools::repartition), "dead letters are being replayed");
    rig.catch_up().unwrap();
    rig.apply(Tools::repartition).unwrap();
    for times in [2, 3, 4] {
        rig.run().unwrap();
        assert_eq!(origins(&rig), each.iter().flat_map(|origin| vec![origin.clone(); times]).collect::<Vec<_>>());
        rig.letters().replay(&[]).unwrap();
    }
}

#[test]
fn a_rename_waits_for_a_replay_and_a_reset_cancels_it() {
    let mut rig = with_pending_replay();
    rig.edit("  it: {", "  renamed: {");
    assert_refused(rig.apply(|tools| tools.rename("it", "renamed")), "dead letters are being replayed");
    rig.log.widen("in", 5).unwrap();
    rig.apply(|tools| tools.reset(&Reset { to: Some(Start::End), ..Reset::default() })).unwrap();
    rig.run().unwrap();
    assert_eq!(origins(&rig).len(), BAD);
}
