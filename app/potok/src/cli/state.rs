//! The commands that read and change state, and `reset`.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use clap::{Args, Subcommand};
use potok_config::{Spec, Start};
use potok_runtime::Ending;
use potok_runtime::tools::{self, Offset, Tools};
use potok_server::operator::KeyQuery;

use super::arguments::Pipeline;
use super::confirm::Confirmation;
use super::import::Import;
use super::{Exit, print, print_json, run};
use crate::App;
use crate::app::Purpose;
use crate::scratch::Scratch;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Prints each state and its size, as a line of JSON each
    List(Pipeline),
    /// Prints one key's state and timers, as lines of JSON
    Get {
        #[command(flatten)]
        pipeline: Pipeline,
        /// The key
        #[arg(allow_negative_numbers = true)]
        key: String,
        /// Only these states, nodes or computations
        names: Vec<String>,
        /// The key is in hexadecimal
        #[arg(long)]
        hex: bool,
        /// Read this partition, and not those in which Kafka's clients would put the key
        #[arg(long)]
        partition: Option<u32>,
    },
    /// Prints all state and timers, as lines of JSON
    Export {
        #[command(flatten)]
        pipeline: Pipeline,
        /// Only these states, nodes or computations
        names: Vec<String>,
    },
    /// Stores state from lines of JSON, or from a compacted topic
    Import(Import),
    /// Moves state to the field, node or computation that the spec has now
    Rename {
        #[command(flatten)]
        edit: Edit,
        /// The stored name: COMPUTATION[.NODE][.FIELD]
        old: String,
        /// The name in the spec
        new: String,
    },
    /// Deletes a state, or all of a node's or a computation's
    Drop {
        #[command(flatten)]
        edit: Edit,
        /// The stored name: COMPUTATION[.NODE][.FIELD]
        #[arg(value_name = "NAME")]
        state: String,
    },
    /// Moves state and timers to the partitions that the spec and the inputs have now
    Repartition {
        #[command(flatten)]
        edit: Edit,
        /// First run the pipeline, on its old partitions, over what was written for them
        #[arg(long, conflicts_with = "dry_run")]
        catch_up: bool,
    },
}

#[derive(Args)]
pub(super) struct Edit {
    #[command(flatten)]
    pub(super) pipeline: Pipeline,
    #[command(flatten)]
    pub(super) confirmation: Confirmation,
}

#[derive(Args)]
pub(super) struct Reset {
    #[command(flatten)]
    edit: Edit,
    /// Where the inputs go: beginning (the default), end, or a time
    #[arg(long, value_name = "PLACE")]
    to: Option<Start>,
    /// To the offsets that this group has committed
    #[arg(long, value_name = "GROUP", conflicts_with = "to")]
    to_group: Option<String>,
    /// The next offset of one partition, or of each; without `--to`, the others stay where they are
    #[arg(long, value_name = "STREAM[:PARTITION]=OFFSET", value_parser = offset)]
    offset: Vec<Offset>,
    /// Keep state and timers
    #[arg(long)]
    keep_state: bool,
}

fn offset(text: &str) -> Result<Offset, &'static str> {
    let parse = || {
        let (place, offset) = text.split_once('=')?;
        let (input, partition) =
            place.split_once(':').map_or((place, None), |(input, partition)| (input, Some(partition)));
        Some(Offset {
            input: input.to_owned(),
            partition: partition.map(str::parse).transpose().ok()?,
            offset: offset.parse().ok()?,
        })
    };
    parse().ok_or("write STREAM=OFFSET or STREAM:PARTITION=OFFSET")
}

/// The registry matters only to external state in Avro.
fn purpose(spec: &Spec) -> Purpose {
    if spec.registry.is_some() { Purpose::Kafka } else { Purpose::Checking }
}

pub(super) fn open(app: &App, spec: Spec) -> Result<Tools, Exit> {
    let purpose = purpose(&spec);
    let plan = app.plan(spec, purpose)?;
    Ok(Tools::new(plan.clone(), app.connect(&plan)?, Arc::new(Scratch::new(&plan.spec)))?)
}

pub(super) fn run(app: &App, command: Command) -> Result<(), Exit> {
    match command {
        Command::List(pipeline) => open(app, pipeline.load()?)?.list()?.iter().try_for_each(print_json),
        Command::Get { pipeline, key, names, hex, partition } => {
            let bytes = if hex { hex::decode(&key) } else { Ok(key.clone().into_bytes()) };
            let bytes =
                bytes.map_err(|_| Exit::Usage("with `--hex`, the key is pairs of hexadecimal digits".to_owned()))?;
            let (spec, query) = (pipeline.load()?, KeyQuery { key: bytes, names, partition, limit: None });
            let purpose = purpose(&spec);
            let found = app.operator(spec, purpose)?.key_state(&query)?;
            if found.states.is_empty() {
                return Err(Exit::Failed(format!(
                    "key {key:?} has no state and no timers in the partitions {:?}; if its producer has a partitioner of \
                     its own, give `--partition`",
                    found.partitions
                )));
            }
            found.states.iter().flat_map(|state| &state.entries).try_for_each(print)
        }
        Command::Export { pipeline, names } => {
            let tools = open(app, pipeline.load()?)?;
            if tools.is_running()? {
                tracing::warn!("the pipeline is running, so the entries are from different moments");
            }
            let mut out = BufWriter::new(io::stdout().lock());
            tools.export(&names, |line| {
                out.write_all(line).and_then(|()| out.write_all(b"\n")).map_err(Exit::printing)
            })?;
            out.flush().map_err(Exit::printing)
        }
        Command::Import(import) => import.run(app),
        Command::Rename { edit, old, new } => {
            edit.confirmation.carry_out(open(app, edit.pipeline.load()?)?.rename(&old, &new)?)
        }
        Command::Drop { edit, state } => {
            edit.confirmation.carry_out(open(app, edit.pipeline.load()?)?.drop_state(&state)?)
        }
        Command::Repartition { edit, catch_up } => {
            let spec = edit.pipeline.load()?;
            let tools = open(app, spec.clone())?;
            if catch_up {
                run::on_log(
                    app,
                    Tools::spec_before_growth(spec),
                    Some(tools.log_before_growth()?),
                    Ending::AtEnd { fire_timers: false },
                    Arc::default(),
                    None,
                )?;
                tools.await_idle()?;
            }
            edit.confirmation.carry_out(tools.repartition()?)
        }
    }
}

pub(super) fn reset(app: &App, Reset { edit, to, to_group, offset, keep_state }: Reset) -> Result<(), Exit> {
    let to = to.or(to_group.map(Start::Group)).or(offset.is_empty().then_some(Start::Beginning));
    let reset = tools::Reset { to, offsets: offset, keep_state };
    edit.confirmation.carry_out(open(app, edit.pipeline.load()?)?.reset(&reset)?)
}
