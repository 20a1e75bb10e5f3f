//! An OTLP receiver, for gRPC and HTTP on one port.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::metrics::v1::metrics_service_server::{
    MetricsService, MetricsServiceServer,
};
use opentelemetry_proto::tonic::collector::metrics::v1::{ExportMetricsServiceRequest, ExportMetricsServiceResponse};
use opentelemetry_proto::tonic::collector::trace::v1::trace_service_server::{TraceService, TraceServiceServer};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTraceServiceRequest, ExportTraceServiceResponse};
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::{NumberDataPoint, metric::Data, number_data_point};
use opentelemetry_proto::tonic::trace::v1::Span;
use potok_integration_tests::{Certificates, Instance, wait_until};
use prost::Message;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::{RootCertStore, ServerConfig, server::WebPkiClientVerifier};
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic::transport::{Server, server::TcpIncoming};
use tonic::{Request, Response, Status};

pub(super) type Labels = BTreeMap<String, String>;

/// What one copy last sent: its resource, and each series's name, labels and value. A histogram's is its count.
#[derive(Debug, Clone, Default)]
pub(super) struct Export {
    pub(super) resource: Labels,
    pub(super) series: Vec<(String, Labels, f64)>,
}

#[derive(Clone, Default)]
struct Inbox {
    exports: Arc<Mutex<BTreeMap<String, Export>>>,
    spans: Arc<Mutex<Vec<Span>>>,
}

pub(super) struct Collector {
    address: SocketAddr,
    inbox: Inbox,
    runtime: Runtime,
}

impl Collector {
    pub(super) fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (listener, inbox) = (runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(), Inbox::default());
        let address = listener.local_addr().unwrap();
        let (metrics, traces) = (inbox.clone(), inbox.clone());
        let metrics = async move |headers, body: Bytes| metrics.take_metrics(&headers, Message::decode(body).unwrap());
        let traces = async move |headers, body: Bytes| traces.take_spans(&headers, Message::decode(body).unwrap());
        let grpc = Routes::new(MetricsServiceServer::new(inbox.clone()).accept_compressed(Gzip))
            .add_service(TraceServiceServer::new(inbox.clone()).accept_compressed(Gzip));
        let both = grpc.into_axum_router().route("/v1/metrics", post(metrics)).route("/v1/traces", post(traces));
        let server = Server::builder().accept_http1(true).add_routes(both.into());
        runtime.spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
        Self { address, inbox, runtime }
    }

    /// Makes a copy send to it, often.
    pub(super) fn watch(&self, instance: Instance) -> Instance {
        instance
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", self.address))
            .env("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20letmein")
            .env("OTEL_METRIC_EXPORT_INTERVAL", "300")
            .env("OTEL_BSP_SCHEDULE_DELAY", "100")
    }

    /// The same, through a door with TLS that wants a client's certificate.
    pub(super) fn watch_securely(&self, instance: Instance, certificates: &Certificates) -> Instance {
        let (read, mut roots) = (|path| CertificateDer::from_pem_file(path).unwrap(), RootCertStore::empty());
        roots.add(read(certificates.authority())).unwrap();
        let (key, certificate) = certificates.issue("collector");
        #[allow(deprecated, reason = "it is the provider that the product has, so no other is compiled")]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
        let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let tls = tls.with_client_cert_verifier(verifier);
        let mut tls =
            tls.with_single_cert(vec![read(certificate)], PrivateKeyDer::from_pem_file(key).unwrap()).unwrap();
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let (tls, inside) = (tokio_rustls::TlsAcceptor::from(Arc::new(tls)), self.address);
        let door = self.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", door.local_addr().unwrap());
        self.runtime.spawn(async move {
            while let Ok((client, _)) = door.accept().await {
                let client = tls.accept(client);
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut client.await?, &mut TcpStream::connect(inside).await?).await
                });
            }
        });
        let (key, certificate) = certificates.issue("pipeline");
        self.watch(instance)
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", url)
            .env("OTEL_EXPORTER_OTLP_CERTIFICATE", certificates.authority())
            .env("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", certificate)
            .env("OTEL_EXPORTER_OTLP_CLIENT_KEY", key)
    }

    pub(super) fn export(&self, instance: &str) -> Export {
        self.inbox.exports.lock().unwrap().get(instance).cloned().unwrap_or_default()
    }

    pub(super) fn spans(&self) -> Vec<Span> {
        self.inbox.spans.lock().unwrap().clone()
    }

    /// The sum of a copy's series that `NAME LABEL=VALUE...` selects, if there are any.
    pub(super) fn value(&self, instance: &str, selector: &str) -> Option<f64> {
        let (name, wanted) = selector.split_once(' ').unwrap_or((selector, ""));
        let wanted: Vec<_> = wanted.split_whitespace().map(|label| label.split_once('=').unwrap()).collect();
        let has =
            |labels: &Labels| wanted.iter().all(|(label, value)| labels.get(*label).is_some_and(|it| it == value));
        let series = self.export(instance).series.into_iter().filter(|(each, labels, _)| each == name && has(labels));
        series.map(|(.., value)| value).reduce(|a, b| a + b)
    }

    #[track_caller]
    pub(super) fn await_values(&self, instance: &str, wanted: &[(&str, usize)]) {
        for (selector, value) in wanted {
            let is_so = || self.value(instance, selector) == Some(*value as f64);
            wait_until(&format!("{selector} of {instance} to be {value}"), is_so);
        }
    }

    #[track_caller]
    pub(super) fn await_positive(&self, instance: &str, selectors: &[&str]) {
        for selector in selectors {
            wait_until(&format!("{selector} of {instance} to rise"), || self.value(instance, selector) > Some(0.0));
        }
    }
}

