//! `lookup`.

use super::{JoinType, add_partner};
use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The stream of the compacted topic, or a value state as `COMPUTATION.STEP.FIELD`.
    r#in: String,
    /// An expression for the key to look up. Without one, it is the message's key. Null finds nothing.
    key: Option<Expression>,
    /// The field that gets the row. Without a name, it has that of the stream.
    r#as: Option<String>,
    /// If there is no row, `left` sets the field to null, and `inner` drops the message.
    #[serde(default = "left")]
    r#type: JoinType,
    /// Whether every copy holds the whole topic, so that it can have any partitions. It does anyway with a `key`, and
    /// if the stream has a `key_format` or `repartition`.
    #[serde(default)]
    replicated: bool,
}

fn left() -> JoinType {
    JoinType::Left
}

impl Parameters {
    fn field(&self) -> &str {
        self.r#as.as_ref().unwrap_or(&self.r#in)
    }
}

/// Adds to each message its row of a compacted topic.
///
/// ```yaml
/// - lookup: { in: products, key: product_id, as: product }
/// ```
///
/// The topic is caught up before the first message and then followed, so a message gets the row of the moment at which it
/// is handled. Nothing is emitted again when a row changes; `join_tables` does that. Messages with no row are counted in
/// `unmatched`.
///
/// A tombstone is passed on. One in the topic deletes its row.
#[function(standard, setup)]
struct Lookup {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
    table: potok::Lookup<Value>,
    unmatched: Counter,
}

impl Process for Lookup {
    type Input = Option<Value>;

    fn process(&mut self, value: Option<Value>, at: At) -> Result {
        let Some(value) = value else {
            self.output.emit(at, None);
            return Ok(());
        };
        let row = match &self.params.key {
            Some(key) => key.key(&value, Some(at)).or_reject()?.and_then(|key| self.table.get_by(at, key)),
            None => self.table.get(at),
        };
        if row.is_none() {
            self.unmatched.add(1);
        }
        if row.is_some() || self.params.r#type == JoinType::Left {
            self.output.emit(at, Some(fields_of(value)?.with(self.params.field(), row.unwrap_or_default()).into()));
        }
        Ok(())
    }
}

impl Setup for Lookup {
    const SHORTHAND: Option<&str> = Some("in");

    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        let params = node.params::<Parameters>()?;
        node.look_up("table", &params.r#in, params.replicated || params.key.is_some())
    }

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let params = flow.params::<Parameters>()?;
        params.key.as_ref().map(|key| key.check(&flow.input("input"))).transpose()?;
        add_partner(flow, "table", params.field())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
