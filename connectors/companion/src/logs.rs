//! A companion's output: the line that names its port, and its log.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::process::Child;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use potok_core::engine::printable_cause;
use tracing::Level;

const PORT: &str = "POTOK_COMPANION_PORT=";
/// The bytes of a line that are looked at.
const LONGEST: u64 = 8_000;
/// The lines that explain a failed start.
const KEPT: usize = 20;

pub(crate) struct Logs {
    heard: Arc<Heard>,
    readers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Heard {
    port: OnceLock<u16>,
    last: Mutex<VecDeque<String>>,
}

impl Logs {
    pub(crate) fn follow(child: &mut Child) -> Self {
        let mut logs = Self { heard: Arc::default(), readers: Vec::new() };
        logs.read(child.stdout.take().expect("it is a pipe"), Level::INFO);
        logs.read(child.stderr.take().expect("it is a pipe"), Level::WARN);
        logs
    }

    fn read(&mut self, pipe: impl Read + Send + 'static, mut level: Level) {
        let heard = self.heard.clone();
        let read = move || lines(pipe, |line| heard.note(line, &mut level));
        self.readers
            .push(thread::Builder::new().name("companion-log".to_owned()).spawn(read).expect("a thread starts"));
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.heard.port.get().copied()
    }

    pub(crate) fn are_over(&self) -> bool {
        self.readers.iter().all(JoinHandle::is_finished)
    }

    /// Its last lines, as the end of a message.
    pub(crate) fn last_words(&self) -> String {
        let lines: String = self.heard.last.lock().iter().map(|line| format!("\n    {line}")).collect();
        if lines.is_empty() { lines } else { format!(". Its last lines:{lines}") }
    }
}

/// Calls `each` with every line that is not blank, cut short and fit for printing.
fn lines(pipe: impl Read, mut each: impl FnMut(String)) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while let Ok(1..) = pipe.by_ref().take(LONGEST).read_until(b'\n', &mut line) {
        if !line.trim_ascii().is_empty() {
            each(printable_cause(&String::from_utf8_lossy(line.trim_ascii_end()).replace('\t', "    ")));
        }
        if !line.ends_with(b"\n") && pipe.skip_until(b'\n').is_err() {
            break;
        }
        line.clear();
    }
}

fn level_of(line: &str) -> Option<Level> {
    let words = line.split_whitespace().take(4).map(|word| word.trim_matches(['[', ']', ':']));
    let levels = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];
    words.into_iter().find_map(|word| levels.into_iter().find(|level| level.as_str() == word))
}

impl Heard {
    fn note(&self, line: String, level: &mut Level) {
        if let Some(port) = line.strip_prefix(PORT).and_then(|port| port.parse().ok())
            && self.port.set(port).is_ok()
        {
            return;
        }
        *level = level_of(&line).unwrap_or(*level);
        match *level {
            Level::ERROR => tracing::error!("companion: {line}"),
            Level::WARN => tracing::warn!("companion: {line}"),
            Level::INFO => tracing::info!("companion: {line}"),
            Level::DEBUG => tracing::debug!("companion: {line}"),
            _ => tracing::trace!("companion: {line}"),
        }
        // A stack trace's frames would push its cause out.
        if !line.trim_start().starts_with("at ") {
            let mut last = self.last.lock();
            if last.len() == KEPT {
                last.pop_front();
            }
            last.push_back(line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_cut_short_and_cannot_steer_a_terminal() {
        let output = [&b"a\x1b[2J\r\n\n  \n\tat b\n"[..], &[b'c'; 100_000], b"\n\xff"].concat();
        let mut seen = Vec::new();
        lines(&output[..], |line| seen.push(line));
        assert_eq!(seen, ["a\\u{1b}[2J", "    at b", &"c".repeat(2_000), "\u{fffd}"]);
    }

    #[test]
    fn a_level_is_among_the_first_words() {
        assert_eq!(level_of("2027-01-02T11:00:00.000Z  WARN 7 --- [main] a.B : ERROR"), Some(Level::WARN));
        assert_eq!(level_of("[main] [ERROR] no"), Some(Level::ERROR));
        assert_eq!(level_of("there was once an ERROR"), None);
    }
}
