//! Moving in from Kafka Streams, and moving to more partitions.

use std::process::Command;

use potok_integration_tests::{Kafka, PARTITIONS, Process, Registry, repository, wait_for, wait_until};

use crate::alarms::{self, ON_TIME, event, rang, timer};
use crate::fixtures::Ledger;
use crate::scenario::keys;

/// Starts the ledger in Kafka Streams, with the group `group`.
fn start_streams(ledger: &Ledger, group: &str) -> Process {
    let built = Command::new(repository().join("integration-tests/java/class-path"))
        .args(["streams", "Streams.java", "Records.java"])
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let (pipeline, log) = (&ledger.pipeline, ledger.pipeline.file("streams.log", ""));
    let schema = std::fs::read_to_string(repository().join("schemas/examples/balance.avsc")).unwrap();
    let mut java = Command::new("java");
    java.args([
        "-Xmx256m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        str::from_utf8(&built.stdout).unwrap().trim(),
    ])
    .arg(format!("-Dtopics={}", pipeline.topic("")))
    .args([
        "Streams",
        "ledger",
        "memory",
        &format!("application.id={group}"),
        "session.timeout.ms=4000",
        "heartbeat.interval.ms=500",
    ])
    .env("POTOK_BOOTSTRAP", pipeline.kafka.address().to_string())
    .env("POTOK_STATE_DIR", log.with_extension("state"))
    .env("BALANCE_SCHEMA_ID", Registry::shared().register(&pipeline.topic("balances"), &schema).to_string());
    Process::start(java, log)
}

#[test]
fn a_ledger_begun_in_kafka_streams_goes_on() {
    let mut ledger = Ledger::with_payments(&Kafka::shared(), 500);
    ledger.pipeline.create_topic("balances");
    let group = ledger.pipeline.topic("streams");
    let mut streams = start_streams(&ledger, &group);
    ledger.await_output();

    ledger.pipeline.edit("key: account }", &format!("key: account, start: {{ group: {group} }} }}"));
    let potok = ledger.pipeline.instance("a").env("POTOK_REGISTRY", Registry::shared().url());
    let changelog = format!("{group}-state-changelog");
    let import = ["--topic", &changelog, "--into", "book.totals", "--format", "long,long"];
    assert!(potok.command("state import", &import, 1).log().contains("still has members"));

    streams.kill();
    ledger.pay(200);
    let imported = wait_for("the group to empty", || {
        let mut command = potok.launch("state import", &import);
        wait_until("the import to end", || !command.is_running());
        Some(command.log()).filter(|log| !log.contains("still has members"))
    });
    assert!(imported.contains("value state `book.totals`: add 23") && imported.contains("Done."), "{imported}");
    ledger.pay(200);
    potok.run_to_end(0);
    ledger.await_output();
}

#[test]
fn a_ledger_moves_from_4_to_8_partitions() {
    let mut ledger = Ledger::with_payments(&Kafka::shared(), 300);
    let instance = |ledger: &Ledger| ledger.pipeline.instance("a").env("POTOK_REGISTRY", Registry::shared().url());
    instance(&ledger).run_to_end(0);

    ledger.pipeline.edit("key: account }", "key: account, partitions: 8 }");
    let potok = instance(&ledger);
    assert!(potok.run_to_end(1).log().contains("state repartition"));
    potok.command("state repartition", &["--yes"], 0);
    assert_eq!(ledger.pipeline.kafka.partitions(&ledger.pipeline.topic("payments")), 0..8);
    potok.command("plan", &[], 0);
    ledger.pay(300);
    potok.run_to_end(0);
    potok.wipe();
    ledger.pay(300);
    potok.run_to_end(0);
    ledger.await_output();

    // The last balance of each account is its state, in Avro.
    let state = potok.command("state get", &["account-7"], 0).json_lines();
    let (balances, other) =
        (ledger.pipeline.topic("balances"), potok.env("POTOK_NAME", ledger.pipeline.topic("other")));
    other.command("state import", &["--topic", &balances, "--into", "book.totals", "--format", "avro"], 0);
    assert_eq!(other.command("state get", &["account-7"], 0).json_lines(), state);
}

#[test]
fn timers_move_too_when_partitions_are_added_under_a_backlog() {
    let mut run = alarms::direct(PARTITIONS);
    let (early, late): (Vec<_>, Vec<_>) = keys().partition(|key| key.as_str() < "key-20");
    run.write(early.iter().map(|key| timer(key, 1_000, 9_000)));
    run.instance("a").run_to_end(0);
    run.write(late.iter().map(|key| timer(key, 2_000, 9_000)));
    run.kafka.add_partitions(&run.input, 2 * PARTITIONS);
    // A timer that had stayed behind would not be merged with its like, and both would fire.
    run.write(keys().map(|key| timer(&key, 3_000, 9_000)));

    assert!(run.command("state repartition", &["--yes"], 1).log().contains("--catch-up"));
    assert!(run.command("state repartition", &["--yes", "--catch-up"], 0).log().contains("timers `alarm.bell`: move "));
    run.ask(keys().map(|key| (event(&key, 4_000), ON_TIME)));
    keys().for_each(|key| run.expect(&key, rang(9_000)));
    run.instance("a").start_with(&["--until-end", "--fire-timers"]).await_exit(0);
    run.assert_final_output();
}
