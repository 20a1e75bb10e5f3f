//! `filter`.

use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The condition.
    r#where: Expression,
    /// Whether a message that fails it becomes a tombstone, which takes its key out of a table.
    #[serde(default)]
    retract: bool,
}

/// Keeps the messages for which a condition holds.
///
/// ```yaml
/// - filter: status == 'paid' && amount >= 10
/// ```
///
/// A tombstone is passed on.
#[function(standard, setup)]
struct Filter {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
}

impl Process for Filter {
    type Input = Option<Value>;

    fn process(&mut self, value: Option<Value>, at: At) -> Result {
        if value.as_ref().map_or(Ok(true), |value| self.params.r#where.test(value, Some(at))).or_reject()? {
            self.output.emit(at, value);
        } else if self.params.retract {
            self.output.emit(at, None);
        }
        Ok(())
    }
}

impl Setup for Filter {
    const SHORTHAND: Option<&str> = Some("where");

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        flow.params::<Parameters>()?.r#where.check_condition(&flow.input("input"))?;
        flow.output("output", flow.input("input"));
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
