//! Instances of execution pipelines: in a spec, in a file of their own, and as they are stored.

use std::path::Path;

use schemars::JsonSchema;
use serde_json::{Map, Value, json};

use crate::error::Problem;
use crate::source::Source;
use crate::yaml::{self, Entry, Node};
use crate::{Located, Place, SpecError, file, read};

/// An instance of an execution pipeline: segments in the order in which they run.
#[derive(Debug, Clone, JsonSchema)]
pub struct InstanceSpec {
    /// Its name, which no other instance has.
    pub name: Located<String>,
    /// Its pipeline type.
    #[schemars(rename = "type")]
    pub pipeline_type: Located<String>,
    /// The subject, such as an entity type, for which it runs in place of its type's default.
    pub subject: Option<Located<String>>,
    /// A start, any points and connectors, and a finish.
    pub segments: Vec<SegmentSpec>,
}

/// One segment of an instance.
#[derive(Debug, Clone, JsonSchema)]
pub struct SegmentSpec {
    /// Its name, which no other segment of the instance has.
    pub name: Located<String>,
    /// The segment that the program offers.
    #[schemars(rename = "type")]
    pub segment_type: String,
    /// The kind of that segment.
    pub kind: SegmentKind,
    /// The instance that a connector runs.
    #[schemars(rename = "connectedPipeline")]
    pub connected_pipeline: Option<String>,
    /// Whether a connector runs it for each element of a collection. Default: it runs it once.
    pub collection: bool,
    /// Whether a point or a connector that no longer fits is skipped, with a warning. Default: the task waits.
    pub optional: bool,
    /// Its parameters.
    pub params: Map<String, Value>,
}

/// A segment's place in a pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SegmentKind {
    /// Makes the record from the input.
    Start,
    /// Reads or changes the record.
    Point,
    /// Runs another pipeline.
    Connector,
    /// Makes the result from the record.
    Finish,
}

impl InstanceSpec {
    /// The form in which it is stored and shown. Defaults are left out.
    pub fn to_json(&self) -> Value {
        let segment = |segment: &SegmentSpec| {
            present(json!({
                "name": *segment.name,
                "type": segment.segment_type,
                "kind": segment.kind,
                "connectedPipeline": segment.connected_pipeline,
                "collection": segment.collection.then_some(true),
                "optional": segment.optional.then_some(true),
                "params": Some(&segment.params).filter(|params| !params.is_empty()),
            }))
        };
        present(json!({
            "name": *self.name,
            "type": *self.pipeline_type,
            "subject": self.subject.as_deref(),
            "segments": self.segments.iter().map(segment).collect::<Value>(),
        }))
    }

    /// Reads the stored form. The error is what is wrong, and the mend.
    pub fn from_json(stored: &Value) -> Result<Self, (String, String)> {
        let entry = Entry { key: Located::new("instance".to_owned(), Place::default()), node: Node::from_json(stored) };
        read::instance(&entry).map_err(|problem| (problem.message, problem.mend))
    }

    /// Where a segment was written, or else the instance.
    pub fn place_of(&self, segment: Option<&str>) -> Place {
        let mut names = self.segments.iter().map(|each| &each.name);
        names.find(|name| Some(name.as_str()) == segment).unwrap_or(&self.name).place
    }
}

fn present(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

/// One instance or a list of them, in JSON or YAML. `${` is ordinary text in it.
#[derive(Debug)]
pub struct InstanceFile {
    /// At least one, with distinct names.
    pub instances: Vec<InstanceSpec>,
    source: Source,
}

impl InstanceFile {
    /// Reads a file, or standard input for `-`.
    pub fn load(path: &Path) -> Result<Self, SpecError> {
        let (read, name) = if path == "-" { ("/dev/stdin".as_ref(), "standard input".as_ref()) } else { (path, path) };
        Self::parse(&file::read_yaml(read, "the instances")?, name)
    }

    /// Reads a text. `path` names it in errors.
    pub fn parse(text: &str, path: &Path) -> Result<Self, SpecError> {
        let source = Source::new(path, text);
        let read = yaml::parse(source.text(), None).and_then(|node| {
            read::some_instances(&Entry { key: Located::new("instance".to_owned(), node.place), node })
        });
        Ok(Self { instances: read.map_err(|problem| source.error(problem))?, source })
    }

    /// An error about this file.
    pub fn error(&self, place: Place, message: impl Into<String>, mend: impl Into<String>) -> SpecError {
        self.source.error(Problem::new(place, message, mend))
    }
}
