//! Functions that fail.

use std::path::PathBuf;
use std::sync::Arc;

use potok::prelude::*;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mood {
    mended: bool,
}

#[derive(Input)]
enum FragileInput {
    Text(String),
    Bell(Fired),
}

/// Numbers each key's inputs. Until it is mended, it changes all that it can for `bad` and for a timer, and then panics.
#[function]
struct Fragile {
    mood: Dynamic<Mood>,
    seen: State<Vec<String>>,
    bell: Timer,
    out: Output<String>,
}

impl Process for Fragile {
    type Input = FragileInput;

    fn process(&mut self, input: FragileInput, at: At) -> Result {
        let text = if let FragileInput::Text(text) = input { text } else { "rang".to_owned() };
        if text == "hang" {
            std::thread::sleep(std::time::Duration::MAX);
        }
        let huge = |wanted: &str| if text == wanted { "x".repeat(2 << 20) } else { String::new() };
        let seen = self.seen.entry(at);
        seen.push(huge("huge state"));
        let fails = !self.mood.mended && ["bad", "rang"].contains(&&*text);
        if fails || text == "ring" {
            self.bell.set(at, at.now());
        }
        self.out.emit(at, format!("{} {text}{}", seen.len(), huge("huge output")));
        assert!(!fails, "as asked");
        Ok(())
    }
}

/// A service that is up while its file exists.
#[service]
#[derive(Clone, Deserialize)]
struct Flaky {
    file: PathBuf,
}

impl Provider for Flaky {
    type Service = Self;

    async fn build(&self) -> Result<Arc<Self>> {
        Ok(Arc::new(self.clone()))
    }
}

/// Numbers each key's inputs, and then asks the service.
#[function]
struct Dependent {
    flaky: Service<Flaky>,
    count: State<u64>,
    out: Output<u64>,
}

impl ProcessBatch for Dependent {
    type Input = String;

    async fn process_batch(&mut self, batch: Batch<'_, String>) -> Result {
        for (_, at) in batch {
            *self.count.entry(at) += 1;
            self.out.emit(at, *self.count.entry(at));
        }
        Ok(std::fs::metadata(&self.flaky.file).map(drop)?)
    }
}
