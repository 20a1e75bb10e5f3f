//! Potok's metrics, traces and logs, through OpenTelemetry.
//!
//! Metrics are read from the runtime's [`Monitor`] when they are scraped or exported. Nothing is sent anywhere unless the
//! `OTEL_*` variables say so, and no thread of the pipeline ever waits for a collector.

mod logs;
mod metrics;
mod otlp;
mod traces;
mod variables;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use opentelemetry::KeyValue;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};
use potok_runtime::status::Monitor;

pub use logs::{LogFormat, start_logging};
pub use metrics::Prometheus;

use metrics::Pusher;
use otlp::{Endpoint, Signal};
use traces::Traces;
use variables::Variables;

/// How long an exit waits for the collector.
const LAST_FLUSH: Duration = Duration::from_secs(2);

/// One copy's metrics and traces. Dropping it sends what is left.
pub struct Telemetry {
    prometheus: Prometheus,
    pusher: Option<Pusher>,
    traces: Option<Arc<Traces>>,
}

impl Telemetry {
    /// Does what the `OTEL_*` variables say. Call it before the run. An error names the variable that cannot be used.
    pub fn start(monitor: &Monitor) -> Result<Self, String> {
        let variables = Variables::of_process();
        if variables.is_true("OTEL_SDK_DISABLED") {
            monitor.stop_counting();
            return Ok(Self { prometheus: Prometheus::empty(), pusher: None, traces: None });
        }
        let resource = resource(monitor, &variables);
        let (metrics, traces) = (Endpoint::of(Signal::Metrics, &variables)?, Endpoint::of(Signal::Traces, &variables)?);
        let traces = traces.map(|endpoint| Traces::start(monitor, &resource, &endpoint, &variables)).transpose()?;
        let pusher = metrics.map(|endpoint| Pusher::start(monitor, &resource, &endpoint, &variables)).transpose()?;
        Ok(Self { prometheus: Prometheus::new(monitor), pusher, traces })
    }

    /// The metrics, for an HTTP server to serve.
    pub fn prometheus(&self) -> Prometheus {
        self.prometheus.clone()
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        let deadline = Instant::now() + LAST_FLUSH;
        let pushed: Option<mpsc::Receiver<()>> = self.pusher.take().map(Pusher::finish);
        self.traces.iter().for_each(|traces| traces.finish(LAST_FLUSH));
        pushed.map(|pushed| pushed.recv_timeout(deadline.saturating_duration_since(Instant::now())));
    }
}

/// Who this is. The variables win over what the spec says.
fn resource(monitor: &Monitor, variables: &Variables) -> Resource {
    let status = monitor.status();
    let named = variables.get("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name.to_owned()));
    Resource::builder_empty()
        .with_service_name(status.pipeline)
        .with_attributes([
            KeyValue::new("service.instance.id", status.instance),
            KeyValue::new("potok.version", status.version),
        ])
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(named)
        .build()
}
