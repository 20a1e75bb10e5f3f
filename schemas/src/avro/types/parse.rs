//! Flattens the schema that `apache-avro` has parsed and validated.

use std::collections::HashMap;

use apache_avro::schema::{Alias, FixedSchema, InnerDecimalSchema, RecordSchema, Schema, UuidSchema};

use super::defaults::Defaults;
use super::{Field, Fields, Name, Node, Type, TypeId, Types, text};
use crate::avro::logical::Logical;

impl Types {
    pub(crate) fn parse(text: &str) -> Result<Types, String> {
        let (mut types, defaults) = flatten(text).map_err(invalid)?;
        defaults.encode_into(&mut types).map_err(invalid)?;
        Ok(types)
    }

    /// A writer's defaults are never used, and registries hold many that are invalid, so they are dropped unchecked.
    pub(crate) fn parse_writer(text: &str) -> Result<Types, String> {
        flatten(text).map(|(types, _)| types).map_err(invalid)
    }
}

/// The parser quotes the schema as it is, control characters included, and at any length.
fn invalid(cause: String) -> String {
    let shown = |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() };
    format!("not a valid Avro schema: {}", cause.chars().take(400).map(shown).collect::<String>())
}

fn flatten(text: &str) -> Result<(Types, Defaults), String> {
    let schema = Schema::parse(text::read(text)?).map_err(|error| error.to_string())?;
    let mut flat = Flat::default();
    let root = flat.add(&schema)?;
    Ok((Types { root, nodes: flat.nodes }, flat.defaults))
}

#[derive(Default)]
struct Flat {
    nodes: Vec<Node>,
    named: HashMap<String, TypeId>,
    defaults: Defaults,
}

impl Flat {
    fn add(&mut self, schema: &Schema) -> Result<TypeId, String> {
        let ty = match schema {
            Schema::Ref { name } => {
                let name = name.fullname(None);
                return self.named.get(&name).copied().ok_or_else(|| format!("`{name}` is not defined"));
            }
            Schema::Record(record) => return self.add_record(record),
            Schema::Null => Type::Null,
            Schema::Boolean => Type::Boolean,
            Schema::Int | Schema::Date | Schema::TimeMillis => Type::Int,
            Schema::Long
            | Schema::TimeMicros
            | Schema::TimestampMillis
            | Schema::TimestampMicros
            | Schema::TimestampNanos
            | Schema::LocalTimestampMillis
            | Schema::LocalTimestampMicros
            | Schema::LocalTimestampNanos => Type::Long,
            Schema::Float => Type::Float,
            Schema::Double => Type::Double,
            Schema::Bytes | Schema::BigDecimal | Schema::Uuid(UuidSchema::Bytes) => Type::Bytes,
            Schema::String | Schema::Uuid(UuidSchema::String) => Type::String,
            Schema::Fixed(inner) | Schema::Duration(inner) | Schema::Uuid(UuidSchema::Fixed(inner)) => fixed(inner),
            Schema::Decimal(decimal) => match &decimal.inner {
                InnerDecimalSchema::Bytes => Type::Bytes,
                InnerDecimalSchema::Fixed(inner) => fixed(inner),
            },
            Schema::Enum(inner) => Type::Enum {
                name: name(&inner.name, inner.aliases.as_deref()),
                symbols: inner.symbols.clone(),
                default: inner.default.clone(),
            },
            Schema::Array(array) => Type::Array(self.add(&array.items)?),
            Schema::Map(map) => Type::Map(self.add(&map.types)?),
            Schema::Union(union) => {
                Type::Union(union.variants().iter().map(|branch| self.add(branch)).collect::<Result<_, _>>()?)
            }
        };
        Ok(self.push(Node { ty, logical: Logical::of(schema) }))
    }

    fn add_record(&mut self, record: &RecordSchema) -> Result<TypeId, String> {
        let with = |fields| Type::Record { name: name(&record.name, record.aliases.as_deref()), fields };
        // The record has its id before its fields are added, since they may refer to it.
        let id = self.push(Node { ty: with(Fields::new(Vec::new())), logical: None });
        let mut fields = Vec::new();
        for (index, field) in record.fields.iter().enumerate() {
            let (name, aliases) = (field.name.clone(), field.aliases.clone());
            fields.push(Field { name, aliases, ty: self.add(&field.schema)?, default: None });
            if let Some(default) = field.custom_attributes.get(text::DEFAULT) {
                self.defaults.0.insert((id, index), default.clone());
            }
        }
        self.nodes[id].ty = with(Fields::new(fields));
        Ok(id)
    }

    fn push(&mut self, node: Node) -> TypeId {
        let id = self.nodes.len();
        if let Some(name) = node.ty.name() {
            self.named.insert(name.full.clone(), id);
        }
        self.nodes.push(node);
        id
    }
}

fn name(name: &apache_avro::schema::Name, aliases: Option<&[Alias]>) -> Name {
    let aliases = aliases.unwrap_or_default().iter().map(|alias| alias.fullname(None)).collect();
    Name { full: name.fullname(None), short: name.name().to_owned(), aliases }
}

fn fixed(schema: &FixedSchema) -> Type {
    Type::Fixed { name: name(&schema.name, schema.aliases.as_deref()), size: schema.size }
}
