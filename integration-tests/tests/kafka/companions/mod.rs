//! Functions in a companion. Most tests use the one in `potok-fixtures`, and run on files.

mod functions;
mod lives;
mod on_kafka;
mod refusals;
mod spring;
mod timers;

use std::fs;
use std::ops::Deref;
use std::process::Command;
use std::rc::Rc;

use potok_integration_tests::{Process, program, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Logged with the `pid` of each life.
const STARTED: &str = "the companion has started";

/// `guest` on the topic `in`.
const GUEST: &str = "
streams:
  in: { topic: in, format: json, key: key }
  out: { topic: out, format: json }
computations:
  c: { function: guest, input: in }
";

/// A folder with a spec whose companion is the fixture.
#[derive(Clone)]
struct Desk {
    folder: Rc<TempDir>,
    worker: &'static str,
    variables: Vec<(&'static str, String)>,
}

/// A command that has ended, and the folder that holds its log.
struct Ended {
    process: Process,
    _desk: Desk,
}

impl Deref for Ended {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl Desk {
    fn new(spec: &str) -> Self {
        Self::with(json!({}), &[], spec)
    }

    /// With more of the `companion` section, and with arguments for it.
    fn with(mut section: Value, flags: &[&str], spec: &str) -> Self {
        if section["command"].is_null() {
            section["command"] = [&[program("potok-fixtures").to_str().unwrap()], flags].concat().into();
        }
        let desk = Self { folder: TempDir::new().unwrap().into(), worker: "potok-fixtures", variables: Vec::new() };
        desk.file("spec.yaml", format!("name: p\ndead_letters: true\ncompanion: {section}\n{spec}"));
        desk
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    fn start(&self, arguments: &[&str]) -> Process {
        let mut command = Command::new(program(self.worker));
        command.args(arguments).current_dir(self.folder.path()).env_clear().envs(self.variables.clone());
        Process::start(command, self.folder.path().join("log"))
    }

    #[track_caller]
    fn command(&self, arguments: &[&str], status: i32) -> Ended {
        let mut process = self.start(arguments);
        wait_until("the command to end", || !process.is_running());
        // A failed test shows this.
        eprintln!("{}", process.log().lines().filter(|line| !line.starts_with('{')).collect::<Vec<_>>().join("\n"));
        process.await_exit(status);
        Ended { process, _desk: self.clone() }
    }

    /// Runs the spec on these topics' records.
    #[track_caller]
    fn run(&self, topics: &[(&str, &[Value])], status: i32) -> Ended {
        let file = |(topic, records): &(&str, &[Value])| {
            self.file(topic, records.iter().map(|record| format!("{record}\n")).collect::<String>());
            format!("--input={topic}={topic}")
        };
        let inputs: Vec<_> = topics.iter().map(file).collect();
        let arguments: Vec<_> = ["run", "spec.yaml"].into_iter().chain(inputs.iter().map(String::as_str)).collect();
        self.command(&arguments, status)
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        assert_says(&self.command(&["validate", "spec.yaml"], 2), words);
    }
}

#[track_caller]
fn assert_says(process: &Process, words: &str) {
    assert!(process.log().contains(words), "{:?} lacks {words:?}", process.log());
}

/// A field of each line that a run printed for a topic.
fn printed(run: &Process, topic: &str, field: &str) -> Vec<Value> {
    run.json_lines().into_iter().filter(|line| line["topic"] == topic).map(|line| line[field].clone()).collect()
}

/// An order for `guest`, under the key `a`.
fn order(act: &str) -> Value {
    json!({ "key": "a", "act": act })
}

/// Waits for a worker's companion to start for the `life`th time, and gives its process id.
#[track_caller]
fn await_life(worker: &mut Process, life: usize) -> Pid {
    worker.await_events(STARTED, life);
    Pid::from_raw(worker.events(STARTED)[life - 1].number("pid") as i32).unwrap()
}

#[track_caller]
fn signal(companion: Pid, signal: Signal) {
    kill_process(companion, signal).unwrap();
}

/// A process that nobody has reaped counts as gone.
#[track_caller]
fn await_gone(process: Pid) {
    let state = || fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid()));
    wait_until("the companion to be gone", || state().map_or(true, |state| state.contains(") Z ")));
}
