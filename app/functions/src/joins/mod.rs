//! The three joins. Each adds the partner to the message as a field.

mod lookup;
mod streams;
mod tables;

use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JoinType {
    #[default]
    Inner,
    Left,
}

/// Checks that the input can take a field, and gives the output the partner's outline under that name.
fn add_partner(flow: &mut Flow, partner: &str, name: &str) -> Result<(), Refusal> {
    let input = flow.input("input");
    if let Outline::Single | Outline::List(_) = input {
        let mend = "make it a record first, as with `map: { fields: { text: this } }`";
        return Err(Refusal::new("its input is not a record, so it cannot get a field", mend));
    }
    flow.output("output", input.with(name, Some(flow.input(partner))));
    Ok(())
}
