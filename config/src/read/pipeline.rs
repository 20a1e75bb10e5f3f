//! The top level of the spec, and the overrides.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::section::Section;
use super::{computation, connection, execution, names, registry, stream, topics};
use crate::error::{Checked, Problem};
use crate::source::Source;
use crate::yaml::{Entry, Kind, Node};
use crate::{DeadLetterSpec, Located, Overrides, Place, ServiceSpec, Settings, Spec, TimeSpec, parse_memory};

const DEFAULT_MEMORY: u64 = 768 << 20;
const MIN_MEMORY: u64 = 64 << 20;
const MAX_WORKERS: u32 = 256;
const START: Place = Place { line: 1, column: 1 };

pub(crate) fn pipeline(
    root: Node,
    environments: Vec<String>,
    source: &Arc<Source>,
    overrides: &Overrides,
) -> Checked<Spec> {
    if !root.is_map() {
        let message = format!("the spec must be a mapping, but is {}", root.describe());
        return Err(Problem::new(root.place.max(START), message, "start with `name`, `streams` and `computations`"));
    }
    let directory = source.directory();
    let root = Entry { key: Located::default(), node: root };
    let top = Section::of::<Spec>(&root)?;

    let name = top.optional("name", |entry| Ok(names::PIPELINE.value(entry)?.value))?;
    let name = overridden("name", overrides.name.as_deref(), |name| names::PIPELINE.check(name))?.or(name);
    let name = name.ok_or_else(|| {
        Problem::new(root.node.place, "the pipeline has no `name`", "add `name: NAME`, or set POTOK_NAME or --name")
    })?;

    let mut kafka = connection::kafka(top.get("kafka"), directory)?;
    if let Some(bootstrap) = overridden("bootstrap", overrides.bootstrap.as_deref(), connection::bootstrap)? {
        kafka.bootstrap = bootstrap;
    }

    let url = overridden("registry", overrides.registry.as_deref(), connection::url)?;
    let registry = registry::registry(top.get("registry"), url, directory)?;

    let state_dir = top.optional("state_dir", |entry| Ok(directory.join(entry.text()?.value)))?;
    let state_dir = overridden("state-dir", overrides.state_dir.as_deref(), check_state_dir)?.or(state_dir);

    let instance = top.optional("instance", |entry| Ok(names::INSTANCE.value(entry)?.value))?;
    let instance =
        overridden("instance", overrides.instance.as_deref(), |name| names::INSTANCE.check(name))?.or(instance);

    let budget = |text: &str| parse_memory(text).and_then(check_memory);
    let memory = top.optional("memory", |entry| Ok(entry.parsed("a usable budget", budget)?.value))?;
    let memory = overridden("memory", overrides.memory, check_memory)?.or(memory);

    let workers = top.optional("workers", |entry| Ok(entry.number(1..=MAX_WORKERS)?.value as usize))?;
    let workers = overridden("workers", overrides.workers, check_workers)?.or(workers);

    let topics = top.or_default("topics", topics::topics)?;
    let spec = Spec {
        name,
        kafka,
        registry,
        state_dir: state_dir.unwrap_or_else(|| "potok-state".into()),
        instance,
        memory: memory.unwrap_or(DEFAULT_MEMORY),
        workers,
        standby: overrides.standby.unwrap_or(top.or_default("standby", Entry::boolean)?),
        partitions: top.optional("partitions", |entry| Ok(entry.partitions()?.value))?,
        guarantee: top.or_default("guarantee", Entry::keyword)?.value,
        dead_letters: top.or_default("dead_letters", dead_letters)?,
        time: top.or_default("time", time)?,
        services: top.or_default("services", |all| names::SERVICE.named(all, |entry| service(entry, directory)))?,
        companion: top.or_default("companion", |entry| super::companion::companion(entry, directory))?,
        streams: top.or_default("streams", |all| stream::streams(all, topics.format, directory))?,
        topics,
        computations: top.or_default("computations", |all| computation::computations(all, directory))?,
        execution_pipelines: top.or_default("execution_pipelines", execution::instances)?,
        environments,
        source: Arc::clone(source),
    };
    if spec.computations.is_empty() {
        let place = top.get("computations").unwrap_or(&root).node.place;
        let mend = "add one under `computations`, such as `NAME: { function: FUNCTION, input: STREAM }`";
        return Err(Problem::new(place, "the pipeline has no computations", mend));
    }
    Ok(spec)
}

/// Checks an override. The error of `check` is the mend.
fn overridden<V, T>(flag: &str, value: Option<V>, check: impl FnOnce(V) -> Result<T, String>) -> Checked<Option<T>> {
    value.map(check).transpose().map_err(|mend| {
        let variable = flag.to_uppercase().replace('-', "_");
        Problem::new(Place::default(), format!("the value of --{flag} or POTOK_{variable} is not valid"), mend)
    })
}

fn check_state_dir(path: &Path) -> Result<PathBuf, String> {
    if path.as_os_str().is_empty() { Err("give a directory's path".to_owned()) } else { Ok(path.to_owned()) }
}

fn check_memory(bytes: u64) -> Result<u64, String> {
    if bytes < MIN_MEMORY { Err("give at least `64MiB`".to_owned()) } else { Ok(bytes) }
}

fn check_workers(workers: usize) -> Result<usize, String> {
    let fits = (1..=MAX_WORKERS as usize).contains(&workers);
    if fits { Ok(workers) } else { Err(format!("write a number from 1 to {MAX_WORKERS}")) }
}

fn dead_letters(entry: &Entry) -> Checked<Option<DeadLetterSpec>> {
    if !entry.node.is_map() {
        let mend = "write `true`, `false` or `{ topic: NAME }`";
        return Ok(entry.boolean().map_err(|_| entry.problem("is not valid", mend))?.then(DeadLetterSpec::default));
    }
    let topic = Section::of::<DeadLetterSpec>(entry)?.optional("topic", |entry| names::TOPIC.value(entry))?;
    Ok(Some(DeadLetterSpec { topic }))
}

fn time(entry: &Entry) -> Checked<TimeSpec> {
    let section = Section::of::<TimeSpec>(entry)?;
    let default = TimeSpec::default();
    Ok(TimeSpec {
        idle_after: section.optional("idle_after", Entry::span)?.map_or(default.idle_after, |span| span.value),
        follow_clock: section.optional("follow_clock", Entry::boolean)?.unwrap_or(default.follow_clock),
        max_ahead: section.optional("max_ahead", Entry::span)?.map_or(default.max_ahead, |span| span.value),
    })
}

pub(super) fn service(entry: &Entry, directory: &Path) -> Checked<ServiceSpec> {
    let (provider, rest): (Vec<_>, Vec<_>) = entry.entries()?.iter().cloned().partition(|own| *own.key == "type");
    let provider = provider.first().ok_or_else(|| entry.misplaced("has no `type`", "add `type: PROVIDER`"))?.text()?;
    let settings = Node { place: entry.key.place, kind: Kind::Map(rest.into()) };
    Ok(ServiceSpec { provider, settings: Settings::new(settings, directory).confidential() })
}
