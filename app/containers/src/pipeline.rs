//! A spec with names of its own, and the folder for its files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

use crate::{Instance, Kafka, Login, Registry};

/// The partitions of each topic that [`Pipeline::create_topic`] creates.
pub const PARTITIONS: i32 = 4;

/// How much of each log a failed test shows.
const SHOWN_LINES: usize = 150;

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
    program: PathBuf,
    login: Option<Login>,
    variables: BTreeMap<String, String>,
    folder: TempDir,
}

impl Pipeline {
    /// The pipeline in a spec's file, to be run by `program`, such as `env!("CARGO_BIN_EXE_my-program")`.
    #[track_caller]
    pub fn load(kafka: &Kafka, program: impl Into<PathBuf>, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let spec = fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
        Self::from_text(kafka, program, &spec, std::path::absolute(path).unwrap().parent().unwrap())
    }

    /// A pipeline from a spec's text. Each `topic:` gets a unique prefix, and each schema is taken as relative to
    /// `folder`.
    pub fn from_text(kafka: &Kafka, program: impl Into<PathBuf>, spec: &str, folder: &Path) -> Self {
        let name = unique_name();
        let spec = prefix_values(spec, "topic:", &format!("{name}-"));
        let folder = format!("{}/", std::path::absolute(folder).unwrap().display());
        let spec = ["schema:", "key_schema:"].iter().fold(spec, |spec, key| prefix_values(&spec, key, &folder));
        let spec = prefix_items(&spec, "schema_references:", &folder);
        let folder = TempDir::new().unwrap();
        Self {
            kafka: kafka.clone(),
            name,
            spec,
            program: program.into(),
            login: None,
            variables: BTreeMap::new(),
            folder,
        }
    }

    /// Sets an environment variable for the instances made from now on, and so for `${NAME}` in the spec.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    /// Makes instances and streams from now on use this registry.
    pub fn use_registry(&mut self, registry: &Registry) {
        self.set_variable("POTOK_REGISTRY", &registry.url());
    }

    /// Makes instances from now on connect over TLS. It adds a `kafka` section, which the spec must not have.
    pub fn log_in(&mut self, login: Login) {
        self.log_in_with(login, []);
    }

    /// As [`Self::log_in`], with more or other client properties. An empty value removes one.
    pub fn log_in_with<'a>(&mut self, login: Login, properties: impl IntoIterator<Item = (&'a str, String)>) {
        let mut properties: BTreeMap<&str, _> = self
            .kafka
            .properties_for(login)
            .into_iter()
            .map(|(name, value)| (name as &str, value))
            .chain(properties)
            .collect();
        properties.retain(|_, value| !value.is_empty());
        self.configure("kafka", json!({ "properties": properties }));
        self.login = Some(login);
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
        let bootstrap = self.login.map_or_else(|| self.kafka.bootstrap(), |login| self.kafka.bootstrap_for(login));
        let instance = Instance::new(
            self.folder.path(),
            name,
            self.program.clone(),
            self.file(&format!("{name}.yaml"), &self.spec),
        )
        .env("POTOK_NAME", &self.name)
        .env("POTOK_BOOTSTRAP", bootstrap);
        self.variables.iter().fold(instance, |instance, (name, value)| instance.env(name, value))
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

/// Puts `prefix` before each value of `key`, inside any quotes, unless the value starts with a slash.
fn prefix_values(spec: &str, key: &str, prefix: &str) -> String {
    let mut pieces = spec.split(key);
    let mut prefixed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let value = piece.trim_start_matches([' ', '\t']).trim_start_matches(['"', '\'']);
        let is_key = prefixed.chars().next_back().is_none_or(|before| before.is_whitespace() || "{,".contains(before));
        let is_relative_text = !value.starts_with(['/', '{', '#', '\r', '\n']);
        prefixed.extend([key, &piece[..piece.len() - value.len()]]);
        prefixed.extend([if is_key && is_relative_text { prefix } else { "" }, value]);
    }
    prefixed
}

/// Like [`prefix_values`], for each item of a list that is in brackets or on lines of its own.
fn prefix_items(spec: &str, key: &str, prefix: &str) -> String {
    let prefix_list = |rest: &str| {
        let (length, separators) = if rest.trim_start().starts_with('[') {
            (rest.find(']').unwrap_or(0), &["[", ","][..])
        } else {
            let is_item = |line: &&str| line.trim_start().chars().next().is_none_or(|first| "-#".contains(first));
            (rest.split_inclusive('\n').take_while(is_item).map(str::len).sum(), &["- "][..])
        };
        let (list, after) = rest.split_at(length);
        let items = separators
            .iter()
            .fold(list.to_owned(), |list, separator| list.replace(separator, &format!("{separator} {key}")));
        prefix_values(&items, key, prefix).replace(&format!(" {key}"), "") + after
    };
    let mut pieces = spec.split(key);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |prefixed, rest| prefixed + key + &prefix_list(rest))
}
