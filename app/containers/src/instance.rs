//! One copy of a pipeline: its name, its disk and its command.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Process;

/// A copy of a pipeline, which can be started many times. It has two workers by default.
pub struct Instance {
    /// The stem of its state directory's and logs' paths.
    stem: PathBuf,
    /// The command line that comes before the program.
    launcher: Vec<OsString>,
    program: PathBuf,
    spec: PathBuf,
    variables: BTreeMap<String, OsString>,
}

impl Instance {
    pub(crate) fn new(folder: &Path, name: &str, program: PathBuf, spec: PathBuf) -> Self {
        let instance =
            Self { stem: folder.join(name), launcher: Vec::new(), program, spec, variables: BTreeMap::new() };
        let state_dir = instance.state_dir();
        instance
            .env("POTOK_INSTANCE", name)
            .env("POTOK_STATE_DIR", state_dir)
            .env("POTOK_WORKERS", "2")
            .env("POTOK_HTTP", "127.0.0.1:0")
    }

    /// Runs another program.
    #[must_use]
    pub fn program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Runs the program through another, such as `["nice", "-n", "5"]`, which has to replace itself with it.
    #[must_use]
    pub fn under(self, launcher: &[&str]) -> Self {
        Self { launcher: launcher.iter().map(Into::into).collect(), ..self }
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// Reaches Kafka through another address.
    #[must_use]
    pub fn bootstrap(self, address: SocketAddr) -> Self {
        self.env("POTOK_BOOTSTRAP", address.to_string())
    }

    /// Its `POTOK_STATE_DIR`.
    pub fn state_dir(&self) -> PathBuf {
        self.stem.with_extension("state")
    }

    /// The files in its state directory.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries(self.state_dir()).flat_map(entries).collect()
    }

    /// Loses its disk.
    pub fn wipe(&self) {
        fs::remove_dir_all(self.state_dir()).unwrap();
    }

    /// Starts it, to run until a signal.
    #[must_use = "a process is killed when it is dropped"]
    pub fn start(&self) -> Process {
        self.start_with(&[])
    }

    /// Starts it, with more arguments after `run SPEC`.
    #[must_use = "a process is killed when it is dropped"]
    pub fn start_with(&self, arguments: &[&str]) -> Process {
        self.launch("run", arguments)
    }

    /// Runs another command, such as `params set`, with more arguments after the spec, and checks its status.
    #[track_caller]
    pub fn command(&self, words: &str, arguments: &[&str], status: i32) -> Process {
        let mut process = self.launch(words, arguments);
        process.await_exit(status);
        process
    }

    /// Starts a command, and does not wait for it.
    #[must_use = "a process is killed when it is dropped"]
    pub fn launch(&self, words: &str, arguments: &[&str]) -> Process {
        let line = [&self.launcher[..], &[self.program.clone().into()]].concat();
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]);
        // The developer's own settings must not point a test at another cluster, or hide log lines from it.
        command.env_clear().env("RUST_BACKTRACE", "1").envs(&self.variables);
        command.args(words.split(' ')).arg(&self.spec).args(arguments);
        let mut logs = (1..).map(|run| self.stem.with_extension(format!("{run}.log")));
        Process::start(command, logs.find(|log| !log.exists()).unwrap())
    }

    /// Runs it with `--until-end`, and checks that it ends with `status`.
    #[track_caller]
    pub fn run_to_end(&self, status: i32) -> Process {
        let mut process = self.start_with(&["--until-end"]);
        process.await_exit(status);
        process
    }
}
