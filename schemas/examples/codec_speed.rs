//! Times the codecs on one thread, and prints each time as a multiple of its group's first.
//!
//!     cargo run --release -p potok-schemas --example codec_speed

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use potok_schemas::{Codec, MemoryRegistry, derive_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The cases take turns, and each keeps its best round, so a busy moment harms none.
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(10);
const FRAME: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
struct Payment {
    id: i64,
    account: String,
    amount: i64,
    at: i64,
    fee: Option<i64>,
}

macro_rules! wide {
    ($($number:ident $text:ident $maybe:ident)*) => {
        #[derive(Clone, Serialize, Deserialize)]
        struct Wide {
            $($number: i64, $text: String, $maybe: Option<f64>,)*
        }

        fn wide() -> Wide {
            Wide { $($number: 1_234_567, $text: "some text".into(), $maybe: Some(0.5),)* }
        }
    };
}

wide!(a0 b0 c0 a1 b1 c1 a2 b2 c2 a3 b3 c3 a4 b4 c4 a5 b5 c5 a6 b6 c6 a7 b7 c7 a8 b8 c8 a9 b9 c9);

#[derive(Clone, Serialize, Deserialize)]
struct Nested {
    id: i64,
    payments: Vec<Payment>,
    labels: BTreeMap<String, String>,
    refund: Option<Payment>,
}

type Case = (&'static str, Box<dyn FnMut()>);

fn reading<T: DeserializeOwned + 'static>(name: &'static str, mut codec: Codec, bytes: Vec<u8>) -> Case {
    (name, Box::new(move || drop(black_box(codec.decode::<T>(Some(black_box(&bytes))).expect(name)))))
}

fn writing<T: Serialize + 'static>(name: &'static str, mut codec: Codec, value: T) -> Case {
    let mut out = Vec::new();
    let write = move || {
        out.clear();
        codec.encode(black_box(&value), black_box(&mut out)).expect(name);
    };
    (name, Box::new(write))
}

fn encoded(mut codec: Codec, value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    codec.encode(value, &mut bytes).expect("the value fits");
    bytes
}

fn apache(schema: &Value) -> &'static Schema {
    Box::leak(Box::new(Schema::parse_str(&schema.to_string()).expect("the schema is valid")))
}

/// `T`'s last field is an `Option`.
fn group<T: Serialize + DeserializeOwned + Clone + 'static>(title: &str, value: T) {
    let registry = Arc::new(MemoryRegistry::default());
    let avro = |schema: &Value| Codec::avro(Some(&schema.to_string()), "t", registry.clone()).expect("a valid schema");
    let schema: Value = derive_schema::<T>().expect("a plain type").parse().expect("a schema is JSON");
    let fields = schema["fields"].as_array().expect("a record");
    let with =
        |fields: &[Value]| json!({"type": "record", "namespace": "potok", "name": schema["name"], "fields": fields});

    let (last, fewer) = fields.split_last().expect("it has fields");
    let (whole, mut part) = (json!(value), json!(value));
    part.as_object_mut().expect("a struct").retain(|name, _| last["name"] != **name);
    let extra = with(&[&[json!({"name": "gone", "type": "string", "default": "some text"})], &fields[..]].concat());
    let reordered = with(&[&fields[1..], &fields[..1]].concat());
    let read = |name, writer: &Value, value| reading::<T>(name, avro(&schema), encoded(avro(writer), value));

    let (same, older) = (encoded(avro(&schema), &whole), encoded(avro(&with(fewer)), &part));
    let direct = GenericDatumReader::builder(apache(&schema)).build().expect("a reader");
    let resolving = GenericDatumReader::builder(apache(&with(fewer))).reader_schema(apache(&schema));
    let resolving = resolving.build().expect("a reader");
    let read_directly = move || drop(black_box(direct.read_deser::<T>(&mut &same[FRAME..]).expect("it reads")));
    let read_resolving = move || {
        let value = resolving.read_value(&mut &older[FRAME..]).expect("it resolves");
        black_box(apache_avro::from_value::<T>(&value).expect("it fits"));
    };

    time(
        title,
        vec![
            read("read Avro, same schema", &schema, &whole),
            read("  writer lacks a field", &with(fewer), &part),
            read("  writer has an extra field", &extra, &whole),
            read("  writer has another order", &reordered, &whole),
            ("  apache-avro, same schema", Box::new(read_directly)),
            ("  apache-avro, writer lacks a field", Box::new(read_resolving)),
            reading::<T>("read JSON", Codec::json(), encoded(Codec::json(), &whole)),
            reading::<T>("read internal", Codec::internal(), encoded(Codec::internal(), &whole)),
            writing("write Avro", avro(&schema), value.clone()),
            writing("  schema has another order", avro(&reordered), value.clone()),
            writing("write JSON", Codec::json(), value.clone()),
            writing("write internal", Codec::internal(), value),
        ],
    );
}

fn time(title: &str, mut cases: Vec<Case>) {
    let mut best = vec![f64::INFINITY; cases.len()];
    for _ in 0..ROUNDS {
        for ((_, case), best) in cases.iter_mut().zip(&mut best) {
            let (start, mut count) = (Instant::now(), 0);
            while start.elapsed() < ROUND {
                (0..200).for_each(|_| case());
                count += 200;
            }
            *best = best.min(start.elapsed().as_nanos() as f64 / f64::from(count));
        }
    }
    println!("{title:<38}{:>10}{:>8}", "ns", "ratio");
    for ((name, _), nanos) in cases.iter().zip(&best) {
        println!("  {name:<36}{nanos:>10.1}{:>8.2}", nanos / best[0]);
    }
}

fn main() {
    let payment =
        Payment { id: 123_456, account: "account-1234".into(), amount: -250, at: 1_700_000_000_000, fee: None };
    let labels = [("region", "north"), ("channel", "web")].map(|(name, value)| (name.into(), value.into())).into();
    group("5 fields", payment.clone());
    group("30 fields", wide());
    group("nested", Nested { id: 7, payments: vec![payment; 5], labels, refund: None });
}
