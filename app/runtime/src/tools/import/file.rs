//! Importing lines of JSON.

use std::io::{BufRead, Read};

use potok_core::Failure;
use potok_core::engine::printable_cause;
use potok_core::format::entry::TableKind;
use potok_core::plan::Form;
use potok_schemas::{Codec, CodecError};

use super::{Incoming, Staging};
use crate::tools::line::Line;
use crate::tools::{Edit, Tools};

/// The longest line. A value of the largest size that a topic takes by default fits, however it is written.
const LONGEST_LINE: usize = 8 << 20;
const BOM: &[u8] = "\u{feff}".as_bytes();

impl Tools {
    /// Imports what [`Tools::export`] writes. `name` stands for the file in a message. With `replace`, each state that the
    /// file names loses its other keys.
    pub fn import(&self, name: &str, mut file: impl BufRead, replace: bool) -> Result<Edit<'_>, Failure> {
        let ((mut edit, mut staging), mut text) = (self.begin_import()?, Vec::new());
        for number in 1_u64.. {
            text.clear();
            let read = (&mut file).take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut text);
            if read.map_err(|error| Failure::Stop(format!("cannot read {name}: {error}")))? == 0 {
                break;
            }
            // Files that were joined have a BOM in the middle.
            staging.add_line(text.strip_prefix(BOM).unwrap_or(&text), text.len()).map_err(|error| {
                let cause = printable_cause(&error.to_string());
                Failure::Stop(format!("{name} line {number}: {cause}; nothing was imported"))
            })?;
            staging.spill(false)?;
        }
        match staging.repeats()? {
            0 => {}
            count => edit
                .summary
                .notes
                .push(format!("{count} of the lines are for the same entry as an earlier one; the last counts.")),
        }
        staging.finish(edit, replace)
    }
}

impl Staging<'_> {
    fn add_line(&mut self, text: &[u8], length: usize) -> Result<(), CodecError> {
        let bad = CodecError::Bad;
        if length > LONGEST_LINE {
            return Err(bad(format!("the line is longer than {} MiB", LONGEST_LINE >> 20)));
        } else if text.starts_with(&[0xff, 0xfe]) || text.starts_with(&[0xfe, 0xff]) {
            return Err(bad("the file is UTF-16; save it as UTF-8".to_owned()));
        }
        let text = text.trim_ascii_end();
        if text.is_empty() {
            return Ok(());
        } else if text.windows(2).any(|pair| pair == b"\r{") {
            return Err(bad("the lines end in CR alone; save the file with LF or CRLF".to_owned()));
        } else if !text.trim_ascii_start().starts_with(b"{") {
            return Err(bad("each line must be one JSON object".to_owned()));
        }
        let line: Line = Codec::json().decode(Some(text))?.expect("the line is no tombstone");
        let state = self.tools.state_named(&line.state).map_err(bad)?;
        let (key, subkey, stored) =
            (line.key().map_err(bad)?, line.subkey(state).map_err(bad)?, line.stored().map_err(bad)?);
        let value = stored.as_deref().map_or((Form::Json, text), |stored| (Form::Stored, stored));
        let incoming = Incoming {
            key: &key,
            origin: line.origin(self.layout.widths[state.stage]).map_err(bad)?,
            subkey: &subkey,
            expires: line.expires.map(|time| time.millis()),
            value: (state.kind != TableKind::Timer).then_some(value),
        };
        self.add(state, incoming)
    }
}
