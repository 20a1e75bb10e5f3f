//! A node's plan: what each of its inputs and fields is bound to.

use std::sync::Arc;

use potok_config::{Clock, EventTime, Settings};
use potok_schemas::Codec;

use super::Lag;
use crate::Registration;

/// A function in a stage.
pub struct NodePlan {
    /// `computation`, or in a graph `computation.node`.
    pub id: String,
    /// The function.
    pub function: &'static Registration,
    pub(crate) computation: String,
    pub(crate) name: String,
    pub(crate) ports: Vec<PortPlan>,
    pub(crate) fields: Vec<(&'static str, FieldPlan)>,
    pub(crate) assigners: Vec<Assigner>,
    pub(crate) params: Settings,
    pub(crate) dynamic: Settings,
    pub(crate) visit_every: Option<i64>,
    /// Whether each message needs a key.
    pub(crate) keyed: bool,
    pub(crate) watermark: Lag,
}

impl NodePlan {
    /// The computation that it is part of.
    pub fn computation(&self) -> &str {
        &self.computation
    }

    /// What the spec calls its function.
    pub fn function_name(&self) -> &'static str {
        self.function.name
    }

    /// The edges of its stage that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.ports.iter().filter_map(PortPlan::edge)
    }

    /// Each lookup's field, with the index of its join.
    pub fn lookups(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.fields.iter().filter_map(
            |(name, field)| if let FieldPlan::Lookup(join, _) = field { Some((*name, *join)) } else { None },
        )
    }

    /// The edges of its stage that it writes.
    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.fields
            .iter()
            .filter_map(|(_, field)| if let FieldPlan::Output(output) = field { output.edge } else { None })
    }

    /// Each timer with its port.
    #[inline]
    pub(crate) fn timers(&self) -> impl Iterator<Item = (u32, &TimerPlan)> {
        (0..).zip(&self.ports).filter_map(|(port, plan)| match &plan.inlet {
            Inlet::Timer(timer) => Some((port, timer)),
            _ => None,
        })
    }

    /// Whether it has timers or a visitor.
    pub(crate) fn wakes(&self) -> bool {
        self.ports.iter().any(|port| port.edge().is_none())
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = &Arc<TablePlan>> {
        self.fields.iter().flat_map(|(_, field)| match field {
            FieldPlan::State(tables) => &tables[..],
            FieldPlan::Timer { table, .. } => std::slice::from_ref(table),
            _ => &[],
        })
    }

    pub(crate) fn uses_services(&self) -> bool {
        self.fields.iter().any(|(_, field)| matches!(field, FieldPlan::Service(_)))
    }
}

/// One variant of a function's input.
pub(crate) struct PortPlan {
    pub(crate) name: &'static str,
    pub(crate) inlet: Inlet,
}

impl PortPlan {
    pub(crate) fn edge(&self) -> Option<usize> {
        match self.inlet {
            Inlet::Stream { edge, .. } => Some(edge),
            Inlet::Timer(_) | Inlet::Visit => None,
        }
    }
}

pub(crate) enum Inlet {
    /// `last` says that no later port reads the edge.
    Stream {
        edge: usize,
        last: bool,
        watermark: Lag,
    },
    Timer(TimerPlan),
    Visit,
}

pub(crate) struct TimerPlan {
    pub(crate) field: usize,
    pub(crate) clock: Clock,
    pub(crate) watches: Lag,
    /// The longest delay in `watches`.
    pub(crate) delay: i64,
}

pub(crate) enum FieldPlan {
    /// A value or a map has one table; a list has its items' and its bounds'.
    State(Vec<Arc<TablePlan>>),
    /// `forbidden` has a bit for each port that may not set it, and `loops` for each timer that it can lead to.
    Timer {
        table: Arc<TablePlan>,
        forbidden: u32,
        loops: u32,
    },
    Output(OutputPlan),
    /// With the index of its join.
    Lookup(usize, LookupPlan),
    Service(String),
    Plain,
}

/// Where a field's entries are kept.
pub struct TablePlan {
    pub(crate) name: String,
    /// What messages call it.
    pub(crate) label: String,
    /// In milliseconds.
    pub(crate) ttl: Option<(Clock, i64)>,
    /// The topic and codec of external state.
    pub(crate) external: Option<(usize, Codec)>,
}

impl TablePlan {
    /// How often expired entries are looked for, in milliseconds.
    pub(crate) fn sweep_every(&self) -> Option<i64> {
        self.ttl.map(|(_, ttl)| (ttl / 2).clamp(1_000, 600_000))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OutputPlan {
    /// `None` discards.
    pub(crate) edge: Option<usize>,
    /// A hash of the stream's name, for message ids.
    pub(crate) salt: u64,
    /// The bits of a turn's `parents` that may not be set.
    pub(crate) forbidden: u32,
    /// Whether a node reads the edge.
    pub(crate) keeps_key: bool,
    /// Whether its messages move a watermark.
    pub(crate) assigns_time: bool,
}

#[derive(Clone)]
pub(crate) struct LookupPlan {
    pub(crate) table: String,
    pub(crate) label: String,
    /// A topic's codec; `None` for state in the changelog.
    pub(crate) codec: Option<Codec>,
    /// The clock that its entries expire by.
    pub(crate) clock: Clock,
    pub(crate) replicated: bool,
}

/// A source's output whose event times make the watermark of the source's input.
pub(crate) struct Assigner {
    pub(crate) edge: usize,
    pub(crate) input: usize,
    pub(crate) event_time: EventTime,
}
