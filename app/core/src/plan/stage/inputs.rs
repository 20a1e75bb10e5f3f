//! The topics that a stage reads, and where their event times come from.

use potok_config::{EventTime, SpecError};

use super::Builder;
use crate::plan::bind::Link;
use crate::plan::route::Feed;
use crate::plan::{InputPlan, Ticks, Timing};

impl<'b, 'a> Builder<'b, 'a> {
    pub(super) fn upstream(&self, feed: &Feed<'b, 'a>) -> Option<usize> {
        feed.writer.map(|writer| self.stage_of[writer.computation.as_str()])
    }

    fn input(&self, feed: &Feed<'b, 'a>, topic: usize, upstream: Option<usize>) -> InputPlan {
        let (computation, plan) = (feed.names().0.to_owned(), &self.topics.plans[topic]);
        InputPlan {
            id: format!("{computation}/{}", plan.name),
            topic,
            topic_name: plan.name.clone(),
            upstream,
            timing: Timing::Packs,
            on_lost: Default::default(),
            disorder: 0,
            ticks: None,
            computation,
            codec: plan.codec.clone(),
            event_time: EventTime::Timestamp,
            max_ahead: self.spec.time.max_ahead.millis(),
        }
    }

    pub(super) fn pack_input(&self, feed: &Feed<'b, 'a>, upstream: Option<usize>) -> InputPlan {
        self.input(feed, self.packed[&feed.names()], upstream)
    }

    pub(super) fn topic_input(&self, feed: &Feed<'b, 'a>) -> Result<InputPlan, SpecError> {
        let (link, topic) = (feed.link, self.topics.of(&feed.link.stream)?);
        self.topics.check(topic, &link.stream, link.message.name, link.message.check_reading)?;
        let settings = self.graph.topic(&link.stream).expect("the stream is a topic");
        let mut event_time = settings.event_time.as_ref().map_or(EventTime::Timestamp, |time| time.value.clone());
        self.check_time(link, &event_time)?;
        if let (EventTime::Field { field, unit }, Some(given)) = (&mut event_time, &settings.event_time) {
            let in_schema = (link.message.time_unit)(&self.topics.plans[topic].codec, field).map_err(|cause| {
                let message = format!("`{field}` cannot be the event time of stream `{}`: {cause}", link.stream);
                self.spec.error(given.place, message, "name a date or a timestamp")
            })?;
            *unit = in_schema.unwrap_or(*unit);
        }
        let nodes = self.graph.nodes.iter().filter(|node| node.computation.value == feed.names().0);
        let assigned = nodes.flat_map(|node| &node.writes).filter_map(|write| Some(self.assigned(write)?.1)).max();
        Ok(InputPlan {
            timing: if assigned.is_some() { Timing::Assigned } else { Timing::Records },
            on_lost: settings.on_lost_input,
            disorder: assigned.or(settings.disorder.as_ref().map(|disorder| disorder.millis())).unwrap_or(0),
            ticks: Ticks::of(self.spec, &link.stream, feed.reader.spec)?,
            event_time,
            ..self.input(feed, topic, self.upstream(feed))
        })
    }

    /// The event time and disorder of a source's output, if the spec gives it its own.
    pub(super) fn assigned(&self, write: &Link) -> Option<(EventTime, i64)> {
        let stream = self.spec.streams.get(&write.stream).filter(|stream| stream.topic.is_none())?;
        let (time, disorder) = (stream.event_time.as_ref(), stream.disorder.as_ref());
        let event_time = time.map_or(EventTime::Timestamp, |time| time.value.clone());
        (time.is_some() || disorder.is_some()).then(|| (event_time, disorder.map_or(0, |disorder| disorder.millis())))
    }

    pub(super) fn check_time(&self, link: &Link, time: &EventTime) -> Result<(), SpecError> {
        let EventTime::Field { field, .. } = time else { return Ok(()) };
        link.message.check_field(field).map_err(|cause| {
            let given = self.spec.streams.get(&link.stream).and_then(|stream| stream.event_time.as_ref());
            let message = format!("stream `{}` lacks the event time `{field}`: {cause}", link.stream);
            self.spec.error(
                given.map_or(link.stream.place, |time| time.place),
                message,
                format!("add the field to `{}`, or name another", link.message.name),
            )
        })
    }
}
