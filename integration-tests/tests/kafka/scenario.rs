//! A pipeline of the functions in `potok-fixtures`, whose test says what output to expect.

use std::time::{Duration, UNIX_EPOCH};

use potok_integration_tests::{Instance, Kafka, Output, Pipeline, Process, Record, assert_holds, program};
use serde_json::Value;

/// Long enough for partitions to become idle, and for every task to hear of it.
pub(crate) const A_WHILE: Duration = Duration::from_secs(3);

/// Lets outputs be stamped with their event times, which here are in 1970.
pub(crate) const KEEP_FOREVER: &[(&str, &str)] = &[("retention.ms", "-1")];

/// The wall clock, in milliseconds since 1970.
pub(crate) fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

/// The version of the parameters that a command printed.
#[track_caller]
pub(crate) fn printed(command: &Process) -> Value {
    command.json_lines().pop().expect("the command prints a version")
}

/// Waits until a copy follows the version that a command printed.
#[track_caller]
pub(crate) fn await_version(copy: &mut Process, version: &Value) {
    copy.await_event(&format!("following the control topic version={} ", version["version"]));
}

pub(crate) struct Scenario {
    pub(crate) kafka: Kafka,
    pub(crate) pipeline: Pipeline,
    pub(crate) input: String,
    pub(crate) output: String,
    expected: Output,
}

impl Scenario {
    /// A pipeline from the stream `in` to the stream `out`, both of text.
    pub(crate) fn new(partitions: i32, computation: &str) -> Self {
        Self::with_streams(partitions, &["in: { topic: in, format: text }"], &[computation])
    }

    /// A pipeline with these entries and the stream `out`. One of them has the topic `in`.
    pub(crate) fn with_streams(partitions: i32, streams: &[&str], computations: &[&str]) -> Self {
        let spec = format!(
            "name: scenario\npartitions: {partitions}\ntime: {{ idle_after: 1s }}\n\
             streams:\n  out: {{ topic: out, format: text }}\n  {}\ncomputations:\n  {}\n",
            streams.join("\n  "),
            computations.join("\n  "),
        );
        let kafka = Kafka::shared();
        let pipeline = Pipeline::new(&kafka, &spec);
        let [input, output] = ["in", "out"].map(|name| pipeline.topic(name));
        for topic in [&input, &output] {
            kafka.create_topic(topic, partitions, KEEP_FOREVER);
        }
        Self { kafka, pipeline, input, output, expected: Output::default() }
    }

    /// Changes the spec for the instances that are made from now on.
    #[track_caller]
    pub(crate) fn edit(&mut self, from: &str, to: &str) {
        self.pipeline.edit(from, to);
    }

    pub(crate) fn instance(&self, name: &str) -> Instance {
        self.pipeline.instance(name).program(program("potok-fixtures"))
    }

    /// Starts the copy `a`.
    pub(crate) fn start(&self) -> Process {
        self.instance("a").start()
    }

    /// Kills the copy `a`, and loses its disk.
    #[track_caller]
    pub(crate) fn destroy(&self, process: &mut Process) {
        process.kill();
        self.instance("a").wipe();
    }

    /// Destroys the copy `a`, and starts it again.
    #[track_caller]
    pub(crate) fn crash(&self, process: &mut Process) {
        self.destroy(process);
        *process = self.start();
    }

    /// Runs a command as an operator would, and checks its status.
    #[track_caller]
    pub(crate) fn command(&self, command: &str, arguments: &[&str], status: i32) -> Process {
        self.instance("operator").command(command, arguments, status)
    }

    /// Runs a command that succeeds, and gives the version that it printed.
    #[track_caller]
    pub(crate) fn order(&self, command: &str, arguments: &[&str]) -> Value {
        printed(&self.command(command, arguments, 0))
    }

    pub(crate) fn write(&self, records: impl IntoIterator<Item = Record>) {
        self.kafka.write(&self.input, records);
    }

    /// Writes inputs, and waits until the work on them is committed.
    #[track_caller]
    pub(crate) fn feed(&self, records: impl IntoIterator<Item = Record>) {
        self.write(records);
        self.kafka.await_no_lag(&self.pipeline.name, &self.input);
    }

    pub(crate) fn expect(&mut self, key: &str, value: impl ToString) {
        self.expected.push(key, value);
    }

    /// Writes inputs, and expects this answer to each under its key.
    pub(crate) fn ask(&mut self, questions: impl IntoIterator<Item = (Record, impl ToString)>) {
        let mut records = Vec::new();
        for (record, answer) in questions {
            self.expect(&record.key_text(), answer);
            records.push(record);
        }
        self.write(records);
    }

    /// As [`Self::ask`], and waits for the answers.
    #[track_caller]
    pub(crate) fn check(&mut self, questions: impl IntoIterator<Item = (Record, impl ToString)>) {
        self.ask(questions);
        self.await_output();
    }

    #[track_caller]
    pub(crate) fn await_output(&self) {
        self.expected.await_in(&self.kafka, &self.output);
    }

    /// Checks that the output has this many records, and gets no more for a while.
    #[track_caller]
    pub(crate) fn assert_output_stays_at(&self, count: usize) {
        assert_holds(&format!("the output has {count} records"), A_WHILE, || {
            self.kafka.read(&self.output).len() == count
        });
    }

    #[track_caller]
    pub(crate) fn assert_final_output(&self) {
        self.expected.assert_final_in(&self.kafka, &self.output);
    }

    /// Waits for the output, stops the process, and checks that nothing more came.
    #[track_caller]
    pub(crate) fn finish(&self, process: &mut Process) {
        self.await_output();
        process.stop();
        self.assert_final_output();
    }
}

/// Enough keys to reach every partition.
pub(crate) fn keys() -> impl Iterator<Item = String> {
    (0..40).map(|key| format!("key-{key:02}"))
}

/// One value for each of the [`keys`], with the answer to it.
pub(crate) fn round(value: &str, answer: &str) -> impl Iterator<Item = (Record, String)> {
    keys().map(move |key| (Record::new(key, value), answer.to_owned()))
}
