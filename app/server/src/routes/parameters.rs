//! Dynamic parameters.

use axum::extract::State;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{self, Body, Query};
use super::{Answer, Shared};
use crate::operator::{ControlVersion, History, ParameterChange};

/// The size at which a page of the history ends early.
const MOST_BYTES: usize = 4 << 20;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default()
        .routes(routes!(parameters, change_parameters))
        .routes(routes!(history))
        .routes(routes!(roll_back))
}

/// The parameters and the lifecycle in force.
#[utoipa::path(get, path = "/api/v1/parameters", tag = "parameters", responses(
    (status = OK, description = "The version in force", body = ControlVersion),
))]
async fn parameters(State(api): State<Shared>) -> Answer<ControlVersion> {
    api.run(|operator| operator.parameters()).await
}

/// Sets and unsets fields of one target, as one new version.
#[utoipa::path(patch, path = "/api/v1/parameters", tag = "parameters", request_body = ParameterChange, responses(
    (status = OK, description = "The version in force", body = ControlVersion),
))]
async fn change_parameters(State(api): State<Shared>, Body(change): Body<ParameterChange>) -> Answer<ControlVersion> {
    api.run(move |operator| operator.change_parameters(&change)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct HistoryQuery {
    /// Only versions below this one: the `next` of the page before.
    before: Option<u64>,
    /// The most versions, 1 to 500. Default: 50.
    limit: Option<usize>,
}

/// The stored versions, the latest first.
#[utoipa::path(get, path = "/api/v1/parameters/history", tag = "parameters", params(HistoryQuery), responses(
    (status = OK, description = "A page", body = History),
))]
async fn history(State(api): State<Shared>, Query(query): Query<HistoryQuery>) -> Answer<History> {
    let limit = extract::limit(query.limit, 50, 500)?;
    api.run(move |operator| operator.history(query.before, limit, MOST_BYTES)).await
}

/// An earlier version to go back to.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rollback {
    /// Its number.
    to: u64,
    /// Change nothing unless this version is in force.
    if_version: Option<u64>,
}

/// Stores an earlier version's parameters as a new version.
#[utoipa::path(post, path = "/api/v1/parameters/rollback", tag = "parameters", request_body = Rollback, responses(
    (status = OK, description = "The version in force", body = ControlVersion),
))]
async fn roll_back(State(api): State<Shared>, Body(rollback): Body<Rollback>) -> Answer<ControlVersion> {
    api.run(move |operator| operator.roll_back(rollback.to, rollback.if_version)).await
}
