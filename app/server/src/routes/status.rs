//! The status, the graph and the lifecycle.

use axum::Json;
use axum::extract::State;
use potok_runtime::RunState;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::Body;
use super::{Answer, Shared};
use crate::operator::{ControlVersion, Graph, Overview};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default().routes(routes!(status)).routes(routes!(graph)).routes(routes!(set_lifecycle))
}

/// What the whole pipeline is doing, and what is wrong.
#[utoipa::path(get, path = "/api/v1/status", tag = "pipeline", responses(
    (status = OK, description = "The status", body = Overview),
))]
async fn status(State(api): State<Shared>) -> Answer<Overview> {
    api.run(|operator| operator.status()).await
}

/// The topics and nodes of this copy's spec, and the links between them.
#[utoipa::path(get, path = "/api/v1/graph", tag = "pipeline", responses(
    (status = OK, description = "The graph", body = Graph),
))]
async fn graph(State(api): State<Shared>) -> Json<Graph> {
    Json(api.operator.graph())
}

/// What every copy is to do.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Lifecycle {
    /// `running`, `paused`, `draining` or `stopped`.
    #[schema(value_type = String, pattern = "^(running|paused|draining|stopped)$")]
    state: RunState,
}

/// Pauses, drains, stops or resumes every copy. It does not wait for them.
#[utoipa::path(put, path = "/api/v1/lifecycle", tag = "pipeline", request_body = Lifecycle, responses(
    (status = OK, description = "The version in force", body = ControlVersion),
))]
async fn set_lifecycle(
    State(api): State<Shared>,
    Body(Lifecycle { state }): Body<Lifecycle>,
) -> Answer<ControlVersion> {
    api.run(move |operator| operator.order(state)).await
}
