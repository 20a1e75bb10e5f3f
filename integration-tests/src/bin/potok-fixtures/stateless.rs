//! Lookups, parameters and the sync hook.

use potok::prelude::*;
use serde::Deserialize;

/// Answers with what the table has under the key that the input names.
#[function]
struct LookUp {
    table: Lookup<String>,
    out: Output<String>,
}

impl Process for LookUp {
    type Input = String;

    fn process(&mut self, key: String, at: At) -> Result {
        self.out.emit(at, self.table.get_by(at, key).unwrap_or_else(|| "none".to_owned()));
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Style {
    colour: String,
    size: u64,
}

/// Answers with its dynamic parameters.
#[function]
struct Label {
    style: Dynamic<Style>,
    out: Output<String>,
}

impl Process for Label {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        self.out.emit(at, format!("{} {}", self.style.colour, self.style.size));
        Ok(())
    }
}

/// Holds its inputs until the epoch ends, and then emits each as its own key.
#[function(sync)]
struct Flush {
    buffer: Local<Vec<String>>,
    out: Output<String>,
}

impl Process for Flush {
    type Input = String;

    fn process(&mut self, value: String, _: At) -> Result {
        self.buffer.push(value);
        Ok(())
    }
}

impl SyncHook for Flush {
    async fn sync(&mut self, at: At<'_>) -> Result {
        for value in self.buffer.drain(..) {
            self.out.emit_with(at, "flushed".to_owned(), Emit::new().key(value));
        }
        Ok(())
    }
}
