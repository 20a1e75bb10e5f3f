//! Metrics by OTLP, from a thread of their own.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use opentelemetry_otlp::MetricExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::metrics::reader::MetricReader;
use opentelemetry_sdk::metrics::{InstrumentKind, ManualReader, Pipeline, Temporality};
use potok_runtime::status::Monitor;

use super::Instruments;
use crate::otlp::{Endpoint, build_exporter};
use crate::variables::Variables;

/// The SDK's periodic reader would do, but for the snapshot that has to be taken before each collection.
pub(crate) struct Pusher {
    /// Each is only ever closed.
    stop: Sender<()>,
    stopped: Receiver<()>,
}

impl Pusher {
    pub(crate) fn start(
        monitor: &Monitor,
        resource: &Resource,
        endpoint: &Endpoint,
        variables: &Variables,
    ) -> Result<Self, String> {
        let exporter: MetricExporter = build_exporter!(MetricExporter, endpoint)?;
        let reader = Shared(Arc::new(ManualReader::builder().with_temporality(exporter.temporality()).build()));
        let mut instruments = Instruments::new(monitor, resource, reader.clone());
        let interval = Duration::from_millis(variables.number("OTEL_METRIC_EXPORT_INTERVAL").unwrap_or(60_000).into());
        let ((stop, stopping), (finished, stopped)) = (mpsc::channel(), mpsc::channel::<()>());
        let complaints = endpoint.complaints();
        let push = move || {
            let (_finished, mut last) = (finished, false);
            while !last {
                last = stopping.recv_timeout(interval) != Err(RecvTimeoutError::Timeout);
                instruments.refresh();
                let mut metrics = ResourceMetrics::default();
                complaints
                    .note(reader.collect(&mut metrics).and_then(|()| pollster::block_on(exporter.export(&metrics))));
            }
        };
        let started = thread::Builder::new().name("metrics".to_owned()).spawn(push);
        started.map(|_| Self { stop, stopped }).map_err(|error| format!("cannot start a thread for metrics: {error}"))
    }

    /// Begins the last export. The channel closes when that is over.
    pub(crate) fn finish(self) -> Receiver<()> {
        drop(self.stop);
        self.stopped
    }
}

/// A provider takes its reader, and the thread needs it too.
#[derive(Debug, Clone)]
struct Shared(Arc<ManualReader>);

impl MetricReader for Shared {
    fn register_pipeline(&self, pipeline: Weak<Pipeline>) {
        self.0.register_pipeline(pipeline);
    }

    fn collect(&self, metrics: &mut ResourceMetrics) -> OTelSdkResult {
        self.0.collect(metrics)
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn temporality(&self, kind: InstrumentKind) -> Temporality {
        self.0.temporality(kind)
    }
}
