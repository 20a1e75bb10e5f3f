//! A journey as spans, by OpenTelemetry's conventions for messaging. No span holds a key, a value or an error's text.

use std::sync::Arc;
use std::time::SystemTime;

use opentelemetry::trace::{SpanContext, SpanKind, Status, TraceFlags, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SpanData;
use potok_core::engine::Journey;
use potok_core::plan::{Plan, StagePlan};
use potok_core::system::Instant;
use potok_runtime::status::Monitor;

pub(super) struct Spans {
    plan: Arc<Plan>,
    instance: Arc<str>,
    scope: InstrumentationScope,
}

impl Spans {
    pub(super) fn new(monitor: &Monitor) -> Self {
        let scope = InstrumentationScope::builder("potok").with_version(env!("CARGO_PKG_VERSION")).build();
        Self { plan: monitor.plan().clone(), instance: monitor.status().instance.into(), scope }
    }

    /// Makes the spans of journeys that have just been committed.
    pub(super) fn of(&self, stage: &StagePlan, journeys: &[Journey], mut take: impl FnMut(SpanData)) {
        let (committed, clock) = (Instant::now(), SystemTime::now());
        let wall = |instant| clock - committed.saturating_duration_since(instant);
        for journey in journeys {
            let span = |id: u64, parent: u64, span_kind, name: String, (began, ended), attributes| SpanData {
                span_context: SpanContext::new(
                    journey.span.trace.into(),
                    id.into(),
                    TraceFlags::SAMPLED,
                    false,
                    TraceState::NONE,
                ),
                parent_span_id: parent.into(),
                parent_span_is_remote: parent != 0 && parent != journey.span.span,
                span_kind,
                name: name.into(),
                start_time: wall(began),
                end_time: wall(ended),
                attributes,
                dropped_attributes_count: 0,
                events: Default::default(),
                links: Default::default(),
                status: Status::Unset,
                instrumentation_scope: self.scope.clone(),
            };
            let (own, topic) = (journey.span.span, &stage.inputs[journey.input].topic_name);
            let (name, attributes) = (format!("process {topic}"), self.of_processing(stage, journey));
            let (parent, times) = (journey.parent.unwrap_or(0), (journey.began, journey.ended));
            let status = journey.rejected_by.as_ref().map_or(Status::Unset, |_| Status::error("a dead letter"));
            take(SpanData { status, ..span(own, parent, SpanKind::Consumer, name, times, attributes) });
            for &(node, began, ended) in &journey.nodes {
                let node = &stage.nodes[node].id;
                let attributes = vec![KeyValue::new("potok.node", node.clone())];
                take(span(fastrand::u64(1..), own, SpanKind::Internal, node.clone(), (began, ended), attributes));
            }
            for &(topic, count) in &journey.sends {
                let topic = &self.plan.topics[topic].name;
                let (name, mut attributes) = (format!("send {topic}"), self.of_operation("send", topic));
                attributes.extend((count > 1).then(|| KeyValue::new("messaging.batch.message_count", count as i64)));
                take(span(fastrand::u64(1..), own, SpanKind::Producer, name, (journey.ended, committed), attributes));
            }
        }
    }

    fn of_operation(&self, operation: &'static str, topic: &Arc<str>) -> Vec<KeyValue> {
        vec![
            KeyValue::new("messaging.system", "kafka"),
            KeyValue::new("messaging.operation.name", operation),
            KeyValue::new("messaging.operation.type", operation),
            KeyValue::new("messaging.destination.name", topic.clone()),
            KeyValue::new("messaging.client.id", self.instance.clone()),
        ]
    }

    fn of_processing(&self, stage: &StagePlan, journey: &Journey) -> Vec<KeyValue> {
        let mut attributes = self.of_operation("process", &stage.inputs[journey.input].topic_name);
        attributes.extend([
            KeyValue::new("messaging.consumer.group.name", self.plan.spec.name.clone()),
            KeyValue::new("messaging.destination.partition.id", journey.partition.to_string()),
            KeyValue::new("messaging.kafka.offset", journey.offset),
            KeyValue::new("potok.batch.size", journey.batch as i64),
        ]);
        if let Some(node) = &journey.rejected_by {
            attributes.extend([KeyValue::new("error.type", "bad_record"), KeyValue::new("potok.node", node.clone())]);
        }
        attributes
    }
}
