//! From CEL's syntax to a [`Tree`].

mod calls;
mod totals;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, MapExpr};
use potok::{Decimal, Names, Value};

pub(crate) use self::totals::{Total, TotalKind};
use super::eval::Scope;
use super::syntax::{Mistake, Syntax};
use super::tree::{Select, Tree};

type Compiled<T = Tree> = Result<T, Mistake>;

/// What an expression reads.
#[derive(Default)]
pub(crate) struct Needs {
    pub(crate) value: bool,
    /// Only the output of an aggregate has a list.
    pub(crate) totals: Option<Vec<Total>>,
    /// The text of an expression that asks for its window, and where it does.
    pub(crate) window: Option<(String, usize)>,
}

pub(super) fn compile(text: &str, needs: &mut Needs) -> Compiled {
    let syntax = Syntax::of(text)?;
    Compiler { text, syntax: &syntax, needs, variables: Vec::new(), readings: 0 }.whole(&syntax.root)
}

struct Compiler<'a> {
    text: &'a str,
    syntax: &'a Syntax,
    needs: &'a mut Needs,
    /// Those of the enclosing macros, the innermost last.
    variables: Vec<&'a str>,
    /// Counts the nodes that are not the same for every message.
    readings: usize,
}

impl<'a> Compiler<'a> {
    fn whole(&mut self, node: &'a IdedExpr) -> Compiled {
        Ok(Tree::Written(Box::new((self.text.to_owned(), self.tree(node)?))))
    }

    /// What is the same for every message is worked out now.
    fn tree(&mut self, node: &'a IdedExpr) -> Compiled {
        let readings = self.readings;
        let tree = self.unfolded(node)?;
        if self.readings > readings {
            return Ok(tree);
        }
        let constant = tree.eval(&Scope::new(&Value::Null, None)).map(std::borrow::Cow::into_owned);
        constant.map(Tree::Constant).or_else(|cause| self.refuse(node, cause))
    }

    fn trees(&mut self, nodes: impl IntoIterator<Item = &'a IdedExpr>) -> Compiled<Vec<Tree>> {
        nodes.into_iter().map(|node| self.tree(node)).collect()
    }

    fn unfolded(&mut self, node: &'a IdedExpr) -> Compiled {
        match &node.expr {
            // The parser has rounded it to a double, whose sign is not in the token.
            Expr::Literal(LiteralValue::Double(double)) => {
                let sign = if double.inner().is_sign_negative() { "-" } else { "" };
                let exact = format!("{sign}{}", self.syntax.token(node).unwrap_or_default()).parse::<Decimal>();
                exact.map(|exact| Tree::Constant(exact.into())).or_else(|cause| self.refuse(node, cause))
            }
            Expr::Literal(literal) => Ok(Tree::Constant(constant(literal))),
            Expr::Ident(name) => self.name(node, name),
            Expr::Select(select) => {
                let of = self.tree(&select.operand)?;
                Ok(field(of, &select.field, false, self.syntax.offset(node) + 1))
            }
            Expr::List(list) if list.optional_indices.is_empty() => self.trees(&list.elements).map(Tree::List),
            Expr::Map(map) => self.map(node, map),
            Expr::Call(call) => self.call(node, call),
            Expr::Struct(_) => self.refuse(node, "there are no message types; write a map, such as `{'id': id}`"),
            _ => self.refuse(node, "optional items are not supported; use `filter`"),
        }
    }

    fn name(&mut self, node: &IdedExpr, name: &str) -> Compiled {
        self.readings += 1;
        if let Some(depth) = self.variables.iter().rev().position(|variable| *variable == name) {
            return Ok(Tree::Variable(depth));
        } else if self.needs.totals.is_some() {
            return self.refuse(
                node,
                format!("`{name}` differs from message to message; write `last({name})` or `sum({name})`"),
            );
        }
        self.needs.value = true;
        let name = name.trim_start_matches('.');
        Ok(if name == "this" { Tree::This } else { field(Tree::This, name, false, self.syntax.offset(node)) })
    }

    fn map(&mut self, node: &IdedExpr, map: &'a MapExpr) -> Compiled {
        let mut entries = Vec::new();
        for entry in &map.entries {
            match &entry.expr {
                EntryExpr::MapEntry(entry) if !entry.optional => {
                    entries.push([self.tree(&entry.key)?, self.tree(&entry.value)?])
                }
                _ => return self.refuse(node, "optional entries are not supported; a field can be null"),
            }
        }
        let names = entries.iter().map(|[name, _]| if let Tree::Constant(name) = name { name.as_str() } else { None });
        match names.collect::<Option<Vec<_>>>().map(Names::new) {
            None => Ok(Tree::Map(entries)),
            Some(Ok(names)) => Ok(Tree::Record(names, entries.into_iter().map(|[_, value]| value).collect())),
            Some(Err(name)) => self.refuse(node, format!("the field {name:?} is given twice")),
        }
    }

    /// Where a node is. A call's own token is the bracket after its name.
    fn offset(&self, node: &IdedExpr) -> usize {
        let name = if let Expr::Call(call) = &node.expr { &call.func_name[..] } else { "" };
        self.syntax.offset(node).saturating_sub(if name.starts_with(char::is_alphabetic) { name.len() } else { 0 })
    }

    fn refuse<T>(&self, node: &IdedExpr, message: impl Into<String>) -> Compiled<T> {
        Err(Mistake { message: message.into(), offset: self.offset(node) })
    }
}

/// As in CEL, what follows `.?` is lenient too.
fn field(of: Tree, name: &str, is_lenient: bool, offset: usize) -> Tree {
    let is_lenient = is_lenient || of.is_lenient();
    Tree::Select(Box::new(Select { of, name: name.into(), hint: 0.into(), is_lenient, offset }))
}

pub(super) fn constant(literal: &LiteralValue) -> Value {
    match literal {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(value) => (*value.inner()).into(),
        LiteralValue::Int(number) => (*number.inner()).into(),
        LiteralValue::UInt(number) => (*number.inner()).into(),
        LiteralValue::Double(number) => Decimal::from_f64(*number.inner()).map_or(Value::Null, Value::from),
        LiteralValue::String(text) => text.inner().into(),
        LiteralValue::Bytes(bytes) => bytes.inner().into(),
    }
}
