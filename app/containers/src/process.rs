//! A running program and its log.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{wait_for, wait_until};

/// One run of an [`Instance`](crate::Instance). It is killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Starts any program, with its output in the file `log`.
    pub fn start(mut command: Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child, log }
    }

    /// Sends SIGTERM, and checks that it ends with status 0.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        self.await_exit(0);
    }

    /// Sends SIGKILL, and waits until it is gone.
    #[track_caller]
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.child.wait().unwrap();
    }

    /// Sends SIGSTOP.
    #[track_caller]
    pub fn freeze(&mut self) {
        self.signal(Signal::STOP);
    }

    /// Sends SIGCONT.
    #[track_caller]
    pub fn thaw(&mut self) {
        self.signal(Signal::CONT);
    }

    /// Whether it has not ended yet.
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits until it ends, and checks its status.
    #[track_caller]
    pub fn await_exit(&mut self, status: i32) {
        let ended = wait_for("the process to end", || self.child.try_wait().unwrap());
        assert_eq!(ended.code(), Some(status), "the process of {} ended with {ended}", self.log.display());
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The most memory that it has had resident, in bytes. This and the next four need Linux.
    pub fn peak_memory(&self) -> u64 {
        self.status("VmHWM:") << 10
    }

    /// The memory that it has resident, in bytes, without the pages of its program.
    pub fn memory(&self) -> u64 {
        self.status("RssAnon:") << 10
    }

    /// The pages of its program that it has resident, in bytes. An unoptimised program has some tens of MiB.
    pub fn program_memory(&self) -> u64 {
        self.status("RssFile:") << 10
    }

    /// How many threads it has.
    pub fn threads(&self) -> u64 {
        self.status("Threads:")
    }

    /// How many files and sockets it has open.
    pub fn open_files(&self) -> u64 {
        fs::read_dir(format!("/proc/{}/fd", self.id())).unwrap().count() as u64
    }

    fn status(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)).expect("the process is running");
        value.trim_end_matches("kB").trim().parse().unwrap()
    }

    /// Its standard output and standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// The lines of the log that are JSON.
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.log().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The whole lines of the log that contain `text`, in either case.
    pub fn events(&self, text: &str) -> Vec<Event> {
        let (log, text) = (self.log(), text.to_lowercase());
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.filter(|line| line.to_lowercase().contains(&text)).map(|line| Event(line.to_owned())).collect()
    }

    /// Waits until a line of the log contains `text`.
    #[track_caller]
    pub fn await_event(&mut self, text: &str) {
        self.await_events(text, 1);
    }

    /// Waits until `count` lines of the log contain `text`.
    #[track_caller]
    pub fn await_events(&mut self, text: &str, count: usize) {
        wait_until(&format!("{text:?} in {count} lines of {}", self.log.display()), || {
            !self.is_running() || self.events(text).len() >= count
        });
        assert!(self.events(text).len() >= count, "the process ended before {count} lines had {text:?}");
    }

    #[track_caller]
    fn signal(&mut self, signal: Signal) {
        assert!(self.is_running(), "the process of {} has ended by itself", self.log.display());
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A line of a log.
#[derive(Debug)]
pub struct Event(String);

impl Event {
    /// The number in its `name=NUMBER` field.
    #[track_caller]
    pub fn number(&self, name: &str) -> u64 {
        let number =
            self.0.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok());
        number.unwrap_or_else(|| panic!("there is no number {name} in {:?}", self.0))
    }
}
