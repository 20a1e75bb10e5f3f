//! Requests that are right and wrong, who may make them, and their description.

use std::io::{Read, Write};
use std::net::TcpStream;

use potok_integration_tests::{Kafka, Pipeline, Process};
use serde_json::{Value, json};

use super::each;
use crate::fixtures::{Api, TOKEN};

fn orders(token: &str) -> (Pipeline, Process, Api) {
    let pipeline = Pipeline::example(&Kafka::shared(), "orders");
    let mut process = pipeline.instance("a").env("POTOK_HTTP_TOKEN", token).start();
    let api = Api::of(&mut process);
    api.with("authorization", &format!("Bearer {token}")).await_healthy(1);
    (pipeline, process, api)
}

#[test]
fn parameters_are_versioned_and_a_bad_request_changes_nothing() {
    let (pipeline, _process, api) = orders("");
    let change = json!({ "target": "billing.watch", "set": { "limit": u64::MAX }, "if_version": 1 });
    let stored = api.call("PATCH", "parameters", change.clone());
    assert_eq!(
        (&stored["version"], &stored["values"]),
        (&json!(2), &json!({ "billing.watch": { "limit": u64::MAX } }))
    );
    assert_eq!(pipeline.instance("operator").command("params get", &[], 0).json_lines(), [stored]);
    let restored = api.call("POST", "parameters/rollback", json!({ "to": 1 }));
    assert_eq!(restored["values"]["billing.watch"]["limit"], 10_000);
    let page = api.get("parameters/history?limit=2");
    assert_eq!((each(&page["versions"], "version"), &page["next"]), (json!([3, 2]), &json!(2)));
    assert_eq!(each(&api.get("parameters/history?before=2")["versions"], "reason"), json!(["deploy"]));

    let set = |value: &str| format!(r#"{{"target":"billing.watch","set":{{"limit":{value}}}}}"#);
    let nested = |depth: usize| set(&format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    let mistakes = [
        ("PATCH parameters", &*change.to_string(), 409, "the current version is 3"),
        ("PATCH parameters", &set("\"high\""), 400, "limit"),
        ("PATCH parameters", &nested(100), 400, "nested more than 64"),
        ("PATCH parameters", &nested(10_000), 400, "recursion limit"),
        ("PATCH parameters", &set(&"1".repeat(256 << 10)), 413, "at most 256 KiB"),
        ("PATCH parameters", r#"{"target":"biling.watch","set":{"limit":1}}"#, 400, "did you mean `billing.watch`"),
        ("PATCH parameters", r#"{"target":"billing.watch"}"#, 400, "give a field"),
        ("PATCH parameters", r#"{"target":"billing.watch","sett":{}}"#, 400, "unknown field `sett`"),
        ("PATCH parameters", r#"{"target":"#, 400, "line 1 column 10"),
        ("POST parameters/rollback", r#"{"to":9}"#, 400, "no version 9"),
        ("GET parameters/history?limit=501", "", 400, "from 1 to 500"),
        ("PUT lifecycle", r#"{"state":"asleep"}"#, 400, "expected one of `running`"),
        ("GET lifecycle", "", 405, "does not take GET"),
        ("GET state", "", 400, "either `key` or `key_hex`"),
        ("GET state?key_hex=zz", "", 400, "hexadecimal"),
        ("GET state?key=k&partition=4", "", 400, "below 4"),
        ("GET state?key=k&name=biling", "", 404, "no stored state"),
        ("GET state?keys=k", "", 400, "unknown field `keys`"),
        ("GET dead-letters?before=soon", "", 400, "PARTITION:OFFSET"),
        ("GET dead-letters/%ff", "", 400, "UTF-8"),
        ("GET dead-letters/7:7", "", 404, "no dead letter 7:7"),
        ("POST dead-letters/replay", "{}", 400, "either"),
        ("POST dead-letters/replay", r#"{"ids":["0:5"]}"#, 404, "no dead letter 0:5"),
        ("POST dead-letters/set-aside", r#"{"origin":"nowhere:0:1"}"#, 400, "no input topic"),
        ("GET nothing", "", 404, "no such path"),
    ];
    for (request, body, status, cause) in mistakes {
        let (method, path) = request.split_once(' ').unwrap();
        let response = api.send(method, &format!("/api/v1/{path}"), body);
        let error = serde_json::from_str::<Value>(response.body()).unwrap()["error"].as_str().unwrap().to_owned();
        assert!(response.status() == status && error.contains(cause), "{request}: {} {error}", response.status());
    }
    let pause = |api: Api| api.send("PUT", "/api/v1/lifecycle", r#"{"state":"paused"}"#).status();
    assert_eq!(pause(api.with("content-type", "text/plain")), 415);
    assert_eq!(pause(api.with("origin", "http://localhost:1")), 403);
    assert_eq!(pause(api.with("host", "page.example")), 403);
    assert_eq!(api.get("parameters"), restored);

    let mut silent: Vec<_> = (0..260).map(|_| TcpStream::connect(&api.url["http://".len()..]).unwrap()).collect();
    assert_eq!(api.code("/healthz"), 200);
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0, "the oldest connection has made room");
    assert!(
        silent[259].write_all(b"GET /healthz HTTP/1.0\r\n\r\n").is_ok() && silent[259].read(&mut [0]).unwrap() == 1
    );
}

#[test]
fn every_described_operation_exists_and_needs_the_token_unless_it_says_otherwise() {
    let (_pipeline, _process, stranger) = orders(TOKEN);
    let api = stranger.with("authorization", &format!("Bearer {TOKEN}"));
    assert_eq!(stranger.code("/api/v1/openapi.json"), 401);
    let (description, mut open) = (api.get("openapi.json"), Vec::new());
    for (path, item) in description["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let body = if method == "get" { "" } else { "[]" };
            let send = |api: &Api| api.send(&method.to_uppercase(), &path.replace("{id}", "x"), body).status().as_u16();
            assert!([200, 400].contains(&send(&api)), "{method} {path}");
            if operation["security"] == json!([]) {
                open.push((&**path, send(&stranger)));
            } else {
                assert_eq!(send(&stranger), 401, "{method} {path}");
            }
        }
    }
    assert_eq!(open, [("/healthz", 200), ("/metrics", 200), ("/readyz", 200)]);
    assert_eq!(api.code("/peer/v1/status"), 401);
    for rest in description.to_string().split("\"#/components/schemas/").skip(1) {
        let name = rest.split('"').next().unwrap();
        assert!(description["components"]["schemas"][name].is_object(), "{name} is not described");
    }
}
