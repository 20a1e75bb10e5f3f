//! `sum` and the like, in the output of an aggregate.

use cel::IdedExpr;
use potok::Value;

use super::{Compiled, Compiler, Needs};
use crate::Expression;
use crate::expression::label::label;
use crate::expression::library::Callee;
use crate::expression::tree::Tree;

/// A value that an aggregate keeps up to date.
pub(crate) struct Total {
    pub(crate) kind: TotalKind,
    pub(crate) argument: Expression,
    /// What it is stored under.
    pub(crate) label: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TotalKind {
    Count,
    Sum,
    Min,
    Max,
    First,
    Last,
    /// The event time of the `First` or `Last` before it.
    Time,
}

impl<'a> Compiler<'a> {
    /// `None` if the function is none of these.
    pub(super) fn total(&mut self, node: &IdedExpr, name: &str, arguments: &'a [IdedExpr]) -> Compiled<Option<Tree>> {
        let kind = match name {
            "count" => Some(TotalKind::Count),
            "sum" | "mean" => Some(TotalKind::Sum),
            "min" => Some(TotalKind::Min),
            "max" => Some(TotalKind::Max),
            "first" => Some(TotalKind::First),
            "last" => Some(TotalKind::Last),
            "windowStart" | "windowEnd" => None,
            _ => return Ok(None),
        };
        if self.needs.totals.is_none() {
            let on_list = matches!(name, "sum" | "min" | "max").then(|| format!("; for a list, write `LIST.{name}()`"));
            let message = format!("`{name}` is only for the `fields` of `aggregate`, and not inside another total");
            return self.refuse(node, message + &on_list.unwrap_or_default());
        }
        Ok(Some(match (kind, arguments) {
            (None, []) => {
                self.needs.window = Some((self.text.to_owned(), self.offset(node)));
                Tree::Window(usize::from(name == "windowEnd"))
            }
            (_, [argument]) if name == "mean" => {
                let sum = self.keep(TotalKind::Sum, "sum", Some(argument))?;
                let count = self.keep(TotalKind::Count, "count", Some(argument))?;
                let mean = Callee::find("@mean", false, 2).or_else(|cause| self.refuse(node, cause))?;
                Tree::Call(mean.into(), vec![sum, count])
            }
            (Some(kind @ TotalKind::Count), []) => self.keep(kind, name, None)?,
            (Some(kind), [argument]) => self.keep(kind, name, Some(argument))?,
            (Some(_), _) => return self.refuse(node, format!("`{name}` takes one argument")),
            (None, _) => return self.refuse(node, format!("`{name}` takes no argument")),
        }))
    }

    fn keep(&mut self, kind: TotalKind, name: &str, argument: Option<&'a IdedExpr>) -> Compiled {
        let label = format!("{name}({})", argument.map(label).unwrap_or_default());
        let mut needs = Needs::default();
        let mut inner = Compiler { needs: &mut needs, variables: Vec::new(), ..*self };
        let tree = argument.map_or(Ok(Tree::Constant(true.into())), |argument| inner.whole(argument))?;
        let totals = self.needs.totals.get_or_insert_default();
        let index = totals.iter().take_while(|total| total.label != label).count();
        if index == totals.len() {
            let time = matches!(kind, TotalKind::First | TotalKind::Last).then(|| Total {
                kind: TotalKind::Time,
                argument: Expression { tree: Tree::Constant(Value::Null), needs: Needs::default() },
                label: format!("{label}@"),
            });
            totals.push(Total { kind, argument: Expression { tree, needs }, label });
            totals.extend(time);
        }
        Ok(Tree::Total(index))
    }
}
