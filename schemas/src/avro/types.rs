//! A parsed schema as a flat list, with names resolved and logical types reduced to what is on the wire.

use std::collections::HashMap;
use std::fmt;
use std::ops::Index;

use apache_avro::schema::{Alias, FixedSchema, InnerDecimalSchema, RecordSchema, Schema, UuidSchema};
use serde_json::Value;

/// A position in [`Types`].
pub(super) type TypeId = usize;

pub(crate) struct Types {
    pub(crate) root: TypeId,
    types: Vec<Type>,
    /// Logical types, with their parameters, where they say what a number means.
    units: HashMap<TypeId, String>,
}

pub(crate) enum Type {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed { name: Name, size: usize },
    Enum { name: Name, symbols: Vec<String>, default: Option<String> },
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Record { name: Name, fields: Vec<Field> },
}

pub(crate) struct Name {
    pub(super) full: String,
    pub(super) short: String,
    /// Without their namespaces.
    pub(super) aliases: Vec<String>,
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) ty: TypeId,
    pub(crate) default: Option<Value>,
}

impl Types {
    pub(crate) fn parse(text: &str) -> Result<Types, String> {
        Types::from_json(serde_json::from_str(text).map_err(invalid)?)
    }

    /// A writer's defaults are never used, and registries hold many that are invalid, so they are dropped unchecked.
    pub(super) fn parse_writer(text: &str) -> Result<Types, String> {
        fn drop_defaults(json: &mut Value) {
            match json {
                Value::Array(items) => items.iter_mut().for_each(drop_defaults),
                Value::Object(members) => {
                    members.remove("default");
                    members.values_mut().for_each(drop_defaults);
                }
                _ => {}
            }
        }
        let mut json = serde_json::from_str(text).map_err(invalid)?;
        drop_defaults(&mut json);
        Types::from_json(json)
    }

    fn from_json(json: Value) -> Result<Types, String> {
        let mut types = Types { root: 0, types: Vec::new(), units: HashMap::new() };
        types.root = types.add(&Schema::parse(json).map_err(invalid)?, &mut HashMap::new())?;
        Ok(types)
    }

    pub(crate) fn is_nullable(&self, id: TypeId) -> bool {
        match &self[id] {
            Type::Union(branches) => branches.iter().any(|&branch| self.is_nullable(branch)),
            ty => matches!(ty, Type::Null),
        }
    }

    pub(super) fn unit(&self, id: TypeId) -> Option<&str> {
        self.units.get(&id).map(String::as_str)
    }

    fn add(&mut self, schema: &Schema, named: &mut HashMap<String, TypeId>) -> Result<TypeId, String> {
        let id = self.types.len();
        let ty = match schema {
            Schema::Ref { name } => {
                let name = name.fullname(None);
                return named.get(&name).copied().ok_or_else(|| invalid(format_args!("`{name}` is not defined")));
            }
            Schema::Record(record) => return self.add_record(record, named),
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
                name: Name::new(&inner.name, inner.aliases.as_deref()),
                symbols: inner.symbols.clone(),
                default: inner.default.clone(),
            },
            Schema::Array(array) => Type::Array(self.add(&array.items, named)?),
            Schema::Map(map) => Type::Map(self.add(&map.types, named)?),
            Schema::Union(union) => {
                Type::Union(union.variants().iter().map(|branch| self.add(branch, named)).collect::<Result<_, _>>()?)
            }
        };
        named.extend(ty.name().map(|name| (name.full.clone(), id)));
        self.units.extend(unit_of(schema).map(|unit| (id, unit)));
        self.types.push(ty);
        Ok(self.types.len() - 1)
    }

    fn add_record(&mut self, record: &RecordSchema, named: &mut HashMap<String, TypeId>) -> Result<TypeId, String> {
        // The record has its id before its fields are added, since they may refer to it.
        let (id, name) = (self.types.len(), Name::new(&record.name, record.aliases.as_deref()));
        self.types.push(Type::Null);
        named.insert(name.full.clone(), id);
        let mut fields = Vec::new();
        for field in &record.fields {
            let ty = self.add(&field.schema, named)?;
            fields.push(Field {
                name: field.name.clone(),
                aliases: field.aliases.clone(),
                ty,
                default: field.default.clone(),
            });
        }
        self.types[id] = Type::Record { name, fields };
        Ok(id)
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

impl Type {
    pub(super) fn name(&self) -> Option<&Name> {
        match self {
            Type::Fixed { name, .. } | Type::Enum { name, .. } | Type::Record { name, .. } => Some(name),
            _ => None,
        }
    }

    /// What a Rust enum's variant is called, case aside, to stand for this branch of a union.
    pub(super) fn label(&self) -> &str {
        match self {
            Type::Null => "null",
            Type::Boolean => "boolean",
            Type::Int => "int",
            Type::Long => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::Bytes => "bytes",
            Type::String => "string",
            Type::Array(_) => "array",
            Type::Map(_) => "map",
            Type::Union(_) => "union",
            Type::Fixed { name, .. } | Type::Enum { name, .. } | Type::Record { name, .. } => &name.short,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Fixed { name, size } => write!(f, "fixed `{}` of {size} bytes", name.full),
            Type::Enum { name, .. } => write!(f, "enum `{}`", name.full),
            Type::Record { name, .. } => write!(f, "record `{}`", name.full),
            _ => write!(f, "`{}`", self.label()),
        }
    }
}

impl Name {
    fn new(name: &apache_avro::schema::Name, aliases: Option<&[Alias]>) -> Name {
        let aliases = aliases.unwrap_or_default().iter().map(|alias| alias.name().to_owned()).collect();
        Name { full: name.fullname(None), short: name.name().to_owned(), aliases }
    }
}

fn fixed(schema: &FixedSchema) -> Type {
    Type::Fixed { name: Name::new(&schema.name, schema.aliases.as_deref()), size: schema.size }
}

fn unit_of(schema: &Schema) -> Option<String> {
    let unit = match schema {
        Schema::Date => "days",
        Schema::TimeMillis | Schema::TimestampMillis | Schema::LocalTimestampMillis => "milliseconds",
        Schema::TimeMicros | Schema::TimestampMicros | Schema::LocalTimestampMicros => "microseconds",
        Schema::TimestampNanos | Schema::LocalTimestampNanos => "nanoseconds",
        Schema::Decimal(decimal) => return Some(format!("a decimal of scale {}", decimal.scale)),
        _ => return None,
    };
    Some(unit.to_owned())
}

fn invalid(cause: impl fmt::Display) -> String {
    format!("not a valid Avro schema: {cause}")
}
