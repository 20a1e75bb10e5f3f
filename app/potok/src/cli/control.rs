//! The commands that read and write the control topic.

use std::sync::Arc;
use std::time::Instant;

use potok_config::Span;
use potok_core::log::Log;
use potok_core::plan::{DynamicValues, Plan};
use potok_runtime::{Control, RunState, Version, await_drained};
use serde_json::json;

use super::arguments::{Change, Params, Pipeline};
use super::{Exit, print};
use crate::App;
use crate::app::Purpose;

type Opened = (Arc<Plan>, Arc<dyn Log>, Control);

fn open(app: &App, pipeline: &Pipeline) -> Result<Opened, Exit> {
    let plan = app.plan(pipeline.load()?, Purpose::Checking)?;
    let log = app.connect(&plan)?;
    log.cluster_id()?;
    Ok((plan.clone(), log.clone(), Control::open(plan, log)?))
}

fn show(version: &Version) -> Result<(), Exit> {
    let Version { number, at, reason, state, values, .. } = version;
    let values: DynamicValues = values.clone().into_iter().filter(|(_, fields)| !fields.is_empty()).collect();
    print(json!({ "version": number, "at": at, "reason": reason, "state": state, "values": values }))
}

pub(super) fn params(app: &App, command: Params) -> Result<(), Exit> {
    match command {
        Params::Get(pipeline) => show(open(app, &pipeline)?.2.current()),
        Params::History(pipeline) => open(app, &pipeline)?.2.history().iter().try_for_each(show),
        Params::Set { change, target, fields } => store(app, &change, "set", |plan, _, values| {
            let held = values.entry(target.clone()).or_default();
            held.extend(fields.iter().cloned());
            plan.check_target(&target, held.clone())
        }),
        Params::Unset { change, target, fields } => store(app, &change, "unset", |plan, _, values| {
            let held = values.entry(target.clone()).or_default();
            if let Some(field) = fields.iter().find(|field| !held.contains_key(*field)) {
                return Err(format!("{target:?} has no value for {field:?}"));
            }
            held.retain(|field, _| !fields.contains(field));
            plan.check_target(&target, held.clone())
        }),
        Params::Rollback { change, to } => {
            store(app, &change, &format!("rollback to {to}"), |plan, history, values| {
                let earlier = history
                    .iter()
                    .find(|version| version.number == to)
                    .ok_or_else(|| format!("there is no version {to}"))?;
                values.clone_from(&earlier.values);
                plan.check_dynamic(values)
            })
        }
    }
}

fn store(
    app: &App,
    change: &Change,
    reason: &str,
    edit: impl Fn(&Plan, &[Version], &mut DynamicValues) -> Result<(), String>,
) -> Result<(), Exit> {
    let (plan, _, mut control) = open(app, &change.pipeline)?;
    let history = control.history().to_vec();
    edit(&plan, &history, &mut control.current().values.clone()).map_err(Exit::Usage)?;
    show(control.change(reason, change.if_version, |version| edit(&plan, &history, &mut version.values))?)
}

/// Stores a lifecycle state, and with `drained_within` waits until nothing is in flight.
pub(super) fn order(app: &App, pipeline: &Pipeline, state: RunState, drained_within: Option<Span>) -> Result<(), Exit> {
    let (plan, log, mut control) = open(app, pipeline)?;
    let version = control.change("lifecycle", None, |version| {
        version.state = state;
        Ok(())
    })?;
    let began = Instant::now();
    match drained_within {
        Some(timeout) if !await_drained(&plan, &*log, version.number, || began.elapsed() > timeout.duration())? => {
            Err(Exit::Failed(format!(
                "the pipeline has not drained within {timeout}: no copy is running, or a partition waits; it goes on draining"
            )))
        }
        _ => show(version),
    }
}
