//! The `execution` commands.

use std::path::PathBuf;

use clap::Subcommand;
use potok_config::{InstanceFile, suggest};
use potok_core::execution::{Access, Catalog, Problem};
use potok_core::plan::Plan;
use potok_server::operator::{InstanceList, StoredInstance};
use serde_json::{Value, json};

use super::arguments::{Change, Pipeline};
use super::{Exit, print};
use crate::App;
use crate::app::Purpose;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Lists the pipeline types and the segments that this program offers
    Catalog {
        /// As JSON
        #[arg(long)]
        json: bool,
    },
    /// Prints a line of JSON for each stored instance
    List(Pipeline),
    /// Prints an instance, in the form that `store` takes
    Show {
        #[command(flatten)]
        pipeline: Pipeline,
        /// The instance
        #[arg(id = "shown", value_name = "INSTANCE")]
        name: String,
        /// As it was in this version
        #[arg(long, value_name = "VERSION")]
        at: Option<u64>,
    },
    /// Checks instances against the program and those that are stored, and stores nothing
    Validate {
        #[command(flatten)]
        pipeline: Pipeline,
        /// One instance or a list, in JSON or YAML; `-` for standard input
        file: PathBuf,
        /// Check them beside the spec's instances, with no broker
        #[arg(long)]
        offline: bool,
    },
    /// Stores instances, each in place of the one of its name
    Store {
        #[command(flatten)]
        change: Change,
        /// One instance or a list, in JSON or YAML; `-` for standard input
        file: PathBuf,
    },
    /// Removes instances
    Remove {
        #[command(flatten)]
        change: Change,
        /// The instances
        #[arg(value_name = "INSTANCE", required = true)]
        names: Vec<String>,
    },
    /// Prints a line of JSON for each version that changed instances
    History {
        #[command(flatten)]
        pipeline: Pipeline,
        /// Only those that changed this one
        #[arg(value_name = "INSTANCE")]
        only: Option<String>,
    },
    /// Stores instances as they were in an earlier version
    Rollback {
        #[command(flatten)]
        change: Change,
        /// The earlier version
        to: u64,
        /// The instances; by default all, and those that it lacks are removed
        #[arg(value_name = "INSTANCE")]
        names: Vec<String>,
    },
}

pub(super) fn run(app: &App, command: Command) -> Result<(), Exit> {
    let operator = |pipeline: &Pipeline| app.operator(pipeline.load()?, Purpose::Checking);
    let done = |list: InstanceList| print(json!({ "version": list.version }));
    match command {
        Command::Catalog { json: true } => print(json!(Catalog::of_program())),
        Command::Catalog { json: false } => print(catalog(&Catalog::of_program())),
        Command::List(pipeline) => {
            let list = operator(&pipeline)?.instances(None)?;
            list.problems.iter().for_each(|problem| tracing::warn!("{}", problem.warning()));
            list.instances.iter().try_for_each(|stored| print(brief(list.version, stored)))
        }
        Command::Show { pipeline, name, at } => {
            let instances = operator(&pipeline)?.instances(at)?.instances;
            let stored = instances.iter().find(|stored| stored.name == name).ok_or_else(|| {
                let mend = suggest(&name, instances.iter().map(|stored| &*stored.name));
                Exit::Usage(format!("there is no instance {name:?}; {mend}"))
            })?;
            stored.problems.iter().for_each(|problem| tracing::warn!("{}", problem.warning()));
            print(editable(&stored.instance))
        }
        Command::Validate { pipeline, file, offline } => {
            let file = InstanceFile::load(&file)?;
            let changes = Plan::storing(&file.instances);
            let problems = if offline {
                let plan = app.plan(pipeline.load()?, Purpose::Checking)?;
                plan.change_instances(&mut plan.dynamic_values(), &changes).err().unwrap_or_default()
            } else {
                operator(&pipeline)?.check_instances(&changes)?
            };
            refuse(&file, &problems)?;
            changes.iter().try_for_each(|(name, _)| print(format_args!("{name} is valid.")))
        }
        Command::Store { change, file } => {
            let (file, operator) = (InstanceFile::load(&file)?, operator(&change.pipeline)?);
            let changes = Plan::storing(&file.instances);
            refuse(&file, &operator.check_instances(&changes)?)?;
            done(operator.change_instances(&changes, change.if_version)?)
        }
        Command::Remove { change, names } => {
            let changes: Vec<_> = names.into_iter().map(|name| (name, None)).collect();
            done(operator(&change.pipeline)?.change_instances(&changes, change.if_version)?)
        }
        Command::History { pipeline, only } => {
            operator(&pipeline)?.instance_history(only.as_deref())?.iter().rev().try_for_each(|each| print(json!(each)))
        }
        Command::Rollback { change, to, names } => {
            done(operator(&change.pipeline)?.roll_back_instances(to, &names, change.if_version)?)
        }
    }
}

