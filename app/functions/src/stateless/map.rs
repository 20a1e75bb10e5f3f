//! `map`.

use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The fields of a new record, each with its expression. A mapping or a list in place of one nests.
    fields: Option<Expression>,
    /// An expression for the whole value. If it gives null, the message becomes a tombstone.
    value: Option<Expression>,
    /// Fields to add or replace, each with its expression. All of them see the record as it came.
    set: Option<Expression>,
    /// A list of fields to remove.
    #[serde(default)]
    drop: Vec<String>,
}

/// Makes a new value of each message.
///
/// ```yaml
/// - map:
///     fields: { order: id, total: quantity * price, buyer: { name: name.trim() } }
/// - map: { set: { tax: "round(total * 0.2, 2)" }, drop: [order] }
/// - map: buyer
/// ```
///
/// Give `fields` or `value`, or else any of `set` and `drop`. A tombstone is passed on.
#[function(standard, setup)]
struct Map {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
}

impl Parameters {
    fn whole(&self) -> Option<&Expression> {
        self.fields.as_ref().or(self.value.as_ref())
    }

    #[inline]
    fn apply(&self, value: Value, at: At) -> Result<Value> {
        if let Some(whole) = self.whole() {
            return whole.eval(&value, Some(at)).or_reject();
        }
        let set = self.set.as_ref().map(|set| fields_of(set.eval(&value, Some(at)).or_reject()?)).transpose()?;
        let old = fields_of(value)?;
        let kept = old.iter().map(|(name, value)| (name, set.as_ref().and_then(|set| set.get(name)).unwrap_or(value)));
        let added = set.iter().flat_map(Fields::iter).filter(|(name, _)| old.get(name).is_none());
        let all = kept.chain(added).filter(|(name, _)| self.drop.iter().all(|dropped| dropped != name));
        Ok(Value::Record(all.map(|(name, value)| (name, value.clone())).collect()))
    }
}

impl Process for Map {
    type Input = Option<Value>;

    fn process(&mut self, value: Option<Value>, at: At) -> Result {
        let value = value.map(|value| self.params.apply(value, at)).transpose()?;
        self.output.emit(at, value.filter(|value| !value.is_null()));
        Ok(())
    }
}

impl Setup for Map {
    const SHORTHAND: Option<&str> = Some("value");

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let (params, input) = (flow.params::<Parameters>()?, flow.input("input"));
        let ways = [params.fields.is_some(), params.value.is_some(), params.set.is_some() || !params.drop.is_empty()];
        if ways.into_iter().filter(|given| *given).count() != 1 {
            let mend = "give `fields` or `value`, or else any of `set` and `drop`";
            return Err(Refusal::new("it needs one way to make the value", mend));
        }
        if [&params.fields, &params.set].into_iter().flatten().any(|fields| !fields.is_mapping()) {
            return Err(Refusal::new("`fields` and `set` are mappings", "write `NAME: EXPRESSION` lines under it"));
        }
        let mut output = params.whole().map_or(Ok(input.clone()), |whole| whole.check(&input))?;
        let set = params.set.as_ref().map_or(Ok(Outline::Any), |set| set.check(&input))?;
        output = set.names().fold(output, |output, name| output.with(name, set.field(name)));
        for name in &params.drop {
            if output.field(name).is_none() {
                let message = format!("the value has no field `{}` to drop", name.escape_debug());
                return Err(Refusal::new(message, potok::suggest(name, output.names())).at(name, 0));
            }
            output = output.with(name, None);
        }
        flow.output("output", output);
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
