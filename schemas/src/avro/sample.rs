//! Random values that fit an Avro schema.

use apache_avro::Uuid;
use fastrand::Rng;

use super::logical::{Coded, Logical};
use super::types::{Type, TypeId, Types};
use super::{Scale, Time, TimeKind};
use crate::value::{Fields, Moment, Names, Value};

/// Once a value has this many parts, or is this deep, the rest is as small as the schema allows.
const ROOMY_PARTS: usize = 1_000;
const ROOMY_DEPTH: usize = 6;
/// The most that the smallest value of a schema may weigh: a part weighs 1, and a `fixed` its bytes too.
const MOST_WEIGHT: usize = 100_000;

/// Makes values of one schema.
pub struct Sampler {
    types: Types,
    /// The names of each record's fields.
    names: Vec<Option<Names>>,
    /// The weight of each type's smallest value; `usize::MAX` if it has none that ends.
    least: Vec<usize>,
}

struct Draw<'a> {
    random: &'a mut Rng,
    /// What dates and timestamps are, in milliseconds since 1970.
    now: i64,
    parts: usize,
}

impl Sampler {
    /// Refuses a schema that is not valid, or whose smallest value is endless or huge.
    pub fn new(schema: &str) -> Result<Sampler, String> {
        let types = Types::parse(schema)?;
        let least = least_weights(&types);
        if least[types.root] > MOST_WEIGHT {
            return Err("every value of the schema is endless, too deep or too large".to_owned());
        }
        let names = |id: TypeId| match &types[id] {
            Type::Record { fields, .. } => Names::new(fields.iter().map(|field| &field.name)).ok(),
            _ => None,
        };
        Ok(Sampler { names: types.ids().map(names).collect(), types, least })
    }

    /// A value, whose dates and times are `now`.
    pub fn sample(&self, random: &mut Rng, now: i64) -> Value {
        self.value(self.types.root, 0, &mut Draw { random, now, parts: 0 })
    }

    /// A version 4 UUID.
    pub fn uuid(random: &mut Rng) -> Value {
        let (version, variant) = (0x4 << 76, 0b10 << 62);
        Uuid::from_u128(random.u128(..) & !(0xf << 76) & !(0b11 << 62) | version | variant).to_string().into()
    }

    /// Lower-case letters.
    pub fn word(random: &mut Rng, length: usize) -> String {
        (0..length).map(|_| random.lowercase()).collect()
    }

    fn value(&self, id: TypeId, depth: usize, draw: &mut Draw<'_>) -> Value {
        let (node, roomy) = (self.types.node(id), depth < ROOMY_DEPTH && draw.parts < ROOMY_PARTS);
        draw.parts += if let Type::Fixed { size, .. } = node.ty { 1 + size } else { 1 };
        let fits = |item: TypeId| roomy && self.least[item] <= ROOMY_PARTS;
        let bytes = |random: &mut Rng, count| (0..count).map(|_| random.u8(..)).collect::<Vec<_>>()[..].into();
        match (node.logical, &node.ty) {
            (Some(logical), _) => logical_value(logical, draw),
            (_, Type::Null) => Value::Null,
            (_, Type::Boolean) => draw.random.bool().into(),
            (_, Type::Int | Type::Long) => draw.random.i64(0..1_000).into(),
            (_, Type::Float | Type::Double) => (f64::from(draw.random.u32(..4_000)) / 4.0).into(),
            (_, Type::String) => Self::word(draw.random, 8).into(),
            (_, Type::Bytes) => bytes(draw.random, 8),
            (_, Type::Fixed { size, .. }) => bytes(draw.random, *size),
            (_, Type::Enum { symbols, .. }) => symbols[draw.random.usize(..symbols.len())].as_str().into(),
            (_, &Type::Array(item)) => {
                let count = if fits(item) { draw.random.usize(..=3) } else { 0 };
                (0..count).map(|_| self.value(item, depth + 1, draw)).collect::<Vec<_>>().into()
            }
            (_, &Type::Map(item)) => {
                let count = if fits(item) { draw.random.usize(..=3) } else { 0 };
                ["a", "b", "c"][..count]
                    .iter()
                    .map(|key| (key, self.value(item, depth + 1, draw)))
                    .collect::<Fields>()
                    .into()
            }
            (_, Type::Union(branches)) => {
                let smallest = branches.iter().map(|branch| self.least[*branch]).min();
                let open: Vec<_> =
                    branches.iter().filter(|branch| fits(**branch) || Some(self.least[**branch]) == smallest).collect();
                self.value(*open[draw.random.usize(..open.len())], depth, draw)
            }
            (_, Type::Record { fields, .. }) => {
                let values: Vec<_> = fields.iter().map(|field| self.value(field.ty, depth + 1, draw)).collect();
                Fields::new(self.names[id].clone().expect("a record's fields have distinct names"), values).into()
            }
        }
    }
}

fn logical_value(logical: Logical, draw: &mut Draw<'_>) -> Value {
    let mut decimal = |precision: usize, scale: usize| {
        let (whole, places) = (precision.saturating_sub(scale).min(3), scale.min(precision).min(6));
        let mut digits = |count: usize| draw.random.u32(..10_u32.pow(count as u32));
        let (whole, fraction) = (digits(whole), digits(places));
        let text = if places == 0 { whole.to_string() } else { format!("{whole}.{fraction:0places$}") };
        text.parse().map_or(Value::Int(0), Value::Decimal)
    };
    match logical {
        Logical::Coded(Coded::Decimal { precision, scale }) => decimal(precision, scale),
        Logical::Coded(Coded::BigDecimal) => decimal(5, 2),
        Logical::Coded(Coded::Uuid) => Sampler::uuid(draw.random),
        Logical::Coded(Coded::Duration) => format!("PT{}S", draw.random.u8(..60)).into(),
        Logical::Time(time @ Time { kind, scale }) => {
            let nanos = i128::from(draw.now) * Scale::Millis as i128;
            let nanos = if kind == TimeKind::OfDay { nanos.rem_euclid(Scale::Days as i128) } else { nanos };
            Moment::value_of(time, nanos.div_euclid(scale as i128).try_into().unwrap_or(i64::MAX))
        }
    }
}

/// Each round finds the values that are one level deeper, so those beyond the last round count as endless.
fn least_weights(types: &Types) -> Vec<usize> {
    let mut least = vec![usize::MAX; types.ids().len()];
    for _ in 0..super::MAX_DEPTH {
        let weigh = |id: TypeId| match &types[id] {
            Type::Record { fields, .. } => fields.iter().map(|field| least[field.ty]).fold(1, usize::saturating_add),
            Type::Union(branches) => branches.iter().map(|branch| least[*branch]).min().unwrap_or(usize::MAX),
            Type::Enum { symbols, .. } if symbols.is_empty() => usize::MAX,
            Type::Fixed { size, .. } => size.saturating_add(1),
            _ => 1,
        };
        let next: Vec<_> = types.ids().map(weigh).collect();
        if std::mem::replace(&mut least, next) == least {
            break;
        }
    }
    least
}
