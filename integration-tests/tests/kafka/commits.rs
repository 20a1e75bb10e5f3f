//! Commits that are lost, late or aborted.

use std::time::Duration;

use potok_integration_tests::{HeldCommit, Kafka, Process, Proxy, assert_holds};

use crate::fixtures::{Latest, short_timeouts};

/// A running pipeline with one worker, and so one producer, behind a proxy.
struct Proxied {
    process: Process,
    proxy: Proxy,
    latest: Latest,
}

impl Proxied {
    fn start() -> Self {
        let kafka = Kafka::shared();
        let mut latest = Latest::new(&kafka);
        latest.pipeline.configure("kafka", short_timeouts());
        let proxy = Proxy::start(&kafka);
        let process = latest.pipeline.instance("a").bootstrap(proxy.address()).env("POTOK_WORKERS", "1").start();
        latest.step();
        Self { process, proxy, latest }
    }

    /// Holds a commit, with more input waiting behind it.
    fn hold_commit(&mut self) -> HeldCommit {
        let commit = self.proxy.hold_commit(|| self.latest.write_round());
        self.latest.write_rounds(20, Latest::KEYS);
        commit
    }

    fn finish(mut self) {
        self.latest.finish(&mut self.process);
    }
}

#[test]
fn a_commit_whose_answer_is_lost_takes_effect_once() {
    let mut run = Proxied::start();
    let commit = run.proxy.hold_commit(|| run.latest.write_round());
    assert!(commit.deliver());
    run.latest.write_rounds(20, Latest::KEYS);
    run.finish();
}

#[test]
fn a_commit_that_never_arrives_is_done_again() {
    let mut run = Proxied::start();
    run.hold_commit();
    run.proxy.disconnect();
    run.latest.pipeline.kafka.await_stable(&run.latest.changelog);
    run.proxy.reconnect();
    run.finish();
}

/// A client that finds every broker down forgets them all, and with them the coordinator that it had cached.
#[test]
fn an_idle_producer_commits_again_after_every_connection_was_refused() {
    let mut run = Proxied::start();
    run.proxy.disconnect();
    assert_holds("the process keeps trying", Duration::from_secs(2), || run.process.is_running());
    run.proxy.reconnect();
    run.latest.write_rounds(20, Latest::KEYS);
    run.finish();
}

#[test]
fn a_late_commit_cannot_end_a_later_transaction() {
    let mut run = Proxied::start();
    let late = run.hold_commit();
    run.latest.await_output();
    run.hold_commit();
    assert!(!late.deliver(), "the producer kept its epoch after a commit timed out");
    run.finish();
}

#[test]
fn input_is_read_again_after_a_transaction_is_aborted() {
    let mut run = Proxied::start();
    run.hold_commit();
    let pipeline = &run.latest.pipeline;
    pipeline.kafka.fence(&format!("{}.a.0", pipeline.name));
    run.proxy.disconnect();
    run.proxy.reconnect();
    run.finish();
}

#[test]
fn buffered_input_is_dropped_when_its_partition_is_lost() {
    let mut run = Proxied::start();
    let late = run.hold_commit();
    run.proxy.disconnect();

    let mut successor = run.latest.pipeline.instance("b").start();
    run.latest.finish(&mut successor);
    assert!(!late.deliver());
    run.proxy.reconnect();
    run.finish();
}

#[test]
fn work_goes_on_after_the_broker_hangs_past_every_timeout() {
    let kafka = Kafka::start();
    let mut latest = Latest::new(&kafka);
    latest.pipeline.configure("kafka", short_timeouts());
    let mut process = latest.pipeline.instance("a").start();
    latest.step();

    latest.write_rounds(500, Latest::KEYS);
    kafka.freeze();
    assert_holds("the process keeps trying", Duration::from_secs(7), || process.is_running());
    kafka.thaw();
    latest.finish(&mut process);
}
