//! `status`.

mod text;

use std::time::{Duration, Instant};

use clap::Args;
use potok_config::Span;
use potok_server::operator::Health;

use super::arguments::Pipeline;
use super::{Exit, print, print_json};
use crate::App;
use crate::app::Purpose;

/// The exit status of a check that fails.
const UNHEALTHY: u8 = 5;

#[derive(Args)]
pub(super) struct Status {
    #[command(flatten)]
    pipeline: Pipeline,
    /// Print one JSON object, as the API gives it
    #[arg(long)]
    json: bool,
    /// Exit with 5 unless the pipeline is healthy
    #[arg(long)]
    check: bool,
    /// Give it this long to become healthy; implies `--check`
    #[arg(long, value_name = "DURATION")]
    wait: Option<Span>,
}

pub(super) fn run(app: &App, Status { pipeline, json, check, wait }: &Status) -> Result<(), Exit> {
    let (operator, began) = (app.operator(pipeline.load()?, Purpose::Checking)?, Instant::now());
    let overview = loop {
        let outcome = operator.status();
        let is_healthy = outcome.as_ref().is_ok_and(|overview| overview.health == Health::Healthy);
        if is_healthy || wait.is_none_or(|wait| began.elapsed() >= wait.duration()) {
            break outcome?;
        }
        std::thread::sleep(Duration::from_secs(1));
    };
    let shown = if *json { print_json(&overview) } else { print(text::describe(&overview).join("\n")) };
    match shown {
        // The status is the answer, also if nobody reads the rest.
        Ok(()) | Err(Exit::Unheard) if (*check || wait.is_some()) && overview.health != Health::Healthy => {
            Err(Exit::Answer(UNHEALTHY))
        }
        shown => shown,
    }
}
