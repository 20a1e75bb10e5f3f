//! The Spring Boot ledger.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use potok_integration_tests::{Kafka, Registry, repository};

use super::*;
use crate::fixtures::{Ledger, short_timeouts};

#[test]
fn the_ledger_is_exact_while_the_companion_and_the_worker_are_killed_in_turn() {
    let built = Command::new(repository().join("connectors/java/build")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let jar = String::from_utf8(built.stdout).unwrap();

    let kafka = Kafka::shared();
    let mut ledger = Ledger::with_payments(&kafka, 5_000);
    let pipeline = &mut ledger.pipeline;
    // These options shorten each start.
    let command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", "-jar", jar.trim()];
    pipeline.configure("companion", json!({ "command": command }));
    pipeline.configure("kafka", short_timeouts());
    pipeline.use_registry(Registry::shared());
    let instance = pipeline.instance("a").program(program("potok")).env("PATH", std::env::var("PATH").unwrap());
    let (name, input, letters) =
        (pipeline.name.clone(), pipeline.topic("payments"), pipeline.topic("ledger-dead-letters"));

    let mut worker = instance.start();
    thread::scope(|scope| {
        let (_loading, over) = mpsc::channel::<()>();
        let ledger = &mut ledger;
        scope.spawn(move || {
            while over.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
                ledger.pay(100);
            }
        });
        for loses_disk in [false, true] {
            let first = await_life(&mut worker, 1);
            kafka.await_progress(&name, &input);
            signal(first, Signal::KILL);

            let second = await_life(&mut worker, 2);
            kafka.await_progress(&name, &input);
            worker.kill();
            await_gone(second);
            if loses_disk {
                instance.wipe();
            }
            worker = instance.start();
        }
    });
    ledger.await_output();
    let last = await_life(&mut worker, 1);
    worker.stop();
    await_gone(last);
    ledger.await_output();
    assert_eq!(kafka.read(&letters).len(), 0);
}