/// Fails with each problem at its line, if there is any.
fn refuse(file: &InstanceFile, problems: &[Problem]) -> Result<(), Exit> {
    let placed = |problem: &Problem| {
        file.error(problem.place_in(&file.instances).unwrap_or_default(), &problem.message, &problem.mend).to_string()
    };
    let errors: Vec<_> = problems.iter().map(placed).collect();
    if errors.is_empty() { Ok(()) } else { Err(Exit::Usage(errors.join("\nerror: "))) }
}

fn segments(instance: &Value) -> impl Iterator<Item = &Value> {
    instance["segments"].as_array().into_iter().flatten()
}

fn brief(version: u64, StoredInstance { name, default, problems, instance }: &StoredInstance) -> Value {
    json!({
        "version": version,
        "name": name,
        "type": instance["type"],
        "subject": instance["subject"],
        "default": default,
        "segments": segments(instance).map(|segment| &segment["name"]).collect::<Vec<_>>(),
        "problems": problems.iter().map(Problem::warning).collect::<Vec<_>>(),
    })
}

/// JSON with a line for each segment, so that moving a line moves a segment.
fn editable(instance: &Value) -> String {
    let fields = |object: &Value| {
        let mut fields: Vec<_> =
            object.as_object().into_iter().flatten().filter(|(key, _)| *key != "segments").collect();
        fields.sort_by_key(|(key, _)| {
            ["name", "type", "kind"].iter().take_while(|first| **first != key.as_str()).count()
        });
        fields.iter().map(|(key, value)| format!("{}: {value}", json!(key))).collect::<Vec<_>>().join(", ")
    };
    let lines: Vec<_> = segments(instance).map(|segment| format!("  {{ {} }}", fields(segment))).collect();
    format!("{{ {}, \"segments\": [\n{}\n] }}", fields(instance), lines.join(",\n"))
}

fn catalog(catalog: &Catalog) -> String {
    if catalog.types.is_empty() {
        return "This program has no pipeline types. They are published with `#[pipeline_type]`.".to_owned();
    }
    let entry = |name: &str, facts: Vec<String>, about: &str| {
        format!("  {name} ({})\n      {about}", facts.join("; ")).trim_end().to_owned()
    };
    let access = |access| if access == Access::Change { "may change the record" } else { "only reads" }.to_owned();
    let types = catalog.types.iter().map(|it| {
        let mut facts = vec![format!("{} -> {}", it.input, it.result.unwrap_or("nothing")), access(it.access)];
        facts.extend(it.subjects.then(|| "has subjects".to_owned()));
        entry(it.name, facts, it.about)
    });
    let mut segments: Vec<_> = catalog.segments.iter().collect();
    segments.sort_by_key(|it| it.kind);
    let segments = segments.into_iter().map(|it| {
        let types = if it.types.is_empty() { "all types".to_owned() } else { it.types.join(", ") };
        let mut facts = vec![format!("{} for {types}", it.kind), access(it.access)];
        facts.extend(
            it.connects.map(|of| format!("runs {of} {}", if it.collection { "for a collection" } else { "once" })),
        );
        facts.extend((!it.params.is_empty()).then(|| format!("params: {}", it.params.join(", "))));
        entry(it.name, facts, it.about)
    });
    let [types, segments] = [types.collect::<Vec<_>>(), segments.collect()].map(|entries| entries.join("\n"));
    format!("Pipeline types:\n{types}\n\nSegments:\n{segments}")
}
