//! The list of a pipeline's topics.

use potok_config::{Located, Spec, SpecError};
use potok_schemas::Codec;

use super::{Codecs, Role, StagePlan, TopicPlan};

impl StagePlan {
    /// Each edge that is written to a topic, with the index of that topic.
    pub fn outlets(&self) -> impl Iterator<Item = (usize, usize)> {
        self.sinks.iter().map(|sink| (sink.edge, sink.topic))
    }
}

pub(super) struct Topics<'a> {
    spec: &'a Spec,
    pub(super) plans: Vec<TopicPlan>,
}

impl<'a> Topics<'a> {
    pub(super) fn new(spec: &'a Spec, codecs: Codecs<'_>) -> Result<Self, SpecError> {
        let mut topics = Self { spec, plans: Vec::new() };
        for (name, role) in [("changelog", Role::Changelog), ("tasks", Role::Tasks), ("control", Role::Control)] {
            topics.internal(name, role);
        }
        let letters = topics.internal("dead-letters", Role::DeadLetters);
        if let Some(topic) = spec.dead_letters.as_ref().and_then(|letters| letters.topic.as_ref()) {
            if *topics.plans[letters].name != topic.value {
                topics.check_free(topic)?;
            }
            topics.plans[letters].name = topic.as_str().into();
        }
        for (name, stream) in spec.streams.iter() {
            let Some(topic) = &stream.topic else { continue };
            topics.check_free(topic)?;
            let codec = codecs(stream).map_err(|cause| {
                let place = stream.schema.as_ref().map_or(name.place, |schema| schema.place);
                spec.error(place, format!("stream `{name}`: {cause}"), "mend the schema, or the stream's settings")
            })?;
            topics.plans.push(TopicPlan {
                name: topic.as_str().into(),
                role: Role::Public,
                stream: Some(name.value.clone()),
                partitions: stream.partitions.as_ref().map(|partitions| partitions.value).or(spec.partitions),
                codec,
                written: false,
            });
        }
        Ok(topics)
    }

    fn check_free(&self, topic: &Located<String>) -> Result<(), SpecError> {
        let reserved = topic.strip_prefix(&self.spec.name).is_some_and(|rest| rest.starts_with(".repartition."));
        if reserved || self.plans.iter().any(|plan| *plan.name == topic.value) {
            let message = format!("the pipeline needs the topic `{topic}` for itself");
            return Err(self.spec.error(topic.place, message, "choose another name"));
        }
        Ok(())
    }

    /// Adds a topic of the pipeline's own. Names cannot hold a dot, so no two pipelines can have the same.
    pub(super) fn internal(&mut self, suffix: &str, role: Role) -> usize {
        let name = format!("{}.{suffix}", self.spec.name).into();
        self.plans.push(TopicPlan {
            name,
            role,
            stream: None,
            partitions: None,
            codec: Codec::internal(),
            written: true,
        });
        self.plans.len() - 1
    }

    /// The topic of a stream.
    pub(super) fn of(&self, stream: &Located<String>) -> Result<usize, SpecError> {
        self.plans.iter().position(|plan| plan.stream.as_ref() == Some(&stream.value)).ok_or_else(|| {
            self.spec.error(
                stream.place,
                format!("stream `{stream}` is not a topic"),
                "declare it under `streams` with a `topic`",
            )
        })
    }

    /// Refuses a Rust type that the topic's format cannot hold.
    pub(super) fn check(
        &self,
        topic: usize,
        stream: &Located<String>,
        name: &str,
        check: fn(&Codec) -> Result<(), String>,
    ) -> Result<(), SpecError> {
        check(&self.plans[topic].codec).map_err(|cause| {
            let place = self
                .spec
                .streams
                .get(stream)
                .and_then(|stream| stream.format.as_ref())
                .map_or(stream.place, |format| format.place);
            self.spec.error(
                place,
                format!("stream `{stream}` does not fit the type `{name}`: {cause}"),
                "change the format, the schema or the type",
            )
        })
    }

    pub(super) fn into_plans(self) -> Vec<TopicPlan> {
        self.plans
    }
}
