//! Execution pipelines.

use axum::Json;
use axum::extract::State;
use potok_core::execution::{Catalog, Problem};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{self, Body, Query};
use super::{Answer, Shared};
use crate::operator::{InstanceEdit, InstanceList, InstanceVersion};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default()
        .routes(routes!(catalog))
        .routes(routes!(instances, change_instances))
        .routes(routes!(validate_instances))
        .routes(routes!(instance_history))
        .routes(routes!(roll_back_instances))
}

/// The pipeline types and the segments that this program offers.
#[utoipa::path(get, path = "/api/v1/execution/catalog", tag = "execution", responses(
    (status = OK, description = "`types` and `segments`, each by name", body = Object),
))]
async fn catalog() -> Json<Catalog> {
    Json(Catalog::of_program())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct InstancesQuery {
    /// An earlier version. Default: the one in force.
    version: Option<u64>,
}

/// The stored instances.
#[utoipa::path(get, path = "/api/v1/execution/instances", tag = "execution", params(InstancesQuery), responses(
    (status = OK, description = "The instances", body = InstanceList),
))]
async fn instances(State(api): State<Shared>, Query(query): Query<InstancesQuery>) -> Answer<InstanceList> {
    api.run(move |operator| operator.instances(query.version)).await
}

/// Stores and removes instances, as one new version.
#[utoipa::path(patch, path = "/api/v1/execution/instances", tag = "execution", request_body = InstanceEdit, responses(
    (status = OK, description = "The instances in force", body = InstanceList),
))]
async fn change_instances(State(api): State<Shared>, Body(edit): Body<InstanceEdit>) -> Answer<InstanceList> {
    api.run(move |operator| operator.change_instances(&edit.changes()?, edit.if_version)).await
}

/// Whether an edit would be stored.
#[derive(Serialize, ToSchema)]
struct Verdict {
    /// Whether it would.
    valid: bool,
    /// Why not: each with `instance`, `segment`, `message` and `mend`.
    #[schema(value_type = Vec<Object>)]
    problems: Vec<Problem>,
}

/// Holds an edit against the program and the instances in force, and stores nothing.
#[utoipa::path(post, path = "/api/v1/execution/validate", tag = "execution", request_body = InstanceEdit, responses(
    (status = OK, description = "The verdict", body = Verdict),
))]
async fn validate_instances(State(api): State<Shared>, Body(edit): Body<InstanceEdit>) -> Answer<Verdict> {
    let verdict = |problems: Vec<Problem>| Verdict { valid: problems.is_empty(), problems };
    api.run(move |operator| operator.check_instances(&edit.changes()?).map(verdict)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct InstanceHistoryQuery {
    /// Only the versions that changed this instance.
    name: Option<String>,
    /// Only versions below this one: the `next` of the page before.
    before: Option<u64>,
    /// The most versions, 1 to 500. Default: 50.
    limit: Option<usize>,
}

/// Some of the versions that changed instances.
#[derive(Serialize, ToSchema)]
struct InstanceHistory {
    /// The latest first.
    versions: Vec<InstanceVersion>,
    /// The `before` of the next page, if there is one.
    next: Option<u64>,
}

/// The versions that changed instances, the latest first.
#[utoipa::path(get, path = "/api/v1/execution/history", tag = "execution", params(InstanceHistoryQuery), responses(
    (status = OK, description = "A page", body = InstanceHistory),
))]
async fn instance_history(
    State(api): State<Shared>,
    Query(query): Query<InstanceHistoryQuery>,
) -> Answer<InstanceHistory> {
    let limit = extract::limit(query.limit, 50, 500)?;
    let page = move |mut versions: Vec<InstanceVersion>| {
        versions.retain(|each| query.before.is_none_or(|before| each.version < before));
        let next = versions.get(limit).map(|each| each.version + 1);
        versions.truncate(limit);
        InstanceHistory { versions, next }
    };
    api.run(move |operator| operator.instance_history(query.name.as_deref()).map(page)).await
}

/// An earlier version to take instances from.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct InstanceRollback {
    /// Its number.
    to: u64,
    /// The instances. Default: all, and those that it lacks are removed.
    #[serde(default)]
    names: Vec<String>,
    /// Change nothing unless this version is in force.
    if_version: Option<u64>,
}

/// Stores instances as they were in an earlier version.
#[utoipa::path(post, path = "/api/v1/execution/rollback", tag = "execution", request_body = InstanceRollback, responses(
    (status = OK, description = "The instances in force", body = InstanceList),
))]
async fn roll_back_instances(State(api): State<Shared>, Body(to): Body<InstanceRollback>) -> Answer<InstanceList> {
    api.run(move |operator| operator.roll_back_instances(to.to, &to.names, to.if_version)).await
}
