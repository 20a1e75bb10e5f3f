//! Random Avro schemas.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    Primitive(&'static str),
    /// A logical type on a primitive one, and a default.
    Logical(Value, Value),
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
    /// A position in [`Schema::named`].
    Named(usize),
}

#[derive(Clone)]
pub(super) struct Named {
    pub(super) namespace: &'static str,
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Record(Vec<Field>),
    Enum {
        symbols: Vec<String>,
        default: Option<String>,
    },
    /// With the attributes of a logical type, or none.
    Fixed {
        size: usize,
        logical: Value,
    },
}

#[derive(Clone)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) ty: Type,
    pub(super) has_default: bool,
}

#[derive(Clone)]
pub(super) struct Schema {
    pub(super) root: Type,
    pub(super) named: Vec<Named>,
    pub(super) rng: Rng,
    names: usize,
}

/// The named types that are written out so far, and whether each is complete.
type Defined = HashMap<usize, bool>;

pub(super) const PRIMITIVES: [&str; 8] = ["null", "boolean", "int", "long", "float", "double", "string", "bytes"];
pub(super) const NAMESPACES: [&str; 3] = ["a", "a.b", "c"];

impl Schema {
    pub(super) fn random(seed: u64) -> Schema {
        let mut schema =
            Schema { root: Type::Primitive("null"), named: Vec::new(), rng: Rng::with_seed(seed), names: 0 };
        schema.root = if schema.rng.u8(..5) == 0 { schema.any(3) } else { schema.record(3) };
        schema
    }

    pub(super) fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn any(&mut self, depth: u8) -> Type {
        match self.rng.u8(..if depth == 0 { 8 } else { 16 }) {
            0..4 => Type::Primitive(self.pick(&PRIMITIVES)),
            4 | 5 => self.logical(),
            6 => self.symbols(),
            7 => self.fixed(),
            8 => Type::Array(Box::new(self.item(depth - 1))),
            9 => Type::Map(Box::new(self.item(depth - 1))),
            10 | 11 => self.record(depth - 1),
            _ => self.union(depth - 1),
        }
    }

    /// Where a value may be absent, a type may be any that is defined: a record that holds this one, too.
    fn item(&mut self, depth: u8) -> Type {
        if self.named.is_empty() || self.rng.u8(..4) > 0 {
            return self.any(depth);
        }
        Type::Named(self.rng.usize(..self.named.len()))
    }

    /// Plain JSON does not name a branch, so no two branches look alike in it.
    fn union(&mut self, depth: u8) -> Type {
        let mut branches = Vec::new();
        if self.rng.bool() {
            branches.push(Type::Primitive("null"));
        }
        let is_nullable = !branches.is_empty();
        for _ in 0..self.rng.u8(1..5) {
            let branch = match self.rng.u8(..3) {
                0 => self.record(depth),
                _ if is_nullable => self.item(depth),
                _ => self.any(depth),
            };
            let differs = |other: &Type| *other != branch && self.looks(other) & self.looks(&branch) == 0;
            if !matches!(branch, Type::Union(_)) && branches.iter().all(differs) {
                branches.push(branch);
            }
        }
        if branches.is_empty() {
            branches.push(Type::Primitive("long"));
        }
        self.rng.shuffle(&mut branches);
        Type::Union(branches)
    }

    /// A bit for each of integers, text (as NaN is) and lists, and one for each record. A map looks like any record.
    fn looks(&self, ty: &Type) -> u64 {
        match ty {
            Type::Primitive("int" | "long") => 1,
            Type::Primitive("string" | "float" | "double") => 2,
            Type::Primitive("bytes") | Type::Array(_) => 4,
            Type::Logical(..) => 7,
            Type::Map(_) => u64::MAX << 3,
            Type::Named(index) => match &self.named[*index].body {
                Body::Enum { .. } => 2,
                Body::Fixed { logical, .. } if logical == &json!({}) => 4,
                Body::Fixed { .. } => 7,
                Body::Record(_) => 8 << (index % 60),
            },
            _ => 0,
        }
    }

    fn define(&mut self, body: Body) -> usize {
        let named = Named { namespace: self.pick(&NAMESPACES), name: self.fresh("T"), aliases: Vec::new(), body };
        self.named.push(named);
        self.named.len() - 1
    }

    /// Its first field is required, so that an empty map is not taken for it.
    fn record(&mut self, depth: u8) -> Type {
        let index = self.define(Body::Record(Vec::new()));
        let ty = Type::Primitive(self.pick(&PRIMITIVES[1..]));
        let mut fields = vec![Field { ty, has_default: false, ..self.field(0) }];
        fields.extend((0..self.rng.u8(..5)).map(|_| self.field(depth)));
        self.named[index].body = Body::Record(fields);
        Type::Named(index)
    }

    pub(super) fn field(&mut self, depth: u8) -> Field {
        Field { name: self.fresh("f"), aliases: Vec::new(), ty: self.any(depth), has_default: self.rng.bool() }
    }

    fn symbols(&mut self) -> Type {
        let symbols = (0..self.rng.u8(1..5)).map(|_| self.fresh("S")).collect();
        Type::Named(self.define(Body::Enum { symbols, default: None }))
    }

