//! What each field of a node is bound to.

use std::sync::Arc;

use potok_config::{Clock, Located, LookupSource, Mode, SpecError, StateSpec, suggest};
use xxhash_rust::xxh3::xxh3_64;

use super::Builder;
use super::time::Ports;
use crate::FieldKind;
use crate::engine::MessageType;
use crate::format::entry::TableKind;
use crate::joined::JOINED;
use crate::plan::bind::{Bound, Link};
use crate::plan::route::Route;
use crate::plan::{CHANGELOG, FieldPlan, JoinPlan, LookupPlan, OutputPlan, Role, TablePlan};

impl<'b, 'a> Builder<'b, 'a> {
    pub(super) fn field(
        &mut self,
        node: &Bound<'a>,
        field: usize,
        ports: &Ports<'_, '_>,
        written: Option<(&Link, usize)>,
    ) -> Result<FieldPlan, SpecError> {
        let (name, kind) = node.fields[field];
        let settings = node.spec.state.get(name);
        let table = |kind: TableKind| TablePlan {
            name: kind.table(&node.id, name),
            label: format!("{} `{}.{name}`", kind.describe(), node.id),
            ttl: settings
                .filter(|_| kind != TableKind::Bounds)
                .and_then(|state| Some((state.clock, state.ttl.as_ref()?.millis()))),
            external: None,
        };
        let state = |kinds: &[TableKind]| FieldPlan::State(kinds.iter().map(|kind| Arc::new(table(*kind))).collect());
        Ok(match (kind, settings.and_then(|state| state.stream.as_ref())) {
            (FieldKind::Value(message), Some(stream)) => {
                FieldPlan::State(vec![Arc::new(self.external(node, stream, message, table(TableKind::External))?)])
            }
            (_, Some(stream)) => {
                return Err(self.spec.error(
                    stream.place,
                    "only value state can be kept in a topic of its own",
                    "use `State`, or remove `stream`",
                ));
            }
            (FieldKind::Value(_), _) => state(&[TableKind::Value]),
            (FieldKind::Map(..), _) => state(&[TableKind::Map]),
            (FieldKind::List(_), _) => state(&[TableKind::List, TableKind::Bounds]),
            (FieldKind::Timer, _) => FieldPlan::Timer {
                table: Arc::new(table(TableKind::Timer)),
                forbidden: ports.timer_forbids(name),
                loops: ports.timer_descendants(name),
            },
            (FieldKind::Output(_), _) => FieldPlan::Output(self.output(node, ports.output_forbids(field), written)),
            (FieldKind::Lookup(message), _) => self.lookup(node, name, message)?,
            (FieldKind::Service(..), _) => FieldPlan::Service(node.service(name).value),
            (
                FieldKind::Params(_)
                | FieldKind::Dynamic(_)
                | FieldKind::Execution(_)
                | FieldKind::Outputs(_)
                | FieldKind::Metric
                | FieldKind::Plain,
                _,
            ) => FieldPlan::Plain,
        })
    }

    fn output(&self, node: &Bound<'a>, forbidden: u32, written: Option<(&Link, usize)>) -> OutputPlan {
        let Some((link, edge)) = written else {
            return OutputPlan { edge: None, salt: 0, forbidden, keeps_key: false, assigns_time: false };
        };
        let inside =
            self.graph.readers(&link.stream).any(|(reader, _)| reader.computation.value == node.computation.value);
        let fused = self.feeds.iter().any(|feed| feed.route == Route::Fused && feed.names().1 == link.stream.value);
        let (salt, assigns_time) = (xxh3_64(link.stream.as_bytes()), self.assigned(link).is_some());
        OutputPlan { edge: Some(edge), salt, forbidden, keeps_key: inside || fused, assigns_time }
    }

