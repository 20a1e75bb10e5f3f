//! Rates, from two statuses of each copy.

use std::collections::BTreeMap;

use potok_core::plan::{Plan, Role};
use potok_runtime::status::Status;
use serde::Serialize;
use utoipa::ToSchema;

/// Committed work in a second, over the last few seconds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Rates {
    /// Messages read from topics that the pipeline does not write.
    pub read: f64,
    /// Messages written to output topics.
    pub written: f64,
    /// Messages that came after the watermark had passed them.
    pub late: f64,
    /// Dead letters.
    pub dead_letters: f64,
    /// Transactions.
    pub commits: f64,
    /// The mean time that one took, in seconds.
    pub commit_seconds: Option<f64>,
    /// Messages read, by `COMPUTATION/TOPIC`.
    pub inputs: BTreeMap<String, f64>,
    /// Messages, by stream.
    pub streams: BTreeMap<String, f64>,
    /// Messages written, by topic.
    pub sent: BTreeMap<String, f64>,
    /// By node.
    pub nodes: BTreeMap<String, NodeRates>,
}

/// One node's work in a second.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct NodeRates {
    /// Messages that it got.
    pub inputs: f64,
    /// Messages that it emitted.
    pub outputs: f64,
    /// Timers that it got.
    pub timers: f64,
    /// Seconds spent in it: 1 is one busy core.
    pub busy: f64,
}

impl Rates {
    /// Sums the differences between an earlier and a later status of each run.
    pub(super) fn between<'a>(plan: &Plan, pairs: impl Iterator<Item = (&'a Status, &'a Status)>) -> Self {
        let (mut rates, mut committing) = (Self::default(), 0.0);
        for (then, now) in pairs.filter(|(then, now)| now.at > then.at) {
            let seconds = (now.at - then.at) as f64 / 1_000.0;
            let rate = |now: u64, then: Option<u64>| now.saturating_sub(then.unwrap_or(0)) as f64 / seconds;
            for input in &now.inputs {
                let old =
                    then.inputs.iter().find(|old| (&old.computation, &old.topic) == (&input.computation, &input.topic));
                let id = format!("{}/{}", input.computation, input.topic);
                *rates.inputs.entry(id).or_default() += rate(input.messages, old.map(|old| old.messages));
                rates.late += rate(input.late, old.map(|old| old.late));
            }
            for node in &now.nodes {
                let old = then.nodes.iter().find(|old| old.node == node.node);
                let sum = rates.nodes.entry(node.node.clone()).or_default();
                sum.inputs += rate(node.inputs, old.map(|old| old.inputs));
                sum.outputs += rate(node.outputs, old.map(|old| old.outputs));
                sum.timers += rate(node.timers_fired, old.map(|old| old.timers_fired));
                sum.busy += (node.seconds - old.map_or(0.0, |old| old.seconds)).max(0.0) / seconds;
            }
            for (sums, now, then) in
                [(&mut rates.streams, &now.streams, &then.streams), (&mut rates.sent, &now.sent, &then.sent)]
            {
                for (name, count) in now {
                    *sums.entry(name.clone()).or_default() += rate(*count, then.get(name).copied());
                }
            }
            rates.dead_letters += rate(now.dead_letters.values().sum(), Some(then.dead_letters.values().sum()));
            rates.commits += rate(now.commits.count, Some(then.commits.count));
            committing += (now.commits.seconds - then.commits.seconds).max(0.0) / seconds;
        }
        rates.commit_seconds = (rates.commits > 0.0).then(|| committing / rates.commits);
        // A sum of no floats is -0.
        let sources = plan.inputs().filter(|(_, input)| input.upstream.is_none());
        rates.read = sources.filter_map(|(_, input)| rates.inputs.get(&input.id)).fold(0.0, |sum, rate| sum + rate);
        let outputs = plan.topics.iter().filter(|topic| topic.role == Role::Public);
        rates.written = outputs.filter_map(|topic| rates.sent.get(&*topic.name)).fold(0.0, |sum, rate| sum + rate);
        rates
    }
}
