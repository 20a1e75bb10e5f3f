//! `merge`.

use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The other stream.
    with: String,
}

#[derive(Input)]
enum Either {
    Input(Option<Value>),
    With(Option<Value>),
}

/// Adds another stream's messages, in event-time order.
///
/// ```yaml
/// - merge: refunds
/// ```
///
/// A tombstone on either is passed on.
#[function(standard, setup)]
struct Merge {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
}

impl Process for Merge {
    type Input = Either;

    fn process(&mut self, (Either::Input(value) | Either::With(value)): Either, at: At) -> Result {
        self.output.emit(at, value);
        Ok(())
    }
}

impl Setup for Merge {
    const SHORTHAND: Option<&str> = Some("with");

    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        node.read("with", &node.params::<Parameters>()?.with)
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
