//! `flat_map`.

use crate::expression::a;
use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// An expression that gives a list, or null for an empty one.
    each: Expression,
    /// With a name here, each message is the whole record with the item as this field, and otherwise the item alone.
    r#as: Option<String>,
}

/// Makes a message of each item of a list.
///
/// ```yaml
/// - flat_map: { each: lines, as: line }
/// - flat_map: line.note.split(' ')
/// ```
///
/// A tombstone is passed on, once.
#[function(standard, setup)]
struct FlatMap {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
}

impl Process for FlatMap {
    type Input = Option<Value>;

    fn process(&mut self, value: Option<Value>, at: At) -> Result {
        let Some(value) = value else {
            self.output.emit(at, None);
            return Ok(());
        };
        let items = match self.params.each.eval(&value, Some(at)).or_reject()? {
            Value::List(items) => items,
            Value::Null => return Ok(()),
            other => {
                return Err(at.reject(self.params.each.blame(format_args!("it gives {}, and not a list", a(&other)))));
            }
        };
        for item in items.iter().cloned() {
            let message = match &self.params.r#as {
                Some(name) => fields_of(value.clone())?.with(name, item).into(),
                None => item,
            };
            self.output.emit(at, Some(message));
        }
        Ok(())
    }
}

impl Setup for FlatMap {
    const SHORTHAND: Option<&str> = Some("each");

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let (params, input) = (flow.params::<Parameters>()?, flow.input("input"));
        let item =
            if let Outline::List(item) = params.each.check(&input)? { Outline::clone(&item) } else { Outline::Any };
        flow.output("output", params.r#as.map_or(item.clone(), |name| input.with(&name, Some(item))));
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
