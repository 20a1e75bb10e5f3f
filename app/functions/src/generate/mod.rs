//! `generate`. The engine's ticks say when and how many; a message follows from its number and the seed alone.

mod draw;

use std::collections::BTreeMap;

use fastrand::Rng;
use potok::{Dynamic, Local, Names, Sampler, Tick};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::draw::Draw;
use crate::prelude::*;

/// What expressions can name besides the random values.
const BUILT_IN: [&str; 2] = ["n", "time"];
const HIGHEST_RATE: f64 = 1e9;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the engine reads `count`, `start` and `step`")]
struct Parameters {
    /// The value: an expression, or a mapping of them. They can name `n`, `time` and the `random` values.
    template: Option<Expression>,
    /// A stream whose Avro `schema` the values are drawn from. With no `template`, it is the output's.
    schema: Option<String>,
    /// That stream's schema, which is put here when the spec loads.
    #[schemars(skip)]
    schema_text: Option<String>,
    /// Values that are drawn for each message, by name.
    #[serde(default)]
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    random: BTreeMap<String, Draw>,
    /// An expression for the key, which can name what the template can.
    key: Option<Expression>,
    /// What every random value follows from.
    #[serde(default)]
    seed: u64,
    /// How many messages to make, in all partitions together. Without it there is no end.
    count: Option<u64>,
    /// The event time of the first message. Without it, each has the time at which it was due.
    #[schemars(with = "Option<String>")]
    start: Option<Timestamp>,
    /// The event time from one message to the next, with `start`; otherwise 1 ms.
    step: Option<Span>,
}

#[derive(Deserialize)]
struct Pace {
    #[serde(default, deserialize_with = "rate", rename = "rate")]
    _rate: (),
}

/// The engine reads it. This only refuses what it could not follow.
fn rate<'de, D: serde::Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    match Option::<f64>::deserialize(from)? {
        Some(rate) if !(0.0..=HIGHEST_RATE).contains(&rate) => {
            Err(serde::de::Error::custom("must be from 0 to 1,000,000,000 messages a second"))
        }
        _ => Ok(()),
    }
}

/// Makes synthetic load from a template or an Avro schema, at a rate that can change while it runs.
///
/// ```yaml
/// steps:
///   - generate:
///       random: { customer: { int: [1, 500] }, amount: { decimal: [0.50, 99.99] } }
///       template: { id: n, customer: "'c' + string(customer)", amount: amount, at: time }
///     dynamic: { rate: 2000 }
/// ```
///
/// It has no `input`. Messages are numbered from 0 as `n`, and each is made exactly once, also across crashes; `time` is
/// its event time. The same `seed` and `n` give the same random values.
///
/// The dynamic parameter `rate` is messages a second in all partitions together, and 0 holds them. Without it, a `count`
/// is made as fast as possible, and endless load at 1,000 a second. See [Generating load](load.md#generate).
///
/// A `random` value is `uuid`, `bool`, `{ int: [LOW, HIGH] }`, `{ double: [LOW, HIGH] }`, `{ decimal: [LOW, HIGH] }` with as
/// many places as its bounds, `{ text: LENGTH }` or `{ one_of: [...] }`. With a `schema`, a `template` replaces some of
/// the fields that were drawn.
///
/// A template that gives null makes a tombstone.
#[function(standard, setup)]
struct Generate {
    params: Params<Parameters>,
    pace: Dynamic<Pace>,
    prepared: Local<Option<Prepared>>,
    output: Output<Option<Value>>,
}

struct Prepared {
    /// What expressions can name.
    names: Names,
    sampler: Option<Sampler>,
}

impl Parameters {
    fn names(&self) -> impl Iterator<Item = &str> {
        BUILT_IN.into_iter().chain(self.random.keys().map(String::as_str))
    }

    fn prepare(&self) -> Result<Prepared, Refusal> {
        let taken = |name| Refusal::new(format!("`{name}` cannot name a random value: it is built in"), "rename it");
        let unfit =
            |cause| Refusal::new(format!("no values can be drawn: {cause}"), "write a `template` and no `schema`");
        Ok(Prepared {
            names: Names::new(self.names()).map_err(taken)?,
            sampler: self.schema_text.as_deref().map(Sampler::new).transpose().map_err(unfit)?,
        })
    }
}

impl Process for Generate {
    type Input = Tick;

    fn process(&mut self, Tick(number): Tick, at: At) -> Result {
        let params = &*self.params;
        let Prepared { names, sampler } =
            &*self.prepared.get_or_insert_with(|| params.prepare().expect("it was checked when the spec loaded"));
        let (mut random, time) =
            (Rng::with_seed(xxh3_64_with_seed(&number.to_le_bytes(), params.seed)), at.time().millis());
        let drawn = params.random.values().map(|draw| draw.value(&mut random));
        let values: Vec<_> = [number.into(), Value::from_millis(time)].into_iter().chain(drawn).collect();
        let scope = Value::from(Fields::new(names.clone(), values));

        let made = params.template.as_ref().map(|template| template.eval(&scope, Some(at))).transpose().or_reject()?;
        let value = match (sampler.as_ref().map(|sampler| sampler.sample(&mut random, time)), made) {
            (Some(Value::Record(sample)), Some(Value::Record(made))) => {
                made.iter().fold(sample, |all, (name, value)| all.with(name, value.clone())).into()
            }
            (sample, made) => made.or(sample).unwrap_or_default(),
        };
        let value = Some(value).filter(|value| !value.is_null());
        match params.key.as_ref().map(|key| key.key(&scope, Some(at))).transpose().or_reject()?.flatten() {
            Some(key) => self.output.emit_with(at, value, Emit::new().key(key)),
            None => self.output.emit(at, value),
        }
        Ok(())
    }
}

impl Setup for Generate {
    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        let params: Parameters = node.params()?;
        if params.key.is_some() {
            node.change_key();
        }
        let stream = match (params.schema, params.template) {
            (Some(stream), _) => stream,
            (None, None) => node.stream_of("output").unwrap_or_default(),
            (None, Some(_)) => return Ok(()),
        };
        let mend = "write a `template`, or name a stream that has an Avro `schema` in `schema`";
        let lacking = || Refusal::new("there is no Avro schema to draw values from", mend).at(&stream, 0);
        let schema = node.schema_of(&stream)?.ok_or_else(lacking)?;
        node.set_param("schema_text", &schema);
        Ok(())
    }

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let params: Parameters = flow.params()?;
        params.prepare()?;
        let is_any = |name: &str| matches!(params.random.get(name), Some(Draw::OneOf(_)));
        let scope = Outline::record(
            params.names().map(|name| (name, if is_any(name) { Outline::Any } else { Outline::Single })),
        );
        params.key.as_ref().map(|key| key.check(&scope)).transpose()?;
        let made = params.template.as_ref().map(|template| template.check(&scope)).transpose()?;
        let sample = params.schema_text.as_deref().map(Outline::of_schema);
        if let Some((made, sample)) = made.as_ref().zip(sample.as_ref())
            && let Some(name) = made.names().find(|name| sample.field(name).is_none())
        {
            let message = format!("the schema lacks the template's field `{name}`");
            return Err(Refusal::new(message, "remove it, or add it in a `map` after this"));
        }
        flow.output("output", sample.or(made).unwrap_or_default());
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
