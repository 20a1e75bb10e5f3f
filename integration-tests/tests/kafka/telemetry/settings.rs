//! The variables that set telemetry and logs up.

use potok_core::format::traceparent::TraceParent;
use potok_integration_tests::{ClosedPort, Kafka, Record, wait_until};

use super::collector::Collector;
use super::traces::{SAMPLED, with_parent};
use crate::fixtures::{RUNNING, WordCount};

#[test]
fn with_the_sdk_disabled_nothing_is_sent_and_the_header_passes_unchanged() {
    let (run, collector) = (WordCount::new(&Kafka::shared()), Collector::start());
    run.pipeline.kafka.write(&run.input, [with_parent(Record::keyless("tea"), SAMPLED)]);
    collector.watch(run.pipeline.instance("a")).env("OTEL_SDK_DISABLED", "TRUE").run_to_end(0);
    let outputs = run.pipeline.kafka.read_at_least(&run.output, 1);
    assert_eq!(outputs[0].header(TraceParent::HEADER).and_then(TraceParent::parse), Some(SAMPLED));
    assert!(collector.spans().is_empty() && collector.export("a").series.is_empty());
}

#[test]
fn a_short_run_sends_its_metrics_when_it_ends() {
    let (run, collector) = (WordCount::new(&Kafka::shared()), Collector::start());
    let copy = collector.watch(run.pipeline.instance("a")).env("OTEL_METRIC_EXPORT_INTERVAL", "3600000");
    let copy = copy.env("OTEL_SERVICE_NAME", "named").env("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,team=blue");
    // On a busy machine an exit may give the collector up.
    wait_until("a run's last export", || {
        assert_eq!(copy.run_to_end(0).events("MeterProvider").len(), 0);
        collector.value("a", "potok.phase phase=stopping") == Some(1.0)
    });
    let resource = collector.export("a").resource;
    assert_eq!([&resource["service.name"], &resource["team"]], ["named", "blue"]);
}

#[test]
fn logs_are_json_on_request_and_name_a_collector_that_is_down_and_a_variable_that_is_wrong() {
    let (run, closed) = (WordCount::new(&Kafka::shared()), ClosedPort::reserve());
    let copy = run.pipeline.instance("a").env("POTOK_LOG_FORMAT", "json").env("OTEL_TRACES_SAMPLER", "some\ntimes");
    let copy = copy.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", closed.address()));
    let copy = copy.env("OTEL_METRIC_EXPORT_INTERVAL", "50").env("OTEL_EXPORTER_OTLP_HEADERS", "key=hush");
    let mut process = copy.start();
    for event in [RUNNING, "cannot send metrics to OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_TRACES_SAMPLER="] {
        process.await_event(event);
    }
    process.stop();
    let lines = process.json_lines();
    assert_eq!(lines.len(), process.log().lines().count());
    let running = lines.iter().find(|line| line["message"] == RUNNING).unwrap();
    assert!(running["task"].is_u64() && running["level"] == "INFO" && running["timestamp"].is_string(), "{running}");
    assert!(!process.log().contains("hush"));

    let copy = copy.env("OTEL_EXPORTER_OTLP_CERTIFICATE", run.pipeline.file("ca.pem", "no certificate"));
    let last = copy.run_to_end(2).json_lines().pop().unwrap();
    assert!(last["message"].as_str().unwrap().starts_with("OTEL_EXPORTER_OTLP_CERTIFICATE: the file"), "{last}");
    copy.env("POTOK_LOG_FORMAT", "xml").run_to_end(2).await_event("write `text` or `json`");
}
