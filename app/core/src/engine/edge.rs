//! Edges: the typed values of one stream, for one batch. Each dynamic call here moves a whole batch.

use std::any::{Any, TypeId, type_name};
use std::collections::VecDeque;

use potok_config::{EventTime, FieldPath, TimeUnit};
use potok_schemas::{Codec, CodecError, Value};

use super::inbox::Inbox;
use super::outbox::Outbox;
use super::sink::Sink;
use super::{Context, Shape, Stamp};
use crate::plan::{Convert, convert};
use crate::{Error, Message, Result};

/// A message's Rust type, and what the planner and the engine can do with it.
#[derive(Clone, Copy)]
pub struct MessageType {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// Only a type that can meet others has one.
    pub(crate) shape: Option<Shape>,
    pub(crate) check_reading: fn(&Codec) -> Result<(), String>,
    pub(crate) check_writing: fn(&Codec) -> Result<(), String>,
    pub(super) check_field: fn(&FieldPath) -> Result<(), String>,
    pub(super) derive_schema: fn() -> Result<String, String>,
    pub(crate) time_unit: fn(&Codec, &FieldPath) -> Result<Option<TimeUnit>, String>,
    pub(crate) convert: Convert,
    pub(super) to_value: fn(&dyn Any) -> Result<Option<Value>, CodecError>,
    new_edge: fn() -> Box<dyn AnyEdge>,
    encode: fn(&dyn Any, &mut Vec<u8>) -> Result<bool, CodecError>,
}

impl MessageType {
    /// That of a Rust type.
    pub fn of<T: Message>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            shape: None,
            check_reading: Codec::check_reading::<T>,
            check_writing: Codec::check_writing::<T>,
            check_field: potok_schemas::check_field::<T>,
            derive_schema: potok_schemas::derive_schema::<T>,
            time_unit: potok_schemas::time_unit::<T>,
            convert: convert::<T>,
            to_value: |message| Value::of_message::<T>(message.downcast_ref().expect(TYPES_AGREE)),
            new_edge: || Box::new(Edge::<T> { decoded: VecDeque::new(), messages: Vec::new() }),
            encode: |value, out| Codec::internal().encode::<T>(value.downcast_ref().expect(TYPES_AGREE), out),
        }
    }

    /// Encodes a value of this type as a repartition topic holds it. Returns false for a tombstone.
    pub fn encode(&self, value: &dyn Any, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        (self.encode)(value, out)
    }
}

const TYPES_AGREE: &str = "the planner has compared the types on each edge";

struct Edge<T> {
    /// For an input: the values of the inbox's next records. `None` is a tombstone that `T` cannot stand for.
    decoded: VecDeque<Option<T>>,
    messages: Vec<(T, Stamp)>,
}

pub(super) trait AnyEdge: Any + Send {
    /// Decodes the inbox's next `count` records, up to the first that fails.
    fn decode(&mut self, inbox: &mut Inbox, count: usize, now: i64);

    /// Turns the next decoded values into messages.
    fn deliver(&mut self, stamps: &[Stamp]);

    /// Gives the messages their event times, passes those to `each`, and drops the undistributed.
    fn assign_time(&mut self, time: &EventTime, cx: &Context, each: &mut dyn FnMut(&Stamp)) -> Result;

    fn write(&self, sink: &mut Sink, cx: &Context, outbox: &mut Outbox) -> Result;

    fn count(&self) -> usize;

    /// Shows each message to a tracer, or to a reader of another type.
    fn each(&self, see: &mut dyn FnMut(&dyn Any, &Stamp));

    fn clear(&mut self, decoded_too: bool);
}

impl<T: Message> AnyEdge for Edge<T> {
    fn decode(&mut self, inbox: &mut Inbox, count: usize, now: i64) {
        inbox.decode(count, now, |codec, header, bytes, time| {
            let value = codec.decode_with::<T>(header, bytes)?;
            let time = value.as_ref().map_or(Ok(None), |value| event_time(value, time)).map_err(CodecError::Bad)?;
            self.decoded.push_back(value);
            Ok(time)
        });
    }

