//! Avro's logical types and derived schemas in a pipeline.

use potok::prelude::*;
use potok::testing::{Pipeline, TestRecord};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Serialize, Deserialize)]
struct Sale {
    raw: i64,
    at: Timestamp,
    day: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Seen {
    at: Timestamp,
    event_time: i64,
    day: Option<Timestamp>,
}

#[function]
struct SeeSales {
    out: Output<Seen>,
    last: State<Seen>,
}

impl Process for SeeSales {
    type Input = Sale;

    fn process(&mut self, sale: Sale, at: At) -> Result {
        let seen = Seen { at: sale.at, event_time: at.time().millis(), day: sale.day };
        self.last.set(at, seen.clone());
        self.out.emit(at, seen);
        Ok(())
    }
}

#[function]
struct WriteAnything {
    out: Output<Value>,
}

impl Process for WriteAnything {
    type Input = Value;

    fn process(&mut self, value: Value, at: At) -> Result {
        self.out.emit(at, value);
        Ok(())
    }
}

/// `in` has a schema, and `out` and `last` have none.
fn sales(event_time: &str) -> Result<Pipeline> {
    let time = |ty, name| json!({"type": ty, "logicalType": name});
    let fields = json!([
        {"name": "raw", "type": time("long", "timestamp-nanos")},
        {"name": "at", "type": time("long", "timestamp-micros")},
        {"name": "day", "type": ["null", time("int", "date")]},
    ]);
    let schema = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&schema, json!({"type": "record", "name": "Sale", "fields": fields}).to_string()).unwrap();
    Pipeline::new(&format!(
        "streams:
          in: {{ topic: in, format: avro, schema: {:?}, event_time: {event_time} }}
          out: {{ topic: out, format: avro }}
          last: {{ topic: last, format: avro }}\ncomputations:
          it: {{ function: see_sales, input: in, state: {{ last: {{ stream: last }} }} }}",
        schema.path()
    ))
}

#[test]
fn times_keep_their_meaning_from_any_unit_to_a_derived_schema() {
    let (at, day) = (Timestamp::from_millis(1_500), Some(Timestamp::from_secs(86_400)));
    for (field, event_time) in [("raw", 2_000), ("at", 1_500), ("day", 86_400_000)] {
        let mut pipeline = sales(field).unwrap();
        pipeline.send_all("in", [TestRecord::new(json!({"raw": 2_000_000_001, "at": 1_500_999, "day": 1})).key("a")]);
        pipeline.send("in", "b", Sale { raw: 2_000_000_001, at, day });
        pipeline.run().unwrap();
        for stream in ["out", "last"] {
            assert_eq!(pipeline.take::<Seen>(stream), vec![Seen { at, event_time, day }; 2], "{field}");
        }
    }
}

#[test]
fn a_type_with_no_schema_of_its_own_is_refused() {
    let [message, mend] = refusal(&single("write_anything", "").replace("out, format: json", "out, format: avro"));
    assert!(
        message.starts_with("3: stream `out` has no `schema`, and none can be derived from `serde_json"),
        "{message}"
    );
    assert_eq!(mend, "add `schema: FILE.avsc`, or change the type");
}
