//! Potok's Avro against Java's library, on random schemas and their evolutions. It needs no broker.

mod evolve;
mod schema;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use potok::Timestamp;
use potok_integration_tests::repository;
use potok_schemas::{Codec, CodecError, MemoryRegistry, derive_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::schema::Schema;

const RECORDS_EACH: usize = 4;
/// Confluent's frame for the first schema of a registry.
const FRAME: &[u8] = b"\0\0\0\0\x01";

/// `integration-tests/java/AvroPeer.java`. It ends when its input is closed.
struct Java(Child, BufReader<ChildStdout>);

impl Java {
    fn start() -> Java {
        let mut build = Command::new(repository().join("integration-tests/java/class-path"));
        build.args(["avro", "AvroPeer.java", "AvroJson.java", "AvroValues.java"]).stderr(Stdio::inherit());
        let class_path = build.output().unwrap();
        assert!(class_path.status.success(), "the Java program did not build");
        let mut java = Command::new("java");
        java.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]);
        java.args([str::from_utf8(&class_path.stdout).unwrap().trim(), "AvroPeer"]);
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Java(child, answers)
    }

    fn ask(&mut self, request: &Value) -> Vec<Value> {
        self.0.stdin.as_ref().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("Java failed on {request}"))
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

fn shown(codec: &mut Codec, record: &[u8]) -> Result<Value, CodecError> {
    let mut json = Vec::new();
    codec.decode_json(record, &mut json).map(|()| serde_json::from_slice(&json).unwrap())
}

/// Java shows a float as the double that it is, and Potok with the fewest digits that tell it from other floats.
fn same(ours: &Value, java: &Value) -> bool {
    match (ours, java) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| same(a, b)))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() && b.is_f64() => {
            a == b || a.to_string().parse::<f32>().ok().map(f64::from) == b.as_f64()
        }
        _ => ours == java,
    }
}

/// Returns how many records the reader's schema could not read.
fn compare(java: &mut Java, seed: u64) -> usize {
    let schema = Schema::random(seed);
    let (reader, writer) = (schema.evolved().json(), schema.without_defaults().json());
    let case = format!("seed {seed}\nwriter: {writer}\nreader: {reader}");
    let registry = Arc::new(MemoryRegistry::default());
    let codec = |schema: &Value| Codec::avro(Some(&schema.to_string()), "topic", registry.clone()).expect(&case);
    let (mut writes, mut reads) = (codec(&writer), codec(&reader));
    writes.register().unwrap();

    let made = java.ask(&json!({"writer": writer, "reader": reader, "seed": seed, "count": RECORDS_EACH}));
    let (mut ours, mut refused) = (Vec::new(), 0);
    for made in &made {
        let record = [FRAME, &serde_json::from_value::<Vec<u8>>(made["bytes"].clone()).unwrap()].concat();
        let written = shown(&mut writes, &record).expect(&case);
        assert!(same(&written, &made["written"]), "{case}\nJava wrote {}\nwe read {written}", made["written"]);

        match (shown(&mut reads, &record), made.get("resolved")) {
            (Ok(ours), Some(java)) if same(&ours, java) => {}
            (Err(CodecError::Bad(_)), None) => refused += 1,
            (ours, _) => panic!("{case}\nJava: {made}\nwe resolve it as {:?}", ours.map(|json| json.to_string())),
        }

        // At the top, `null` is a tombstone.
        let mut again = Vec::new();
        if writes.encode_json(&written.to_string(), &mut again).expect(&case) {
            ours.push((again.split_off(FRAME.len()), &made["written"]));
        }
    }

    let (records, values): (Vec<_>, Vec<_>) = ours.into_iter().unzip();
    let read = java.ask(&json!({"writer": writer, "records": records}));
    assert_eq!(read.iter().collect::<Vec<_>>(), values, "{case}");
    refused
}

/// `POTOK_TEST_SCHEMAS` sets how many pairs of schemas are tried.
#[test]
fn avro_is_read_resolved_and_written_as_in_java() {
    let schemas = std::env::var("POTOK_TEST_SCHEMAS").map_or(1500, |count| count.parse().unwrap());
    let mut java = Java::start();
    let refused: usize = (0..schemas).map(|seed| compare(&mut java, seed as u64)).sum();
    let all = schemas * RECORDS_EACH;
    println!("{all} records of {schemas} schemas, of which both refused {refused}");
    assert!((all / 20..all / 2).contains(&refused), "the evolutions are one-sided: {refused} of {all} were refused");
}

#[test]
fn java_reads_a_derived_schema() {
    #[derive(Serialize, Deserialize)]
    struct Order {
        id: apache_avro::Uuid,
        at: Timestamp,
        total: apache_avro::BigDecimal,
        events: Vec<Event>,
        before: Option<Box<Order>>,
    }
    #[derive(Serialize, Deserialize)]
    enum Event {
        Placed,
        Paid { cents: u128 },
    }
    let (id, at, total) = (apache_avro::Uuid::max(), Timestamp::from_secs(1), "1.50".parse().unwrap());
    let order = Order { id, at, total, events: vec![Event::Placed, Event::Paid { cents: 150 }], before: None };
    let (schema, mut record) = (derive_schema::<Order>().unwrap(), Vec::new());
    let mut codec = Codec::avro(Some(&schema), "topic", Arc::new(MemoryRegistry::default())).unwrap();
    codec.encode(&order, &mut record).unwrap();
    let request = json!({"writer": schema.parse::<Value>().unwrap(), "records": [&record[FRAME.len()..]]});
    let read = json!({"id": id, "at": 1000, "total": "1.50", "events": [{}, {"cents": "150"}], "before": null});
    assert_eq!(Java::start().ask(&request), [read]);
}
