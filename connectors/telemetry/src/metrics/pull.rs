//! Metrics as Prometheus scrapes them.

use std::sync::Arc;

use parking_lot::Mutex;
use potok_runtime::status::Monitor;
use prometheus::{Registry, TextEncoder};

use super::Instruments;
use crate::variables::Variables;

/// A copy's metrics, in Prometheus's text format.
#[derive(Clone)]
pub struct Prometheus(Option<Arc<Mutex<(Instruments, Registry)>>>);

impl Prometheus {
    /// The media type of [`Prometheus::text`].
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    /// The metrics of this monitor's copy. Commits are timed from now on.
    pub fn new(monitor: &Monitor) -> Self {
        let (registry, resource) = (Registry::new(), crate::resource(monitor, &Variables::of_process()));
        let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone()).scope_info_enabled(false);
        let reader = exporter.build().expect("the registry has no other collector");
        Self(Some(Arc::new(Mutex::new((Instruments::new(monitor, &resource, reader), registry)))))
    }

    pub(crate) fn empty() -> Self {
        Self(None)
    }

    /// Their present values. It waits for neither Kafka nor a worker.
    pub fn text(&self) -> String {
        let Some(shared) = &self.0 else { return String::new() };
        let (instruments, registry) = &mut *shared.lock();
        instruments.refresh();
        TextEncoder::new().encode_to_string(&registry.gather()).expect("each family has a name and a series")
    }
}
