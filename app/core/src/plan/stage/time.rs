//! What depends on what, and so which watermarks each timer and output follows.

use std::collections::BTreeMap;

use potok_config::{Clock, Located, Mode, Spec, TimerSpec};

use crate::PortKind;
use crate::api::at::MERGED;
use crate::plan::bind::Bound;
use crate::plan::node::{FieldPlan, Inlet, PortPlan, TimerPlan};
use crate::plan::topics::Topics;
use crate::plan::{Lag, StagePlan, Timing, longest_delay};

/// A node's ports. A set of them is a word with a bit for each.
pub(super) struct Ports<'b, 'a> {
    node: &'b Bound<'a>,
    /// The edge and watermark of each port that reads a stream.
    streams: BTreeMap<usize, (usize, Lag)>,
}

/// The least of several watermarks.
fn least(parts: impl Iterator<Item = (usize, i64)>) -> Lag {
    let mut delays = BTreeMap::new();
    for (input, delay) in parts {
        delays.entry(input).and_modify(|longest: &mut i64| *longest = delay.max(*longest)).or_insert(delay);
    }
    delays.into_iter().collect()
}

impl<'b, 'a> Ports<'b, 'a> {
    pub(super) fn new(node: &'b Bound<'a>, edges: Vec<(usize, usize)>, watermarks: &[Lag]) -> Self {
        Self { node, streams: edges.into_iter().map(|(port, edge)| (port, (edge, watermarks[edge].clone()))).collect() }
    }

