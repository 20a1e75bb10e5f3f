//! `plan` and `apply`.

mod commands;
mod text;

use clap::Args;
use potok_runtime::deploy::{self, Assurances, Report, Status};
use serde_json::json;

use super::arguments::Pipeline;
use super::{Exit, print};
use crate::App;
use crate::app::Purpose;

/// The exit status of `plan` when `apply` has something to do, and of both when the spec is refused.
const CHANGES: u8 = 3;
const REFUSED: u8 = 4;

#[derive(Args)]
pub(super) struct Deployment {
    #[command(flatten)]
    pipeline: Pipeline,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Vouch that a changed `key` has the same values as the one that state was built with
    #[arg(long)]
    same_keys: bool,
}

#[derive(Args)]
pub(super) struct PlanArguments {
    #[command(flatten)]
    deployment: Deployment,
    /// Only print the Kafka ACLs that this principal needs [default: User:NAME]; no broker is used
    #[arg(long, value_name = "PRINCIPAL", conflicts_with = "same_keys")]
    acls: Option<Option<String>>,
}

impl Deployment {
    fn assurances(&self) -> Assurances {
        let mut assurances = Assurances::default();
        assurances.same_keys = self.same_keys;
        assurances
    }

    fn show(&self, pipeline: &str, report: &Report, applied: bool) -> Result<(), Exit> {
        let shown = if self.json {
            let mut object = json!(report);
            (object["pipeline"], object["status"]) = (json!(pipeline), json!(report.status()));
            print(object)
        } else {
            print(text::Text { pipeline, report, applied })
        };
        // The status is the answer, also if nobody reads the rest.
        match (shown, report.status()) {
            (Ok(()) | Err(Exit::Unheard), Status::Refused) => Err(Exit::Answer(REFUSED)),
            (Ok(()) | Err(Exit::Unheard), Status::Changes) if !applied => Err(Exit::Answer(CHANGES)),
            (shown, _) => shown,
        }
    }
}

pub(super) fn plan(app: &App, PlanArguments { deployment, acls }: &PlanArguments) -> Result<(), Exit> {
    let spec = deployment.pipeline.load()?;
    let Some(principal) = acls else {
        let plan = app.plan(spec, Purpose::Kafka)?;
        let report = deploy::plan(&plan, &app.connect(&plan)?, deployment.assurances())?;
        return deployment.show(&plan.spec.name, &report, false);
    };
    let plan = app.plan(spec, Purpose::Checking)?;
    let principal = match principal.as_deref().unwrap_or(&plan.spec.name) {
        principal if principal.is_empty() || principal.contains(char::is_control) => {
            return Err(Exit::Usage("give --acls a principal such as User:NAME, on one line".to_owned()));
        }
        typed if typed.contains(':') => typed.to_owned(),
        user => format!("User:{user}"),
    };
    let grants = deploy::acls(&plan);
    if deployment.json {
        return print(json!({ "principal": principal, "acls": grants }));
    }
    grants.iter().try_for_each(|grant| print(commands::allow(&principal, grant)))
}

pub(super) fn apply(app: &App, deployment: &Deployment) -> Result<(), Exit> {
    let plan = app.plan(deployment.pipeline.load()?, Purpose::Kafka)?;
    let report = deploy::apply(&plan, &app.connect(&plan)?, deployment.assurances())?;
    deployment.show(&plan.spec.name, &report, true)
}
