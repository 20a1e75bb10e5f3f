//! Where a dead letter goes when it is replayed.

use super::{Inlet, Layout, Plan};
use crate::format::letter::{DeadLetter, Origin};
use crate::format::partition_of;

/// What takes a dead letter in, inside its stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The input of this index.
    Input(usize),
    /// A timer.
    Timer {
        /// The node's index.
        node: u32,
        /// The timer's port.
        port: u32,
    },
}

impl Plan {
    /// The stage and the target that replay a letter of this pipeline, or why none can.
    pub fn replay_target(&self, letter: &DeadLetter<'_>) -> Result<(usize, Target), String> {
        match letter.origin {
            _ if letter.cut_from.is_some() => Err("it holds only the beginning of its record".to_owned()),
            Origin::Visit { .. } => Err("the next pass visits its key again".to_owned()),
            Origin::Record { computation, topic, .. } => {
                let id = format!("{computation}/{topic}");
                let mut found = self.stages.iter().filter_map(|stage| {
                    Some((stage.index, Target::Input(stage.inputs.iter().position(|input| input.id == id)?)))
                });
                found.next().ok_or_else(|| format!("no computation {computation:?} reads the topic {topic:?} now"))
            }
            Origin::Timer { name, .. } => {
                let found = self.wakers().find(|(each, _, is_timer)| each == name && *is_timer);
                found.map(|(_, target, _)| target).ok_or_else(|| format!("there is no timer {name:?} now"))
            }
        }
    }

    /// The task that replays a letter: the one that wrote it, unless its key's state has moved since.
    pub fn replay_task(&self, layout: &Layout, stage: usize, letter: &DeadLetter<'_>) -> u32 {
        let width = layout.widths[stage];
        let moved = letter.partitions != width && self.stages[stage].has_keyed_state();
        letter.record.key.filter(|_| moved).map_or(letter.partition % width, |key| partition_of(key, width))
    }

    /// What can begin the name of a bad input: each topic that is read, each timer and each visitor.
    pub fn origin_names(&self) -> impl Iterator<Item = String> {
        self.inputs().map(|(_, input)| input.topic_name.to_string()).chain(self.wakers().map(|(name, ..)| name))
    }

    /// Each timer and visitor, with its name and whether it is a timer.
    fn wakers(&self) -> impl Iterator<Item = (String, (usize, Target), bool)> {
        self.stages.iter().flat_map(|stage| {
            (0..).zip(&stage.nodes).flat_map(move |(node, plan)| {
                (0..).zip(&plan.ports).filter(|(_, each)| each.edge().is_none()).map(move |(port, each)| {
                    let name = format!("{}.{}", plan.id, each.name);
                    (name, (stage.index, Target::Timer { node, port }), matches!(each.inlet, Inlet::Timer(_)))
                })
            })
        })
    }
}
