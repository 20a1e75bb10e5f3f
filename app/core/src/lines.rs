//! Lines of text as a topic's records, for runs on files and for tests.

use std::io::{self, BufRead, Read};

use potok_config::{FieldPath, Format};
use potok_schemas::{Codec, key_of};

use crate::plan::{Plan, TopicPlan};
use crate::{Record, Records};

/// The longest line, which is about the largest record that a topic takes by default.
const LONGEST_LINE: usize = 1_000_000;
const BOM: &[u8] = "\u{feff}".as_bytes();
/// The longest line with a BOM and a line end. A read that is cut off here leaves a line that is too long.
const LONGEST_READ: u64 = (BOM.len() + LONGEST_LINE + "\r\n".len()) as u64;

/// Turns lines into one topic's records.
pub struct Lines<'a> {
    is_text: bool,
    key_field: Option<&'a FieldPath>,
    codec: Codec,
    key: Vec<u8>,
    text: Vec<u8>,
    /// The timestamp that records get.
    pub now: i64,
    /// Those that were read, all for the first partition.
    pub records: Records<u32>,
}

impl<'a> Lines<'a> {
    /// For a topic that the spec declares.
    pub fn new(plan: &'a Plan, topic: &TopicPlan, now: i64) -> Self {
        let stream =
            topic.stream.as_ref().and_then(|stream| plan.spec.streams.get(stream)).expect("an input topic is declared");
        let (is_text, codec) = (stream.format.as_deref() == Some(&Format::Text), topic.codec.clone());
        Self {
            is_text,
            key_field: stream.key.as_deref(),
            codec,
            key: Vec::new(),
            text: Vec::new(),
            now,
            records: Records::default(),
        }
    }

    /// Reads a line, which may be a file's `first`. Gives `None` at the end, false for a line that is no record, as a
    /// blank one among JSON values is, and otherwise true or what is wrong with it.
    pub fn read(&mut self, from: &mut impl BufRead, first: bool) -> io::Result<Option<Result<bool, String>>> {
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        from.take(LONGEST_READ).read_until(b'\n', &mut text)?;
        let line = text.strip_prefix(BOM).filter(|_| first).unwrap_or(&text);
        let taken = (!line.is_empty()).then(|| self.push(line));
        self.text = text;
        Ok(taken)
    }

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
