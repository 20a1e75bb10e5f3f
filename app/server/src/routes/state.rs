//! A key's state.

use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{self, Query};
use super::{Answer, Shared};
use crate::Refusal;
use crate::operator::{KeyQuery, KeyState, MOST_ENTRIES};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default().routes(routes!(key_state))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct StateQuery {
    /// The key, as text.
    key: Option<String>,
    /// The key, in hexadecimal.
    key_hex: Option<String>,
    /// Only this state, node or computation.
    name: Option<String>,
    /// Only this partition, for producers with a partitioner of their own.
    partition: Option<u32>,
    /// The most entries of each state, 1 to 1,000. Default: 100.
    limit: Option<usize>,
}

impl StateQuery {
    pub(super) fn check(self) -> Result<KeyQuery, Refusal> {
        let key = match (self.key, self.key_hex) {
            (Some(text), None) => Ok(text.into_bytes()),
            (None, Some(digits)) => hex::decode(digits).map_err(|_| "`key_hex` must be pairs of hexadecimal digits"),
            _ => Err("give either `key` or `key_hex`"),
        };
        Ok(KeyQuery {
            key: key.map_err(|cause| Refusal::Invalid(cause.to_owned()))?,
            names: self.name.into_iter().collect(),
            partition: self.partition,
            limit: Some(extract::limit(self.limit, 100, MOST_ENTRIES)?),
        })
    }
}

/// A key's committed state and timers.
#[utoipa::path(get, path = "/api/v1/state", tag = "state", params(StateQuery), responses(
    (status = OK, description = "What the key has, which may be nothing", body = KeyState),
))]
async fn key_state(State(api): State<Shared>, Query(query): Query<StateQuery>) -> Answer<KeyState> {
    let query = query.check()?;
    api.run_in(&api.reading, move |operator| operator.key_state(&query)).await
}
