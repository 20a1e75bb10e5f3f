//! The `registry` section, and a stream's settings for keys and subjects.

use potok_config::{Overrides, RegistryLogin, RegistrySpec, Spec};

use crate::{assert_refused, parse, parse_with, with_sections};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nhunter2\nAAAA\n-----END PRIVATE KEY-----\n";
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nBBBB\n-----END CERTIFICATE-----\n";

/// The registry of a spec that has the file `f` beside it, and whose URL comes from outside.
fn with_file(settings: &str, content: &str) -> Result<RegistrySpec, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f"), content).unwrap();
    let overrides = Overrides { registry: Some("https://r".into()), ..Overrides::default() };
    let spec =
        Spec::parse(&with_sections(&format!("registry: {{ {settings} }}")), &folder.path().join("p.yaml"), &overrides);
    spec.map(|spec| spec.registry.unwrap()).map_err(|error| error.to_string())
}

/// A text as editors save it.
fn spellings(text: &str) -> [String; 4] {
    [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{text}"), format!("{text}\n\n")]
}

#[test]
fn a_login_comes_from_a_file_or_the_environment_and_is_never_shown() {
    for content in spellings("hunter2\n") {
        let token = with_file("token: { file: f }, register: false", &content).unwrap();
        assert!(matches!(&token.login, Some(RegistryLogin::Token(token)) if token.expose() == "hunter2"));
        assert!(!token.register && !format!("{token:?}").contains("hunter2"));
        let basic = with_file("user: ann, password: { file: f }", &content).unwrap().login;
        assert!(matches!(basic, Some(RegistryLogin::Basic { password, .. }) if password.expose() == "hunter2"));
    }
    let spec = parse_with(&with_sections("registry:\n  url: http://r\n  token: ${T}"), &[("T", "hunter2")]).unwrap();
    assert!(matches!(spec.registry.unwrap().login, Some(RegistryLogin::Token(token)) if token.expose() == "hunter2"));
    assert!(parse(&with_sections("registry: { register: false }")).unwrap().registry.is_none());
}

#[test]
fn pem_is_taken_from_a_bundle_however_it_was_saved() {
    for content in spellings(&format!("Bag Attributes\n{CERTIFICATE}\n{KEY}{CERTIFICATE}")) {
        let registry = with_file("ca: f, certificate: { file: f }, private_key: f", &content).unwrap();
        let (certificate, key) = registry.identity.unwrap();
        assert_eq!([registry.ca.unwrap().expose(), certificate.expose()], [CERTIFICATE.repeat(2).as_str(); 2]);
        assert_eq!(key.expose(), KEY);
    }
    assert_eq!(with_file(&format!("ca: {CERTIFICATE:?}"), "").unwrap().ca.unwrap().expose(), CERTIFICATE);
}

#[test]
fn mistakes_are_named_without_the_secret() {
    let old_key = KEY.replace("PRIVATE", "RSA PRIVATE") + CERTIFICATE;
    for (settings, content, words) in [
        ("user: hunter2", "", "has no `password`"),
        ("password: hunter2, token: hunter2", "", "does not go with `token`"),
        ("token: Bearer hunter2", "", "without `Bearer`"),
        ("certificate: f", CERTIFICATE, "has no `private_key`"),
        ("certificate: f, private_key: f", &old_key, "openssl pkcs8"),
        ("certificate: f, private_key: hunter2", CERTIFICATE, "cannot read the file of `private_key`"),
        ("ca: f", &CERTIFICATE[..34], "no whole"),
    ] {
        let error = with_file(settings, content).unwrap_err();
        assert!(error.contains(words) && !error.contains("hunter2"), "{error}");
    }
    assert_refused(&with_sections("registry: { url: 'http://r', ca: f }"), 2, "is for TLS", "https://");
}

#[test]
fn a_streams_settings_need_the_format_that_they_are_for() {
    for (settings, message, mend) in [
        ("key_format: avro", "needs a `topic`", "topic"),
        ("repartition: true", "needs a `topic`", "topic"),
        ("topic: a, format: avro, key_schema: k.avsc", "only for Avro", "`key_format: avro`"),
        ("topic: a, format: json, key_format: avro, subject_strategy: record_name", "only for Avro", "`format: avro`"),
        ("topic: a, format: avro, subject_strategy: record-name", "cannot be", "record_name"),
        ("topic: a, format: json, schema_references: [a.avsc]", "needs a `schema`", "add one"),
    ] {
        assert_refused(&with_sections(&format!("streams: {{ a: {{ {settings} }} }}")), 2, message, mend);
    }
}
