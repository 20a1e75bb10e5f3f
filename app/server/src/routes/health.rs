//! What probes and scrapers ask. None of it waits for Kafka or for a worker.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use potok_runtime::status::Phase;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Shared;

/// The paths that need no token.
pub(crate) const OPEN_PATHS: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default().routes(routes!(alive)).routes(routes!(ready)).routes(routes!(metrics))
}

/// The answer to a probe.
#[derive(Serialize, ToSchema)]
struct Probe {
    /// `alive`; `ready`; or why it is not: `starting`, `catching_up`, `joining`, `restoring` or `stopping`.
    status: &'static str,
}

/// Whether this copy is alive, whatever Kafka and its tasks do.
#[utoipa::path(get, path = "/healthz", tag = "copy", responses((status = OK, description = "It is", body = Probe)))]
async fn alive() -> Json<Probe> {
    Json(Probe { status: "alive" })
}

/// Whether this copy has joined, and has restored its tasks.
#[utoipa::path(get, path = "/readyz", tag = "copy", responses(
    (status = OK, description = "It has", body = Probe),
    (status = SERVICE_UNAVAILABLE, description = "Not yet, or no longer", body = Probe),
))]
async fn ready(State(api): State<Shared>) -> (StatusCode, Json<Probe>) {
    let (code, status) = match api.monitor.status() {
        status if status.is_ready() => (StatusCode::OK, "ready"),
        status if status.phase == Phase::Active => (StatusCode::SERVICE_UNAVAILABLE, "restoring"),
        status => (StatusCode::SERVICE_UNAVAILABLE, status.phase.name()),
    };
    (code, Json(Probe { status }))
}

/// This copy's metrics.
#[utoipa::path(get, path = "/metrics", tag = "copy", responses(
    (status = OK, description = "In Prometheus's text format", body = String, content_type = "text/plain"),
))]
async fn metrics(State(api): State<Shared>) -> impl IntoResponse {
    ([(CONTENT_TYPE, api.metrics.content_type)], (api.metrics.text)())
}
