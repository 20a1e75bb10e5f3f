//! Topics, reading and compaction.

use potok::Headers;
use potok::components::log::{Cleanup, Fetched, TopicChange};
use potok::components::{Failure, Position, Record, Records};
use potok_integration_tests::{wait_for, wait_until};

use super::bench::{Bench, TASKS, patiently, records};

pub(super) fn a_topic_is_created_once_and_only_grows(bench: &Bench) {
    let (log, missing) = (&bench.log, format!("{}.missing", bench.group));
    assert_eq!(patiently(|| log.describe(&missing)), None);
    assert!(matches!(log.partitions(&missing), Err(Failure::Retry(_))));

    patiently(|| log.create(&bench.topic, Some(1), Cleanup::Compact));
    patiently(|| log.widen(&bench.topic, 2));
    let before = patiently(|| log.describe(&bench.topic)).unwrap();
    assert_eq!((before.partitions, before.compacted, before.max_bytes), (TASKS, false, 1_048_588));

    patiently(|| log.alter(&bench.topic, &TopicChange::Widen(TASKS + 2), true));
    patiently(|| log.widen(&bench.topic, TASKS + 1));
    patiently(|| log.alter(&bench.topic, &TopicChange::Configure(Cleanup::Compact.configs()), false));
    let after = wait_for("the changes", || {
        patiently(|| log.describe(&bench.topic)).filter(|topic| topic.compacted && topic.partitions > TASKS)
    });
    assert_eq!((after.id, after.partitions), (before.id, TASKS + 1));
}

pub(super) fn a_recreated_topic_has_another_id(bench: &Bench) {
    let describe = || patiently(|| bench.log.describe(&bench.topic));
    let before = describe().unwrap();
    patiently(|| bench.log.append(&bench.topic, b"a", b"1"));
    bench.subject.delete(&bench.topic);
    wait_until("the deletion", || describe().is_none());
    bench.create("topic", &[]);
    assert_ne!(wait_for("the new topic", describe).id, before.id);
    assert_eq!(bench.end(), 0);
}

pub(super) fn records_come_back_whole_and_in_order(bench: &Bench) {
    assert_eq!(bench.read(&bench.topic, None, 0), (vec![], 0));
    let (now, mut headers, mut written) = (potok_core::system::now(), Vec::new(), Records::default());
    Headers::append(&mut headers, b"trace", Some(b"1"));
    Headers::append(&mut headers, b"trace", None);
    let all = [
        Record { key: Some(b"a"), value: Some(b"1"), headers: Headers::from_bytes(&headers), timestamp: now - 30 },
        Record { key: None, value: Some(b""), timestamp: now - 10, ..Record::default() },
        Record { key: Some(b""), value: None, timestamp: now - 20, ..Record::default() },
    ];
    all.into_iter().for_each(|record| written.push(0, record));
    bench.begin("writer", &bench.topic, &written).commit().unwrap();

    let (read, reached) = bench.fetch(&bench.topic, None, 4);
    assert_eq!((read.iter().collect(), reached), (Vec::from_iter((0..).map(Position::at).zip(all)), 4));
    assert_eq!(bench.read(&bench.topic, Some(2), 4).0, ["2 "]);
    let first_after = |time| patiently(|| bench.log.offsets_at(&bench.topic, 0..2, time));
    assert_eq!([first_after(now - 25), first_after(now + 3_600_000)], [[Some(1), None], [None, None]]);

    let (mut reader, mut two) = (bench.open(&bench.topic, Some(0)), Records::default());
    wait_until("records", || reader.fetch(&mut two, 2).is_ok_and(|_| !two.is_empty()));
    assert!(two.len() <= 2 && two.place(0).offset == 0);
}

pub(super) fn a_reader_outside_the_partition_is_out_of_range(bench: &Bench) {
    bench.begin("writer", &bench.topic, &records(&["a=1", "b=2", "c=3"])).commit().unwrap();
    bench.await_end(4);
    patiently(|| bench.log.purge(&bench.topic, 0, 2));
    assert_eq!(patiently(|| bench.log.starts(&bench.topic, 0..2)), [2, 0]);
    assert_eq!(bench.read(&bench.topic, None, 4).0, ["2 c=3"]);
    for from in [1, 5] {
        let (mut reader, mut read) = (bench.open(&bench.topic, Some(from)), Records::default());
        let news = wait_for("an answer", || reader.fetch(&mut read, 10).ok().filter(|news| *news != Fetched::More));
        assert_eq!((news, read.len()), (Fetched::OutOfRange, 0), "from {from}");
    }
}

/// A topic that keeps tombstones for this long, with `a` overwritten and `b` deleted.
fn compacted(bench: &Bench, retention: &str) -> String {
    let eager = [("cleanup.policy", "compact"), ("segment.ms", "100"), ("min.cleanable.dirty.ratio", "0")];
    let topic = bench.create("state", &[&eager[..], &[("delete.retention.ms", retention)]].concat());
    bench.begin("writer", &topic, &records(&["a=1", "b=1", "c=1", "a=2", "b"])).commit().unwrap();
    topic
}

pub(super) fn compaction_keeps_offsets_and_each_keys_last_record(bench: &Bench) {
    let topic = compacted(bench, "3600000");
    bench.subject.compact(&topic);
    assert_eq!(bench.read(&topic, Some(1), 6).0, ["2 c=1", "3 a=2", "4 b"]);
    assert_eq!(patiently(|| bench.log.starts(&topic, 0..1)), [0]);
}

pub(super) fn compaction_drops_old_tombstones_without_a_word(bench: &Bench) {
    let topic = compacted(bench, "50");
    wait_until("the tombstone to go", || {
        bench.subject.compact(&topic);
        bench.read(&topic, Some(2), 6).0 == ["2 c=1", "3 a=2"]
    });
}
