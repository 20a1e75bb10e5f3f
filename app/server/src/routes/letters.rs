//! Dead letters, and the bad records that partitions wait at.

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use potok_runtime::letters::{LetterId, Ordered};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{self, Body, Query};
use super::{Answer, Shared};
use crate::Refusal;
use crate::operator::{Letter, LetterPage, SetAside};

const MOST_IDS: usize = 1_000;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::default()
        .routes(routes!(letters))
        .routes(routes!(letter))
        .routes(routes!(replay))
        .routes(routes!(set_aside))
}

fn id(text: &str) -> Result<LetterId, Refusal> {
    text.parse().map_err(|mend| Refusal::Invalid(format!("{text:?} is not a letter's id; {mend}")))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct LettersQuery {
    /// Only letters before this place: the `next` of the page before.
    before: Option<String>,
    /// The most letters, 1 to 500. Default: 50.
    limit: Option<usize>,
    /// Those that have been replayed too.
    all: Option<bool>,
}

/// The dead letters, the latest of each partition first, without their values.
#[utoipa::path(get, path = "/api/v1/dead-letters", tag = "dead letters", params(LettersQuery), responses(
    (status = OK, description = "A page", body = LetterPage),
))]
async fn letters(State(api): State<Shared>, Query(query): Query<LettersQuery>) -> Answer<LetterPage> {
    let (before, limit) = (query.before.as_deref().map(id).transpose()?, extract::limit(query.limit, 50, 500)?);
    api.run_in(&api.reading, move |operator| operator.letter_page(before, limit, query.all == Some(true))).await
}

/// One dead letter, with its value and headers.
#[utoipa::path(
    get,
    path = "/api/v1/dead-letters/{id}",
    tag = "dead letters",
    params(("id" = String, Path, description = "`PARTITION:OFFSET`")),
    responses((status = OK, description = "The letter", body = Letter)),
)]
async fn letter(State(api): State<Shared>, path: Result<Path<String>, PathRejection>) -> Answer<Letter> {
    let id = id(&path.map_err(|rejection| Refusal::Invalid(rejection.body_text()))?)?;
    api.run_in(&api.reading, move |operator| operator.letter(id)).await
}

/// The letters to replay: either `ids` or `all`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Replay {
    /// Up to 1,000 ids.
    #[serde(default)]
    ids: Vec<String>,
    /// All that have not been replayed.
    #[serde(default)]
    all: bool,
}

/// Has the pipeline handle dead letters again, each once.
#[utoipa::path(post, path = "/api/v1/dead-letters/replay", tag = "dead letters", request_body = Replay, responses(
    (status = OK, description = "What was ordered", body = Ordered),
))]
async fn replay(State(api): State<Shared>, Body(Replay { ids, all }): Body<Replay>) -> Answer<Ordered> {
    if ids.is_empty() != all || ids.len() > MOST_IDS {
        return Err(Refusal::Invalid(format!("give either 1 to {MOST_IDS} `ids`, or `\"all\": true`")).into());
    }
    let ids = ids.iter().map(|text| id(text)).collect::<Result<Vec<_>, _>>()?;
    api.run_in(&api.reading, move |operator| operator.replay(&ids)).await
}

/// A bad record that a partition waits at.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Blocker {
    /// The `set_aside` of its problem in the status.
    origin: String,
}

/// Sends the bad record that a partition waits at to the dead letters.
#[utoipa::path(post, path = "/api/v1/dead-letters/set-aside", tag = "dead letters", request_body = Blocker, responses(
    (status = OK, description = "The order is stored", body = SetAside),
))]
async fn set_aside(State(api): State<Shared>, Body(Blocker { origin }): Body<Blocker>) -> Answer<SetAside> {
    api.run(move |operator| operator.set_aside(&origin)).await
}
