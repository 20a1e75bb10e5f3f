//! The OpenAPI description, which is made from the handlers and their types.

use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use super::{ApiError, OPEN_PATHS, Shared};

#[derive(OpenApi)]
#[openapi(
    info(title = "Potok", description = "One pipeline, through any of its copies. Times are milliseconds since 1970."),
    components(schemas(ApiError))
)]
struct Root;

pub(super) fn root() -> OpenApiRouter<Shared> {
    OpenApiRouter::with_openapi(Root::openapi())
}

/// Adds the path of the description.
pub(super) fn serve(described: OpenApiRouter<Shared>) -> Router<Shared> {
    let (router, description) = described.split_for_parts();
    let description = std::sync::Arc::new(description);
    router.route("/api/v1/openapi.json", get(move || std::future::ready(Json(complete(json!(*description))))))
}

/// Adds what every operation has: its errors, and the token.
fn complete(mut description: Value) -> Value {
    description["components"]["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    let error = json!({
        "description": "A 4xx or 5xx, with the cause",
        "content": { "application/json": { "schema": { "$ref": "#/components/schemas/ApiError" } } },
    });
    for (path, item) in description["paths"].as_object_mut().into_iter().flatten() {
        for operation in item.as_object_mut().into_iter().flat_map(|item| item.values_mut()) {
            operation["responses"]["default"] = error.clone();
            operation["security"] = if OPEN_PATHS.contains(&&**path) { json!([]) } else { json!([{ "token": [] }]) };
        }
    }
    description
}
