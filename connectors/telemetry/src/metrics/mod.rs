//! Metrics: the catalogue, as OpenTelemetry's instruments, for two kinds of reader.

mod catalogue;
mod pull;
mod push;

use std::collections::BTreeSet;
use std::sync::Arc;

use opentelemetry::KeyValue;
use opentelemetry::metrics::{AsyncInstrument, Meter, MeterProvider};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::reader::MetricReader;
use opentelemetry_sdk::metrics::{Instrument, SdkMeterProvider, Stream};
use parking_lot::RwLock;
use potok_runtime::status::{Monitor, Status};

pub use pull::Prometheus;
pub(crate) use push::Pusher;

use catalogue::{CATALOGUE, Labels, Points};

/// The upper bounds of the commit time's buckets, in seconds.
const BUCKETS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0];
/// The most input partitions that a copy has series for. Of anything else OpenTelemetry allows 2,000.
const MOST_PARTITIONS: usize = 14_000;

/// The instruments of one reader. They all observe one snapshot, so a collection agrees with itself.
struct Instruments {
    monitor: Monitor,
    meter: Meter,
    status: Arc<RwLock<Status>>,
    /// The functions' own metrics that have an instrument, and whether each is a counter.
    known: BTreeSet<(String, bool)>,
    provider: SdkMeterProvider,
}

impl Instruments {
    fn new(monitor: &Monitor, resource: &Resource, reader: impl MetricReader) -> Self {
        let roomy = |instrument: &Instrument| {
            let by_partition =
                ["potok.input.", "potok.watermark."].iter().any(|stem| instrument.name().starts_with(stem));
            Stream::builder().with_cardinality_limit(MOST_PARTITIONS).build().ok().filter(|_| by_partition)
        };
        let provider = SdkMeterProvider::builder().with_resource(resource.clone()).with_reader(reader).with_view(roomy);
        let provider = provider.build();
        let instruments = Self {
            monitor: monitor.clone(),
            meter: provider.meter("potok"),
            status: Arc::default(),
            known: BTreeSet::new(),
            provider,
        };
        for metric in CATALOGUE {
            instruments.observe(metric.name.to_owned(), metric.counter, metric.unit, metric.help, metric.read);
        }
        instruments.time_commits();
        instruments
    }

    fn observe(
        &self,
        name: String,
        counter: bool,
        unit: &'static str,
        help: &'static str,
        read: impl Fn(&Status, Points<'_>) + Send + Sync + 'static,
    ) {
        let status = self.status.clone();
        let callback = move |observer: &dyn AsyncInstrument<f64>| {
            let status = status.read();
            read(&status, &mut |value, labels| observer.observe(value, &attributes(&status.pipeline, labels)));
        };
        if counter {
            self.meter
                .f64_observable_counter(name)
                .with_unit(unit)
                .with_description(help)
                .with_callback(callback)
                .build();
        } else {
            self.meter
                .f64_observable_gauge(name)
                .with_unit(unit)
                .with_description(help)
                .with_callback(callback)
                .build();
        }
    }

    /// A histogram cannot be observed, so each commit is passed on as it happens.
    fn time_commits(&self) {
        let conventional: Labels<'_> = &[
            ("messaging.system", &"kafka"),
            ("messaging.operation.name", &"commit"),
            ("messaging.operation.type", &"settle"),
        ];
        for (name, labels) in
            [("potok.commit.duration", &[][..]), ("messaging.client.operation.duration", conventional)]
        {
            let histogram = self.meter.f64_histogram(name).with_unit("s").with_boundaries(BUCKETS.to_vec());
            let histogram = histogram.with_description("The time that each successful commit took").build();
            let attributes = attributes(&self.monitor.plan().spec.name, labels);
            self.monitor.on_commit(move |took| histogram.record(took.as_secs_f64(), &attributes));
        }
    }

    /// Takes the snapshot for the next collection.
    fn refresh(&mut self) {
        let status = self.monitor.status();
        for metric in &status.metrics {
            let (name, counter) = (own_name(&metric.name), metric.counter);
            if self.known.insert((name.clone(), counter)) {
                self.observe(name.clone(), counter, "", "A function's own metric", move |status, point| {
                    for own in status.metrics.iter().filter(|own| own.counter == counter && own_name(&own.name) == name)
                    {
                        own.value.into_iter().for_each(|value| point(value, &[("node", &own.node)]));
                    }
                });
            }
        }
        *self.status.write() = status;
    }
}

impl Drop for Instruments {
    /// A provider that is only dropped logs that.
    fn drop(&mut self) {
        drop(self.provider.shutdown());
    }
}

fn attributes(pipeline: &str, labels: Labels<'_>) -> Vec<KeyValue> {
    let labels = labels.iter().map(|(name, value)| KeyValue::new(*name, value.to_string()));
    labels.chain([KeyValue::new("pipeline", pipeline.to_owned())]).collect()
}

/// An instrument's name is ASCII, and has at most 255 characters.
fn own_name(field: &str) -> String {
    let safe = field.chars().take(200).map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    "potok.user.".chars().chain(safe).collect()
}
