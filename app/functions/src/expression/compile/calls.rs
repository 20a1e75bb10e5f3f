//! Operators, macros and functions, which are all calls in CEL's syntax.

use std::cmp::Ordering;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, operators};
use potok::Value;
use regex::Regex;

use super::{Compiled, Compiler, field};
use crate::expression::Arithmetic;
use crate::expression::library::Callee;
use crate::expression::tree::{Each, EachKind, Pair, Tree};

const TYPES: [&str; 11] =
    ["null_type", "bool", "int", "double", "decimal", "string", "bytes", "timestamp", "duration", "list", "map"];
const NAMESPACES: [&str; 3] = ["math", "base64", "strings"];

impl<'a> Compiler<'a> {
    pub(super) fn call(&mut self, node: &'a IdedExpr, call: &'a CallExpr) -> Compiled {
        let (name, arguments) = (call.func_name.as_str(), &call.args[..]);
        match call.target.as_deref() {
            None => self.global(node, name, arguments),
            Some(IdedExpr { expr: Expr::Ident(space), .. })
                if NAMESPACES.contains(&space.as_str())
                    && let Ok(callee) = Callee::find(&format!("{space}.{name}"), false, arguments.len()) =>
            {
                Ok(Tree::Call(callee.into(), self.trees(arguments)?))
            }
            Some(target) => self.member(node, target, name, arguments),
        }
    }

