//! Holds the fields that an expression names against what is known of its input.

use potok::{Outline, Refusal, Value, suggest};

use super::tree::{EachKind, Select, Tree};

pub(super) fn outline(tree: &Tree, this: &Outline) -> Result<Outline, Refusal> {
    Checker { this, text: "", variables: Vec::new() }.outline(tree)
}

struct Checker<'a> {
    this: &'a Outline,
    text: &'a str,
    variables: Vec<Outline>,
}

fn item_of(outline: &Outline) -> Outline {
    if let Outline::List(item) = outline { Outline::clone(item) } else { Outline::Any }
}

impl<'a> Checker<'a> {
    fn outline(&mut self, tree: &'a Tree) -> Result<Outline, Refusal> {
        let parts: &[Tree] = match tree {
            Tree::Written(written) => {
                self.text = &written.0;
                return self.outline(&written.1);
            }
            Tree::Constant(Value::Null | Value::List(_) | Value::Record(_)) | Tree::Total(_) => &[],
            Tree::Constant(_) | Tree::Key | Tree::EventTime | Tree::Window(_) => return Ok(Outline::Single),
            Tree::This => return Ok(self.this.clone()),
            Tree::Variable(depth) => return Ok(self.variables[self.variables.len() - 1 - depth].clone()),
            Tree::Select(select) => return self.select(select),
            Tree::Index { of, .. } => return self.outline(&of[1]).and_then(|_| Ok(item_of(&self.outline(&of[0])?))),
            Tree::Record(names, fields) => {
                let fields: Result<Vec<_>, _> = fields.iter().map(|field| self.outline(field)).collect();
                return Ok(Outline::record(names.iter().zip(fields?)));
            }
            Tree::Each(each) => {
                let item = item_of(&self.outline(&each.over)?);
                self.variables.push(item.clone());
                each.condition.iter().try_for_each(|condition| self.outline(condition).map(drop))?;
                let result = each.result.as_ref().map_or(Ok(item), |result| self.outline(result))?;
                self.variables.pop();
                return Ok(if each.kind == EachKind::Collect { Outline::List(result.into()) } else { Outline::Single });
            }
            Tree::List(parts) | Tree::Call(_, parts) => parts,
            Tree::Map(entries) => entries.as_flattened(),
            Tree::Not(part) | Tree::Matches(part, _) | Tree::Header(part) => std::slice::from_ref(part),
            Tree::Choice(parts) => &parts[..],
            Tree::Logic(_, pair)
            | Tree::Equal(_, pair)
            | Tree::Order(_, pair)
            | Tree::Arithmetic(_, pair)
            | Tree::Fallback(pair) => &pair[..],
        };
        parts.iter().try_for_each(|part| self.outline(part).map(drop)).map(|()| Outline::Any)
    }

    fn select(&mut self, Select { of, name, offset, .. }: &'a Select) -> Result<Outline, Refusal> {
        let outline = self.outline(of)?;
        outline.field(name).ok_or_else(|| {
            let owner = if let Tree::Select(of) = of { format!("`{}`", of.name) } else { "the value".to_owned() };
            let mend = match (&outline, of) {
                (Outline::Record(_), _) => suggest(name, outline.names()),
                (Outline::List(_), _) => "it is a list: take an item with `[0]`, or all with `map`".to_owned(),
                (_, Tree::This) => "it has no fields: write `this` for the whole of it".to_owned(),
                _ => "it has no fields".to_owned(),
            };
            let hint = matches!(of, Tree::This) && mend.starts_with("use one of");
            let mend = if hint { format!("{mend}; text needs quotes, as in 'paid'") } else { mend };
            Refusal::new(format!("{owner} has no field `{}`", name.escape_debug()), mend).at(self.text, *offset)
        })
    }
}
