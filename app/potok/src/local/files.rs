//! Files as topics: a record for each line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use potok_config::{FieldPath, Format, suggest};
use potok_core::plan::{Plan, TopicPlan};
use potok_core::{Record, Records};
use potok_memory::{MemoryLog, Supply};
use potok_schemas::{Codec, key_of};

use crate::cli::{Exit, FileInput};

/// The longest line, which is about the largest record that a topic takes by default.
const LONGEST_LINE: usize = 1_000_000;
/// How much of a file is in memory and not yet committed.
const WINDOW: usize = 4 << 20;
const BOM: &[u8] = "\u{feff}".as_bytes();
/// The longest line with a BOM and a line end. A read that is cut off here leaves a line that is too long.
const LONGEST_READ: u64 = (BOM.len() + LONGEST_LINE + "\r\n".len()) as u64;

/// The files of one input topic, of which there may be none.
pub(super) struct Source {
    pub(super) topic: usize,
    paths: Vec<PathBuf>,
    /// An offset, with its file and line, wherever lines and offsets do not go up together.
    landmarks: Mutex<Vec<(i64, usize, i64)>>,
}

fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Does not open the file, which for a named pipe would wait for its writer.
fn check(path: &Path) -> io::Result<()> {
    if std::fs::metadata(path)?.is_dir() { Err(io::Error::other("it is a directory")) } else { Ok(()) }
}

fn open(path: &Path) -> io::Result<BufReader<Box<dyn Read>>> {
    Ok(BufReader::with_capacity(
        256 << 10,
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) },
    ))
}

impl Source {
    /// One for each topic that the pipeline does not write. An input names the topic or its stream.
    pub(super) fn all(plan: &Plan, inputs: &[FileInput]) -> Result<Vec<Arc<Self>>, Exit> {
        let topics = || plan.topics.iter().enumerate().filter(|(_, topic)| !topic.written);
        let mut sources: Vec<_> =
            topics().map(|(topic, _)| Self { topic, paths: Vec::new(), landmarks: Mutex::default() }).collect();
        for FileInput { topic: wanted, path } in inputs {
            let by_stream = || topics().position(|(_, topic)| topic.stream.as_ref() == Some(wanted));
            let Some(source) = topics().position(|(_, topic)| *topic.name == *wanted).or_else(by_stream) else {
                let mend = suggest(wanted, topics().map(|(_, topic)| &*topic.name));
                return Err(Exit::Usage(format!("the pipeline has no input topic {wanted:?}; {mend}")));
            };
            if path != "-" {
                check(path).map_err(|error| Exit::Usage(format!("cannot read {}: {error}", name(path))))?;
            } else if sources.iter().flat_map(|source| &source.paths).any(|other| other == path) {
                return Err(Exit::Usage("only one input can be standard input".to_owned()));
            }
            sources[source].paths.push(path.clone());
        }
        Ok(sources.into_iter().map(Arc::new).collect())
    }

    /// The file and line that a record came from.
    pub(super) fn line_of(&self, offset: i64) -> Option<String> {
        let (start, file, line) = *self.landmarks.lock().iter().rfind(|(start, ..)| *start <= offset)?;
        Some(format!("{} line {}", name(&self.paths[file]), line + offset - start))
    }

    /// Writes the files to the log. If it is `paced`, it waits while the pipeline is behind.
    pub(super) fn feed(&self, plan: &Plan, log: &MemoryLog, paced: bool) -> Result<(), Exit> {
        let topic = &plan.topics[self.topic];
        let (mut lines, mut offset, mut text) = (Lines::new(plan, topic), 0, Vec::new());
        for (file, path) in self.paths.iter().enumerate() {
            let unreadable = |error| Exit::Failed(format!("cannot read {}: {error}", name(path)));
            let (mut reader, mut last_taken) = (open(path).map_err(unreadable)?, -1);
            for number in 1.. {
                text.clear();
                let length = (&mut reader).take(LONGEST_READ).read_until(b'\n', &mut text).map_err(unreadable)?;
                let line = if number == 1 { text.strip_prefix(BOM).unwrap_or(&text) } else { &text };
                let taken = if line.is_empty() { Ok(false) } else { lines.push(line) };
                if taken == Ok(true) {
                    if std::mem::replace(&mut last_taken, number) != number - 1 {
                        self.landmarks.lock().push((offset, file, number));
                    }
                    offset += 1;
                }
                // The next read may wait for a person, or fail.
                if !reader.buffer().contains(&b'\n') || taken.is_err() {
                    log.write(&topic.name, &lines.records)?;
                    lines.records.clear();
                    lines.now = potok_runtime::now();
                    while paced && log.size(&topic.name) > WINDOW {
                        thread::sleep(Duration::from_millis(2));
                    }
                }
                taken.map_err(|cause| Exit::Failed(format!("{} line {number}: {cause}", name(path))))?;
                if length == 0 {
                    break;
                }
            }
        }
        Ok(log.supply(&topic.name, Supply::Ended)?)
    }
}

/// Turns lines into one topic's records.
struct Lines<'a> {
    is_text: bool,
    key_field: Option<&'a FieldPath>,
    codec: Codec,
    key: Vec<u8>,
    now: i64,
    records: Records<u32>,
}

impl<'a> Lines<'a> {
    fn new(plan: &'a Plan, topic: &TopicPlan) -> Self {
        let stream =
            topic.stream.as_ref().and_then(|stream| plan.spec.streams.get(stream)).expect("an input topic is declared");
        let (is_text, codec) = (stream.format.as_deref() == Some(&Format::Text), topic.codec.clone());
        Self {
            is_text,
            key_field: stream.key.as_deref(),
            codec,
            key: Vec::new(),
            now: potok_runtime::now(),
            records: Records::default(),
        }
    }

    /// Returns false for a line that is no record: a blank one among JSON values.
    fn push(&mut self, line: &[u8]) -> Result<bool, String> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if line.len() > LONGEST_LINE {
            return Err(format!("the line is longer than {LONGEST_LINE} bytes"));
        }
        let text =
            str::from_utf8(line).map_err(|error| format!("the line is not UTF-8 ({error}); save the file as UTF-8"))?;
        let mut record = Record { timestamp: self.now, ..Record::default() };
        if self.is_text {
            self.records.push(0, Record { key: self.key_field.map(|_| line), value: Some(line), ..record });
            return Ok(true);
        } else if text.trim().is_empty() {
            return Ok(false);
        }
        if let Some(field) = self.key_field {
            let value: Option<serde_json::Value> =
                Codec::json().decode(Some(line)).map_err(|error| format!("the line is not one JSON value: {error}"))?;
            let value = value.filter(|value| !value.is_null());
            self.key.clear();
            record.key =
                key_of(&value, field, &mut self.key).map_err(|cause| format!("no key: {cause}"))?.then_some(&self.key);
        }
        self.records
            .push_with(0, record, |out| self.codec.encode_json(text, out))
            .map(|_| true)
            .map_err(|error| error.to_string())
    }
}
