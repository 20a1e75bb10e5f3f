//! The way of a sampled message through a stage, from which spans are made.
//!
//! A sampled input gets headers of its own, whose `traceparent` names the stage's span. Outputs inherit them as they
//! inherit any, so nothing else in the engine knows of traces.

use std::sync::Arc;

use super::{Context, Edges, Extra, Inbox, Stamp};
use crate::fields::Settle;
use crate::format::traceparent::TraceParent;
use crate::plan::StagePlan;
use crate::system::Instant;

/// Chooses the messages to trace, and takes their journeys.
pub trait Tracing: Send + Sync {
    /// Whether a message without a `traceparent` can begin a trace.
    fn begins_traces(&self) -> bool;

    /// Decides on a message. It is `inner` if the pipeline itself wrote it.
    fn sample(&self, parent: Option<TraceParent>, inner: bool) -> Sample;

    /// Takes the journeys of an epoch that is committed. It must not wait.
    fn record(&self, stage: &StagePlan, journeys: &[Journey]);
}

/// What to do with a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sample {
    /// Trace it as this span.
    Trace(TraceParent),
    /// Leave it as it is.
    Pass,
    /// Leave it, and those of its input that follow it in the batch.
    Enough,
}

/// What a stage did with one message.
#[derive(Debug, Clone)]
pub struct Journey {
    /// The stage's span.
    pub span: TraceParent,
    /// The span that the message named.
    pub parent: Option<u64>,
    /// The index of the stage's input.
    pub input: usize,
    /// The record's partition.
    pub partition: u32,
    /// Its offset.
    pub offset: i64,
    /// When its batch began.
    pub began: Instant,
    /// When that ended.
    pub ended: Instant,
    /// The messages in that batch.
    pub batch: usize,
    /// Each node that got the message or a descendant, with the start and the end of its turn at the batch.
    pub nodes: Vec<(usize, Instant, Instant)>,
    /// Each topic that descendants went to, and how many.
    pub sends: Vec<(usize, u64)>,
    /// The node that made a dead letter of it.
    pub rejected_by: Option<String>,
}

/// A stage's journeys that are not yet committed.
pub(super) struct Journeys {
    tracing: Arc<dyn Tracing>,
    /// First those of the closed epoch, then those of the kept batches, then those of the running one.
    all: Vec<Journey>,
    closed: usize,
    kept: usize,
    /// The index of each input's journey; empty if the batch has none.
    of_origin: Vec<Option<usize>>,
}

impl Journeys {
    pub(super) fn new(tracing: Arc<dyn Tracing>) -> Self {
        Self { tracing, all: Vec::new(), closed: 0, kept: 0, of_origin: Vec::new() }
    }

    /// Begins a record's journey if it is sampled.
    fn sample(&mut self, cx: &Context, input: usize, record: usize) -> Sample {
        let inbox: &Inbox = &cx.inboxes[input];
        let inner = inbox.plan().upstream.is_some();
        let parent = inbox.original(record).headers.get(TraceParent::HEADER).and_then(TraceParent::parse);
        if parent.is_none() && (inner || !self.tracing.begins_traces()) {
            return Sample::Pass;
        }
        let sample = self.tracing.sample(parent, inner);
        if let Sample::Trace(span) = sample {
            let now = Instant::now();
            self.all.push(Journey {
                span,
                parent: parent.map(|parent| parent.span),
                input,
                partition: inbox.partition(cx.partition),
                offset: inbox.place(record).offset,
                began: now,
                ended: now,
                batch: cx.inputs.max(1),
                nodes: Vec::new(),
                sends: Vec::new(),
                rejected_by: None,
            });
        }
        sample
    }

    pub(super) fn begin_batch(&mut self, cx: &mut Context, stamps: &mut [Vec<Stamp>]) {
        self.of_origin.clear();
        for (input, stamps) in stamps.iter_mut().enumerate() {
            for (stamp, record) in stamps.iter_mut().zip(cx.inboxes[input].cursor..) {
                let span = match self.sample(cx, input, record) {
                    Sample::Trace(span) => span.to_string(),
                    Sample::Pass => continue,
                    Sample::Enough => break,
                };
                let (mut headers, before) = (Vec::new(), cx.inboxes[input].record(record).headers);
                before.replace_into(TraceParent::HEADER, Some(span.as_bytes()), &mut headers);
                stamp.extra = cx.adopt_extras(&mut vec![Extra { headers: Some(headers), ..Extra::default() }]);
                self.of_origin.resize(cx.inputs, None);
                self.of_origin[stamp.origin as usize] = Some(self.all.len() - 1);
            }
        }
    }

    /// Calls `note` for each message on an edge that stems from a sampled input.
    fn follow(&mut self, edges: &Edges, edge: usize, mut note: impl FnMut(&mut Journey)) {
        if !self.of_origin.is_empty() {
            edges.0[edge].each(&mut |_, stamp| {
                if let Some(Some(journey)) = self.of_origin.get(stamp.origin as usize) {
                    note(&mut self.all[*journey]);
                }
            });
        }
    }

    pub(super) fn enter_node(&mut self, cx: &Context, edges: &Edges, now: Instant) {
        for edge in cx.node().ports.iter().filter_map(|port| port.edge()) {
            self.follow(edges, edge, |journey| {
                if journey.nodes.last().is_none_or(|(node, ..)| *node != cx.node) {
                    journey.nodes.push((cx.node, now, now));
                }
            });
        }
    }

    pub(super) fn leave_node(&mut self, cx: &Context, now: Instant) {
        let turns = self.all[self.kept..].iter_mut().filter_map(|journey| journey.nodes.last_mut());
        turns.filter(|(node, ..)| *node == cx.node).for_each(|(.., ended)| *ended = now);
    }

    pub(super) fn note_sends(&mut self, writer: Option<usize>, cx: &Context, edges: &Edges) {
        for sink in cx.plan.sinks.iter().filter(|sink| sink.writer == writer) {
            self.follow(edges, sink.edge, |journey| match journey.sends.last_mut() {
                Some((topic, count)) if *topic == sink.topic => *count += 1,
                _ => journey.sends.push((sink.topic, 1)),
            });
        }
    }

    /// Notes that an input's next record has become a dead letter. No batch is running.
    pub(super) fn reject(&mut self, cx: &Context, input: usize, node: &str) {
        if let Sample::Trace(_) = self.sample(cx, input, cx.inboxes[input].cursor) {
            self.all[self.kept].rejected_by = Some(node.to_owned());
            self.kept += 1;
        }
    }

    pub(super) fn close_epoch(&mut self) {
        self.closed = self.kept;
    }

    pub(super) fn settle(&mut self, how: Settle, stage: &StagePlan) {
        match how {
            Settle::KeepBatch if self.kept < self.all.len() => {
                let now = Instant::now();
                self.all[self.kept..].iter_mut().for_each(|journey| journey.ended = now);
                self.kept = self.all.len();
            }
            Settle::Confirm if self.closed > 0 => {
                self.tracing.record(stage, &self.all[..self.closed]);
                self.all.drain(..self.closed);
                (self.kept, self.closed) = (self.kept - self.closed, 0);
            }
            Settle::KeepBatch | Settle::Confirm => {}
            Settle::UndoBatch => self.all.truncate(self.kept),
            Settle::UndoEpochs => (self.all, self.kept, self.closed) = (Vec::new(), 0, 0),
        }
    }
}
