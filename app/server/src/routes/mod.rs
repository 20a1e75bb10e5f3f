//! The paths, and what all requests and answers have in common.

mod error;
mod execution;
mod extract;
mod health;
mod letters;
mod openapi;
mod parameters;
mod peer;
mod state;
mod status;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use potok_runtime::status::Monitor;
use tokio::sync::Semaphore;

pub(crate) use error::ApiError;
pub(crate) use health::OPEN_PATHS;
pub(crate) use peer::{PEER_PREFIX, PEER_STATE, PEER_STATUS};

use crate::gate::Gate;
use crate::{Metrics, Operator, Refusal, console};

/// How long a request waits for its turn.
const TURN_WITHIN: Duration = Duration::from_secs(10);
/// How long the operator keeps its reader of the control topic.
const REST_AFTER: Duration = Duration::from_secs(60);

/// Nothing of an answer runs as a script, shows in another page, or is kept.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

type Shared = Arc<Api>;
type Answer<T> = Result<Json<T>, ApiError>;

/// What the handlers share.
pub(crate) struct Api {
    operator: Arc<Operator>,
    gate: Gate,
    monitor: Monitor,
    metrics: Metrics,
    /// Turns for work that is brief; that reads a topic; and that another copy asks for, which may be waiting in a turn
    /// of its own.
    brief: Arc<Semaphore>,
    reading: Arc<Semaphore>,
    for_peers: Arc<Semaphore>,
    is_awake: AtomicBool,
}

impl Api {
    pub(crate) fn new(operator: Arc<Operator>, gate: Gate, monitor: Monitor, metrics: Metrics) -> Self {
        let [brief, reading, for_peers] = [8, 2, 2].map(|turns| Arc::new(Semaphore::new(turns)));
        Self { operator, gate, monitor, metrics, brief, reading, for_peers, is_awake: AtomicBool::new(false) }
    }

    /// Calls the operator, on a thread that may block.
    async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Operator) -> Result<T, Refusal> + Send + 'static,
    ) -> Answer<T> {
        self.run_in(&self.brief, work).await
    }

    async fn run_in<T: Send + 'static>(
        self: &Arc<Self>,
        turns: &Arc<Semaphore>,
        work: impl FnOnce(&Operator) -> Result<T, Refusal> + Send + 'static,
    ) -> Answer<T> {
        let Ok(Ok(turn)) = tokio::time::timeout(TURN_WITHIN, turns.clone().acquire_owned()).await else {
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are under way; try again"));
        };
        let api = self.clone();
        // The work goes on if the client hangs up, so the turn goes with it.
        let outcome = tokio::task::spawn_blocking(move || {
            let outcome = work(&api.operator);
            api.rest_later();
            drop(turn);
            outcome
        });
        let outcome = outcome.await.unwrap_or_else(|_| Err(Refusal::Failed("the request has panicked".to_owned())));
        Ok(Json(outcome?))
    }

    fn rest_later(self: Arc<Self>) {
        if !self.is_awake.swap(true, Ordering::SeqCst) {
            tokio::spawn(async move {
                tokio::time::sleep(REST_AFTER).await;
                self.is_awake.store(false, Ordering::SeqCst);
                tokio::task::spawn_blocking(move || self.operator.rest());
            });
        }
    }
}

pub(crate) fn router(api: Api) -> Router {
    let described = openapi::root()
        .merge(health::routes())
        .merge(status::routes())
        .merge(state::routes())
        .merge(parameters::routes())
        .merge(execution::routes())
        .merge(letters::routes());
    let api = Arc::new(api);
    openapi::serve(described)
        .merge(peer::routes())
        .merge(console::routes())
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such path; see /api/v1/openapi.json"))
        .method_not_allowed_fallback(async |method: Method| {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, format!("this path does not take {method}"))
        })
        .layer(DefaultBodyLimit::max(extract::MOST_BODY))
        .layer(middleware::from_fn_with_state(api.clone(), guard))
        .with_state(api)
}

async fn guard(State(api): State<Shared>, request: Request, next: Next) -> Response {
    let mut response = match api.gate.admit(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
