//! TLS and each way to log in. Every copy here logs all that it can, and none of that may be a secret.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use potok_integration_tests::{Certificates, Instance, Kafka, Login, Process, assert_holds};

use crate::fixtures::{Latest, Load, RUNNING, Tokens};

const WRONG: &str = "mistyped-horse-battery";

type Properties = Vec<(&'static str, String)>;

/// The broker closes a connection that has not logged in again by the time that its token expires.
fn kafka() -> &'static Kafka {
    static KAFKA: LazyLock<Kafka> = LazyLock::new(|| {
        Kafka::options().tls().setting("listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms", 60_000).start()
    });
    &KAFKA
}

fn path(path: &Path) -> String {
    path.display().to_string()
}

fn logging_in(login: Login, properties: Properties) -> (Latest, Instance) {
    let mut latest = Latest::new(kafka());
    latest.pipeline.log_in_with(login, properties);
    let instance = latest.pipeline.instance("a").env("POTOK_LOG", "trace");
    (latest, instance)
}

fn without(property: &'static str) -> Properties {
    vec![(property, String::new())]
}

fn oauth(tokens: &Tokens, secret: &str) -> Properties {
    let trust = ("https.ca.location", path(&kafka().certificates().authority()));
    tokens.properties(secret).into_iter().chain([trust]).collect()
}

#[track_caller]
fn assert_discreet(process: &Process, more: &[&str]) {
    let encoded = [Tokens::prefix(), Tokens::credentials(Tokens::SECRET), Tokens::credentials(WRONG)];
    let secrets = [Kafka::PASSWORD, WRONG, Tokens::SECRET].into_iter().chain(encoded.iter().map(String::as_str));
    for secret in secrets.chain(more.iter().copied()) {
        assert!(process.events(secret).is_empty(), "a secret is printed: {:?}", process.events(secret));
    }
}

/// librdkafka's own account of the login is turned on too.
fn verbose() -> (&'static str, String) {
    ("debug", "security,conf".to_owned())
}

#[test]
fn each_kind_of_password_works_over_tls() {
    for login in [Login::Plain, Login::Scram256, Login::Scram512] {
        let (mut latest, instance) = logging_in(login, vec![verbose()]);
        let mut process = instance.start();
        latest.finish(&mut process);
        assert_discreet(&process, &[]);
    }
}

#[test]
fn a_client_certificate_works_also_with_its_key_in_the_spec() {
    let (key, certificate) = kafka().certificates().issue(Kafka::USER);
    let key = fs::read_to_string(key).unwrap();
    let inline = vec![("ssl.key.pem", key.clone()), ("ssl.certificate.location", path(&certificate)), verbose()];
    let (mut latest, instance) = logging_in(Login::Certificate, [inline, without("ssl.key.location")].concat());
    let mut process = instance.start();
    latest.finish(&mut process);
    assert_discreet(&process, &[key.lines().nth(2).unwrap()]);
}

#[test]
fn every_client_refreshes_its_token() {
    const LIFE: u64 = 6;
    let tokens = Tokens::serve(kafka().certificates(), LIFE as i64);
    let mut load = Load::start(kafka());
    load.pipeline.log_in_with(Login::OAuth, [oauth(&tokens, Tokens::SECRET), vec![verbose()]].concat());
    let instance = load.instance("a").env("POTOK_LOG", "debug");
    let mut process = instance.start();
    load.await_progress();
    // Every client has been made by now, and each one's first token then runs out.
    let first_tokens = tokens.issued();
    assert_holds("the copy runs", Duration::from_secs(LIFE + 2), || process.is_running());

    // These need the producers, the readers and the admin client; then the member, and the clients that restore and ask
    // for offsets; and last the reader of the control topic.
    load.await_purge();
    let mut second = load.instance("b").start();
    second.await_event(RUNNING);
    load.await_progress();
    second.stop();
    load.await_progress();
    assert!(tokens.issued() > 2 * first_tokens, "{first_tokens} tokens became {}", tokens.issued());
    load.finish(|| {
        instance.command("stop", &[], 0);
        process.await_exit(0);
    });
    assert_discreet(&process, &[]);
}

/// A copy soon says what is wrong and what to check, and keeps trying.
#[track_caller]
fn assert_refused(login: Login, properties: Properties, phrases: [&str; 2]) {
    let (_latest, instance) = logging_in(login, properties);
    let (start, mut process) = (Instant::now(), instance.start());
    process.await_event(phrases[1]);
    assert!(start.elapsed() < Duration::from_secs(20), "it took {:?} to complain", start.elapsed());
    let warned = |line: &&str| line.contains("WARN") && phrases.iter().all(|phrase| line.contains(phrase));
    println!("{}", process.log().lines().find(warned).unwrap_or_else(|| panic!("no warning has {phrases:?}")));
    process.stop();
    assert_discreet(&process, &[]);
}

#[test]
fn a_wrong_password_or_secret_is_named_as_the_cause() {
    for login in [Login::Plain, Login::Scram512] {
        assert_refused(login, vec![("sasl.password", WRONG.to_owned())], ["Authentication failed", "`sasl.password`"]);
    }
    let tokens = Tokens::serve(kafka().certificates(), 60);
    assert_refused(Login::OAuth, oauth(&tokens, WRONG), ["invalid_client", "`sasl.oauthbearer"]);
}

#[test]
fn a_wrong_certificate_is_named_as_the_cause() {
    let stranger = Certificates::generate();
    let distrust = vec![("ssl.ca.location", path(&stranger.authority()))];
    assert_refused(Login::Scram256, distrust, ["certificate verify failed", "`ssl.ca.location`"]);

    let (key, certificate) = stranger.issue(Kafka::USER);
    let unknown = vec![("ssl.key.location", path(&key)), ("ssl.certificate.location", path(&certificate))];
    assert_refused(Login::Certificate, unknown, ["alert", "`ssl.certificate.location`"]);

    let tokens = Tokens::serve(&stranger, 60);
    assert_refused(Login::OAuth, oauth(&tokens, Tokens::SECRET), ["certificate", "`https.ca.location`"]);
    assert_eq!(tokens.issued(), 0);
}

#[test]
fn a_file_that_is_missing_stops_the_start() {
    let (_latest, instance) = logging_in(Login::Plain, vec![("ssl.ca.location", "/no/such/ca.pem".to_owned())]);
    let process = instance.run_to_end(2);
    assert_eq!(process.events("ssl.ca.location failed").len(), 1);
    assert_discreet(&process, &[]);
}

/// Runs a pipeline that names no authority, for the brokers or for the token endpoint.
fn trusting_the_system(prepare: impl FnOnce(Instance, &Path) -> Instance) {
    let tokens = Tokens::serve(kafka().certificates(), 600);
    let properties = [tokens.properties(Tokens::SECRET).into(), without("ssl.ca.location")].concat();
    let (mut latest, instance) = logging_in(Login::OAuth, properties);
    latest.finish(&mut prepare(instance, &kafka().certificates().authority()).start());
}

#[test]
fn the_usual_variable_names_the_authorities() {
    trusting_the_system(|instance, authority| instance.env("SSL_CERT_FILE", authority));
}

#[test]
#[ignore = "needs user namespaces, and Debian's place for certificates"]
fn the_systems_authorities_are_trusted_by_default() {
    // Only that process sees the mount.
    let mount = r#"mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@""#;
    trusting_the_system(|instance, authority| {
        instance.under(&["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", mount, &path(authority)])
    });
}
