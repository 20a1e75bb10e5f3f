//! From a schema as it was saved or registered to the JSON that `apache-avro` takes.

use serde_json::Value;

/// A file has 1 MiB at most. A registry's schema has those that it refers to written into it.
const MAX_BYTES: usize = 4 << 20;

/// The attribute under which a field's default passes the parser unchecked. The parser's rules for defaults are not
/// Java's: it refuses `""` for a `uuid`, and `"NaN"` for a `float`.
pub(super) const DEFAULT: &str = "potok default";

/// The text without a BOM, comments or trailing commas. What is left keeps its lines and columns.
pub(crate) fn plain_json(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).as_bytes();
    let mut plain = text.to_vec();
    // It stops at a stray `/`, having blanked it. Put back, that is an error with a place for the JSON parser.
    let stray = json_strip_comments::strip_slice(&mut plain).err();
    let stray = stray.and_then(|_| plain.iter().zip(text).rposition(|(now, was)| now != was));
    for (at, &byte) in text.iter().enumerate().filter(|&(at, &byte)| byte == b'\n' || Some(at) == stray) {
        plain[at] = byte;
    }
    String::from_utf8_lossy(&plain).into_owned()
}

pub(super) fn read(text: &str) -> Result<Value, String> {
    if text.len() > MAX_BYTES {
        return Err("it is larger than 4 MiB".to_owned());
    }
    let text = plain_json(text);
    if text.trim().is_empty() {
        return Err("it is empty".to_owned());
    }
    let mut json = serde_json::from_str(&text)
        .map_err(|error| error.to_string().replace("recursion limit exceeded", "its JSON nests more than 127 deep"))?;
    adapt(&mut json);
    Ok(json)
}

/// Rewrites what Java takes and `apache-avro` does not.
fn adapt(schema: &mut Value) {
    let members = match schema {
        Value::Object(members) => members,
        Value::Array(branches) => return branches.iter_mut().for_each(adapt),
        // Java before 1.12 let a namespace have hyphens, and registries hold many that do.
        Value::String(name) => return *name = name.replace('-', "_"),
        _ => return,
    };
    if members.contains_key("fields") && members.get("type").is_some_and(|ty| ty == "error") {
        members.insert("type".to_owned(), "record".into());
    }
    for (key, value) in members {
        match (key.as_str(), value) {
            ("type" | "items" | "values" | "name" | "namespace" | "aliases", value) => adapt(value),
            ("fields", Value::Array(fields)) => {
                for field in fields.iter_mut().filter_map(Value::as_object_mut) {
                    if let Some(default) = field.remove("default") {
                        field.insert(DEFAULT.to_owned(), default);
                    }
                    field.get_mut("type").into_iter().for_each(adapt);
                }
            }
            _ => {}
        }
    }
}
