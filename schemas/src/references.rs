//! Makes one self-contained Avro schema of a schema and those that it refers to.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

/// A schema that nests deeper could not be parsed again.
const MAX_DEPTH: usize = 128;

/// Defines each named type where it is first used, and leaves later uses as names.
///
/// Of several definitions of one name the first counts, as it does for Confluent's serializers.
pub fn inline_references(schema: &str, referenced: &[String]) -> Result<String, String> {
    Inliner::new(referenced)?.inline(schema)
}

/// Like [`inline_references`], for the user's own files, which must not define one name in two ways.
pub(crate) fn inline_files(schema: &str, referenced: &[String]) -> Result<String, String> {
    let inliner = Inliner::new(referenced)?;
    match &inliner.conflict {
        Some(name) => Err(format!("its `schema_references` define `{name}` in two ways")),
        None => inliner.inline(schema),
    }
}

#[derive(Default)]
struct Inliner {
    /// The referenced schemas' types, nested ones too, by full name.
    available: HashMap<String, Value>,
    conflict: Option<String>,
    defined: HashSet<String>,
}

impl Inliner {
    fn new(referenced: &[String]) -> Result<Inliner, String> {
        let mut inliner = Inliner::default();
        for (text, number) in referenced.iter().zip(1..) {
            let schema = serde_json::from_str(text);
            inliner.collect(&mut schema.map_err(|error| format!("reference {number} is not JSON: {error}"))?, "");
        }
        Ok(inliner)
    }

    fn inline(mut self, schema: &str) -> Result<String, String> {
        let mut schema = serde_json::from_str(schema).map_err(|error| format!("the schema is not JSON: {error}"))?;
        self.expand(&mut schema, "", 0)?;
        Ok(schema.to_string())
    }

    fn collect(&mut self, schema: &mut Value, namespace: &str) {
        let name = defined_name(schema, namespace);
        let namespace = name.as_deref().map_or(namespace, namespace_of);
        children(schema).into_iter().for_each(|child| self.collect(child, namespace));
        if let Some(name) = &name {
            // The definition may move into another namespace, which it must not inherit.
            schema["namespace"] = namespace.into();
            if self.available.entry(name.clone()).or_insert_with(|| schema.clone()) != schema {
                self.conflict.get_or_insert_with(|| name.clone());
            }
        }
    }

    fn expand(&mut self, schema: &mut Value, namespace: &str, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("with its references, the schema nests more than {MAX_DEPTH} deep"));
        }
        if let Value::String(name) = schema {
            let full = qualified(name, namespace);
            let known = [&full, &*name]
                .into_iter()
                .find(|&name| self.defined.contains(name) || self.available.contains_key(name));
            match known.filter(|&name| !self.defined.contains(name)) {
                Some(name) => *schema = self.available[name].clone(),
                None => return Ok(()),
            }
        }
        let name = defined_name(schema, namespace);
        if let Some(name) = &name
            && !self.defined.insert(name.clone())
        {
            *schema = name.as_str().into();
            return Ok(());
        }
        let namespace = name.as_deref().map_or(namespace, namespace_of);
        children(schema).into_iter().try_for_each(|child| self.expand(child, namespace, depth + 1))
    }
}

/// The full name of the type that `schema` defines, if it defines one.
pub(crate) fn defined_name(schema: &Value, namespace: &str) -> Option<String> {
    let ("record" | "error" | "enum" | "fixed") = schema["type"].as_str()? else { return None };
    Some(qualified(schema["name"].as_str()?, schema["namespace"].as_str().unwrap_or(namespace)))
}

/// The schemas directly inside `schema`, in the order that a parser meets them.
fn children(schema: &mut Value) -> Vec<&mut Value> {
    fn of_object(members: &mut Map<String, Value>) -> Option<Vec<&mut Value>> {
        let key = match members.get("type")?.as_str() {
            Some("record" | "error") => {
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
