//! Three brokers that fail under load. Every topic has three replicas, and a write needs two.

use std::sync::Mutex;
use std::time::Instant;

use potok_integration_tests::{Broker, Kafka, Process};

use crate::fixtures::{Load, RUNNING, TASKS};

/// Runs `faults`, which mend what they break, on a cluster that the next test can then have.
fn under_load(faults: impl FnOnce(&Kafka, &Load, &mut Process)) {
    static SPARE: Mutex<Option<Kafka>> = Mutex::new(None);
    let spare = SPARE.lock().unwrap().take();
    let kafka = spare.unwrap_or_else(|| Kafka::options().three_brokers().start());
    under_load_on(&kafka, faults);
    *SPARE.lock().unwrap() = Some(kafka);
}

/// Runs `faults` on one copy that is at work, and checks its output.
fn under_load_on(kafka: &Kafka, faults: impl FnOnce(&Kafka, &Load, &mut Process)) {
    let mut load = Load::start(kafka);
    let mut copy = load.instance("a").start();
    load.await_progress();
    faults(kafka, &load, &mut copy);
    load.await_progress();
    load.finish(|| copy.stop());
}

/// The pipeline has to go on without the broker, and then with it.
fn do_without(broker: &Broker, load: &Load, (fail, mend): Outage) {
    load.pipeline.kafka.await_in_sync();
    fail(broker);
    let start = Instant::now();
    load.await_progress();
    println!("every task was seen at work {:.1?} after broker {} had failed", start.elapsed(), broker.id());
    mend(broker);
    load.await_progress();
}

/// How it begins, and how it ends.
type Outage = (fn(&Broker), fn(&Broker));

const KILL: Outage = (Broker::kill, Broker::start);

#[test]
fn the_leader_of_a_changelog_is_killed() {
    under_load_on(&Kafka::options().three_brokers().start(), |kafka, load, _| {
        kafka.await_in_sync();
        kafka.leader(&load.pipeline.internal_topic("changelog"), 0).kill();
    });
}

#[test]
#[ignore = "long"]
fn the_leaders_of_an_input_a_repartition_and_an_output_are_killed_in_turn() {
    under_load(|kafka, load, _| {
        for topic in [&load.input, &load.repartition, &load.pipeline.topic("sums")] {
            do_without(&kafka.leader(topic, 0), load, KILL);
        }
    });
}

#[test]
#[ignore = "long"]
fn the_coordinators_of_the_group_and_of_the_transactions_are_killed_in_turn() {
    under_load(|kafka, load, _| {
        let name = &load.pipeline.name;
        do_without(&kafka.group_coordinator(name), load, KILL);
        for worker in 0..2 {
            do_without(&kafka.transaction_coordinator(&format!("{name}.a.{worker}")), load, KILL);
        }
    });
}

#[test]
#[ignore = "long"]
fn each_broker_is_frozen_in_turn() {
    under_load(|kafka, load, _| {
        kafka.brokers().for_each(|broker| do_without(&broker, load, (Broker::freeze, Broker::thaw)));
    });
}

#[test]
#[ignore = "long"]
fn the_brokers_have_a_rolling_restart() {
    under_load(|kafka, load, _| {
        kafka.brokers().for_each(|broker| do_without(&broker, load, (Broker::stop, Broker::start)));
    });
}

#[test]
#[ignore = "long"]
fn one_copy_becomes_three_which_restart_in_turn_and_become_one() {
    under_load(|_, load, first| {
        let join = |name| {
            let mut copy = load.instance(name).start();
            copy.await_event(RUNNING);
            load.await_progress();
            copy
        };
        let [mut second, mut third] = ["b", "c"].map(join);
        for (copy, name) in [(&mut *first, "a"), (&mut second, "b"), (&mut third, "c")] {
            copy.stop();
            *copy = join(name);
        }
        second.stop();
        load.await_progress();
        third.kill();
        first.await_events(RUNNING, TASKS);
    });
}