    pub(super) fn plans(&self) -> Vec<PortPlan> {
        let plan = |(port, &(name, kind)): (usize, &(&'static str, PortKind))| {
            let inlet = match kind {
                PortKind::Stream(_) => {
                    Inlet::Stream { edge: self.streams[&port].0, last: false, watermark: self.streams[&port].1.clone() }
                }
                PortKind::Timer => Inlet::Timer(self.timer(name)),
                PortKind::Visit => Inlet::Visit,
            };
            PortPlan { name, inlet }
        };
        self.node.ports.iter().enumerate().map(plan).collect()
    }

    pub(super) fn watermark(&self) -> Lag {
        least(self.streams.values().flat_map(|(_, watermark)| watermark.iter().copied()))
    }

    fn timer_spec(&self, name: &str) -> TimerSpec {
        self.node.spec.timers.get(name).cloned().unwrap_or_default()
    }

    fn timer(&self, name: &str) -> TimerPlan {
        let TimerSpec { clock, watch, .. } = self.timer_spec(name);
        let watched = self.streams.iter().filter_map(|(port, (_, watermark))| {
            let delay = if watch.is_empty() { 0 } else { watch.get(self.node.ports[*port].0)?.millis() };
            Some((watermark, delay))
        });
        // Only event time waits for the timers upstream.
        let delayed = |(watermark, delay): (&Lag, i64)| {
            let upstream = move |theirs: i64| if clock == Clock::EventTime { theirs } else { 0 };
            watermark.clone().into_iter().map(move |(input, theirs)| (input, upstream(theirs) + delay))
        };
        let watches = least(watched.flat_map(delayed));
        TimerPlan {
            field: self
                .node
                .fields
                .iter()
                .position(|(field, _)| *field == name)
                .expect("each timer port has its field"),
            clock,
            delay: longest_delay(&watches),
            watches,
        }
    }

    fn set(&self, wanted: impl Fn(&str, &PortKind) -> bool) -> u32 {
        self.node
            .ports
            .iter()
            .enumerate()
            .filter(|(_, (name, kind))| wanted(name, kind))
            .map(|(port, _)| 1 << port)
            .sum()
    }

    fn named(&self, names: &[Located<String>]) -> u32 {
        self.set(|port, _| names.iter().any(|name| name.value == port))
    }

    /// The ports that may set a timer: by default all but the other timers.
    fn timer_parents(&self, name: &str) -> u32 {
        let given = self.timer_spec(name).depends_on.map(|names| self.named(&names));
        given.unwrap_or_else(|| self.set(|port, kind| port == name || !matches!(kind, PortKind::Timer)))
    }

    fn output_parents(&self, field: usize) -> u32 {
        let given = self.node.spec.outputs.get(self.node.fields[field].0).and_then(|output| output.depends_on.as_ref());
        let swift = self.node.within.mode.value == Mode::Swift;
        given.map_or_else(
            || self.set(|_, kind| !swift || matches!(kind, PortKind::Stream(_))),
            |names| self.named(names),
        )
    }

    pub(super) fn timer_forbids(&self, name: &str) -> u32 {
        self.set(|_, _| true) & !self.timer_parents(name)
    }

    /// This timer, and those that it can set, directly or through others.
    pub(super) fn timer_descendants(&self, name: &str) -> u32 {
        let mut found = self.set(|port, _| port == name);
        loop {
            let set = self.set(|port, kind| matches!(kind, PortKind::Timer) && self.timer_parents(port) & found != 0);
            if set & !found == 0 {
                return found;
            }
            found |= set;
        }
    }

    pub(super) fn output_forbids(&self, field: usize) -> u32 {
        let merges = self.node.spec.outputs.get(self.node.fields[field].0).is_some_and(|output| output.merge);
        let single = self.node.within.mode.value == Mode::Swift && !merges;
        (self.set(|_, _| true) & !self.output_parents(field)) | if single { MERGED } else { 0 }
    }

    /// No later message of the output can have an earlier event time than this, unless it is late.
    pub(super) fn output_watermark(&self, field: usize) -> Lag {
        let (mut parts, mut left, mut seen) = (Vec::new(), self.output_parents(field), 0);
        while left != 0 {
            let port = left.trailing_zeros() as usize;
            seen |= 1 << port;
            match self.node.ports[port] {
                (_, PortKind::Stream(_)) => parts.extend(&self.streams[&port].1),
                (name, PortKind::Timer) if self.timer_spec(name).clock == Clock::EventTime => {
                    parts.extend(self.timer(name).watches);
                    left |= self.timer_parents(name);
                }
                _ => parts.extend(self.watermark()),
            }
            left &= !seen;
        }
        if parts.is_empty() { self.watermark() } else { least(parts.into_iter()) }
    }
}

/// Switches watermarks and carried ids on for each group of stages that packs connect, if one of them has use for them.
pub(super) fn spread(spec: &Spec, topics: &Topics<'_>, stages: &mut [StagePlan]) {
    let mut groups: Vec<_> = (0..stages.len()).collect();
    for stage in &*stages {
        for upstream in
            stage.inputs.iter().filter(|input| input.timing == Timing::Packs).filter_map(|input| input.upstream)
        {
            let (from, to) = (groups[stage.index], groups[upstream]);
            groups.iter_mut().filter(|group| **group == from).for_each(|group| *group = to);
        }
    }
    let uses_time = |stage: &StagePlan| {
        let streams =
            stage.inputs.iter().filter_map(|input| spec.streams.get(topics.plans[input.topic].stream.as_ref()?));
        streams.into_iter().any(|stream| stream.event_time.is_some() || stream.disorder.is_some())
            || stage.nodes.iter().any(|node| {
                !node.assigners.is_empty()
                    || node.timers().any(|(_, timer)| timer.clock != Clock::WallClock)
                    || node.tables().any(|table| matches!(table.ttl, Some((Clock::EventTime, _))))
                    || node.fields.iter().any(
                        |(_, field)| matches!(field, FieldPlan::Lookup(_, lookup) if lookup.clock == Clock::EventTime),
                    )
            })
    };
    let uses_ids = |stage: &StagePlan| {
        stage.sinks.iter().any(|sink| sink.id_header.is_some())
            || stage.nodes.iter().any(|node| node.function.sync || node.function.reads_ids)
    };
    let those = |uses: &dyn Fn(&StagePlan) -> bool| -> Vec<_> {
        stages.iter().filter(|stage| uses(stage)).map(|stage| groups[stage.index]).collect()
    };
    let (timed, identified) = (those(&uses_time), those(&uses_ids));
    for (stage, group) in stages.iter_mut().zip(&groups) {
        stage.time_group = timed.contains(group).then_some(*group);
        stage.has_upkeep |= stage.time_group.is_some();
        stage.carries_ids = identified.contains(group);
    }
}
