//! One spelling for an expression, whatever its white space. Totals are stored under it, so it must never change.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};

use super::compile::constant;

pub(super) fn label(node: &IdedExpr) -> String {
    let listed = |nodes: &[IdedExpr]| nodes.iter().map(label).collect::<Vec<_>>().join(", ");
    match &node.expr {
        Expr::Literal(literal) => constant(literal).to_string(),
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) => format!("{}.{}", operand(&select.operand), select.field),
        Expr::List(list) => format!("[{}]", listed(&list.elements)),
        Expr::Map(map) => {
            let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some(format!("{}: {}", label(&entry.key), label(&entry.value))),
                EntryExpr::StructField(_) => None,
            });
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        // An operator's name has an underscore for each operand, as in `_+_`.
        Expr::Call(call) if is_operator(node) => {
            let operands = call.args.iter().map(operand).chain([String::new()]);
            call.func_name.split('_').zip(operands).map(|(sign, operand)| sign.to_owned() + &operand).collect()
        }
        Expr::Call(call) => {
            let target = call.target.as_ref().map(|target| operand(target) + ".");
            format!("{}{}({})", target.unwrap_or_default(), call.func_name, listed(&call.args))
        }
        _ => String::new(),
    }
}

fn is_operator(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Call(call) if call.func_name.ends_with(['_', ']']))
}

fn operand(node: &IdedExpr) -> String {
    if is_operator(node) { format!("({})", label(node)) } else { label(node) }
}
