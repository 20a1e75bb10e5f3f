//! A companion's outages, and the end of its life.

use super::*;

/// Runs three orders, of which the second is acted on only once. Nothing may be lost or set aside.
#[track_caller]
fn survive(desk: &Desk, act: &str) -> Ended {
    let once = json!({ "key": "a", "act": act, "once": "acted" });
    let run = desk.run(&[("in", &[order(""), once, order("")])], 0);
    assert!(desk.folder.path().join("acted").exists());
    assert_eq!(run.json_lines().iter().map(|line| line["value"].clone()).collect::<Vec<_>>(), [1, 2, 3]);
    run
}

#[test]
fn a_transient_failure_is_retried_in_the_same_process() {
    let run = survive(&Desk::new(GUEST), "flake");
    assert!(run.events("starting it again").is_empty());
}

#[test]
fn one_that_exits_is_started_again() {
    assert_says(&survive(&Desk::new(GUEST), "exit"), "starting it again");
}

#[test]
fn one_that_hangs_is_killed_and_started_again() {
    let run = survive(&Desk::with(json!({ "timeout": "2s" }), &[], GUEST), "hang");
    assert_says(&run, "the companion gave no answer within 2s (`companion.timeout`); starting it again");
}

#[test]
fn a_slow_function_gets_batches_that_it_can_finish_within_the_timeout() {
    let run = Desk::with(json!({ "timeout": "2s" }), &[], GUEST).run(&[("in", &vec![order("dawdle"); 60])], 0);
    assert_eq!(printed(&run, "out", "value"), Vec::from_iter(1..=60));
}

#[test]
fn what_no_retry_can_mend_stops_the_worker() {
    for (act, words) in [
        ("upgrade", "the companion came back with another function `guest`"),
        ("misfit", "key \"a\": state `count` is not a Count"),
        ("garble", "the companion breaks the protocol: the columns of a reply do not fit each other"),
    ] {
        let run = Desk::new(GUEST).run(&[("in", &[order(act)])], 1);
        assert_says(&run, words);
        assert_eq!(run.json_lines(), [] as [Value; 0]);
    }
}

#[test]
fn at_a_clean_stop_its_calls_end_and_then_its_input_and_its_log_is_passed_on() {
    let log = Desk::new(GUEST).run(&[("in", &[order("")])], 0).log();
    let places =
        ["companion: WARN stopped c in partition 0", "companion: WARN its input has ended"].map(|line| log.find(line));
    assert!(places[0].is_some() && places[0] < places[1], "{log}");
}

/// A run that waits for its input for ever. The companion takes no notice of its own input's end.
fn stubborn() -> Desk {
    // The shell stays between the worker and the server, as a start script would.
    let command =
        json!(["/bin/sh", "-c", "sleep 600 & echo WARN child=$!; \"$0\" --deaf; exit", program("potok-fixtures")]);
    let mut desk = Desk::with(json!({ "command": command }), &[], GUEST);
    desk.variables = vec![("POTOK_LOG", "info".to_owned()), ("PATH", std::env::var("PATH").unwrap())];
    assert!(Command::new("mkfifo").arg(desk.folder.path().join("in")).status().unwrap().success());
    desk
}

#[test]
fn nothing_of_it_outlives_a_worker_that_is_killed() {
    let desk = stubborn();
    let mut worker = desk.start(&["run", "spec.yaml", "--input", "in=in"]);
    let companion = await_life(&mut worker, 1);
    let child = Pid::from_raw(worker.events("child=")[0].number("child") as i32).unwrap();
    signal(companion, Signal::STOP);
    worker.kill();
    [companion, child].into_iter().for_each(await_gone);
}
