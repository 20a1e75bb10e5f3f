//! A message's trace, from the producer's header to the output's.

use std::net::TcpListener;

use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use potok_core::format::traceparent::TraceParent;
use potok_integration_tests::{Certificates, Instance, Kafka, Record, wait_for};

use super::collector::{Collector, labels};
use crate::fixtures::WordCount;

pub(super) const SAMPLED: TraceParent = TraceParent { trace: 0xabc, span: 0xdef, sampled: true };

pub(super) fn with_parent(record: Record, parent: impl ToString) -> Record {
    Record { headers: vec![(TraceParent::HEADER.to_owned(), Some(parent.to_string().into_bytes()))], ..record }
}

#[track_caller]
pub(super) fn await_spans(collector: &Collector, count: usize) -> Vec<Span> {
    wait_for(&format!("{count} spans"), || Some(collector.spans()).filter(|spans| spans.len() >= count))
}

fn header_of<'a>(outputs: &'a [Record], word: &str) -> Option<&'a [u8]> {
    outputs.iter().find(|record| record.key_text() == word).unwrap().header(TraceParent::HEADER)
}

/// Counts a sampled line and three others, and checks all that the collector gets.
fn trace_a_line(configure: impl FnOnce(&Collector, Instance) -> Instance) {
    let (kafka, collector) = (Kafka::shared(), Collector::start());
    let WordCount { pipeline, input, output, .. } = WordCount::new(&kafka);
    let unsampled = TraceParent { sampled: false, ..SAMPLED }.to_string();
    let others = [("unsampled", &*unsampled), ("garbled", "00-xyz")];
    let lines = others.map(|(line, parent)| with_parent(Record::keyless(line), parent));
    let lines = lines.into_iter().chain([with_parent(Record::keyless("tea cake"), SAMPLED), Record::keyless("plain")]);
    kafka.write(&input, lines.map(|line| line.in_partition(1)));
    let mut process = configure(&collector, pipeline.instance("a")).start();

    let (outputs, spans) = (kafka.read_at_least(&output, 5), await_spans(&collector, 9));
    others.iter().for_each(|(word, parent)| assert_eq!(header_of(&outputs, word), Some(parent.as_bytes())));
    assert_eq!(header_of(&outputs, "plain"), None);
    let packs = pipeline.internal_topic("repartition.count.words");
    let find = |id: &[u8]| spans.iter().find(|span| span.span_id == id).expect("the span was sent");
    let outline = |parent: &Span| {
        let children = spans.iter().filter(|span| span.parent_span_id == parent.span_id);
        let own = children.filter(|span| span.kind() != SpanKind::Consumer);
        [parent].into_iter().chain(own).map(|span| span.name.clone()).collect::<Vec<_>>().join(", ")
    };
    for word in ["tea", "cake"] {
        let parent = TraceParent::parse(header_of(&outputs, word).unwrap()).unwrap();
        assert_eq!((parent.trace, parent.sampled), (SAMPLED.trace, true));
        let counting = find(&parent.span.to_be_bytes());
        assert_eq!(outline(counting), format!("process {packs}, count, send {output}"));
        let splitting = find(&counting.parent_span_id);
        assert_eq!(outline(splitting), format!("process {input}, split, send {packs}"));
        assert_eq!(splitting.parent_span_id, SAMPLED.span.to_be_bytes());
        let said = labels(&splitting.attributes);
        let names = ["system", "operation.type", "destination.name", "destination.partition.id", "kafka.offset"];
        assert_eq!(names.map(|name| &*said[&format!("messaging.{name}")]), ["kafka", "process", &input, "1", "2"]);
    }
    let is_sound = |span: &Span| {
        span.trace_id == SAMPLED.trace.to_be_bytes() && span.start_time_unix_nano <= span.end_time_unix_nano
    };
    assert!(spans.iter().all(is_sound));

    collector.await_values(
        "a",
        &[
            ("potok.stream.messages stream=counts", 5),
            ("potok.stream.messages stream=lines", 4),
            ("potok.stream.messages stream=words", 5),
            ("potok.node.inputs node=split", 4),
            ("potok.node.outputs node=split", 5),
            (&format!("messaging.client.sent.messages messaging.destination.name={output}"), 5),
            (&format!("messaging.client.consumed.messages messaging.destination.name={input}"), 4),
            ("potok.input.lag", 0),
            ("potok.ready", 1),
        ],
    );
    collector.await_positive("a", &["potok.commit.duration", "potok.node.time node=count", "potok.memory.resident"]);
    assert_eq!(collector.export("a").resource["service.name"], pipeline.name);
    process.stop();
    assert_eq!(collector.spans().len(), 9);
    assert!(!process.log().contains("letmein"), "a header's value is in the log");
}

#[test]
fn a_sampled_message_is_traced_across_a_repartition_by_http() {
    trace_a_line(|collector, copy| collector.watch(copy).env("POTOK_LOG", "trace"));
}

#[test]
fn a_sampled_message_is_traced_across_a_repartition_by_grpc() {
    trace_a_line(|collector, copy| {
        let copy = collector.watch(copy).env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
        copy.env("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip").env("POTOK_LOG", "trace")
    });
}

#[test]
fn both_protocols_go_through_mutual_tls() {
    let certificates = Certificates::generate();
    for protocol in ["http/protobuf", "grpc"] {
        trace_a_line(|collector, copy| {
            collector.watch_securely(copy, &certificates).env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        });
    }
}

#[test]
fn a_sampler_begins_traces_at_the_inputs() {
    let (mut run, collector) = (WordCount::new(&Kafka::shared()), Collector::start());
    run.write(&["tea"]);
    let _process =
        collector.watch(run.pipeline.instance("a")).env("OTEL_TRACES_SAMPLER", "parentbased_always_on").start();
    let (spans, outputs) = (await_spans(&collector, 6), run.pipeline.kafka.read_at_least(&run.output, 1));
    let trace = TraceParent::parse(header_of(&outputs, "tea").unwrap()).unwrap().trace;
    assert!(spans.iter().all(|span| span.trace_id == trace.to_be_bytes()));
    let roots: Vec<_> = spans.iter().filter(|span| span.parent_span_id.is_empty()).map(|span| &span.name).collect();
    assert_eq!(roots, [&format!("process {}", run.input)]);
}

#[test]
fn a_collector_that_never_answers_holds_up_neither_the_work_nor_the_exit() {
    let (mut run, silent) = (WordCount::new(&Kafka::shared()), TcpListener::bind("127.0.0.1:0").unwrap());
    // One wait for it would outlast the test.
    let copy = run.pipeline.instance("a").env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
    let copy = copy.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", silent.local_addr().unwrap()));
    let copy = copy.env("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "grpc").env("OTEL_METRIC_EXPORT_INTERVAL", "50");
    let mut process = copy.env("OTEL_TRACES_SAMPLER", "always_on").env("OTEL_BSP_MAX_QUEUE_SIZE", "8").start();
    for _ in 0..2 {
        run.write_text(500);
        run.await_output();
    }
    process.await_event("dropped a Span");
    process.stop();
    run.assert_final_output();
}
