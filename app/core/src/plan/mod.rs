//! The plan: a spec joined to the compiled functions, checked, and laid out as stages and topics.

mod bind;
mod derived;
mod dynamic;
mod expand;
mod form;
mod inventory;
mod layout;
mod letters;
mod node;
mod outlines;
mod placement;
mod route;
mod services;
mod stage;
mod states;
pub(crate) mod ticks;
mod topics;
mod wiring;

use std::collections::BTreeMap;
use std::sync::Arc;

use potok_config::{EventTime, FieldPath, Located, OnLostInput, Spec, SpecError, StreamSpec};
use potok_schemas::Codec;

pub use dynamic::{DynamicValues, limits_of};
pub use expand::{Wiring, expand};
pub(crate) use form::{Convert, convert};
pub use form::{Form, MapKeyType, Spelling};
pub use inventory::unclaimed;
pub use layout::Layout;
pub use letters::Target;
pub(crate) use node::{FieldPlan, Inlet, LookupPlan, OutputPlan, TimerPlan};
pub use node::{NodePlan, TablePlan};
pub use states::StatePlan;
pub use ticks::Ticks;

use crate::engine::MessageType;
use crate::joined::JOINED;
use crate::store::Content;
use crate::{Provision, Registration, Shared};

/// The index of the changelog in [`Plan::topics`].
pub const CHANGELOG: usize = 0;
/// The index of the empty topic whose partitions the group hands out.
pub const TASKS: usize = 1;
/// The index of the topic for dynamic parameters and the lifecycle.
pub const CONTROL: usize = 2;
/// The index of the topic for bad records. Unless the spec declares it, it gets only what an operator sets aside.
pub const DEAD_LETTERS: usize = 3;

/// Every input has a place in a task's commit record, which Kafka limits to 4 KiB.
pub const MOST_INPUTS: usize = 48;

/// Makes the codec of a stream that is a topic.
pub type Codecs<'a> = &'a dyn Fn(&StreamSpec) -> Result<Codec, String>;

/// Functions that are not compiled into the program.
pub type Guests<'a> = &'a [&'static Registration];

/// A pipeline that is ready to run.
#[derive(Clone)]
pub struct Plan {
    /// The spec.
    pub spec: Spec,
    /// Every topic that it uses.
    pub topics: Vec<TopicPlan>,
    /// Its stages, upstream first.
    pub stages: Vec<Arc<StagePlan>>,
    /// The copies of topics that lookups read.
    pub joins: Vec<JoinPlan>,
    /// The services, configured and not built.
    pub services: BTreeMap<String, Arc<dyn Provision>>,
}

/// A topic that the pipeline uses.
#[derive(Clone)]
pub struct TopicPlan {
    /// Its name.
    pub name: Arc<str>,
    /// What it is for.
    pub role: Role,
    /// The stream, if the spec declares it.
    pub stream: Option<String>,
    /// Its partitions, if it has to be created and the spec says.
    pub partitions: Option<u32>,
    /// Its values' codec.
    pub codec: Codec,
    /// Whether the pipeline writes it.
    pub written: bool,
}

impl TopicPlan {
    /// What its records are to a task's store, if it holds the task's state.
    pub fn state(&self) -> Option<Content> {
        match &self.role {
            Role::Changelog => Some(Content::Entries(None)),
            Role::External { table, .. } => Some(Content::Plain(table.clone())),
            _ => None,
        }
    }
}

/// What a topic is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// See [`CHANGELOG`].
    Changelog,
    /// See [`TASKS`].
    Tasks,
    /// See [`CONTROL`].
    Control,
    /// See [`DEAD_LETTERS`].
    DeadLetters,
    /// An input or an output.
    Public,
    /// A compacted topic that a lookup reads.
    Joined,
    /// A state's own topic.
    External {
        /// The stage that has the state.
        stage: usize,
        /// The state's table.
        table: String,
    },
    /// Packs between two stages.
    Repartition {
        /// The stage that reads them.
        stage: usize,
    },
}

/// Computations that run as one, because messages pass between them in memory.
pub struct StagePlan {
    /// Its place in [`Plan::stages`].
    pub index: usize,
    /// The computations' names, upstream first.
    pub computations: Vec<String>,
    /// The topics that it reads. Input `i` fills edge `i`.
    pub inputs: Vec<Arc<InputPlan>>,
    /// Its nodes, in the order in which they run.
    pub nodes: Vec<NodePlan>,
    /// The partitions that the spec asks for.
    pub partitions: Option<Located<u32>>,
    /// If it makes use of time, a number that it shares with the stages that its watermarks can meet.
    pub time_group: Option<usize>,
    /// The stream of each edge.
    pub streams: Vec<String>,
    pub(crate) edges: Vec<MessageType>,
    pub(crate) sinks: Vec<Arc<SinkPlan>>,
    pub(crate) keying: Keying,
    /// Whether its packs carry message ids.
    pub(crate) carries_ids: bool,
    /// Whether it can have work without input.
    pub(crate) has_upkeep: bool,
}

impl StagePlan {
    /// Whether it writes a repartition topic.
    pub fn repartitions(&self) -> bool {
        self.sinks.iter().any(|sink| sink.packed)
    }

    /// Whether a key has to stay in its partition.
    pub fn has_keyed_state(&self) -> bool {
        self.keying == Keying::Key && self.nodes.iter().any(|node| node.tables().next().is_some())
    }
}

/// What a stage's state is kept by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keying {
    None,
    Key,
    Partition,
}

