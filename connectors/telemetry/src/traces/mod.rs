//! Traces by OTLP. Spans wait in a bounded queue for a thread of their own, and are dropped when that is full.

mod sampler;
mod spans;

use std::sync::Arc;
use std::time::Duration;

use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SpanData, SpanExporter, SpanProcessor};
use potok_core::engine::{Journey, Sample, Tracing};
use potok_core::format::traceparent::TraceParent;
use potok_core::plan::StagePlan;
use potok_runtime::status::Monitor;

use crate::otlp::{Complaints, Endpoint, build_exporter};
use crate::variables::Variables;
use sampler::Sampler;
use spans::Spans;

/// An epoch's spans come all at once, so the queue is longer than OpenTelemetry's own.
const QUEUE: u32 = 8_192;

pub(crate) struct Traces {
    sampler: Sampler,
    spans: Spans,
    queue: BatchSpanProcessor,
}

impl Traces {
    pub(crate) fn start(
        monitor: &Monitor,
        resource: &Resource,
        endpoint: &Endpoint,
        variables: &Variables,
    ) -> Result<Arc<Self>, String> {
        let exporter = build_exporter!(opentelemetry_otlp::SpanExporter, endpoint)?;
        let length = variables.number("OTEL_BSP_MAX_QUEUE_SIZE").unwrap_or(QUEUE);
        let config = BatchConfigBuilder::default().with_max_queue_size(length as usize).build();
        let exporter = Patient { exporter, complaints: endpoint.complaints() };
        let mut queue = BatchSpanProcessor::builder(exporter).with_batch_config(config).build();
        queue.set_resource(resource);
        let traces = Arc::new(Self { sampler: Sampler::new(variables), spans: Spans::new(monitor), queue });
        monitor.trace(traces.clone());
        Ok(traces)
    }

    /// Sends what is queued. A failure has been logged.
    pub(crate) fn finish(&self, timeout: Duration) {
        drop(self.queue.shutdown_with_timeout(timeout));
    }
}

impl Tracing for Traces {
    fn begins_traces(&self) -> bool {
        self.sampler.begins_traces()
    }

    fn sample(&self, parent: Option<TraceParent>, inner: bool) -> Sample {
        self.sampler.sample(parent, inner)
    }

    fn record(&self, stage: &StagePlan, journeys: &[Journey]) {
        self.spans.of(stage, journeys, |span| self.queue.on_end(span));
    }
}

/// An exporter that makes its own complaints.
#[derive(Debug)]
struct Patient {
    exporter: opentelemetry_otlp::SpanExporter,
    complaints: Complaints,
}

impl SpanExporter for Patient {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.complaints.note(self.exporter.export(batch).await);
        Ok(())
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}
