//! Test cases in YAML, beside a pipeline.
//!
//! What can be checked without the pipeline is checked here, above all that each expectation checks something. The test
//! kit checks the names, and reports through [`CaseFile::error`].

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::error::Problem;
use crate::source::Source;
use crate::{InstanceSpec, Located, Named, Place, Span, SpecError, file, read, yaml};

/// How the name of a file of cases ends. Its pipeline's has no `.test`.
pub const ENDINGS: [&str; 2] = [".test.yaml", ".test.yml"];

/// The cases of one pipeline.
#[derive(Debug)]
pub struct CaseFile {
    /// The pipeline's file.
    pub pipeline: Located<PathBuf>,
    /// At least one, with distinct names.
    pub cases: Vec<Case>,
    source: Source,
}

impl CaseFile {
    /// Reads and checks a file. `${` is ordinary text in it.
    pub fn load(path: &Path) -> Result<Self, SpecError> {
        let source = Source::new(path, &file::read_yaml(path, "the cases")?);
        let read = yaml::parse(source.text(), None).and_then(|root| read::case_file(root, path));
        let (pipeline, cases) = read.map_err(|problem| source.error(problem))?;
        Ok(Self { pipeline, cases, source })
    }

    /// An error about this file.
    pub fn error(&self, place: Place, message: impl Into<String>, mend: impl Into<String>) -> SpecError {
        self.source.error(Problem::new(place, message, mend))
    }
}

/// One run of the pipeline, from nothing.
#[derive(Debug)]
pub struct Case {
    /// What it shows.
    pub name: Located<String>,
    /// The partitions of every topic. Default: 1.
    pub partitions: u32,
    /// The threads that run them. Default: 1.
    pub threads: u32,
    /// Whether the start and stop hooks run. Default: yes.
    pub hooks: bool,
    /// Where the clock starts.
    pub clock: Option<i64>,
    /// The computations and nodes to run. Default: all.
    pub only: Option<Located<Vec<String>>>,
    /// One of the spec's `environments`.
    pub environment: Option<String>,
    /// Values for the spec's `${NAME}`.
    pub variables: Named<String>,
    /// Static parameters, by node.
    pub params: Named<Map<String, Value>>,
    /// Services in place of the spec's, each with its provider and settings.
    pub services: Named<(String, Map<String, Value>)>,
    /// What it does.
    pub body: Located<Body>,
}

/// What a case does.
#[derive(Debug)]
pub enum Body {
    /// Checks that the spec is accepted.
    Valid,
    /// Checks that it is refused with these words.
    Invalid(String),
    /// Runs it. The last step is a check.
    Steps(Vec<Located<Step>>),
}

/// One step of a case. Times are in milliseconds since 1970.
#[derive(Debug)]
pub enum Step {
    /// Writes to streams.
    Send(Named<Input>),
    /// Sets keys of streams that are looked up, or of value states.
    Seed(Named<Named<Literal>>),
    /// Sets dynamic parameters, by target.
    Dynamic(Named<Map<String, Value>>),
    /// Stores instances of execution pipelines.
    Instances(Vec<InstanceSpec>),
    /// Moves every input's watermark.
    Watermark(i64),
    /// Moves those of some streams.
    Watermarks(Named<i64>),
    /// Sets the clock.
    Clock(i64),
    /// Moves the clock on.
    Wait(Span),
    /// Runs this many epochs.
    Epochs(u32),
    /// Handles all that was sent.
    Run,
    /// Fires the event-time timers that are left.
    Finish,
    /// Visits every key.
    Visit,
    /// Loses the tasks and their disks.
    Restart,
    /// Handles what was sent, and takes it back.
    Abort,
    /// Checks that the pipeline has failed with these words.
    Fails(String),
    /// Checks what it has done.
    Expect(Box<Expect>),
}

/// What is sent to a stream.
#[derive(Debug)]
pub enum Input {
    /// These records.
    Records(Vec<Located<CaseRecord>>),
    /// A record for each line.
    File(PathBuf),
}

/// A value whose type only the pipeline knows.
#[derive(Debug, Clone)]
pub struct Literal {
    /// As JSON; `null` for a tombstone.
    pub json: Value,
    /// A single value as it was written, so that `1.10` can be text.
    pub text: Option<String>,
}

/// A record to send or to expect. What is `None` was not written.
#[derive(Debug, Default)]
pub struct CaseRecord {
    /// Its key, or that it has none.
    pub key: Option<Option<Vec<u8>>>,
    /// Its value.
    pub value: Option<Literal>,
    /// Its value's very bytes.
    pub bytes: Option<Vec<u8>>,
    /// Some fields of its value.
    pub contains: Option<Value>,
    /// Its timestamp.
    pub time: Option<i64>,
    /// Its headers, and those that it has no value for.
    pub headers: Named<Option<Vec<u8>>>,
    /// Its partition.
    pub partition: Option<u32>,
    /// What it stems from.
    pub parents: Option<Vec<String>>,
    /// Of a dead letter: the node that failed.
    pub node: Option<String>,
    /// Of a dead letter: words of its cause.
    pub cause: Option<String>,
}

/// What a pipeline should have done. At least one part checks something.
#[derive(Debug)]
pub struct Expect {
    /// How many new records each stream has.
    pub counts: Named<u32>,
    /// The one output topic that has new records, and how many.
    pub all_to: Named<u32>,
    /// Each stream's new records.
    pub outputs: Named<Vec<Located<CaseRecord>>>,
    /// Whether only each key's own order counts in `outputs`.
    pub by_key: bool,
    /// The new dead letters.
    pub dead_letters: Option<Located<Vec<Located<CaseRecord>>>>,
    /// All that each state holds, by key.
    pub state: Named<Named<Literal>>,
    /// All of each field's pending timers, by key.
    pub timers: Named<Named<Vec<i64>>>,
    /// Each metric's value.
    pub metrics: Named<f64>,
}
