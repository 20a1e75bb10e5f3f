//! What copies ask each other. Each answers for itself alone, and nothing here changes anything.

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use potok_runtime::status::Status;
use potok_runtime::tools::KeyEntries;

use super::extract::Query;
use super::state::StateQuery;
use super::{Answer, Shared};

pub(crate) const PEER_PREFIX: &str = "/peer/";
pub(crate) const PEER_STATUS: &str = "/peer/v1/status";
pub(crate) const PEER_STATE: &str = "/peer/v1/state";

pub(super) fn routes() -> Router<Shared> {
    Router::new().route(PEER_STATUS, get(status)).route(PEER_STATE, get(state))
}

async fn status(State(api): State<Shared>) -> Json<Status> {
    Json(api.monitor.status())
}

async fn state(State(api): State<Shared>, Query(query): Query<StateQuery>) -> Answer<Vec<KeyEntries>> {
    let query = query.check()?;
    api.run_in(&api.for_peers, move |operator| operator.key_state_here(&query)).await
}
