//! The commands that read and change state, and `reset`.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use clap::{Args, Subcommand};
use potok_config::{Spec, Start};
use potok_runtime::Ending;
use potok_runtime::tools::{self, Offset, Tools};

use super::arguments::Pipeline;
use super::confirm::Confirmation;
use super::import::Import;
use super::{Exit, print, run};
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

pub(super) fn open(app: &App, spec: Spec) -> Result<Tools, Exit> {
    // The registry matters only to external state in Avro.
    let purpose = if spec.registry.is_some() { Purpose::Kafka } else { Purpose::Checking };
    let plan = app.plan(spec, purpose)?;
    Ok(Tools::new(plan.clone(), app.connect(&plan)?, Arc::new(Scratch::new(&plan.spec)))?)
}

pub(super) fn run(app: &App, command: Command) -> Result<(), Exit> {
    match command {
        Command::List(pipeline) => open(app, pipeline.load()?)?
            .list()?
            .iter()
            .try_for_each(|state| print(serde_json::to_string(state).expect("it is plain data"))),
        Command::Get { pipeline, key, names, hex } => {
            let bytes = if hex { hex::decode(&key) } else { Ok(key.clone().into_bytes()) };
            let bytes =
                bytes.map_err(|_| Exit::Usage("with `--hex`, the key is pairs of hexadecimal digits".to_owned()))?;
            match export(&open(app, pipeline.load()?)?, &names, Some(&bytes))? {
                0 => Err(Exit::Failed(format!("key {key:?} has no state and no timers"))),
                _ => Ok(()),
            }
        }
        Command::Export { pipeline, names } => {
            let tools = open(app, pipeline.load()?)?;
            if tools.is_running()? {
                tracing::warn!("the pipeline is running, so the entries are from different moments");
            }
            export(&tools, &names, None).map(drop)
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
                )?;
                tools.await_idle()?;
            }
            edit.confirmation.carry_out(tools.repartition()?)
        }
    }
}

/// Returns the number of lines.
fn export(tools: &Tools, names: &[String], key: Option<&[u8]>) -> Result<u64, Exit> {
    let (mut out, mut count) = (BufWriter::new(io::stdout().lock()), 0);
    tools.export(names, key, |line| {
        count += 1;
        out.write_all(line).and_then(|()| out.write_all(b"\n")).map_err(Exit::printing)
    })?;
    out.flush().map_err(Exit::printing).map(|()| count)
}

pub(super) fn reset(app: &App, Reset { edit, to, to_group, offset, keep_state }: Reset) -> Result<(), Exit> {
    let to = to.or(to_group.map(Start::Group)).or(offset.is_empty().then_some(Start::Beginning));
    let reset = tools::Reset { to, offsets: offset, keep_state };
    edit.confirmation.carry_out(open(app, edit.pipeline.load()?)?.reset(&reset)?)
}
