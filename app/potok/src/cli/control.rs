//! The commands that read and write the control topic.

use std::time::Instant;

use potok_config::Span;
use potok_runtime::RunState;
use potok_server::operator::ParameterChange;

use super::arguments::{Change, Params, Pipeline};
use super::{Exit, print_json};
use crate::App;
use crate::app::Purpose;

pub(super) fn params(app: &App, command: Params) -> Result<(), Exit> {
    let open = |pipeline: &Pipeline| app.operator(pipeline.load()?, Purpose::Checking);
    let store = |Change { pipeline, if_version }, target, set, unset| {
        print_json(&open(&pipeline)?.change_parameters(&ParameterChange { target, set, unset, if_version })?)
    };
    match command {
        Params::Get(pipeline) => print_json(&open(&pipeline)?.parameters()?),
        Params::History(pipeline) => {
            open(&pipeline)?.history(None, usize::MAX, usize::MAX)?.versions.iter().rev().try_for_each(print_json)
        }
        Params::Set { change, target, fields } => store(change, target, fields.into_iter().collect(), Vec::new()),
        Params::Unset { change, target, fields } => store(change, target, serde_json::Map::new(), fields),
        Params::Rollback { change, to } => print_json(&open(&change.pipeline)?.roll_back(to, change.if_version)?),
    }
}

/// Stores a lifecycle state, and with `drained_within` waits until nothing is in flight.
pub(super) fn order(app: &App, pipeline: &Pipeline, state: RunState, drained_within: Option<Span>) -> Result<(), Exit> {
    let operator = app.operator(pipeline.load()?, Purpose::Checking)?;
    let (stored, began) = (operator.order(state)?, Instant::now());
    match drained_within {
        Some(timeout) if !operator.await_drained(stored.version, || began.elapsed() > timeout.duration())? => {
            Err(Exit::Failed(format!(
                "the pipeline has not drained within {timeout}: no copy is running, or a partition waits; it goes on draining"
            )))
        }
        _ => print_json(&stored),
    }
}