    fn global(&mut self, node: &'a IdedExpr, name: &str, arguments: &'a [IdedExpr]) -> Compiled {
        if let [left, right] = arguments
            && let Some(make) = binary(name)
        {
            return Ok(make(Box::new([self.operand(left, right)?, self.operand(right, left)?])));
        }
        Ok(match (name, arguments) {
            (operators::CONDITIONAL, [condition, then, otherwise]) => {
                Tree::Choice(Box::new([self.tree(condition)?, self.tree(then)?, self.tree(otherwise)?]))
            }
            (operators::LOGICAL_NOT, [operand]) => Tree::Not(self.tree(operand)?.into()),
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [of, index]) => {
                let (of, is_lenient) = (self.tree(of)?, name != operators::INDEX);
                match self.tree(index)? {
                    Tree::Constant(Value::Text(name)) => field(of, &name, is_lenient, self.syntax.offset(node) + 2),
                    index => Tree::Index { is_lenient: is_lenient || of.is_lenient(), of: Box::new([of, index]) },
                }
            }
            ("has", [path]) => self.presence(path)?,
            ("matches", [text, pattern]) => self.matches(node, text, pattern)?,
            ("key", []) => self.reading(Tree::Key),
            ("eventTime", []) => self.reading(Tree::EventTime),
            ("header", [name]) => {
                let name = self.tree(name)?;
                self.reading(Tree::Header(name.into()))
            }
            _ => match self.total(node, name, arguments)? {
                Some(tree) => self.reading(tree),
                None => self.function(node, name, None, arguments)?,
            },
        })
    }

    fn member(&mut self, node: &'a IdedExpr, target: &'a IdedExpr, name: &str, arguments: &'a [IdedExpr]) -> Compiled {
        let (kind, variable, condition, result) = match (name, arguments) {
            ("all", [variable, condition]) => (EachKind::All, variable, Some(condition), None),
            ("exists", [variable, condition]) => (EachKind::Exists, variable, Some(condition), None),
            ("exists_one" | "existsOne", [variable, condition]) => {
                (EachKind::ExistsOne, variable, Some(condition), None)
            }
            ("filter", [variable, condition]) => (EachKind::Collect, variable, Some(condition), None),
            ("map", [variable, result]) => (EachKind::Collect, variable, None, Some(result)),
            ("map", [variable, condition, result]) => (EachKind::Collect, variable, Some(condition), Some(result)),
            ("orValue", [other]) => return Ok(Tree::Fallback(Box::new([self.softened(target)?, self.tree(other)?]))),
            ("hasValue", []) => return self.presence(target),
            ("matches", [pattern]) => return self.matches(node, target, pattern),
            _ => return self.function(node, name, Some(target), arguments),
        };
        let Expr::Ident(variable) = &variable.expr else {
            return self.refuse(
                variable,
                format!("`{name}` begins with the name of a variable, as in `items.{name}(item, ...)`"),
            );
        };
        let over = self.tree(target)?;
        self.variables.push(variable);
        let [condition, result] = [condition, result].map(|body| body.map(|body| self.tree(body)).transpose());
        self.variables.pop();
        Ok(Tree::Each(Box::new(Each { kind, over, condition: condition?, result: result? })))
    }

    fn function(
        &mut self,
        node: &IdedExpr,
        name: &str,
        target: Option<&'a IdedExpr>,
        arguments: &'a [IdedExpr],
    ) -> Compiled {
        let count = arguments.len() + usize::from(target.is_some());
        let callee = Callee::find(name, target.is_some(), count).or_else(|cause| self.refuse(node, cause))?;
        Ok(Tree::Call(callee.into(), self.trees(target.into_iter().chain(arguments))?))
    }

    /// Beside `type(x)`, a name such as `string` is a type and no field.
    fn operand(&mut self, node: &'a IdedExpr, other: &IdedExpr) -> Compiled {
        match (&node.expr, &other.expr) {
            (Expr::Ident(name), Expr::Call(call)) if call.func_name == "type" && TYPES.contains(&name.as_str()) => {
                Ok(Tree::Constant(name.trim_end_matches("_type").into()))
            }
            _ => self.tree(node),
        }
    }

    fn reading(&mut self, tree: Tree) -> Tree {
        self.readings += 1;
        tree
    }

    /// It is not worked out beforehand, since it may be a path into a constant that fails until it is lenient.
    fn softened(&mut self, path: &'a IdedExpr) -> Compiled {
        let mut tree = self.unfolded(path)?;
        tree.soften();
        Ok(tree)
    }

    fn presence(&mut self, path: &'a IdedExpr) -> Compiled {
        Ok(Tree::Equal(false, Box::new([self.softened(path)?, Tree::Constant(Value::Null)])))
    }

    /// The library would compile the pattern for each message.
    fn matches(&mut self, node: &IdedExpr, text: &'a IdedExpr, pattern: &'a IdedExpr) -> Compiled {
        match [self.tree(text)?, self.tree(pattern)?] {
            [text, Tree::Constant(Value::Text(written))] => match Regex::new(&written) {
                Ok(regex) => Ok(Tree::Matches(text.into(), regex.into())),
                Err(error) => {
                    let cause = error.to_string();
                    let cause = cause.rsplit("error: ").next().unwrap_or_default();
                    self.refuse(pattern, format!("it is no regular expression: {cause}"))
                }
            },
            both => {
                let callee = Callee::find("matches", true, 2).or_else(|cause| self.refuse(node, cause))?;
                Ok(Tree::Call(callee.into(), both.into()))
            }
        }
    }
}

fn binary(operator: &str) -> Option<fn(Pair) -> Tree> {
    Some(match operator {
        operators::LOGICAL_OR => |pair| Tree::Logic(true, pair),
        operators::LOGICAL_AND => |pair| Tree::Logic(false, pair),
        operators::EQUALS => |pair| Tree::Equal(true, pair),
        operators::NOT_EQUALS => |pair| Tree::Equal(false, pair),
        operators::LESS => |pair| Tree::Order(Ordering::is_lt, pair),
        operators::LESS_EQUALS => |pair| Tree::Order(Ordering::is_le, pair),
        operators::GREATER => |pair| Tree::Order(Ordering::is_gt, pair),
        operators::GREATER_EQUALS => |pair| Tree::Order(Ordering::is_ge, pair),
        operators::ADD => |pair| Tree::Arithmetic(Arithmetic::Add, pair),
        operators::SUBSTRACT => |pair| Tree::Arithmetic(Arithmetic::Subtract, pair),
        operators::MULTIPLY => |pair| Tree::Arithmetic(Arithmetic::Multiply, pair),
        operators::DIVIDE => |pair| Tree::Arithmetic(Arithmetic::Divide, pair),
        operators::MODULO => |pair| Tree::Arithmetic(Arithmetic::Remainder, pair),
        _ => return None,
    })
}
