//! What earlier versions stored, this one has to go on from. Each folder in `integration-tests/formats` is a [`set`].
//!
//! When a stored format changes, add a set and keep the others:
//!
//! ```sh
//! POTOK_NEW_FORMATS=v2 integration-tests/run --long stored_formats::
//! ```

mod set;

use std::path::{Path, PathBuf};

use potok_integration_tests::{Instance, Kafka, Output, Pipeline, Record, program, repository};
use serde_json::json;

use crate::fixtures::{REBUILDING, RESTORED};
use crate::scenario::{KEEP_FOREVER, await_version, printed};

const SPEC: &str = "
name: archive
partitions: 2
dead_letters: true
time: { idle_after: 1h }
streams:
  in: { topic: in, format: json, event_time: at }
  orders: { key: to }
  public: { topic: public, format: json }
  out: { topic: out, format: text, id_header: id }
computations:
  admit: { function: admit, input: in, dynamic: { lenient: false } }
  archive:
    function: archive
    input: orders
    dynamic: { closed: false, label: deployed }
    state:
      newest: { ttl: 1m, clock: event_time }
      public: { stream: public, ttl: 1m, clock: event_time }
";

/// One key for each task. A zero byte is escaped in a changelog's keys.
const KEYS: [&str; 2] = ["a", "d\0"];

fn sets() -> PathBuf {
    repository().join("integration-tests/formats")
}

/// A pipeline, and the output that it has had and should have.
struct Run {
    pipeline: Pipeline,
    expected: Output,
}

impl Run {
    fn instance(&self) -> Instance {
        self.pipeline.instance("a").program(program("potok-fixtures"))
    }

    /// Gives each key a command at this time. It crosses over from the other task.
    fn order(&self, at: i64, command: &str) {
        let order = |(key, partition): (&str, i32)| Record {
            headers: vec![("note".to_owned(), Some(format!("at {at}").into()))],
            ..Record::keyless(json!({ "to": key, "at": at, "command": command }).to_string()).in_partition(partition)
        };
        self.pipeline.kafka.write(&self.pipeline.topic("in"), KEYS.into_iter().zip([1, 0]).map(order));
    }

    fn expect(&mut self, answer: &str) {
        KEYS.iter().for_each(|key| self.expected.push(key, answer));
    }

    #[track_caller]
    fn await_output(&self) {
        self.expected.await_in(&self.pipeline.kafka, &self.pipeline.topic("out"));
    }

    #[track_caller]
    fn check(&mut self, at: i64, command: &str, answer: &str) {
        self.order(at, command);
        self.expect(answer);
        self.await_output();
    }
}

/// The commands that are carried out before a set is saved, at the times 1, 2, and so on.
const DONE: [&str; 6] = ["+x", "+y", "+z", "+z", "-x", "ring"];

fn write_a_set(folder: &Path) {
    let kafka = Kafka::start();
    let mut run = Run { pipeline: Pipeline::new(&kafka, SPEC), expected: Output::default() };
    for topic in ["in", "out"] {
        kafka.create_topic(&run.pipeline.topic(topic), 2, KEEP_FOREVER);
    }
    // The formats are the same, and without transactions' markers each record can be put back at its offset.
    let spec = run.pipeline.spec.clone();
    run.pipeline.configure("guarantee", json!("at_least_once"));
    let mut process = run.instance().start();
    for (command, at) in DONE.into_iter().zip(1..) {
        run.check(at, command, &format!("{command} (at {at})"));
    }
    let close = run.instance().command("params set", &["archive", "closed=true", "label=changed"], 0);
    await_version(&mut process, &printed(&close));
    // One order becomes a dead letter, and the other waits in a pack.
    run.order(7, "+bad");
    run.order(8, "-y");
    kafka.await_no_lag(&run.pipeline.name, &run.pipeline.topic("in"));
    process.stop();
    run.await_output();

    run.pipeline.spec = spec;
    set::save(&run.pipeline, folder);
}

fn go_on_from(folder: &Path) {
    let mut run = Run { pipeline: set::put_back(&Kafka::shared(), folder), expected: Output::default() };
    DONE.into_iter().zip(1..).for_each(|(command, at)| run.expect(&format!("{command} (at {at})")));
    let mut process = run.instance().start();
    let mut set = |run: &Run, arguments: &[&str]| {
        await_version(&mut process, &printed(&run.instance().command("params set", arguments, 0)));
    };

    // The packs, the control records, the progress, and every kind of state.
    set(&run, &["archive", "closed=false"]);
    run.expect("-y (at 8)");
    run.check(9, "show", "changed +4 -2 | z z | z=2 | -1=x 0=y 1=z 2=z | z z");

    // The timers and the expiries.
    run.order(200_000, "later");
    run.expect("rang 100000");
    run.await_output();
    run.check(200_001, "show", "changed +4 -2 | - - | z=2 | -1=x 0=y 1=z 2=z | z z");

    // The dead letters.
    set(&run, &["admit", "lenient=true"]);
    run.instance().command("dead-letters replay", &["--all"], 0);
    run.expect("+bad (at 7)");
    run.await_output();

    process.stop();
    run.expected.assert_final_in(&run.pipeline.kafka, &run.pipeline.topic("out"));
    assert!(process.events(REBUILDING).is_empty(), "the store was thrown away");
    let restored: Vec<_> = process.events(RESTORED).iter().map(|event| event.number("task")).collect();
    assert!(restored.first() == Some(&1), "the first task has its store, and the second only its changelog");
}

#[test]
fn a_pipeline_goes_on_from_every_set() {
    let folders: Vec<_> = sets().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders.iter().for_each(|folder| go_on_from(folder));
}

#[test]
#[ignore = "long"]
fn a_set_written_now_can_be_gone_on_from() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var("POTOK_NEW_FORMATS").map_or(scratch.path().join("new"), |name| sets().join(name));
    write_a_set(&folder);
    go_on_from(&folder);
}
