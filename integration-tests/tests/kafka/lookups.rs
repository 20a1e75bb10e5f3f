//! Joined state.

use potok_integration_tests::{PARTITIONS, Record, unique_name, wait_until};

use crate::disks::misspell_stores;
use crate::scenario::{Scenario, keys};

const STREAMS: [&str; 2] = ["in: { topic: in, format: text }", "table: { topic: table, format: text }"];

/// A pipeline that looks keys up in what is written to the topic `table`.
struct Join {
    run: Scenario,
    table: String,
    replicated: bool,
}

impl Join {
    fn new(source: &str, replicated: bool, others: &[&str]) -> Self {
        let find = format!(
            "find: {{ function: look_up, input: in, lookups: {{ table: {{ {source}, replicated: {replicated} }} }} }}"
        );
        let run = Scenario::with_streams(PARTITIONS, &STREAMS, &[others, &[&find]].concat());
        let table = run.pipeline.topic("table");
        run.kafka.create_topic(&table, if replicated { 3 } else { PARTITIONS }, &[("cleanup.policy", "compact")]);
        Self { run, table, replicated }
    }

    /// Gives each key this value, behind enough stale ones that a lookup which did not wait would see them.
    fn fill(&self, value: &str) {
        let values = std::iter::repeat_n("stale", 200).chain([value]);
        self.run.kafka.write(&self.table, values.flat_map(|value| keys().map(move |key| Record::new(key, value))));
    }

    /// Looks every key up. A replicated table is asked from any partition.
    fn look_up(&self) -> Vec<String> {
        let (kafka, asker) = (&self.run.kafka, unique_name());
        let before = kafka.read(&self.run.output).len();
        let headers = vec![(asker, None)];
        let question = |key: String| {
            let from = if self.replicated { format!("about-{key}") } else { key.clone() };
            Record { headers: headers.clone(), ..Record::new(from, key) }
        };
        self.run.write(keys().map(question));
        let answers = kafka.read_at_least(&self.run.output, before + keys().count());
        answers.iter().filter(|answer| answer.headers == headers).map(Record::value_text).collect()
    }

    #[track_caller]
    fn assert_all(&self, value: &str) {
        assert_eq!(self.look_up(), vec![value; keys().count()]);
    }

    #[track_caller]
    fn await_all(&self, value: &str) {
        wait_until(&format!("every lookup to give {value:?}"), || self.look_up() == vec![value; keys().count()]);
    }

    /// The table has to hold `first`, and no copy may be running.
    fn assert_catches_up_and_follows(&self) {
        let mut process = self.run.start();
        self.assert_all("first");
        self.fill("second");
        self.await_all("second");

        self.run.crash(&mut process);
        self.assert_all("second");
        self.run.kafka.write(&self.table, keys().map(Record::tombstone));
        self.await_all("none");

        self.run.crash(&mut process);
        self.assert_all("none");
    }
}

fn join_a_topic(replicated: bool) {
    let join = Join::new("stream: table", replicated, &[]);
    join.fill("first");
    join.assert_catches_up_and_follows();
}

fn join_state(replicated: bool) {
    let keep = "keep: { function: latest, input: table, outputs: { previous: null } }";
    let join = Join::new("state: keep.held", replicated, &[keep]);
    join.fill("first");
    join.run.instance("a").run_to_end(0);
    join.assert_catches_up_and_follows();
}

#[test]
fn a_co_partitioned_topic_is_caught_up_first_and_then_followed() {
    join_a_topic(false);
}

#[test]
fn a_replicated_topic_is_caught_up_first_and_then_followed() {
    join_a_topic(true);
}

#[test]
fn another_computations_state_is_caught_up_first_and_then_followed() {
    join_state(false);
}

#[test]
fn replicated_state_is_caught_up_first_and_then_followed() {
    join_state(true);
}

#[test]
fn a_damaged_copy_is_rebuilt() {
    let join = Join::new("stream: table", true, &[]);
    join.fill("first");
    join.run.instance("a").run_to_end(0);
    misspell_stores(&join.run.instance("a"), "lookup-", "first");
    let _process = join.run.start();
    join.assert_all("first");
}
