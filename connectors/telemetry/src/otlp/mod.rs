//! Where a signal goes. The exporters read the variables for the address, the headers and the compression themselves.

mod complaints;
mod tls;

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::Url;
use tokio::runtime::{EnterGuard, Runtime};

pub(crate) use complaints::Complaints;

use crate::variables::Variables;
use tls::Tls;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    Metrics,
    Traces,
}

impl Signal {
    fn name(self) -> &'static str {
        match self {
            Self::Metrics => "METRICS",
            Self::Traces => "TRACES",
        }
    }

    /// The variable that holds an exporter's setting: the signal's own if it is set, or else the common one.
    fn variable(self, setting: &str, variables: &Variables) -> String {
        let own = format!("OTEL_EXPORTER_OTLP_{}_{setting}", self.name());
        if variables.get(&own).is_some() { own } else { format!("OTEL_EXPORTER_OTLP_{setting}") }
    }
}

pub(crate) struct Endpoint {
    signal: Signal,
    /// The variable with its address.
    variable: String,
    pub(crate) grpc: bool,
    pub(crate) secure: bool,
    pub(crate) tls: Tls,
    pub(crate) timeout: Duration,
}

impl Endpoint {
    /// There is none unless a variable gives an address, or asks for OTLP by name.
    pub(crate) fn of(signal: Signal, variables: &Variables) -> Result<Option<Self>, String> {
        let setting = |setting| signal.variable(setting, variables);
        let variable = setting("ENDPOINT");
        let address = variables.get(&variable);
        let wanted = if signal == Signal::Metrics { "`otlp`, `prometheus` or `none`" } else { "`otlp` or `none`" };
        let asked = variables.read(&format!("OTEL_{}_EXPORTER", signal.name()), wanted, |list| {
            let has = |name| list.split(',').any(|each| each.trim() == name);
            (has("otlp") || has("none") || (has("prometheus") && signal == Signal::Metrics)).then_some(has("otlp"))
        });
        if !asked.unwrap_or(address.is_some()) {
            return Ok(None);
        }
        let grpc = variables.read(&setting("PROTOCOL"), "`http/protobuf` or `grpc`", |protocol| {
            matches!(protocol, "grpc" | "http/protobuf").then_some(protocol == "grpc")
        });
        let grpc = grpc.unwrap_or(false);
        let secure = match address {
            // Only gRPC's address may lack a scheme.
            Some(address) if grpc && !address.contains("://") => {
                check(&variable, &format!("http://{address}")).map(|_| !variables.is_true(&setting("INSECURE")))?
            }
            Some(address) => check(&variable, address)?.scheme() == "https",
            None => false,
        };
        let timeout = Duration::from_millis(variables.number(&setting("TIMEOUT")).unwrap_or(10_000).into());
        Ok(Some(Self { signal, variable, grpc, secure, tls: Tls::read(signal, variables)?, timeout }))
    }

    pub(crate) fn complaints(&self) -> Complaints {
        let protocol = if self.grpc { "grpc" } else { "http/protobuf" };
        Complaints::new(format!("cannot send {} to {} by {protocol}", self.signal.name().to_lowercase(), self.variable))
    }

    pub(crate) fn refusal(&self, cause: impl std::fmt::Display) -> String {
        format!("{} cannot be used: {cause}", self.variable)
    }
}

/// An address is never repeated, since it may hold a password.
fn check(variable: &str, address: &str) -> Result<Url, String> {
    match Url::parse(address) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err(format!("{variable} has a user or a password; put the login in OTEL_EXPORTER_OTLP_HEADERS"))
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(format!("{variable} is not an address; it looks like http://localhost:4318")),
    }
}

/// A gRPC channel has to be made inside a runtime, which then drives it.
pub(crate) fn enter_runtime() -> EnterGuard<'static> {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    let start =
        || tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("otlp").enable_all().build();
    RUNTIME.get_or_init(|| start().expect("tokio starts")).enter()
}

/// Builds an exporter of this type for an [`Endpoint`]. The two types' builders share no trait.
macro_rules! build_exporter {
    ($exporter:ty, $endpoint:expr) => {{
        use opentelemetry_otlp::{Protocol, WithExportConfig, WithHttpConfig, WithTonicConfig};
        let endpoint: &$crate::otlp::Endpoint = $endpoint;
        let built = if endpoint.grpc {
            let _inside = $crate::otlp::enter_runtime();
            let builder = <$exporter>::builder().with_tonic().with_protocol(Protocol::Grpc);
            let builder = builder.with_timeout(endpoint.timeout);
            if endpoint.secure { builder.with_tls_config(endpoint.tls.for_grpc()).build() } else { builder.build() }
        } else {
            let builder = <$exporter>::builder().with_http().with_protocol(Protocol::HttpBinary);
            builder.with_timeout(endpoint.timeout).with_http_client(endpoint.tls.http_client(endpoint.timeout)?).build()
        };
        built.map_err(|error| endpoint.refusal(error))
    }};
}
pub(crate) use build_exporter;

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it is gRPC, and whether it is secure.
    fn endpoint(signal: Signal, pairs: &[(&str, &str)]) -> Result<Option<(bool, bool)>, String> {
        let named = pairs.iter().map(|(name, value)| (name.replace('~', "OTEL_EXPORTER_OTLP_"), *value));
        Ok(Endpoint::of(signal, &Variables::of(named))?.map(|endpoint| (endpoint.grpc, endpoint.secure)))
    }

    #[test]
    fn nothing_is_sent_unless_a_variable_asks_for_it() {
        let address = ("~ENDPOINT", "http://127.0.0.1:1");
        for (pairs, metrics, traces) in [
            (&[][..], false, false),
            (&[("~ENDPOINT", " "), ("~PROTOCOL", "grpc")], false, false),
            (&[address], true, true),
            (&[("~TRACES_ENDPOINT", address.1)], false, true),
            (&[address, ("OTEL_TRACES_EXPORTER", "None")], true, false),
            (&[address, ("OTEL_METRICS_EXPORTER", "prometheus")], false, true),
            (&[("OTEL_METRICS_EXPORTER", "prometheus, otlp"), ("OTEL_TRACES_EXPORTER", "zipkin")], true, false),
        ] {
            let sent = [Signal::Metrics, Signal::Traces].map(|signal| endpoint(signal, pairs).unwrap().is_some());
            assert_eq!(sent, [metrics, traces], "{pairs:?}");
        }
    }

    #[test]
    fn the_protocol_and_the_scheme_choose_the_transport() {
        let (grpc, bare) = (("~PROTOCOL", "GRPC"), ("~ENDPOINT", "127.0.0.1:1"));
        let of = |pairs| endpoint(Signal::Traces, pairs).unwrap().unwrap();
        let cases = [
            (vec![grpc, bare], (true, true)),
            (vec![grpc, bare, ("~INSECURE", "true")], (true, false)),
            (vec![grpc, ("~TRACES_PROTOCOL", "http/protobuf"), ("~ENDPOINT", "https://127.0.0.1:1")], (false, true)),
        ];
        cases.iter().for_each(|(pairs, wanted)| assert_eq!(of(pairs), *wanted, "{pairs:?}"));
    }

    #[test]
    fn a_bad_address_is_refused_by_its_variable_and_not_repeated() {
        for address in ["localhost:4318/secret", "http://me:secret@127.0.0.1:1", "http://secret host", "ftp://secret"] {
            let refusal = endpoint(Signal::Metrics, &[("~METRICS_ENDPOINT", address)]).unwrap_err();
            assert!(
                refusal.starts_with("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT") && !refusal.contains("secret"),
                "{refusal}"
            );
        }
    }
}
