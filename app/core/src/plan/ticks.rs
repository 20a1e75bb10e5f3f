//! Inputs that no one writes: a node that takes [`Tick`]s and names no input gets them from the engine.
//!
//! Such an input has a topic, which stays empty. It gives the input its partitions, and its progress an identity. Tick
//! `n` is at offset `n / partitions` of partition `n % partitions`, so the committed position says which are done.

use potok_config::{Format, Located, NodeSpec, Settings, Span, Spec, SpecError};
use serde::{Deserialize, Serialize};

use super::{InputPlan, Plan};
use crate::log::Log;
use crate::{Failure, PortKind, Registration, Timestamp};

/// How the name of a stream of ticks begins. No name in a spec has a colon.
const PREFIX: &str = "ticks:";

/// The input of a function that makes load. Ticks count from 0 over all partitions, and each is handled exactly once.
///
/// The engine reads `count`, `start` and `step` from the node's `params`, and `rate` from its `dynamic` parameters, so
/// declare those that the spec may set. They mean what they do for the standard function `generate`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tick(pub u64);

/// The ticks of one node.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Ticks {
    /// The node's id.
    #[serde(skip)]
    pub node: String,
    /// How many there are, if they end.
    pub count: Option<u64>,
    /// The time of the first, unless each has the clock's.
    pub start: Option<Timestamp>,
    /// From one to the next, with `start`.
    pub step: Option<Span>,
}

impl Ticks {
    /// The offset after a partition's last tick.
    pub fn end(&self, partition: u32, partitions: u32) -> i64 {
        let share = |count: u64| count.saturating_sub(partition.into()).div_ceil(partitions.into());
        self.count.and_then(|count| share(count).try_into().ok()).unwrap_or(i64::MAX)
    }

    /// Those of a node, if this is its stream of them.
    pub(super) fn of(spec: &Spec, stream: &str, node: &NodeSpec) -> Result<Option<Self>, SpecError> {
        let Some(id) = stream.strip_prefix(PREFIX) else { return Ok(None) };
        let mut values = node.params.values().clone();
        values.retain(|name, _| ["count", "start", "step"].contains(&name.as_str()));
        let refuse = |cause: &str, mend| spec.error(node.params.place(), format!("`params` of `{id}`: {cause}"), mend);
        match Settings::from_values(values).parse::<Self>() {
            Ok(Self { start: None, step: Some(_), .. }) => {
                Err(refuse("`step` needs a `start`", "add one, or remove it"))
            }
            Ok(Self { start: Some(start), .. }) if start.millis() < 0 => {
                Err(refuse("`start` is before 1970", "give a time that a Kafka record can have"))
            }
            Ok(ticks) => Ok(Some(Self { node: id.to_owned(), ..ticks })),
            Err(error) => Err(refuse(&error.message, "mend it")),
        }
    }
}

impl InputPlan {
    /// The true end of each of its partitions.
    pub fn ends(&self, log: &dyn Log, partitions: u32) -> Result<Vec<i64>, Failure> {
        match &self.ticks {
            Some(ticks) => Ok((0..partitions).map(|partition| ticks.end(partition, partitions)).collect()),
            None => log.ends(&self.topic_name, 0..partitions),
        }
    }
}

impl Plan {
    /// Whether the topic of this index only stands for ticks.
    pub fn is_ticks(&self, topic: usize) -> bool {
        self.inputs().any(|(_, input)| input.topic == topic && input.ticks.is_some())
    }
}

/// Gives each such node its stream, as if the spec had declared it.
pub(super) fn add_streams(spec: &mut Spec) {
    let names: Vec<_> = spec.computations.keys().cloned().collect();
    for (computation, within) in names.iter().zip(spec.computations.values_mut()) {
        let names: Vec<_> = within.nodes.keys().cloned().collect();
        for (name, node) in names.iter().zip(within.nodes.values_mut()).filter(|(_, node)| wants_ticks(node)) {
            let place = node.function.place;
            let stream = Located::new(format!("{PREFIX}{}", NodeSpec::id(computation, name)), place);
            let settings = spec.streams.get_or_insert_with(&stream, Default::default);
            settings.topic = Some(Located::new(format!("{}.{}", spec.name, stream.replace(':', ".")), place));
            settings.format = Some(Located::new(Format::Json, place));
            within.reads.iter_mut().for_each(|reads| reads.push(stream.clone()));
            node.input = Some(stream);
        }
    }
}

fn wants_ticks(node: &NodeSpec) -> bool {
    let ports = Registration::find(&node.function).map(Registration::ports).unwrap_or_default();
    let takes_ticks =
        matches!(ports[..], [(_, PortKind::Stream(message))] if message.id == std::any::TypeId::of::<Tick>());
    takes_ticks && node.input.is_none() && node.inputs.is_empty()
}
