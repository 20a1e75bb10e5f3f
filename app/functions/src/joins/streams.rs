//! `join`.

use std::ops::RangeInclusive;

use potok::MapKey;

use super::{JoinType, add_partner};
use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The other stream.
    with: String,
    /// How far apart two event times may be, in either direction.
    within: Span,
    /// The field that gets the partner. Without a name, it has that of the stream.
    r#as: Option<String>,
    /// With `left`, a message that has found no partner by the end of that time is emitted with null.
    #[serde(default)]
    r#type: JoinType,
}

impl Parameters {
    fn field(&self) -> &str {
        self.r#as.as_ref().unwrap_or(&self.with)
    }

    fn joined(&self, left: &Value, right: &Value) -> Result<Option<Value>> {
        Ok(Some(fields_of(left.clone())?.with(self.field(), right.clone()).into()))
    }
}

#[derive(Input)]
enum Event {
    Input(Value),
    With(Value),
    Expiry(Fired),
}

/// The last event time that a waiting message can be joined to, and its number among those that share it.
struct Place(Timestamp, u64);

impl Place {
    fn between(first: Timestamp, last: Timestamp) -> RangeInclusive<Place> {
        Place(first, 0)..=Place(last, u64::MAX)
    }
}

impl MapKey for Place {
    fn to_bytes(&self) -> Vec<u8> {
        [self.0.to_bytes(), self.1.to_bytes()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Place> {
        let (time, number) = bytes.split_at_checked(size_of::<i64>())?;
        Some(Place(Timestamp::from_bytes(time)?, u64::from_bytes(number)?))
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Waiting {
    value: Value,
    /// Whether it is still to be emitted if no partner comes.
    is_owed: bool,
}

/// Joins the messages of two streams that have the same key and are close in event time.
///
/// ```yaml
/// - join: { with: payments, within: 10m, as: payment, type: left }
/// ```
///
/// Each pair is emitted once, when its second message arrives, with the later of the two event times. Messages wait until
/// the watermark has passed their time, so a late one meets only the partners that still wait. Both streams need the same
/// keys and partitions: use `key_by` on either, or `repartition: true`.
///
/// A tombstone on either stream is ignored.
#[function(standard, setup)]
struct Join {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
    left: MapState<Place, Waiting>,
    right: MapState<Place, Waiting>,
    expiry: Timer,
}

impl Process for Join {
    type Input = Event;

    fn process(&mut self, event: Event, at: At) -> Result {
        let (value, is_left) = match event {
            Event::Input(value) => (fields_of(value)?.into(), true),
            Event::With(value) => (value, false),
            Event::Expiry(Fired { due }) => return self.expire(due, at),
        };
        let (params, due) = (&*self.params, at.time() + self.params.within);
        let (own, others) = if is_left { (&mut self.left, &mut self.right) } else { (&mut self.right, &mut self.left) };
        let (mut is_owed, mut settled) = (is_left && params.r#type == JoinType::Left, Vec::new());
        for (place, other) in others.range(at, Place::between(at.time(), due + params.within)) {
            let joined =
                if is_left { params.joined(&value, &other.value) } else { params.joined(&other.value, &value) };
            self.output.emit(at.with_time(at.time().max(place.0 - params.within)), joined?);
            is_owed = false;
            settled.extend(other.is_owed.then(|| (place, Waiting { is_owed: false, ..other.clone() })));
        }
        settled.into_iter().for_each(|(place, other)| drop(others.insert(at, &place, other)));
        let number = own.range(at, Place::between(due, due)).next_back().map_or(0, |(place, _)| place.1 + 1);
        own.insert(at, &Place(due, number), Waiting { value, is_owed });
        self.expiry.set(at, due);
        Ok(())
    }
}

impl Join {
    fn expire(&mut self, due: Timestamp, at: At) -> Result {
        for side in [&mut self.left, &mut self.right] {
            let places: Vec<_> = side.range(at, Place::between(due, due)).map(|(place, _)| place).collect();
            for unmatched in places.iter().filter_map(|place| side.remove(at, place)).filter(|left| left.is_owed) {
                self.output.emit(at, self.params.joined(&unmatched.value, &Value::Null)?);
            }
        }
        Ok(())
    }
}

impl Setup for Join {
    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        node.read("with", &node.params::<Parameters>()?.with)?;
        // A partner at the very end is not late until the watermark has passed it.
        node.delay("expiry", Span::from_millis(1))
    }

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let params = flow.params::<Parameters>()?;
        add_partner(flow, "with", params.field())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
