//! What a test learns of a stage's messages: where each went, and its parents.
//!
//! A stage without a tracer pays one branch for each node and batch, and one in [`At::and`](crate::At::and).

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::context::SYNC_PORT;
use super::outbox::Outbox;
use super::sink::Sink;
use super::stamp::Origin;
use super::{Context, Edges, Stamp};
use crate::fields::Settle;
use crate::plan::Inlet;
use crate::{Position, Record, Records};

/// A stamp has room for one origin. For one that has more, `extra` is this plus the index of the merge.
const MERGE: u32 = 1 << 30;

/// What a message stems from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Parent {
    /// A record of the topic with this index, in the task's partition.
    Record(usize, Position),
    /// `timer NODE.FIELD`, `visit NODE` or `sync NODE`.
    Wake(String),
}

/// One stream's messages of one batch.
pub struct Sighting {
    /// Where they went.
    pub whereabouts: Whereabouts,
    /// The parents of each.
    pub parents: Vec<Vec<Parent>>,
}

/// Where messages went.
pub enum Whereabouts {
    /// To the topic with this index, each to its partition.
    Topic(usize, Vec<u32>),
    /// To a stream that has no topic of its own. Their values are encoded as for a repartition.
    Stream(String, Records<u32>),
}

#[derive(Default)]
pub(crate) struct Tracer {
    /// The two stamps of each merge in this batch, and the `extra` that the first really has.
    merges: RefCell<Vec<([Stamp; 2], u32)>>,
    /// Those of the open epoch, and how many of them are from batches that were kept.
    sightings: Vec<Sighting>,
    kept: usize,
}

impl Tracer {
    /// The `extra` that makes `this` stem from `that` too.
    #[cold]
    pub(crate) fn merge(&self, this: Stamp, that: Stamp) -> u32 {
        let extra = self.merge_at(this.extra).map_or(this.extra, |(_, extra)| extra);
        let mut merges = self.merges.borrow_mut();
        merges.push(([this, that], extra));
        MERGE + merges.len() as u32 - 1
    }

    /// The merge that a stamp's `extra` stands for, if any, and the real `extra`.
    #[cold]
    pub(crate) fn merge_at(&self, extra: u32) -> Option<([Stamp; 2], u32)> {
        self.merges.borrow().get(extra.checked_sub(MERGE)? as usize).copied()
    }

    pub(super) fn settle(&mut self, how: Settle) {
        match how {
            Settle::KeepBatch => self.kept = self.sightings.len(),
            Settle::UndoBatch => self.sightings.truncate(self.kept),
            Settle::UndoEpochs => drop(self.take()),
            Settle::Confirm => {}
        }
        self.merges.get_mut().clear();
    }

    pub(super) fn take(&mut self) -> Vec<Sighting> {
        self.kept = 0;
        std::mem::take(&mut self.sightings)
    }

    fn parents(&self, stamp: &Stamp, cx: &Context) -> Vec<Parent> {
        let (mut origins, mut seen, mut open) = (BTreeSet::from([stamp.origin]), BTreeSet::new(), vec![stamp.extra]);
        while let Some(extra) = open.pop() {
            match self.merge_at(extra) {
                _ if extra == 0 || !seen.insert(extra) => {}
                Some((stamps, _)) => {
                    origins.extend(stamps.map(|stamp| stamp.origin));
                    open.extend(stamps.map(|stamp| stamp.extra));
                }
                None => open.push(cx.extras[extra as usize - 1].inherits),
            }
        }
        origins.into_iter().map(|origin| parent(cx.origins[origin as usize], cx)).collect()
    }
}

fn parent(origin: Origin, cx: &Context) -> Parent {
    let wake = match origin {
        Origin::Record { input, record } => {
            let inbox = &cx.inboxes[input as usize];
            return Parent::Record(inbox.plan().topic, inbox.place(record as usize));
        }
        Origin::Wake(wake) => wake,
    };
    let node = &cx.plan.nodes[wake.node as usize];
    Parent::Wake(match node.ports.get(wake.port as usize) {
        Some(port) if matches!(port.inlet, Inlet::Timer(_)) => format!("timer {}.{}", node.id, port.name),
        _ if wake.port == SYNC_PORT => format!("sync {}", node.id),
        _ => format!("visit {}", node.id),
    })
}

/// Notes the edges that a node has filled and its sinks have written, or with `None` the stage's inputs.
#[cold]
pub(super) fn observe(writer: Option<usize>, cx: &mut Context, edges: &Edges, sinks: &[Sink], outbox: &Outbox) {
    let Some(tracer) = &cx.tracer else { return };
    let filled: Vec<_> = match writer {
        None => (0..cx.plan.inputs.len()).collect(),
        Some(node) => cx.plan.nodes[node].outputs().collect(),
    };
    let mut sightings = Vec::new();
    for edge in filled {
        let mut parents = Vec::new();
        edges.0[edge].each(&mut |_, stamp| parents.push(tracer.parents(stamp, cx)));
        let sinks = || sinks.iter().filter(|sink| sink.plan.edge == edge);
        let mut sight = |whereabouts| sightings.push(Sighting { whereabouts, parents: parents.clone() });
        for sink in sinks() {
            let written = if sink.plan.packed { &sink.staged } else { &outbox.topics[sink.plan.topic] };
            let partitions = (written.len() - parents.len()..written.len()).map(|index| written.place(index));
            sight(Whereabouts::Topic(sink.plan.topic, partitions.collect()));
        }
        if writer.is_some() && sinks().all(|sink| sink.plan.packed) {
            let records = sinks().next().map_or_else(|| encode(edge, cx, edges), |sink| sink.staged.clone());
            sight(Whereabouts::Stream(cx.plan.streams[edge].clone(), records));
        }
    }
    cx.tracer
        .iter_mut()
        .for_each(|tracer| tracer.sightings.extend(sightings.extract_if(.., |each| !each.parents.is_empty())));
}

/// The messages of an edge that stays in memory. A value that cannot be encoded is no fault there.
fn encode(edge: usize, cx: &Context, edges: &Edges) -> Records<u32> {
    let mut records = Records::default();
    edges.0[edge].each(&mut |value, stamp| {
        let (key, headers) = cx.envelope(stamp);
        let record = Record { key, value: None, headers, timestamp: stamp.time };
        if let Err(cause) = records.push_with(cx.partition, record, |out| cx.plan.edges[edge].encode(value, out)) {
            let note = rmp_serde::to_vec(&format!("the value cannot be shown: {cause}")).unwrap_or_default();
            records.push(cx.partition, Record { value: Some(&note), ..record });
        }
    });
    records
}