    fn deliver(&mut self, stamps: &[Stamp]) {
        let values = self.decoded.drain(..stamps.len());
        self.messages.extend(values.zip(stamps).filter_map(|(value, stamp)| Some((value?, *stamp))));
    }

    fn assign_time(&mut self, time: &EventTime, cx: &Context, each: &mut dyn FnMut(&Stamp)) -> Result {
        for (value, stamp) in &mut self.messages {
            let assigned = event_time(value, time).map_err(|cause| Error::bad_record(cause).blame(*stamp))?;
            stamp.time = assigned.unwrap_or(stamp.time);
            if assigned.is_some() || *time == EventTime::Timestamp {
                each(stamp);
            }
        }
        self.messages.retain(|(_, stamp)| cx.extra(stamp).is_none_or(|extra| !extra.undistributed));
        Ok(())
    }

    fn write(&self, sink: &mut Sink, cx: &Context, outbox: &mut Outbox) -> Result {
        self.messages.iter().try_for_each(|(value, stamp)| sink.write(value, stamp, cx, outbox))
    }

    fn count(&self) -> usize {
        self.messages.len()
    }

    fn each(&self, see: &mut dyn FnMut(&dyn Any, &Stamp)) {
        self.messages.iter().for_each(|(value, stamp)| see(value, stamp));
    }

    fn clear(&mut self, decoded_too: bool) {
        self.messages.clear();
        if decoded_too {
            self.decoded.clear();
        }
    }
}

/// The time in a value's field; `None` if time does not come from a field, or the value is a tombstone.
#[inline]
fn event_time<T: Message>(value: &T, time: &EventTime) -> Result<Option<i64>, String> {
    match time {
        EventTime::Timestamp => Ok(None),
        EventTime::Field { field, unit } => {
            potok_schemas::time_of(value, field, *unit).map_err(|cause| format!("no event time: {cause}"))
        }
    }
}

/// A stage's edges.
pub struct Edges(pub(super) Vec<Box<dyn AnyEdge>>);

impl Edges {
    pub(super) fn new(types: &[MessageType]) -> Self {
        Self(types.iter().map(|message| (message.new_edge)()).collect())
    }

    pub(crate) fn messages<T: Message>(&mut self, edge: usize) -> &mut Vec<(T, Stamp)> {
        let edge: &mut dyn Any = &mut *self.0[edge];
        &mut edge.downcast_mut::<Edge<T>>().expect(TYPES_AGREE).messages
    }
}

/// One reader's hold on an edge. The last reader takes the values; the others clone them.
pub struct Tap<'a> {
    pub(super) edges: &'a mut Edges,
    pub(super) edge: usize,
    pub(super) last: bool,
    pub(super) cx: &'a Context,
}

impl Tap<'_> {
    /// `into` is empty.
    pub(crate) fn move_into<T: Message>(self, into: &mut Vec<(T, Stamp)>) {
        if self.converts::<T>() {
            return self.convert(&mut |value, stamp| into.push((value, stamp)));
        }
        let messages = self.edges.messages(self.edge);
        if self.last { std::mem::swap(messages, into) } else { into.clone_from(messages) }
    }

    pub(crate) fn map_into<T: Message, I>(self, into: &mut Vec<(I, Stamp)>, wrap: impl Fn(T) -> I) {
        if self.converts::<T>() {
            return self.convert(&mut |value, stamp| into.push((wrap(value), stamp)));
        }
        let (messages, wrap) = (self.edges.messages(self.edge), |(value, stamp)| (wrap(value), stamp));
        if self.last {
            into.extend(messages.drain(..).map(wrap))
        } else {
            into.extend(messages.iter().cloned().map(wrap))
        }
    }
}
