//! The group, and whom it lets commit.

use std::time::Duration;

use potok::components::Failure;
use potok::components::log::Generation;
use potok_integration_tests::{assert_holds, wait_for, wait_until};

use super::bench::{Bench, Member, TASKS, patiently, settle};

fn two_members(bench: &Bench) -> (Member, Member) {
    let (mut first, mut second) = (bench.first_member(&*bench.log), Member::join(&*bench.log, "second"));
    settle(&mut [&mut first, &mut second]);
    (first, second)
}

fn assert_refused(bench: &Bench, generation: &Generation) {
    let refusal = bench.writer("refused").commit(&mut bench.transaction(generation, 0, "a=stale"));
    assert!(matches!(refusal, Err(Failure::Retry(_))), "{refusal:?}");
    assert_eq!((bench.end(), bench.stable_record(0)), (0, None));
}

pub(super) fn a_task_is_revoked_before_another_member_gets_it(bench: &Bench) {
    let (mut first, mut second) = (bench.first_member(&*bench.log), Member::join(&*bench.log, "second"));
    wait_until("the revocation", || {
        second.poll();
        first.poll();
        first.tasks.len() < TASKS as usize
    });
    let kept = first.tasks.clone();
    assert_holds("the group waits for the next poll", Duration::from_millis(700), || {
        second.poll();
        second.tasks.is_empty()
    });
    settle(&mut [&mut first, &mut second]);
    assert_eq!(first.tasks, kept);
}

pub(super) fn an_old_generation_is_refused_before_it_writes(bench: &Bench) {
    let mut first = bench.first_member(&*bench.log);
    let (old, mut second) = (first.generation(), Member::join(&*bench.log, "second"));
    settle(&mut [&mut first, &mut second]);
    assert_refused(bench, &old);
}

pub(super) fn a_commit_is_not_checked_for_whose_task_it_is(bench: &Bench) {
    let (first, second) = two_members(bench);
    let task = *first.tasks.first().unwrap();
    bench.writer("worker").commit(&mut bench.transaction(&second.generation(), task, "a=1")).unwrap();
    assert_eq!(bench.stable_record(task).as_deref(), Some("a=1"));
}

pub(super) fn a_member_that_leaves_hands_its_tasks_on(bench: &Bench) {
    let has_members = || patiently(|| bench.log.has_members(&bench.group));
    assert!(!has_members());
    let (first, mut second) = two_members(bench);
    drop(first);
    settle(&mut [&mut second]);
    assert!(has_members());
    drop(second);
    wait_until("the group to be empty", || !has_members());
}

pub(super) fn a_silent_member_loses_its_tasks_and_cannot_commit(bench: &Bench) {
    let (log, cut) = bench.subject.client_to_cut();
    let silent = bench.first_member(&*log);
    cut();
    settle(&mut [&mut Member::join(&*bench.log, "second")]);
    assert_refused(bench, &silent.generation());
}

pub(super) fn a_second_member_of_one_name_takes_the_seat(bench: &Bench) {
    let (mut first, second) = two_members(bench);
    let mut successor = Member::join(&*bench.log, "first");
    wait_until("the successor's tasks", || {
        successor.poll();
        !successor.tasks.is_empty()
    });
    assert_eq!(successor.tasks, first.tasks);
    let refusal = wait_for("the first to be told", || first.seat.poll(Duration::from_millis(10)).err());
    assert!(matches!(&refusal, Failure::Stop(cause) if cause.contains(potok_memory::NAME_TAKEN)), "{refusal}");
    assert_refused(bench, &first.generation());
    // There was no rebalance.
    bench.writer("worker").commit(&mut bench.transaction(&second.generation(), 0, "a=1")).unwrap();
}
