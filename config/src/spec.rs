//! The pipeline as a whole: its name, its connections and its budget.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;

use crate::error::Problem;
use crate::json_schema::forms::Either;
use crate::source::Source;
use crate::{
    CompanionSpec, ComputationSpec, InstanceSpec, Located, Named, Overrides, Place, RegistrySpec, Secret, Settings,
    Span, SpecError, StreamSpec, TopicSettings, TopicsSpec,
};
use crate::{file, read, yaml};

/// One pipeline, as its YAML file describes it, with variables and overrides applied.
#[derive(Debug, Clone, JsonSchema)]
pub struct Spec {
    /// Prefixes the group, the transactional ids, the internal topics and the state directory.
    pub name: String,
    /// How to reach Kafka.
    pub kafka: KafkaSpec,
    /// How to reach the schema registry.
    pub registry: Option<RegistrySpec>,
    /// Where local state is kept. Default: `potok-state` in the working directory.
    pub state_dir: PathBuf,
    /// This copy's stable name. Default: one that is made once and kept in the state directory.
    pub instance: Option<String>,
    /// The whole process's memory budget: a size such as `256MiB`, held in bytes. Default: 768 MiB; at least 64 MiB.
    #[schemars(with = "String")]
    pub memory: u64,
    /// Worker threads, 1 to 256. Default: one per core, and no more than there are tasks.
    #[schemars(range(min = 1, max = 256))]
    pub workers: Option<usize>,
    /// Whether a copy keeps the state of every task, and catches up before it joins. Default: no.
    pub standby: bool,
    /// Partitions of the topics that Potok creates. Default: the broker's.
    #[schemars(range(min = 1, max = 10_000))]
    pub partitions: Option<u32>,
    /// What all topics share, and the settings of those that Potok derives.
    pub topics: TopicsSpec,
    /// What a failure may do to the output.
    pub guarantee: Guarantee,
    /// Whether bad records go to a topic. Without it, their partitions wait.
    #[schemars(with = "Either<bool, DeadLetterSpec>")]
    pub dead_letters: Option<DeadLetterSpec>,
    /// How event time moves.
    pub time: TimeSpec,
    /// The services that functions can ask for.
    pub services: Named<ServiceSpec>,
    /// The process that runs functions in another language.
    pub companion: CompanionSpec,
    /// The topics, and any other stream that has settings.
    pub streams: Named<StreamSpec>,
    /// The functions and graphs.
    pub computations: Named<ComputationSpec>,
    /// The instances of execution pipelines. Operators can change them while the pipeline runs.
    pub execution_pipelines: Vec<InstanceSpec>,
    /// The environments, by name. Each replaces parts of the spec when `--env` chooses it.
    #[schemars(with = "Named<Spec>")]
    pub environments: Vec<String>,
    #[schemars(skip)]
    pub(crate) source: Arc<Source>,
}

impl Spec {
    /// Reads and checks the spec in a file.
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Spec, SpecError> {
        Self::parse(&Self::read(path)?, path, overrides)
    }

    /// The text of the spec in a file.
    pub fn read(path: &Path) -> Result<String, SpecError> {
        file::read_yaml(path, "the spec")
    }

    /// Checks a spec's text. `path` names the file in errors, and anchors relative paths.
    pub fn parse(text: &str, path: &Path, overrides: &Overrides) -> Result<Spec, SpecError> {
        Self::parse_with_variables(text, path, overrides, |name| std::env::var(name).ok())
    }

    /// Like [`Spec::parse`], with `variables` in place of the process's environment.
    pub fn parse_with_variables(
        text: &str,
        path: &Path,
        overrides: &Overrides,
        variables: impl Fn(&str) -> Option<String>,
    ) -> Result<Spec, SpecError> {
        if text.len() > file::MAX_BYTES {
            let problem = Problem::new(Place::default(), "the spec is larger than 1 MiB", "move data out of the spec");
            return Err(Source::new(path, "").error(problem));
        }
        let mut source = Source::new(path, text);
        let root = yaml::parse(source.text(), Some(&variables)).map_err(|problem| source.error(problem))?;
        source.hide_secrets_of(&root);
        let (root, environments) =
            read::choose(root, overrides.environment.as_deref()).map_err(|problem| source.error(problem))?;
        yaml::require_variables(&root, source.text()).map_err(|problem| source.error(problem))?;
        let source = Arc::new(source);
        read::pipeline(root, environments, &source, overrides).map_err(|problem| source.error(problem))
    }

    /// Drops all that is said of topics' partitions, starts and settings, for a run that has no cluster.
    pub fn forget_topic_settings(&mut self) {
        self.topics = TopicsSpec::default();
        for stream in self.streams.values_mut() {
            (stream.partitions, stream.start, stream.settings) = (None, None, TopicSettings::default());
        }
        self.computations.values_mut().for_each(|computation| computation.partitions = None);
    }

    /// An error about this spec, for checks that are made elsewhere.
    pub fn error(&self, place: Place, message: impl Into<String>, mend: impl Into<String>) -> SpecError {
        self.source.error(Problem::new(place, message, mend))
    }
}

/// The `kafka` section.
#[derive(Debug, Clone, JsonSchema)]
pub struct KafkaSpec {
    /// Brokers' addresses, separated by commas. Default: `localhost:9092`.
    pub bootstrap: String,
    /// librdkafka properties for every client, such as TLS and SASL.
    pub properties: BTreeMap<String, Located<Secret>>,
    /// librdkafka properties for producers only.
    pub producer: BTreeMap<String, Located<Secret>>,
    /// librdkafka properties for consumers only.
    pub consumer: BTreeMap<String, Located<Secret>>,
}

/// The `dead_letters` section: `true`, or `{ topic: NAME }`.
#[derive(Debug, Clone, Default, JsonSchema)]
pub struct DeadLetterSpec {
    /// The topic. Default: the pipeline's name and `.dead-letters`.
    pub topic: Option<Located<String>>,
}

/// What a failure may do to the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Guarantee {
    /// Outputs, state and positions commit in one transaction.
    #[default]
    ExactlyOnce,
    /// No transactions: after a failure, some inputs take effect again.
    AtLeastOnce,
}

/// The `time` section.
#[derive(Debug, Clone, Copy, JsonSchema)]
pub struct TimeSpec {
    /// How long a caught-up partition is silent before it stops holding time back. Default: 10 s.
    pub idle_after: Span,
    /// Whether time follows the wall clock while every partition is idle. Default: no.
    pub follow_clock: bool,
    /// How far an event time may lie beyond its record's timestamp, or the clock, and still move the watermark.
    /// Default: 10 minutes.
    pub max_ahead: Span,
}

impl Default for TimeSpec {
    fn default() -> Self {
        Self { idle_after: Span::from_secs(10), follow_clock: false, max_ahead: Span::from_secs(600) }
    }
}

/// One entry of `services`: `{ type: NAME, ...settings }`.
#[derive(Debug, Clone, JsonSchema)]
pub struct ServiceSpec {
    /// The registered provider, from `type`.
    #[schemars(rename = "type")]
    pub provider: Located<String>,
    /// All other keys.
    #[schemars(flatten)]
    pub settings: Settings,
}
