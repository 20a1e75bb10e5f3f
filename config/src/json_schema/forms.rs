//! How values are written, where that is not how they are held.
#![expect(dead_code, reason = "these types only describe")]

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::VARIABLE;
use crate::{FieldPath, Located, Named, Secret, Settings, Span, TimeUnit};

/// Gives types the schemas of others.
macro_rules! written_as {
    ($($(<$parameter:ident>)? for $kind:ty = $form:ty;)+) => {$(
        impl$(<$parameter: JsonSchema>)? JsonSchema for $kind {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                <$form>::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                generator.subschema_for::<$form>()
            }
        }
    )+};
}

written_as! {
    <T> for Located<T> = T;
    <T> for Named<T> = BTreeMap<String, T>;
    for FieldPath = String;
    for Span = String;
    for Secret = Either<String, SecretFile>;
    for Settings = BTreeMap<String, Value>;
}

/// The schema of an enum that is written as one of these words.
pub(crate) fn one_of(words: &[&str]) -> Schema {
    json_schema!({ "anyOf": [{ "enum": words }, { "type": ["string", "null"], "pattern": VARIABLE }] })
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum Either<A, B> {
    Short(A),
    Long(B),
}

/// A secret that is kept in a file.
#[derive(JsonSchema)]
pub(crate) struct SecretFile {
    /// The file's path, relative to the spec.
    file: String,
}

/// Event time from a field.
#[derive(JsonSchema)]
pub(crate) struct TimeField {
    /// The field, which holds a number or ISO 8601 text.
    field: FieldPath,
    /// The unit of a number.
    unit: TimeUnit,
}

/// A start at another consumer group's offsets.
#[derive(JsonSchema)]
pub(crate) struct GroupStart {
    /// The group.
    group: String,
}

#[derive(JsonSchema)]
pub(crate) struct Source {
    /// The stream whose compacted topic it reads.
    stream: String,
    /// The value state that it reads, as `COMPUTATION[.NODE].FIELD`.
    state: String,
}

#[derive(JsonSchema)]
pub(crate) struct Login {
    /// The user for basic authentication, or an API key.
    user: Secret,
    /// The password, or the key's secret.
    password: Secret,
    /// A bearer token.
    token: Secret,
}

#[derive(JsonSchema)]
pub(crate) struct Identity {
    /// The client's certificate in PEM, or its path.
    certificate: Secret,
    /// The client's private key in PEM, or its path.
    private_key: Secret,
}
