//! An Avro schema for a Rust type.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Types;
use crate::probe::{Hop, Library, Names, Probed, Shape, Stop};

const NAMESPACE: &str = "potok";
/// A schema's JSON nests three or four levels for each, and 127 in all.
const MAX_HOPS: usize = 100;

/// The text of an Avro schema that holds a `T`, or why there is none. A top-level `Option` is the tombstone.
///
/// The same type always gives the same text. An `Option`, a list or a map has a default, so one can be added later.
pub fn derive_schema<T: DeserializeOwned>() -> Result<String, String> {
    let mut deriver = Deriver { ty: Probed::of::<T>(), path: Vec::new(), named: HashMap::new(), uses: HashMap::new() };
    if deriver.shape() == Shape::Option {
        deriver.path.push(Hop::Some);
    }
    let text = deriver.schema()?.to_string();
    Types::parse(&text).map(|_| text)
}

struct Deriver {
    ty: Probed,
    path: Vec<Hop<'static>>,
    /// The full names of the types defined so far, by the Rust type and the variant.
    named: HashMap<(&'static str, &'static str), String>,
    /// How many Rust types have asked for each full name.
    uses: HashMap<String, usize>,
}

impl Deriver {
    fn shape(&self) -> Shape {
        self.ty.at(&self.path).0
    }

    fn at<T>(&mut self, hop: Hop<'static>, look: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(hop);
        let seen = look(self);
        self.path.pop();
        seen
    }

    fn refuse<T>(&self, cause: &str) -> Result<T, String> {
        let names = self.path.iter().filter_map(|hop| match hop {
            Hop::Field(name) | Hop::Variant(name) => Some(*name),
            _ => None,
        });
        let path = names.collect::<Vec<_>>().join(".");
        Err(if path.is_empty() { format!("it {cause}") } else { format!("`{path}` {cause}") })
    }

    fn schema(&mut self) -> Result<Value, String> {
        if self.path.len() > MAX_HOPS {
            return self.refuse("is nested too deep, or holds itself with no struct between");
        }
        let (shape, rust) = self.ty.at(&self.path);
        let logical = |ty, logical| json!({"type": ty, "logicalType": logical});
        if let (Shape::Text | Shape::Unknown, Some(library)) = (shape, Library::of(rust)) {
            return Ok(match library {
                Library::Uuid => logical("string", "uuid"),
                Library::Decimal => logical("bytes", "big-decimal"),
                Library::Date => logical("int", "date"),
                Library::TimeOfDay => logical("long", "time-micros"),
                Library::LocalTime => logical("long", "local-timestamp-micros"),
                Library::Instant => logical("long", "timestamp-micros"),
                // Avro's `duration` cannot be negative.
                Library::Span => json!("string"),
            });
        }
        Ok(match shape {
            Shape::Unit | Shape::Symbol => json!("null"),
            Shape::Bool => json!("boolean"),
            Shape::Byte | Shape::Int => json!("int"),
            Shape::Long => json!("long"),
            Shape::Wide => json!({"type": "bytes", "logicalType": "decimal", "precision": 39, "scale": 0}),
            Shape::Float => json!("float"),
            Shape::Double => json!("double"),
            Shape::Text => json!("string"),
            Shape::Bytes => json!("bytes"),
            Shape::Timestamp => logical("long", "timestamp-millis"),
            Shape::Option => {
                let branches = match self.at(Hop::Some, Self::schema)? {
                    Value::Array(branches) => branches,
                    single => vec![single],
                };
                [json!("null")].into_iter().chain(branches.into_iter().filter(|branch| branch != "null")).collect()
            }
            Shape::List | Shape::Tuple(_) => self.list(shape)?,
            Shape::Map => self.map()?,
            Shape::Struct(name, fields) => self.record((rust, ""), NAMESPACE, name, fields)?,
            Shape::Enum(name, variants) => self.choice(rust, name, variants)?,
            Shape::Unknown => {
                return self
                    .refuse("takes any value, as `serde_json::Value` and untagged or internally tagged enums do");
            }
        })
    }

