//! An expression as a parameter: text, or a mapping or a list of expressions.

use std::fmt;

use potok::{Decimal, Names, Value};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::compile::{Needs, compile};
use super::tree::Tree;

pub(super) struct Template<'a>(pub(super) &'a mut Needs);

impl<'de> DeserializeSeed<'de> for Template<'_> {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Tree, D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! constants {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, value: $type) -> Result<Tree, E> {
            Ok(Tree::Constant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Template<'_> {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an expression")
    }

    constants!(visit_bool(bool) visit_i64(i64) visit_u64(u64));

    fn visit_f64<E>(self, number: f64) -> Result<Tree, E> {
        Ok(Tree::Constant(Decimal::from_f64(number).map_or(Value::Float(number), Value::from)))
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Constant(Value::Null))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Tree, E> {
        compile(text, self.0).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(Template(self.0)).transpose())
            .collect::<Result<_, _>>()
            .map(Tree::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Tree, A::Error> {
        let (mut names, mut trees) = (Vec::new(), Vec::new());
        while let Some(name) = entries.next_key::<String>()? {
            names.push(name);
            trees.push(entries.next_value_seed(Template(self.0))?);
        }
        let names =
            Names::new(names).map_err(|name| Error::custom(format_args!("the field {name:?} is given twice")))?;
        Ok(Tree::Record(names, trees))
    }
}
