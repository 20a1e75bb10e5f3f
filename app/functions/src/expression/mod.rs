//! Expressions in CEL.
//!
//! The `cel` crate parses them and supplies the function library. Operators and field access run here, on [`Value`]s as
//! they are, because that crate's interpreter has no decimals, and allocates for each comparison and each name.

mod builtins;
mod check;
mod compile;
mod eval;
mod label;
mod library;
mod operators;
mod syntax;
mod template;
mod tree;

use std::borrow::Cow;
use std::str::FromStr;

use potok::{At, Outline, Refusal, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, DeserializeSeed, Deserializer};

pub(crate) use self::compile::{Needs, Total, TotalKind};
pub(crate) use self::eval::{Scope, text_or_bytes};
pub(crate) use self::operators::{Arithmetic, order};
use self::template::Template;
use self::tree::Tree;

/// An expression in CEL, in which a bare name is a field of the value and `this` is the whole of it.
///
/// As a parameter it may also be a mapping or a list of expressions, and one that does not parse is refused when the
/// spec loads, with its line and column.
pub struct Expression {
    tree: Tree,
    needs: Needs,
}

impl Expression {
    /// Its result for a value. `at` is what `key()`, `eventTime()` and `header()` read.
    #[inline]
    pub fn eval(&self, value: &Value, at: Option<At<'_>>) -> Result<Value, String> {
        self.eval_in(&Scope::new(value, at.as_ref()))
    }

    #[inline]
    pub(crate) fn eval_in(&self, scope: &Scope<'_>) -> Result<Value, String> {
        self.tree.eval(scope).map(Cow::into_owned)
    }

    /// Its result, which has to be true or false.
    #[inline]
    pub fn test(&self, value: &Value, at: Option<At<'_>>) -> Result<bool, String> {
        match *self.tree.eval(&Scope::new(value, at.as_ref()))? {
            Value::Bool(result) => Ok(result),
            ref other => Err(self.blame(format_args!("it gives {}, and not true or false", a(other)))),
        }
    }

    /// Its result as a canonical key; `None` if that is null.
    pub fn key(&self, value: &Value, at: Option<At<'_>>) -> Result<Option<Vec<u8>>, String> {
        let (scope, mut key) = (Scope::new(value, at.as_ref()), Vec::new());
        match &*self.tree.eval(&scope)? {
            Value::Null => Ok(None),
            result => result.write_key(&mut key).map(|()| Some(key)).map_err(|cause| self.blame(cause)),
        }
    }

    /// Refuses a field that values of this outline lack, and gives the outline of its result.
    pub fn check(&self, input: &Outline) -> Result<Outline, Refusal> {
        check::outline(&self.tree, input)
    }

    /// The same, and refuses what can never be true or false.
    pub fn check_condition(&self, input: &Outline) -> Result<(), Refusal> {
        match self.tree.unwrapped() {
            Tree::Constant(Value::Bool(_)) => Ok(()),
            Tree::Constant(_) | Tree::List(_) | Tree::Record(..) | Tree::Arithmetic(..) => {
                let refusal = Refusal::new("a condition has to be true or false", "write one such as `amount > 10`");
                Err(if let Tree::Written(written) = &self.tree { refusal.at(&written.0, 0) } else { refusal })
            }
            _ => self.check(input).map(drop),
        }
    }

    /// Whether it reads the value, and not only the key, the time or the headers.
    pub fn reads_value(&self) -> bool {
        self.needs.value
    }

    /// Names the expression before a cause.
    pub(crate) fn blame(&self, cause: impl std::fmt::Display) -> String {
        if let Tree::Written(written) = &self.tree { eval::blame(&written.0, cause) } else { cause.to_string() }
    }

    pub(crate) fn needs(&self) -> &Needs {
        &self.needs
    }

    /// Reads a parameter. With `totals`, it is the output of an aggregate: it calls `sum` and the like, and reads no field.
    pub(crate) fn read<'de, D: Deserializer<'de>>(from: D, totals: bool) -> Result<Expression, D::Error> {
        let mut needs = Needs { totals: totals.then(Vec::new), ..Needs::default() };
        let tree = Template(&mut needs).deserialize(from)?;
        Ok(Expression { tree, needs })
    }

    pub(crate) fn is_mapping(&self) -> bool {
        matches!(self.tree, Tree::Record(..))
    }
}

/// A value's type with its article, for a message.
pub(crate) fn a(value: &Value) -> String {
    match value.kind() {
        kind @ ("null" | "bytes") => kind.to_owned(),
        kind @ "int" => format!("an {kind}"),
        kind => format!("a {kind}"),
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Expression, String> {
        let mut needs = Needs::default();
        let tree = compile::compile(text, &mut needs).map_err(|mistake| mistake.to_string())?;
        Ok(Expression { tree, needs })
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Expression, D::Error> {
        Expression::read(from, false)
    }
}

impl JsonSchema for Expression {
    fn schema_name() -> Cow<'static, str> {
        "Expression".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }
}
