//! A spec with names of its own, and the folder for its files.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Instance, Kafka};

/// The partitions of each topic in the examples.
pub const PARTITIONS: i32 = 4;

/// How much of each log a failed test shows.
const SHOWN_LINES: usize = 150;

/// The repository's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A name that no other test uses.
pub fn unique_name() -> String {
    format!("test-{:012x}", fastrand::u64(..1 << 48))
}

/// A pipeline with a unique name. If its test fails, it prints the log of every process that ran it.
pub struct Pipeline {
    /// The cluster that instances made from now on will use.
    pub kafka: Kafka,
    /// The name of the pipeline, and so of its group.
    pub name: String,
    /// The text of the spec that instances made from now on will run.
    pub spec: String,
    folder: TempDir,
}

impl Pipeline {
    /// A pipeline from a spec's text. Each `topic:` gets a unique prefix, and each `schema:` is taken as relative to
    /// `config/examples`.
    pub fn new(kafka: &Kafka, spec: &str) -> Self {
        let name = unique_name();
        let spec = spec
            .replace("topic: ", &format!("topic: {name}-"))
            .replace("schema: ", &format!("schema: {}/", examples().display()));
        Self { kafka: kafka.clone(), name, spec, folder: TempDir::new().unwrap() }
    }

    /// One of the shipped examples.
    pub fn example(kafka: &Kafka, name: &str) -> Self {
        Self::new(kafka, &fs::read_to_string(examples().join(format!("{name}.yaml"))).expect("the example exists"))
    }

    /// The real name of a topic that the spec names.
    pub fn topic(&self, name: &str) -> String {
        format!("{}-{name}", self.name)
    }

    /// Creates a topic that the spec names, and gives its real name.
    pub fn create_topic(&self, name: &str) -> String {
        let topic = self.topic(name);
        self.kafka.create_topic(&topic, PARTITIONS, &[]);
        topic
    }

    /// The name of one of Potok's own topics, such as `changelog`.
    pub fn internal_topic(&self, name: &str) -> String {
        format!("{}.{name}", self.name)
    }

    /// Adds a top-level section to the spec.
    pub fn configure(&mut self, section: &str, value: serde_json::Value) {
        self.spec += &format!("\n{section}: {value}\n");
    }

    /// Replaces a text wherever it is in the spec.
    #[track_caller]
    pub fn edit(&mut self, from: &str, to: &str) {
        assert!(self.spec.contains(from), "{from:?} is not in the spec");
        self.spec = self.spec.replace(from, to);
    }

    /// Writes a file that lasts as long as the pipeline.
    pub fn file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// A copy of the pipeline. Instances with the same name have the same disk.
    pub fn instance(&self, name: &str) -> Instance {
        Instance::new(self.folder.path(), name, self.file(&format!("{name}.yaml"), &self.spec))
            .env("POTOK_NAME", &self.name)
            .bootstrap(self.kafka.address())
    }

    fn print_logs(&self) -> std::io::Result<()> {
        let mut logs: Vec<_> = fs::read_dir(self.folder.path())?.flatten().map(|entry| entry.path()).collect();
        logs.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
        logs.sort();
        for path in logs {
            let log = fs::read_to_string(&path)?;
            let left_out = log.lines().count().saturating_sub(SHOWN_LINES);
            eprintln!("--- {} of {}, from line {}", path.display(), self.name, left_out + 1);
            log.lines().skip(left_out).for_each(|line| eprintln!("{line}"));
        }
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.print_logs();
        }
    }
}

fn examples() -> PathBuf {
    repository().join("config/examples")
}