pub(super) fn labels(attributes: &[KeyValue]) -> Labels {
    let text = |attribute: &KeyValue| match attribute.value.clone().and_then(|value| value.value) {
        Some(any_value::Value::StringValue(text)) => text,
        Some(any_value::Value::IntValue(number)) => number.to_string(),
        other => format!("{other:?}"),
    };
    attributes.iter().map(|attribute| (attribute.key.clone(), text(attribute))).collect()
}

impl Inbox {
    fn take_metrics(&self, headers: &HeaderMap, request: ExportMetricsServiceRequest) {
        assert_eq!(headers["authorization"], "Bearer letmein");
        for sent in request.resource_metrics {
            let mut export = Export { resource: labels(&sent.resource.unwrap().attributes), series: Vec::new() };
            let number = |point: &NumberDataPoint| match point.value.unwrap() {
                number_data_point::Value::AsDouble(value) => (labels(&point.attributes), value),
                number_data_point::Value::AsInt(value) => (labels(&point.attributes), value as f64),
            };
            for metric in sent.scope_metrics.into_iter().flat_map(|scope| scope.metrics) {
                let points: Vec<_> = match metric.data.unwrap() {
                    Data::Gauge(gauge) => gauge.data_points.iter().map(number).collect(),
                    Data::Sum(sum) => sum.data_points.iter().map(number).collect(),
                    Data::Histogram(all) => {
                        all.data_points.iter().map(|it| (labels(&it.attributes), it.count as f64)).collect()
                    }
                    other => panic!("{other:?}"),
                };
                export.series.extend(points.into_iter().map(|(labels, value)| (metric.name.clone(), labels, value)));
            }
            self.exports.lock().unwrap().insert(export.resource["service.instance.id"].clone(), export);
        }
    }

    fn take_spans(&self, headers: &HeaderMap, request: ExportTraceServiceRequest) {
        assert_eq!(headers["authorization"], "Bearer letmein");
        let scopes = request.resource_spans.into_iter().flat_map(|sent| sent.scope_spans);
        self.spans.lock().unwrap().extend(scopes.flat_map(|scope| scope.spans));
    }
}

#[tonic::async_trait]
impl MetricsService for Inbox {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        self.take_metrics(&request.metadata().clone().into_headers(), request.into_inner());
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl TraceService for Inbox {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        self.take_spans(&request.metadata().clone().into_headers(), request.into_inner());
        Ok(Response::new(Default::default()))
    }
}
