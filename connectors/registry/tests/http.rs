//! The client against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use potok_config::RegistrySpec;
use potok_registry::HttpRegistry;
use potok_schemas::{Codec, Registry, RegistryError};
use serde_json::{Value, json};

fn client(url: &str) -> Result<HttpRegistry, String> {
    HttpRegistry::new(&RegistrySpec::at(url))
}

/// Gives each answer in turn, and ends with the requests that it saw. Status 0 hangs up instead.
fn serve(answers: Vec<(u16, Value)>) -> (HttpRegistry, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let registry = client(&format!("http://ann:s3cr%40t@{}/apis/v6/", listener.local_addr().unwrap())).unwrap();
    let answer = move |(status, body): (u16, Value)| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while stream.read_line(&mut request).unwrap() > 2 {}
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        if status != 0 {
            write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
        request
    };
    (registry, thread::spawn(move || answers.into_iter().map(answer).collect()))
}

#[test]
fn calls_go_under_the_path_with_basic_auth() {
    let (registry, server) = serve(vec![(200, json!({"id": 7})), (200, json!({"schema": "\"long\""}))]);
    assert_eq!(registry.register("payments-value", "\"long\""), Ok(7));
    assert_eq!(registry.schema(7).unwrap(), "\"long\"");
    let requests = server.join().unwrap();
    assert!(requests[0].starts_with("POST /apis/v6/subjects/payments-value/versions "), "{requests:?}");
    assert!(requests[0].ends_with(r#"{"schema":"\"long\""}"#), "{requests:?}");
    assert!(requests[1].starts_with("GET /apis/v6/schemas/ids/7"), "{requests:?}");
    assert!(requests.iter().all(|request| request.contains("Basic YW5uOnMzY3JAdA==")), "{requests:?}");
}

#[test]
fn failures_are_classified_and_never_show_the_password() {
    for status in [0, 401, 403, 404, 409, 422, 500, 503] {
        let (registry, _server) = serve(vec![(status, json!({"error_code": status, "message": "its own words"}))]);
        let error = registry.register("subject", "\"long\"").unwrap_err();
        let message = error.to_string();
        let expected = match status {
            404 => RegistryError::NotFound,
            409 | 422 => RegistryError::Refused,
            _ => RegistryError::Unavailable,
        };
        assert_eq!(error, expected(message.clone()));
        assert!(message.contains("http://127.0.0.1:") && !message.contains("s3cr"), "{message}");
        assert!(status == 0 || message.contains("its own words"), "{message}");
    }
}

#[test]
fn a_wrong_url_is_refused_without_being_repeated() {
    for url in ["ann:s3cret@localhost:8081", "http://ann:s3cret@", "http://ann:1/s3cret@localhost", ""] {
        let message = client(url).err().unwrap();
        assert!(message.contains("not valid") && !message.contains("s3cret"), "{message}");
    }
}

#[test]
fn a_schema_of_another_kind_is_refused() {
    let (registry, _server) = serve(vec![(200, json!({"schema": "message A {}", "schemaType": "PROTOBUF"}))]);
    assert!(matches!(registry.schema(1), Err(RegistryError::Refused(cause)) if cause.contains("not Avro")));
}

#[test]
fn references_are_fetched_at_their_versions_and_defined_once() {
    let answer = |name: &str, fields: Value, references: &[&str]| {
        let schema = json!({"type": "record", "name": name, "fields": fields}).to_string();
        let references: Vec<_> =
            references.iter().map(|name| json!({"name": name, "subject": name, "version": 3})).collect();
        (200, json!({"id": 1, "schema": schema, "references": references}))
    };
    let order = json!([{"name": "line", "type": "Line"}, {"name": "total", "type": ["null", "money.Sum"]}]);
    let (registry, server) = serve(vec![
        answer("shop.Order", order, &["shop.Line", "money.Sum"]),
        answer("shop.Line", json!([{"name": "price", "type": "money.Sum"}]), &["money.Sum"]),
        answer("money.Sum", json!([{"name": "cents", "type": "long"}]), &[]),
    ]);
    let mut codec = Codec::avro(None, "orders", Arc::new(registry)).unwrap();
    let order = codec.decode(Some(b"\0\0\0\0\x01\x02\x02\x04"));
    assert_eq!(order, Ok(Some(json!({"line": {"price": {"cents": 1}}, "total": {"cents": 2}}))));
    assert!(server.join().unwrap()[2].starts_with("GET /apis/v6/subjects/money.Sum/versions/3"));
}

#[test]
fn a_guid_is_fetched_from_its_own_path() {
    let (registry, server) = serve(vec![(200, json!({"schema": "\"long\""}))]);
    let mut codec = Codec::avro(None, "orders", Arc::new(registry)).unwrap();
    let header = [&[1][..], &[0xab; 16]].concat();
    assert_eq!(codec.decode_with(Some(&header), Some(&[14])), Ok(Some(7_i64)));
    assert!(server.join().unwrap()[0].starts_with("GET /apis/v6/schemas/guids/abababab-abab-abab-abab-abababababab"));
}

#[test]
fn an_objection_has_the_registrys_reasons_and_an_absent_subject_has_none() {
    let (no, absent) = (json!({"is_compatible": false, "messages": ["a", "b"]}), (404, json!({"error_code": 40401})));
    let (registry, server) =
        serve(vec![(200, no.clone()), (405, json!({})), (200, no), absent.clone(), absent, (500, json!({}))]);
    let ask = || registry.objection("s", "\"long\"");
    assert_eq!([ask(), ask(), ask()], [Ok(Some("a; b".into())), Ok(Some("a; b".into())), Ok(None)]);
    assert!(matches!(ask(), Err(RegistryError::Unavailable(_))));
    let requests = server.join().unwrap();
    assert!(requests[2].starts_with("POST /apis/v6/compatibility/subjects/s/versions/latest?"), "{requests:?}");
    assert!(requests.iter().all(|request| request.contains("Basic YW5uOnMzY3JAdA==")), "{requests:?}");
}

#[test]
fn what_the_registry_says_is_one_line_without_the_password() {
    let (registry, _server) = serve(vec![(401, json!({"error_code": 401, "message": "wrong:\n\u{1b}s3cr@t"}))]);
    let message = registry.schema(1).unwrap_err().to_string();
    assert!(message.contains("wrong:  ...") && message.contains("`registry.user`"), "{message}");
}