    fn list(&mut self, shape: Shape) -> Result<Value, String> {
        let mut item = |index| self.at(Hop::Item(index), |item| item.ty.at(&item.path));
        let first = item(0);
        if matches!(shape, Shape::Tuple(len) if len == 0 || (1..len).any(|index| item(index) != first)) {
            return self.refuse("is a tuple, which Avro lacks: make it a struct");
        } else if first.0 == Shape::Byte {
            return Ok(json!("bytes"));
        }
        Ok(json!({"type": "array", "items": self.at(Hop::Item(0), Self::schema)?}))
    }

    fn map(&mut self) -> Result<Value, String> {
        match self.at(Hop::Key, |key| key.shape()) {
            Shape::Text | Shape::Enum(..) => Ok(json!({"type": "map", "values": self.at(Hop::Value, Self::schema)?})),
            Shape::Unknown => self.refuse("has a flattened field, which hides the others"),
            _ => self.refuse("is a map whose keys are not text"),
        }
    }

    /// The definition that `define` makes under a new name, or the name of the one made before.
    fn define(
        &mut self,
        rust: (&'static str, &'static str),
        (namespace, name): (&str, &str),
        define: impl FnOnce(&mut Self) -> Result<Value, String>,
    ) -> Result<Value, String> {
        if let Some(known) = self.named.get(&rust) {
            return Ok(json!(known));
        }
        // Types of one name from several modules, or one generic type with several parameters.
        let uses = *self.uses.entry(format!("{namespace}.{name}")).and_modify(|uses| *uses += 1).or_insert(1);
        let namespace = if uses == 1 { namespace.to_owned() } else { format!("{namespace}.n{uses}") };
        self.named.insert(rust, format!("{namespace}.{name}"));
        let mut definition = define(self)?;
        (definition["namespace"], definition["name"]) = (json!(namespace), json!(name));
        Ok(definition)
    }

    fn record(
        &mut self,
        rust: (&'static str, &'static str),
        namespace: &str,
        name: &str,
        names: Names,
    ) -> Result<Value, String> {
        self.define(rust, (namespace, name), |deriver| {
            // A struct that is given a field twice names it as it writes it.
            let own_name = |name: &'static str| match deriver.ty.offer(&deriver.path, &[name, name]) {
                Stop::DuplicateField(own) => own,
                _ => name,
            };
            let names: Vec<_> = names.iter().map(|&name| (name, own_name(name))).collect();
            let field = |&(name, _): &(&'static str, &str)| {
                let aliases = names.iter().filter(|(alias, own)| *own == name && *alias != name);
                deriver.at(Hop::Field(name), |field| field.field(name, aliases.map(|(alias, _)| *alias).collect()))
            };
            let fields = names.iter().filter(|(name, own)| name == own).map(field).collect::<Result<Value, _>>()?;
            Ok(json!({"type": "record", "fields": fields}))
        })
    }

    fn field(&mut self, name: &str, aliases: Vec<&str>) -> Result<Value, String> {
        if name.contains(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
            return self.refuse("is not an Avro name, which has only ASCII letters, digits and `_`");
        }
        let mut field = json!({"name": name, "type": self.schema()?});
        match self.shape() {
            Shape::Option => field["default"] = Value::Null,
            Shape::List => field["default"] = if field["type"] == "bytes" { json!("") } else { json!([]) },
            Shape::Map => field["default"] = json!({}),
            _ => {}
        }
        if !aliases.is_empty() {
            field["aliases"] = json!(aliases);
        }
        Ok(field)
    }

    /// An enum if no variant has data, and else a union with a record for each variant.
    fn choice(&mut self, rust: &'static str, name: &str, variants: Names) -> Result<Value, String> {
        if variants.iter().all(|variant| self.at(Hop::Variant(variant), |variant| variant.shape()) == Shape::Symbol) {
            return self.define((rust, ""), (NAMESPACE, name), |_| Ok(json!({"type": "enum", "symbols": variants})));
        }
        let namespace = format!("{NAMESPACE}.{name}");
        let branch = |&variant: &&'static str| {
            self.at(Hop::Variant(variant), |inside| match inside.shape() {
                Shape::Symbol => inside.record((rust, variant), &namespace, variant, &[]),
                Shape::Struct(_, fields) => inside.record((rust, variant), &namespace, variant, fields),
                _ => inside
                    .refuse(&format!("is a variant with no names for its data: write `{variant} {{ value: ... }}`")),
            })
        };
        variants.iter().map(branch).collect()
    }
}
