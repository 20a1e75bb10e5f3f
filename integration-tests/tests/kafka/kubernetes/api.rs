//! A client of the Kubernetes API, for one namespace.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;

use openssl::base64::{decode_block, encode_block};
use openssl::ssl::{SslConnector, SslMethod};
use serde_json::{Value, json};

pub(super) const NAMESPACE: &str = "shop";

#[derive(Clone)]
pub(super) struct Api {
    address: SocketAddr,
    token: String,
    tls: SslConnector,
}

impl Api {
    pub(super) fn new(address: SocketAddr, token: &str, authority: &Path) -> Self {
        let mut tls = SslConnector::builder(SslMethod::tls()).unwrap();
        tls.set_ca_file(authority).unwrap();
        Self { address, token: token.to_owned(), tls: tls.build() }
    }

    /// The status and the answer, or status 0 if the server does not listen. A path such as `pods/a` is in the namespace.
    pub(super) fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let path = match path.split('/').next().unwrap() {
            "" => path.to_owned(),
            "statefulsets" => format!("/apis/apps/v1/namespaces/{NAMESPACE}/{path}"),
            "jobs" => format!("/apis/batch/v1/namespaces/{NAMESPACE}/{path}"),
            _ => format!("/api/v1/namespaces/{NAMESPACE}/{path}"),
        };
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = format!(
            "{method} {path} HTTP/1.0\r\nAuthorization: Bearer {}\r\nContent-Type: application/{kind}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.token,
            body.len(),
        );
        let Ok(socket) = TcpStream::connect(self.address) else { return (0, Value::Null) };
        let Ok(mut stream) = self.tls.connect("127.0.0.1", socket) else { return (0, Value::Null) };
        let mut reply = String::new();
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    /// An object, or null if there is none.
    pub(super) fn get(&self, path: &str) -> Value {
        let (status, object) = self.call("GET", path, &Value::Null);
        if status == 200 { object } else { Value::Null }
    }

    pub(super) fn list(&self, kind: &str) -> Vec<Value> {
        items(&self.get(kind)["items"]).to_vec()
    }

    pub(super) fn names(&self, kind: &str) -> Vec<String> {
        self.list(kind).iter().map(|object| text(&object["metadata"]["name"]).to_owned()).collect()
    }

    #[track_caller]
    pub(super) fn create(&self, kind: &str, object: Value) {
        let (status, answer) = self.call("POST", kind, &object);
        assert_eq!(status, 201, "{answer}");
    }

    #[track_caller]
    pub(super) fn delete(&self, path: &str) {
        let (status, answer) = self.call("DELETE", path, &Value::Null);
        assert_eq!(status, 200, "{answer}");
    }

    pub(super) fn create_secret(&self, name: &str, entries: &[(&str, &str)]) {
        let data = Value::from_iter(entries.iter().map(|(key, value)| (*key, encode_block(value.as_bytes()))));
        self.create("secrets", json!({ "metadata": { "name": name }, "data": data }));
    }

    #[track_caller]
    pub(super) fn secret(&self, name: &str, key: &str) -> String {
        String::from_utf8(decode_block(text(&self.get(&format!("secrets/{name}"))["data"][key])).unwrap()).unwrap()
    }
}

#[track_caller]
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// A list's items. Kubernetes leaves an empty list out.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
