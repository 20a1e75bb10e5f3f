//! The `dead-letters` commands.

use clap::Subcommand;
use potok_runtime::letters::{LetterId, LetterView, Letters, Posted, check_origin_name};
use serde::Serialize;
use serde_json::json;

use super::arguments::Pipeline;
use super::{Exit, print};
use crate::App;
use crate::app::Purpose;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Prints each dead letter that has not been replayed, as a line of JSON
    List {
        #[command(flatten)]
        pipeline: Pipeline,
        /// Those that have been replayed too
        #[arg(long)]
        all: bool,
    },
    /// Prints dead letters with their values and headers
    Show {
        #[command(flatten)]
        pipeline: Pipeline,
        /// The letters, as `list` names them
        #[arg(value_name = "PARTITION:OFFSET", required = true)]
        ids: Vec<LetterId>,
    },
    /// Makes the pipeline handle dead letters again, each once
    Replay {
        #[command(flatten)]
        pipeline: Pipeline,
        /// The letters, as `list` names them
        #[arg(value_name = "PARTITION:OFFSET", required_unless_present = "all")]
        ids: Vec<LetterId>,
        /// All that have not been replayed
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Sends the bad record that a partition waits at to the dead letters
    SetAside {
        #[command(flatten)]
        pipeline: Pipeline,
        /// The record, timer or visit, as the log names it
        #[arg(value_name = "TOPIC:PARTITION:OFFSET")]
        origin: String,
    },
}

#[derive(Serialize)]
struct Line {
    id: String,
    at: i64,
    replayed: bool,
    #[serde(flatten)]
    letter: LetterView,
}

fn show(posted: &Posted<'_>, letter: LetterView) -> Result<(), Exit> {
    let line = Line { id: posted.id.to_string(), at: posted.at, replayed: posted.replayed, letter };
    print(serde_json::to_string(&line).expect("a letter is plain data"))
}

pub(super) fn run(app: &App, command: &Command) -> Result<(), Exit> {
    let (Command::List { pipeline, .. }
    | Command::Show { pipeline, .. }
    | Command::Replay { pipeline, .. }
    | Command::SetAside { pipeline, .. }) = command;
    let purpose = if matches!(command, Command::Show { .. }) { Purpose::Kafka } else { Purpose::Checking };
    let plan = app.plan(pipeline.load()?, purpose)?;
    let open = || {
        let log = app.connect(&plan)?;
        log.cluster_id()?;
        Ok::<_, Exit>(Letters::open(plan.clone(), log)?)
    };
    match command {
        Command::List { all, .. } => open()?.each(&[], |posted| {
            if *all || !posted.replayed { show(&posted, LetterView::brief(&posted.letter)) } else { Ok(()) }
        }),
        Command::Show { ids, .. } => {
            open()?.each(ids, |posted| show(&posted, LetterView::whole(&plan, &posted.letter)))
        }
        Command::Replay { ids, .. } => print(json!(open()?.replay(ids)?)),
        Command::SetAside { origin: name, .. } => {
            check_origin_name(&plan, name).map_err(Exit::Usage)?;
            print(json!({ "version": open()?.set_aside(name)?, "set_aside": name }))
        }
    }
}
