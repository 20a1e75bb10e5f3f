//! A schema registry, and Avro in Confluent's framing.

use std::net::SocketAddr;
use std::sync::LazyLock;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value;
use apache_avro::writer::datum::GenericDatumWriter;
use serde_json::json;
use ureq::Error::StatusCode;
use ureq::http::Response;
use ureq::{Agent, Body};

use crate::container::{Container, chosen_image, image};
use crate::wait::patience;
use crate::wait_for;

/// Apicurio Registry in a container, used through its Confluent-compatible API.
pub struct Registry {
    container: Container,
    http: Agent,
}

impl Registry {
    /// The image, unless `POTOK_TEST_REGISTRY_IMAGE` or [`Self::from_image`] names another.
    pub const IMAGE: &str = "apicurio/apicurio-registry-mem:2.3.1.Final";

    /// The registry that tests share. They keep apart by unique subjects.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Registry> = LazyLock::new(Registry::start);
        &SHARED
    }

    /// Starts a registry for one test.
    pub fn start() -> Self {
        Self::from_image(&chosen_image("POTOK_TEST_REGISTRY_IMAGE", Self::IMAGE))
    }

    /// Starts an image, given as `NAME:TAG`, whose own command serves `/apis/ccompat/v6` on port 8080.
    pub fn from_image(name: &str) -> Self {
        let container = Container::start(image(name), &[8080], |image, _| image.into());
        let http = Agent::config_builder().proxy(None).timeout_global(Some(patience())).build().into();
        let registry = Self { container, http };
        let subjects = format!("{}/subjects", registry.url());
        registry.container.await_server("the registry", || registry.http.get(&subjects).call().is_ok());
        registry
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.container.addresses[0]
    }

    /// The id of its container.
    pub fn container_id(&self) -> &str {
        self.container.inner.id()
    }

    /// Its URL.
    pub fn url(&self) -> String {
        Self::url_at(self.address())
    }

    /// Its URL for a client that reaches it through `address`.
    pub fn url_at(address: SocketAddr) -> String {
        format!("http://{address}/apis/ccompat/v6")
    }

    /// Registers the schema of a topic's values, and gives its id.
    pub fn register(&self, topic: &str, schema: &str) -> u32 {
        let url = format!("{}/subjects/{topic}-value/versions", self.url());
        let reply = answer(|| {
            self.http.post(&url).content_type("application/json").send(json!({ "schema": schema }).to_string())
        });
        schema_id(&reply)
    }

    /// Registers the schema of a topic's values, and gives a function that encodes them.
    pub fn encoder(&self, topic: &str, schema: &str) -> impl Fn(Value) -> Vec<u8> + use<> {
        let id = self.register(topic, schema);
        let schema = Schema::parse_str(schema).unwrap();
        move |value| {
            let datum = GenericDatumWriter::builder(&schema).build().unwrap().write_value_to_vec(value).unwrap();
            [&[0][..], &id.to_be_bytes(), &datum].concat()
        }
    }

    /// Gives a function that decodes a topic's values, which must name the latest schema of its subject.
    pub fn decoder(&self, topic: &str) -> impl Fn(&[u8]) -> Value + use<> {
        let latest = answer(|| self.http.get(format!("{}/subjects/{topic}-value/versions/latest", self.url())).call());
        let id = schema_id(&latest);
        let schema = Schema::parse_str(latest["schema"].as_str().unwrap()).unwrap();
        move |bytes| {
            let (frame, mut datum) = bytes.split_at(5);
            assert_eq!(frame, [&[0][..], &id.to_be_bytes()].concat(), "the value does not name schema {id}");
            let value = GenericDatumReader::builder(&schema).build().unwrap().read_value(&mut datum).unwrap();
            assert!(datum.is_empty(), "bytes follow the value");
            value
        }
    }
}

/// The JSON that a request gets. Apicurio can answer 500 while another test registers a schema, so that is retried.
fn answer(request: impl Fn() -> Result<Response<Body>, ureq::Error>) -> serde_json::Value {
    let reply = wait_for("the registry", || Some(request()).filter(|reply| !matches!(reply, Err(StatusCode(500)))));
    serde_json::from_reader(reply.expect("the registry answers").into_body().into_reader()).unwrap()
}

fn schema_id(answer: &serde_json::Value) -> u32 {
    answer["id"].as_u64().unwrap().try_into().unwrap()
}
