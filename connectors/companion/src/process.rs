//! One life of a companion's process.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::Refusal;
use crate::launch::{COMMAND, DESCRIPTION, LAUNCHER, Launch, ROLE};
use crate::logs::Logs;

/// It leads the companion's process group, and kills that when its input ends. The kernel closes the pipe however the
/// worker dies, and this works on a companion that hangs, which could not be asked to watch a pipe itself.
const GUARD: &str = "trap '' HUP INT TERM; read -r line; kill -s KILL 0";

/// Dropping it kills the process and its children.
pub(crate) struct Process {
    child: Child,
    guard: Option<Child>,
    pub(crate) token: String,
    pub(crate) logs: Logs,
}

/// Waits until `look` finds something, or the time is over.
pub(crate) fn within<T>(limit: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match look() {
            None if began.elapsed() < limit => thread::sleep(Duration::from_millis(5)),
            found => return found,
        }
    }
}

impl Process {
    pub(crate) fn spawn(launch: &Launch) -> Result<Self, Refusal> {
        Self::try_spawn(launch).map_err(|error| {
            let cause = format!("cannot start the companion {:?}: {error}", launch.command[0].expose());
            Refusal::new(
                cause,
                "begin the command with a program's path or a name on PATH, and list each argument apart",
            )
        })
    }

    fn try_spawn(launch: &Launch) -> io::Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let directory = std::path::absolute(Path::new(".").join(&launch.directory))?;
        let program = launch.command[0].expose();
        let program = if program.contains('/') { directory.join(program) } else { PathBuf::from(program) };

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warn = |error: &io::Error| {
            tracing::warn!("cannot run /bin/sh: {error}; a companion that hangs could outlive this worker");
        };
        let mut guard = shell.process_group(0).spawn().inspect_err(warn).ok();

        let mut command = Command::new(program);
        command.args(launch.command[1..].iter().map(|word| word.expose())).current_dir(directory);
        command.env(ROLE.0, ROLE.1).env_remove(COMMAND).env_remove(DESCRIPTION).env_remove(LAUNCHER);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.process_group(guard.as_ref().map_or(0, |guard| guard.id() as i32));
        let mut child = command.spawn().inspect_err(|_| guard.iter_mut().for_each(release))?;

        let (token, logs) = (hex::encode(secret), Logs::follow(&mut child));
        // One that has exited already is reported by its status.
        drop(child.stdin.as_mut().map(|input| input.write_all(format!("{token}\n").as_bytes())));
        Ok(Self { child, guard, token, logs })
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// How it ended, if it has.
    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Asks it to end, and waits for that. Returns whether it did.
    pub(crate) fn dismiss(&mut self, limit: Duration) -> bool {
        self.child.stdin = None;
        within(limit, || self.status()).is_some()
    }

    /// Kills it and its children, and waits for the last of their output.
    pub(crate) fn kill(&mut self) {
        self.guard.take().iter_mut().for_each(release);
        drop((self.child.kill(), self.child.wait()));
        within(Duration::from_secs(1), || self.logs.are_over().then_some(()));
    }
}

/// Makes the guard kill its group.
fn release(guard: &mut Child) {
    guard.stdin = None;
    if within(Duration::from_secs(2), || guard.try_wait().ok().flatten()).is_none() {
        drop((guard.kill(), guard.wait()));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
