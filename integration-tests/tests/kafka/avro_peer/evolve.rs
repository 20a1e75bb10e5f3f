//! Random changes to a schema. Most are compatible, and some are not.

use std::mem::discriminant;

use serde_json::json;

use super::schema::{Body, Field, NAMESPACES, PRIMITIVES, Schema, Type};

impl Schema {
    pub(super) fn evolved(&self) -> Schema {
        let mut next = self.clone();
        next.root = next.changed(&self.root);
        for index in 0..self.named.len() {
            next.rename(index);
            next.named[index].body = match self.named[index].body.clone() {
                Body::Record(fields) => Body::Record(next.changed_fields(fields)),
                Body::Enum { symbols, .. } => next.changed_symbols(symbols),
                Body::Fixed { size, logical } => {
                    Body::Fixed { size: size + usize::from(logical == json!({}) && next.one_in(30)), logical }
                }
            };
        }
        next
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn rename(&mut self, index: usize) {
        let mut named = self.named[index].clone();
        let (short, full) = (named.name.clone(), format!("{}.{}", named.namespace, named.name));
        if self.one_in(6) {
            named.name = self.fresh("T");
        }
        if self.one_in(6) {
            named.namespace = self.pick(&NAMESPACES);
        }
        if full != format!("{}.{}", named.namespace, named.name) && !self.one_in(3) {
            named.aliases.push(self.pick(&[&short, &full, &full]).clone());
        }
        self.named[index] = named;
    }

    fn changed_fields(&mut self, old: Vec<Field>) -> Vec<Field> {
        let mut fields = Vec::new();
        for mut field in old {
            field.ty = self.changed(&field.ty);
            if self.one_in(6) {
                field.aliases.push(std::mem::replace(&mut field.name, self.fresh("f")));
            }
            if !self.one_in(6) {
                fields.push(field);
            }
        }
        while self.one_in(3) {
            fields.push(Field { has_default: !self.one_in(12), ..self.field(2) });
        }
        if self.one_in(3) {
            self.rng.shuffle(&mut fields);
        }
        fields
    }

    fn changed_symbols(&mut self, mut symbols: Vec<String>) -> Body {
        if self.one_in(2) {
            symbols.retain(|_| !self.one_in(3));
            symbols.push(self.fresh("S"));
            self.rng.shuffle(&mut symbols);
        }
        Body::Enum { default: (!self.one_in(4)).then(|| self.pick(&symbols)), symbols }
    }

    fn changed(&mut self, ty: &Type) -> Type {
        let branches = match ty {
            Type::Union(branches) if self.one_in(10) => return self.pick(branches),
            Type::Union(branches) => branches.iter().map(|branch| self.changed_branch(branch)).collect(),
            _ if self.one_in(8) => vec![self.changed_branch(ty)],
            _ => return self.changed_branch(ty),
        };
        Type::Union(self.changed_union(branches))
    }

    fn changed_branch(&mut self, ty: &Type) -> Type {
        match ty {
            Type::Primitive(_) if self.one_in(60) => Type::Primitive(self.pick(&PRIMITIVES)),
            Type::Primitive(name) if self.one_in(3) => Type::Primitive(match *name {
                "int" => self.pick(&["long", "float", "double"]),
                "long" => self.pick(&["float", "double"]),
                "float" => "double",
                "string" => "bytes",
                "bytes" => "string",
                same => same,
            }),
            Type::Array(item) => Type::Array(Box::new(self.changed(item))),
            Type::Map(item) => Type::Map(Box::new(self.changed(item))),
            same => same.clone(),
        }
    }

    /// New branches may be promotions of the old, or records that could read the same fields.
    fn changed_union(&mut self, mut branches: Vec<Type>) -> Vec<Type> {
        if branches.len() > 1 && self.one_in(10) {
            branches.pop();
        }
        if let Some(&Type::Named(index)) = branches.first()
            && let Body::Record(fields) = self.named[index].body.clone()
            && self.one_in(3)
        {
            let mut twin = self.named[index].clone();
            let is_simple = |field: &Field| matches!(field.ty, Type::Primitive(_));
            twin.body = Body::Record(self.changed_fields(fields.into_iter().filter(is_simple).collect()));
            (twin.name, twin.aliases) = (self.fresh("T"), Vec::new());
            branches.push(Type::Named(self.named.len()));
            self.named.push(twin);
        }
        while self.one_in(3) {
            branches.push(Type::Primitive(self.pick(&PRIMITIVES)));
        }
        let mut distinct: Vec<Type> = Vec::new();
        for branch in branches {
            if !distinct.iter().any(|other| clash(other, &branch)) {
                distinct.push(branch);
            }
        }
        if self.one_in(2) {
            self.rng.shuffle(&mut distinct);
        }
        distinct
    }
}

/// Whether a union cannot have both.
fn clash(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Logical(logical, _), Type::Primitive(name)) | (Type::Primitive(name), Type::Logical(logical, _)) => {
            logical["type"] == *name
        }
        (Type::Primitive(_) | Type::Named(_), _) => a == b,
        _ => discriminant(a) == discriminant(b),
    }
}