    fn external(
        &mut self,
        node: &Bound<'a>,
        stream: &Located<String>,
        message: MessageType,
        table: TablePlan,
    ) -> Result<TablePlan, SpecError> {
        let topic = self.topics.of(stream)?;
        if node.within.mode.value == Mode::OrderedSource || self.graph.readers(stream).next().is_some() {
            let message = format!(
                "external state has one record for each key, and its own pipeline reads it with a lookup; `{stream}` cannot hold it"
            );
            return Err(self.spec.error(
                stream.place,
                message,
                "use a stream that is no node's input, in mode `transform` or `swift`",
            ));
        }
        self.check_external_keys(stream)?;
        self.topics.check(topic, stream, message.name, message.check_writing)?;
        self.topics.check(topic, stream, message.name, message.check_reading)?;
        let plan = &mut self.topics.plans[topic];
        plan.role = Role::External { stage: self.stage_of[node.computation.as_str()], table: table.name.clone() };
        plan.written = true;
        Ok(TablePlan { external: Some((topic, plan.codec.clone())), ..table })
    }

    fn lookup(&mut self, node: &Bound<'a>, name: &str, message: MessageType) -> Result<FieldPlan, SpecError> {
        let settings = node.spec.lookups.get(name).expect("each lookup has its settings");
        let (place, replicated) = (settings.source.place, settings.replicated);
        let mut join = JoinPlan { topic: CHANGELOG, table: None, owner: None, replicated, readers: Vec::new() };
        let label = format!("lookup `{}.{name}`", node.id);
        let mut plan = LookupPlan { table: JOINED.to_owned(), label, codec: None, clock: Clock::WallClock, replicated };
        let stream = match &settings.source.value {
            LookupSource::Stream(stream) => {
                let mut states = self.graph.nodes.iter().flat_map(|node| node.spec.state.values());
                let state = states.find(|state| state.stream.as_ref().is_some_and(|own| own.value == *stream));
                plan.clock = expiry_clock(state);
                Some(Located::new(stream.clone(), place))
            }
            LookupSource::State(state) => {
                let (owner, field) = self.state_named(&Located::new(state.clone(), place), message)?;
                let state = owner.spec.state.get(field);
                join.owner = Some(self.stage_of[owner.computation.as_str()]);
                plan.clock = expiry_clock(state);
                let stream = state.and_then(|state| state.stream.clone());
                join.table = stream.is_none().then(|| TableKind::Value.table(&owner.id, field));
                stream
            }
        };
        if !replicated {
            self.check_meeting(node, &plan.label, place, stream.as_ref())?;
        }
        if let Some(stream) = stream {
            join.topic = self.topics.of(&stream)?;
            self.topics.check(join.topic, &stream, message.name, message.check_reading)?;
            let topic = &mut self.topics.plans[join.topic];
            plan.codec = Some(topic.codec.clone());
            if topic.role == Role::Public {
                topic.role = Role::Joined;
            }
        }
        plan.table = join.table.clone().unwrap_or(plan.table);
        let same =
            |other: &JoinPlan| (other.topic, &other.table, other.replicated) == (join.topic, &join.table, replicated);
        let index = self.joins.iter().position(same).unwrap_or_else(|| {
            self.joins.push(join.clone());
            self.joins.len() - 1
        });
        self.joins[index].readers.push(self.stage_of[node.computation.as_str()]);
        Ok(FieldPlan::Lookup(index, plan))
    }

    /// The node and field of the value state `computation[.node].field`.
    fn state_named(
        &self,
        name: &Located<String>,
        wanted: MessageType,
    ) -> Result<(&'b Bound<'a>, &'static str), SpecError> {
        let states = self.graph.nodes.iter().flat_map(|node| {
            node.fields.iter().filter_map(move |(field, kind)| match kind {
                FieldKind::Value(message) => Some((format!("{}.{field}", node.id), node, *field, *message)),
                _ => None,
            })
        });
        let states: Vec<_> = states.collect();
        match states.iter().find(|(id, ..)| *id == name.value) {
            Some((_, node, field, message)) if message.meets(&wanted) => Ok((node, field)),
            Some((.., message)) => {
                let cause = format!("state `{name}` is a `{}`, and the lookup is of `{}`", message.name, wanted.name);
                Err(self.spec.error(name.place, cause, "use the state's type in the lookup"))
            }
            None => Err(self.spec.error(
                name.place,
                format!("there is no value state `{name}`"),
                suggest(name, states.iter().map(|(id, ..)| id.as_str())),
            )),
        }
    }
}

/// The clock by which a state's entries expire.
fn expiry_clock(state: Option<&StateSpec>) -> Clock {
    state.filter(|state| state.ttl.is_some()).map_or(Clock::WallClock, |state| state.clock)
}
