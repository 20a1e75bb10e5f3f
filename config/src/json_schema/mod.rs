//! The spec's JSON Schema, derived from its types. The reader takes each section's keys from it, so the two agree.

pub(crate) mod forms;

use std::collections::HashMap;
use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::Spec;

/// Matches text that holds a variable.
const VARIABLE: &str = r"\$\{";

/// The JSON Schema of a spec, in draft 7, for editors. It accepts every valid spec, and knows every key.
pub fn json_schema() -> Value {
    let mut generator = SchemaSettings::draft07().with_transform(RecursiveTransform(as_written)).into_generator();
    let spec = generator.subschema_for::<Spec>();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Potok pipeline",
        "type": "object",
        "allOf": [spec],
        "definitions": generator.take_definitions(true),
    })
}

/// The keys of the mapping that a type is written as.
pub(crate) fn keys<T: JsonSchema>() -> Vec<&'static str> {
    static KEYS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
        let mut generator = SchemaSettings::default().into_generator();
        generator.subschema_for::<Spec>();
        let keys = |schema: &Value| schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
        generator.definitions().iter().map(|(name, schema)| (name.clone(), keys(schema))).collect()
    });
    KEYS[&*T::schema_name()].iter().map(String::as_str).collect()
}

/// Fits a derived schema to YAML as the reader takes it. A variable can stand for any scalar, and a number for text. An
/// environment can leave out any key, or remove it with a null.
fn as_written(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("required");
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    let kind = schema.get("type").map(|kind| kind.get(0).unwrap_or(kind));
    let kinds = match kind.and_then(Value::as_str) {
        None | Some("null") => return,
        Some("string") if schema.contains_key("pattern") => return,
        Some("string") => json!(["string", "number", "boolean", "null"]),
        Some(kind @ ("integer" | "boolean")) => {
            let kinds = json!([kind, "string", "null"]);
            schema.insert("pattern".to_owned(), VARIABLE.into());
            kinds
        }
        Some(kind) => json!([kind, "null"]),
    };
    schema.insert("type".to_owned(), kinds);
}