    fn fixed(&mut self) -> Type {
        let (size, logical) = match self.rng.u8(..6) {
            0 => (16, json!({"logicalType": "uuid"})),
            1 => (12, json!({"logicalType": "duration"})),
            2 => (
                self.pick(&[9, 16, 24]),
                json!({"logicalType": "decimal", "precision": 20, "scale": self.rng.u8(..21)}),
            ),
            _ => (self.rng.usize(..5), json!({})),
        };
        Type::Named(self.define(Body::Fixed { size, logical }))
    }

    fn logical(&mut self) -> Type {
        let stamp = format!("{}timestamp-{}", self.pick(&["", "local-"]), self.pick(&["millis", "micros", "nanos"]));
        let (ty, name, default) = match self.rng.u8(..10) {
            0 => ("int", "date", json!(-3)),
            1 => ("int", "time-millis", json!(1)),
            2 => ("long", "time-micros", json!(1)),
            3 => ("string", "uuid", json!("123e4567-e89b-12d3-a456-426614174000")),
            4 => ("bytes", "big-decimal", json!("\u{2}\u{ff}\u{4}")),
            5 | 6 => ("bytes", "decimal", json!("\u{ff}")),
            _ => ("long", &*stamp, json!(-1)),
        };
        let mut schema = json!({"type": ty, "logicalType": name});
        if name == "decimal" {
            let precision = self.rng.u8(1..60);
            (schema["precision"], schema["scale"]) = (json!(precision), json!(self.rng.u8(..=precision)));
        }
        Type::Logical(schema, default)
    }

    /// A writer's defaults play no part, but Java fails on those whose fields the reader renames.
    pub(super) fn without_defaults(mut self) -> Schema {
        for named in &mut self.named {
            if let Body::Record(fields) = &mut named.body {
                fields.iter_mut().for_each(|field| field.has_default = false);
            }
        }
        self
    }

    pub(super) fn json(&self) -> Value {
        self.json_of(&self.root, &mut Defined::new())
    }

    fn json_of(&self, ty: &Type, defined: &mut Defined) -> Value {
        let &Type::Named(index) = ty else {
            return match ty {
                Type::Primitive(name) => json!(name),
                Type::Logical(schema, _) => schema.clone(),
                Type::Array(item) => json!({"type": "array", "items": self.json_of(item, defined)}),
                Type::Map(item) => json!({"type": "map", "values": self.json_of(item, defined)}),
                Type::Union(branches) => branches.iter().map(|branch| self.json_of(branch, defined)).collect(),
                Type::Named(_) => unreachable!(),
            };
        };
        let Named { namespace, name, aliases, body } = &self.named[index];
        if defined.contains_key(&index) {
            return json!(format!("{namespace}.{name}"));
        }
        defined.insert(index, false);
        let mut json = match body {
            Body::Record(fields) => {
                let fields: Value = fields.iter().map(|field| self.field_json(field, defined)).collect();
                json!({"type": "record", "fields": fields})
            }
            Body::Enum { symbols, default: None } => json!({"type": "enum", "symbols": symbols}),
            Body::Enum { symbols, default } => json!({"type": "enum", "symbols": symbols, "default": default}),
            Body::Fixed { size, logical } => {
                let mut json = logical.clone();
                (json["type"], json["size"]) = (json!("fixed"), json!(size));
                json
            }
        };
        defined.insert(index, true);
        (json["namespace"], json["name"], json["aliases"]) = (json!(namespace), json!(name), json!(aliases));
        json
    }

    fn field_json(&self, field: &Field, defined: &mut Defined) -> Value {
        let mut json = json!({"name": field.name, "aliases": field.aliases, "type": self.json_of(&field.ty, defined)});
        if let Some(default) = self.default(&field.ty, defined, 0).filter(|_| field.has_default) {
            json["default"] = default;
        }
        json
    }

    /// None if it would nest deep, or hold a record that it is part of, which Java's parser fails on.
    fn default(&self, ty: &Type, defined: &Defined, depth: u8) -> Option<Value> {
        let inner = |ty| (depth < 3).then(|| self.default(ty, defined, depth + 1)).flatten();
        Some(match ty {
            Type::Primitive("null") => Value::Null,
            Type::Primitive("boolean") => json!(true),
            Type::Primitive("int") => json!(i32::MIN),
            Type::Primitive("long") => json!(i64::MAX),
            Type::Primitive("float") => json!(0.1),
            Type::Primitive("double") => json!(3),
            Type::Primitive(_) => json!("\u{c5}\u{bc}"),
            Type::Logical(_, default) => default.clone(),
            Type::Array(item) => inner(item).into_iter().collect(),
            Type::Map(item) => inner(item).map_or(json!({}), |item| json!({"key": item})),
            Type::Union(branches) => self.default(&branches[0], defined, depth)?,
            Type::Named(index) if !defined[index] => return None,
            Type::Named(index) => match &self.named[*index].body {
                Body::Enum { symbols, .. } => json!(symbols.last()),
                Body::Fixed { size, .. } => json!("\0".repeat(size.saturating_sub(1)) + &"\u{7}"[..1.min(*size)]),
                Body::Record(fields) => {
                    // A field with a default of its own may be left out.
                    let is_plain = |field: &&Field| field.has_default && matches!(field.ty, Type::Primitive(_));
                    let given = fields.iter().filter(|field| !is_plain(field));
                    given.map(|field| Some((field.name.clone(), inner(&field.ty)?))).collect::<Option<_>>()?
                }
            },
        })
    }
}
