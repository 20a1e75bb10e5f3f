//! The HTTP API, and `status`.

mod letters;
mod requests;
mod state;
mod status;

use serde_json::Value;

/// One field of each of a list's items.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
