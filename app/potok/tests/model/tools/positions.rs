//! Where an input starts, and resetting it.

use potok_config::Start;
use potok_core::log::Log;
use potok_runtime::tools::{Offset, Reset, Tools};

use super::rig::{EARLY, Rig, assert_refused, numbers};

fn reset(rig: &Rig, to: Option<Start>, offsets: &[(Option<u32>, i64)], keep_state: bool) -> Result<(), String> {
    let offsets =
        offsets.iter().map(|&(partition, offset)| Offset { input: "in".to_owned(), partition, offset }).collect();
    rig.apply(|tools| tools.reset(&Reset { to, offsets, keep_state })).map(drop)
}

#[test]
fn a_start_applies_once() {
    for (start, answers) in [("beginning", 50), ("end", 0), ("2023-11-14 22:13:20.020", 30), ("2030-01-01", 0)] {
        let mut rig = Rig::new(3);
        rig.edit("topic: in,", &format!("topic: in, start: {start},"));
        rig.write(&numbers(1, 50));
        rig.run().unwrap();
        assert_eq!(rig.answers(), answers, "{start}");
        rig.write(&numbers(2, 10));
        rig.run().unwrap();
        assert_eq!(rig.answers(), answers + 10, "{start}");
    }
}

#[test]
fn a_start_loses_nothing_in_a_partition_that_is_added() {
    for is_added_late in [false, true] {
        let mut rig = Rig::new(2);
        if is_added_late {
            rig.run().unwrap();
        } else {
            rig.edit("topic: in,", "topic: in, start: end,");
            rig.run().unwrap();
            rig.edit(" start: end,", "");
        }
        rig.edit("topic: in,", "topic: in, start: end,");
        rig.log.widen("in", 4).unwrap();
        rig.write(&numbers(1, 50));
        rig.apply(Tools::repartition).unwrap();
        rig.run().unwrap();
        assert_eq!(rig.answers(), 50);
    }
}

#[test]
fn an_import_pins_the_start() {
    let mut rig = Rig::new(2);
    rig.edit("topic: in,", "topic: in, start: end,");
    for _ in 0..2 {
        rig.write(&numbers(1, 20));
        rig.import("").unwrap();
    }
    rig.write(&numbers(2, 7));
    rig.run().unwrap();
    assert_eq!(rig.answers(), 7);
}

#[test]
fn a_group_that_has_no_offsets_is_refused() {
    let mut rig = Rig::new(2);
    rig.edit("topic: in,", "topic: in, start: { group: typo },");
    assert_refused(rig.run(), "group \"typo\" has no offsets in topic in");
}

#[test]
fn a_reset_gives_the_same_output_again() {
    for settings in ["topic: in,", "topic: in, repartition: true,"] {
        let mut rig = Rig::new(3);
        rig.edit("topic: in,", settings);
        assert_refused(reset(&rig, Some(Start::Beginning), &[], false), "has never run");
        rig.write(&numbers(1, 100));
        rig.run().unwrap();
        let once = rig.output();
        reset(&rig, Some(Start::Beginning), &[], false).unwrap();
        assert_eq!(rig.export(&[]), [""; 0]);
        rig.run().unwrap();
        assert_eq!(rig.output(), once.into_iter().map(|(key, lines)| (key, [lines.clone(), lines].concat())).collect());
    }
}

#[test]
fn a_reset_goes_to_a_time_or_an_offset_and_can_keep_state() {
    let rig = Rig::after(1, &[1, 2, 3].map(|number| (b"a".to_vec(), number)));
    let sum_after = |to, offsets: &[_], keep_state| {
        reset(&rig, to, offsets, keep_state).unwrap();
        rig.run().unwrap();
        rig.export(&["it.sum"]).concat()
    };
    let sum = |sum: u64| format!(r#"{{"state":"it.sum","key":"a","value":{sum}}}"#);
    assert_eq!(sum_after(Some(Start::Time(EARLY + 1)), &[], false), sum(5));
    assert_eq!(sum_after(None, &[(Some(0), 2)], true), sum(8));
    assert_eq!(sum_after(Some(Start::End), &[], true), sum(8));
    assert_eq!(sum_after(Some(Start::End), &[(None, 0)], false), sum(6));
    assert_refused(reset(&rig, None, &[(None, 4)], true), "has offsets 0 to 3, and not 4");
    assert_refused(reset(&rig, None, &[(Some(1), 0)], true), "has partitions 0 to 0");
}

#[test]
fn a_reset_does_not_go_back_to_when_the_topic_had_fewer_partitions() {
    let mut rig = Rig::after(2, &numbers(1, 50));
    rig.log.widen("in", 4).unwrap();
    rig.write(&numbers(2, 30));
    assert_refused(reset(&rig, Some(Start::Beginning), &[], false), "had fewer partitions");
    rig.apply(Tools::repartition).unwrap();
    rig.run().unwrap();
    assert_refused(reset(&rig, Some(Start::Beginning), &[], false), "had fewer partitions");
    reset(&rig, Some(Start::Time(EARLY + 50)), &[], false).unwrap();
    rig.run().unwrap();
    assert_eq!(rig.answers(), 110);
}
