//! Makes one self-contained Avro schema of a schema and those that it refers to.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

/// Defines each named type where it is first used, and leaves later uses as names.
pub(crate) fn inline(schema: &str, referenced: &[String]) -> serde_json::Result<String> {
    let mut inliner = Inliner::default();
    for text in referenced {
        inliner.collect(&mut serde_json::from_str(text)?, "");
    }
    let mut schema = serde_json::from_str(schema)?;
    inliner.expand(&mut schema, "");
    Ok(schema.to_string())
}

#[derive(Default)]
struct Inliner {
    /// The referenced schemas' types, nested ones too, by full name.
    available: HashMap<String, Value>,
    defined: HashSet<String>,
}

impl Inliner {
    fn collect(&mut self, schema: &mut Value, namespace: &str) {
        let name = defined_name(schema, namespace);
        let namespace = name.as_deref().map_or(namespace, namespace_of);
        children(schema).into_iter().for_each(|child| self.collect(child, namespace));
        if let Some(name) = &name {
            // The definition may move into another namespace, which it must not inherit.
            schema["namespace"] = namespace.into();
            self.available.entry(name.clone()).or_insert_with(|| schema.clone());
        }
    }

    fn expand(&mut self, schema: &mut Value, namespace: &str) {
        if let Value::String(name) = schema {
            let full = qualified(name, namespace);
            let known = [&full, &*name]
                .into_iter()
                .find(|&name| self.defined.contains(name) || self.available.contains_key(name));
            match known.filter(|&name| !self.defined.contains(name)) {
                Some(name) => *schema = self.available[name].clone(),
                None => return,
            }
        }
        let name = defined_name(schema, namespace);
        if let Some(name) = &name
            && !self.defined.insert(name.clone())
        {
            *schema = name.as_str().into();
            return;
        }
        let namespace = name.as_deref().map_or(namespace, namespace_of);
        children(schema).into_iter().for_each(|child| self.expand(child, namespace));
    }
}

/// The full name of the type that `schema` defines, if it defines one.
fn defined_name(schema: &Value, namespace: &str) -> Option<String> {
    let ("record" | "enum" | "fixed") = schema["type"].as_str()? else { return None };
    Some(qualified(schema["name"].as_str()?, schema["namespace"].as_str().unwrap_or(namespace)))
}

/// The schemas directly inside `schema`, in the order that a parser meets them.
fn children(schema: &mut Value) -> Vec<&mut Value> {
    fn of_object(members: &mut Map<String, Value>) -> Option<Vec<&mut Value>> {
        let key = match members.get("type")?.as_str() {
            Some("record") => {
                let fields = members.get_mut("fields")?.as_array_mut()?;
                return Some(fields.iter_mut().filter_map(|field| field.get_mut("type")).collect());
            }
            Some("array") => "items",
            Some("map") => "values",
            _ => "type",
        };
        Some(vec![members.get_mut(key)?])
    }
    match schema {
        Value::Array(branches) => branches.iter_mut().collect(),
        Value::Object(members) => of_object(members).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn qualified(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}
