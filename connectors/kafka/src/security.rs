//! TLS and logins: their defaults, the settings that cannot work, and what to check when one fails.

use std::sync::LazyLock;

use potok_config::{Spec, SpecError};
use rdkafka::ClientConfig;
use rdkafka::error::RDKafkaErrorCode as Code;

/// librdkafka's build leaves out its HTTP client, without a word, on a machine that lacks libcurl's development files.
static HAS_HTTP: LazyLock<bool> =
    LazyLock::new(|| ClientConfig::new().set("builtin.features", "oidc").create_native_config().is_ok());

/// Makes the brokers and the token endpoint be checked against the system's authorities, unless others are named. The
/// OpenSSL that is built in would look where it was built, but it does obey the usual variables.
pub(crate) fn trust_the_system(config: &mut ClientConfig) {
    if ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().any(|name| std::env::var_os(name).is_some()) {
        return;
    }
    let https = HAS_HTTP.then_some(("https.ca.location", "https.ca.pem"));
    for (location, pem) in https.into_iter().chain([("ssl.ca.location", "ssl.ca.pem")]) {
        if config.get(location).or(config.get(pem)).is_none() {
            config.set(location, "probe");
        }
    }
}

/// Refuses a login that this build cannot make, or that would wait for ever for a token.
pub(crate) fn check_login(spec: &Spec) -> Result<(), SpecError> {
    for own in [&spec.kafka.producer, &spec.kafka.consumer] {
        let get = |name: &str| own.get(name).or(spec.kafka.properties.get(name));
        let is = |name, wanted: &str| get(name).is_some_and(|value| value.expose().eq_ignore_ascii_case(wanted));
        let Some(protocol) = get("security.protocol") else { continue };
        if !is("security.protocol", "sasl_ssl") && !is("security.protocol", "sasl_plaintext") {
            continue;
        }
        let mechanism = get("sasl.mechanism").or(get("sasl.mechanisms"));
        let has_tokens = is("sasl.oauthbearer.method", "oidc") || is("enable.sasl.oauthbearer.unsecure.jwt", "true");
        let (message, mend) = match mechanism.map(|mechanism| mechanism.expose()) {
            None | Some("GSSAPI") if cfg!(feature = "kerberos") => continue,
            None => ("SASL needs `sasl.mechanism`", MECHANISMS),
            Some("GSSAPI") => ("this program was built without Kerberos", "build it with potok's feature `kerberos`"),
            Some("OAUTHBEARER") if !has_tokens => (
                "OAUTHBEARER has nowhere to get tokens",
                "set `sasl.oauthbearer.method: oidc` and `sasl.oauthbearer.token.endpoint.url`",
            ),
            Some("OAUTHBEARER") if is("sasl.oauthbearer.method", "oidc") && !*HAS_HTTP => (
                "this program was built without OAuth's `oidc` method",
                "install libcurl's development files, run `cargo clean -p rdkafka-sys`, and build it again",
            ),
            Some("PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512" | "OAUTHBEARER") => continue,
            Some(_) => ("there is no such SASL mechanism", MECHANISMS),
        };
        return Err(spec.error(mechanism.unwrap_or(protocol).place, message, mend));
    }
    Ok(())
}

const MECHANISMS: &str = "write PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER";

/// What to check, if a connection failed because one side does not trust the other.
pub(crate) fn mend(code: Code, reason: &str) -> Option<&'static str> {
    let says = |text| reason.contains(text);
    Some(match code {
        Code::Authentication if says("OAUTHBEARER token") && says("certificate") => {
            "check that `https.ca.location` has the token endpoint's authority"
        }
        Code::Authentication if says("OAUTHBEARER") => "check the `sasl.oauthbearer.*` properties",
        Code::Authentication => "check `sasl.mechanism`, `sasl.username` and `sasl.password`",
        _ if says("certificate verify failed") => {
            "check that `ssl.ca.location` has the brokers' authority, and that their certificates name their addresses"
        }
        // With TLS 1.3 a client hears that it is refused only after its handshake, as an error of the transport.
        _ if says("alert") && (says("certificate") || says("unknown ca")) => {
            "check that the brokers trust `ssl.certificate.location`"
        }
        Code::SSL => "check `security.protocol` and the `ssl.*` properties",
        _ => return None,
    })
}