/// A topic, as one computation reads it.
pub struct InputPlan {
    /// The name of its progress: `computation/topic`.
    pub id: String,
    /// The index of the topic.
    pub topic: usize,
    /// Its name.
    pub topic_name: Arc<str>,
    /// The stage that writes the topic, if one does.
    pub upstream: Option<usize>,
    /// Where its watermark comes from.
    pub timing: Timing,
    /// What to do if unread records are gone.
    pub on_lost: OnLostInput,
    /// How far out of order its event times may be, in milliseconds.
    pub disorder: i64,
    /// What the engine fills it with, if its topic only stands for that.
    pub ticks: Option<Ticks>,
    pub(crate) computation: String,
    pub(crate) codec: Codec,
    pub(crate) event_time: EventTime,
    pub(crate) max_ahead: i64,
}

/// Where an input's watermark comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// Its records' event times.
    Records,
    /// The times that a source function gives its outputs.
    Assigned,
    /// The packs of a repartition topic.
    Packs,
}

/// A stream's watermark in terms of its stage's inputs: the least of each listed input's watermark minus its delay.
pub(crate) type Lag = Vec<(usize, i64)>;

pub(crate) fn longest_delay(lag: &Lag) -> i64 {
    lag.iter().map(|(_, delay)| *delay).max().unwrap_or(0)
}

/// An edge that is written to a topic.
pub(crate) struct SinkPlan {
    pub(crate) stream: String,
    pub(crate) edge: usize,
    /// The node that fills the edge; `None` for an input.
    pub(crate) writer: Option<usize>,
    pub(crate) topic: usize,
    pub(crate) codec: Codec,
    pub(crate) key: Option<FieldPath>,
    pub(crate) id_header: Option<String>,
    /// The parent's headers that would be wrong on the output.
    pub(crate) dropped_headers: Vec<String>,
    pub(crate) packed: bool,
    pub(crate) watermark: Lag,
}

/// A local copy of a topic, or of one table of the changelog.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JoinPlan {
    /// The index of the topic.
    pub topic: usize,
    /// The table, if the topic is the changelog.
    pub table: Option<String>,
    /// The stage whose state it is, if it is state.
    pub owner: Option<usize>,
    /// Whether it has every partition, or only the task's own.
    pub replicated: bool,
    /// The stages that read it.
    pub readers: Vec<usize>,
}

impl JoinPlan {
    /// What its topic's records are to its store.
    pub fn content(&self) -> Content {
        self.table.clone().map_or_else(|| Content::Plain(JOINED.to_owned()), |table| Content::Entries(Some(table)))
    }
}

impl Plan {
    /// Checks a spec against the registered functions and services. Services that are `given` need not be declared.
    pub fn new(spec: Spec, codecs: Codecs<'_>, given: &BTreeMap<String, Shared>) -> Result<Self, SpecError> {
        Self::with_guests(spec, codecs, given, &[])
    }

    /// The same, with a companion's functions too.
    pub fn with_guests(
        mut spec: Spec,
        codecs: Codecs<'_>,
        given: &BTreeMap<String, Shared>,
        guests: Guests<'_>,
    ) -> Result<Self, SpecError> {
        let services = services::configure(&spec)?;
        expand(&mut spec, guests)?;
        ticks::add_streams(&mut spec);
        derived::add_schemas(&mut spec, guests)?;
        let graph = wiring::Graph::new(&spec, guests)?;
        graph.nodes.iter().try_for_each(|node| node.check_services(&spec, given))?;
        let mut topics = topics::Topics::new(&spec, codecs)?;
        outlines::check(&spec, &graph, &topics)?;
        let (stages, joins) = stage::build(&spec, &graph, &mut topics)?;
        if stages.iter().map(|stage| stage.inputs.len()).sum::<usize>() > MOST_INPUTS {
            let place = spec.computations.keys().last().map(|name| name.place).unwrap_or_default();
            let message =
                format!("the computations read more than {MOST_INPUTS} topics in all, repartition topics included");
            return Err(spec.error(place, message, "join computations into graphs, or split the pipeline"));
        }
        let (topics, stages) = (topics.into_plans(), stages.into_iter().map(Arc::new).collect());
        let plan = Self { spec, topics, stages, joins, services };
        plan.check_instances().map(|()| plan)
    }

    /// Every node.
    pub fn nodes(&self) -> impl Iterator<Item = &NodePlan> {
        self.stages.iter().flat_map(|stage| &stage.nodes)
    }

    /// Every input, with its stage.
    pub fn inputs(&self) -> impl Iterator<Item = (&StagePlan, &InputPlan)> {
        self.stages.iter().flat_map(|stage| stage.inputs.iter().map(move |input| (&**stage, &**input)))
    }

    /// How many inputs before this one read the same topic.
    pub fn earlier_readers(&self, input: &InputPlan) -> usize {
        self.inputs().take_while(|(_, each)| each.id != input.id).filter(|(_, each)| each.topic == input.topic).count()
    }

    /// The shortest period of a pass over the store, in milliseconds. A pass finds only what a checkpoint has saved.
    pub fn shortest_pass(&self) -> Option<i64> {
        let sweeps = self.nodes().flat_map(NodePlan::tables).filter_map(|table| table.sweep_every());
        self.nodes().filter_map(|node| node.visit_every).chain(sweeps).min()
    }

    /// Whether the passing of time alone can make work.
    pub fn watches_clock(&self) -> bool {
        let wall_timer =
            |node: &NodePlan| node.timers().any(|(_, timer)| timer.clock == potok_config::Clock::WallClock);
        let ticks = self.inputs().any(|(_, input)| input.ticks.is_some());
        ticks || self.shortest_pass().is_some() || self.nodes().any(wall_timer)
    }
}
