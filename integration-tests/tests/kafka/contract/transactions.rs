//! Transactions, and what readers see of them.

use std::time::Duration;

use potok::components::Failure;
use potok::components::log::Editor;
use potok_integration_tests::wait_until;

use super::bench::{Bench, patiently, records};

pub(super) fn a_commit_has_records_a_marker_and_the_commit_record(bench: &Bench) {
    let (member, mut writer) = (bench.first_member(&*bench.log), bench.writer("worker"));
    assert_eq!(bench.stable_record(2), None);
    for (text, end) in [("a=1", 1), ("a=2", 3)] {
        assert_eq!(writer.commit(&mut bench.transaction(&member.generation(), 2, text)), Ok(vec![Some(end)]));
        assert_eq!(bench.stable_record(2).as_deref(), Some(text));
    }
    assert_eq!(bench.read(&bench.topic, None, 4), (vec!["0 a=1".to_owned(), "2 a=2".to_owned()], 4));
    assert_eq!(patiently(|| bench.log.ends(&bench.topic, 0..2)), [4, 0]);
    assert_eq!(patiently(|| bench.log.commit_records(3)), [None, None, Some("a=2".to_owned())]);
}

/// Commits `a=1` and its marker; then `b=2` stays open, and `c=3` follows outside any transaction.
fn interleave(bench: &Bench) -> Box<dyn Editor> {
    bench.begin("first", &bench.topic, &records(&["a=1"])).commit().unwrap();
    bench.await_end(2);
    assert_eq!(bench.stable_record(0).as_deref(), Some("first"));
    let open = bench.begin("second", &bench.topic, &records(&["b=2"]));
    bench.await_end(3);
    bench.log.append(&bench.topic, b"c", b"3").unwrap();
    open
}

fn assert_aborted(bench: &Bench) {
    assert_eq!(bench.read(&bench.topic, None, 5), (vec!["0 a=1".to_owned(), "3 c=3".to_owned()], 5));
    assert_eq!(bench.stable_record(0).as_deref(), Some("first"));
}

pub(super) fn an_open_transaction_holds_back_readers_and_the_stable_record(bench: &Bench) {
    let mut open = interleave(bench);
    assert_eq!((bench.read(&bench.topic, None, 2), bench.end()), ((vec!["0 a=1".to_owned()], 2), 4));
    assert_eq!(patiently(|| bench.log.commit_records(1)), [Some("first".to_owned())]);
    assert!(matches!(bench.log.stable_commit_record(0), Err(Failure::Retry(_))));
    assert_eq!(bench.stable_record(1), None);

    open.commit().unwrap();
    assert_eq!(bench.read(&bench.topic, None, 5).0, ["0 a=1", "2 b=2", "3 c=3"]);
    assert_eq!(bench.stable_record(0).as_deref(), Some("second"));
}

pub(super) fn an_aborted_transaction_leaves_only_offsets(bench: &Bench) {
    drop(interleave(bench));
    assert_aborted(bench);
}

pub(super) fn a_new_producer_fences_the_last_of_its_name(bench: &Bench) {
    let mut open = interleave(bench);
    let mut successor = bench.writer("second");
    assert_aborted(bench);
    assert!(open.commit().is_err());

    let (member, _third) = (bench.first_member(&*bench.log), bench.writer("second"));
    assert!(matches!(successor.commit(&mut bench.transaction(&member.generation(), 0, "d=4")), Err(Failure::Retry(_))));
    assert!(successor.is_spent());
    assert_aborted(bench);
}

pub(super) fn a_transaction_that_outlasts_its_timeout_is_aborted(bench: &Bench) {
    // On a busy machine the time can be up before the record is written.
    let mut editors = Vec::new();
    wait_until("a record in an open transaction", || {
        if bench.end() == 0 && (editors.is_empty() || bench.log.stable_commit_record(0).is_ok()) && bench.end() == 0 {
            let mut editor = bench.editor("slow", Duration::from_secs(2));
            drop(
                editor
                    .begin(&[(0, "slow".to_owned())], &[])
                    .and_then(|()| editor.send(&bench.topic, &records(&["a=1"]))),
            );
            editors.push(editor);
        }
        bench.end() > 0
    });
    assert_eq!(bench.read(&bench.topic, None, 2).0, [""; 0]);
    assert_eq!(bench.stable_record(0), None);
    assert!(editors.pop().unwrap().commit().is_err());
}
