//! Standard functions beside Rust ones, and over Avro.

use potok_testkit::{Pipeline, TestRecord};

use super::{Rig, spec};
use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Sale {
    price: f64,
    at: Timestamp,
}

/// Doubles a price.
#[function]
struct Doubled {
    sales: Output<Option<Sale>>,
}

impl Process for Doubled {
    type Input = Option<Sale>;

    fn process(&mut self, sale: Option<Sale>, at: At) -> Result {
        self.sales.emit(at, sale.map(|sale| Sale { price: 2.0 * sale.price, ..sale }));
        Ok(())
    }
}

#[function]
struct Prices {
    prices: Output<String>,
}

impl Process for Prices {
    type Input = Sale;

    fn process(&mut self, sale: Sale, at: At) -> Result {
        self.prices.emit(at, sale.price.to_string());
        Ok(())
    }
}

const SALES: [&str; 3] = ["a 1 {'price':1.25,'at':'1970-01-01T00:00:01Z','more':1}", "b 1 -", "c 1 {'price':'x'}"];

#[test]
fn a_rust_function_is_a_step_on_either_side_of_a_repartition() {
    for between in ["filter: 'true'", "key_by: key()"] {
        let mut rig = Rig::new(&format!("- {between}\n- doubled\n- {between}\n- map: [price, string(at)]"));
        rig.send("in", &SALES)
            .gives("out", &["a [2.5,'1970-01-01T00:00:01Z']", "b -"])
            .rejects(&["field `price`: invalid type"]);
    }
    super::builder("- doubled\n- filter: more > 1").assert_invalid("the value has no field `more`");
}

#[test]
fn readers_of_one_topic_each_get_all_that_they_take() {
    let graph = "computations:\n  g:\n    nodes:\n      a: { function: prices, input: other, output: side }\n      b: { function: map, input: other, output: in, params: { value: this } }\n";
    let mut rig = Rig(Pipeline::new(
        &spec("- map: more # other, side")
            .replace("computations:\n", graph)
            .replace("in, format: json, disorder: 5s", "in, format: json"),
    )
    .unwrap());
    rig.send("other", &SALES[..2]).gives("side", &["a '1.25'"]).gives("out", &["a 1", "b -"]);
}

#[test]
fn numbers_and_times_are_unchanged_by_repartitions_and_state() {
    let folder = tempfile::tempdir().unwrap();
    let schema = r#"{"type": "record", "name": "R", "fields": [{"name": "id", "type": "long"},
        {"name": "money", "type": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 2}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-nanos"}},
        {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}]}]}"#;
    std::fs::write(folder.path().join("r.avsc"), schema).unwrap();
    let record = r#"{"id":9223372036854775807,"money":123456789012345678901234567890.10,"at":"2024-01-02T03:04:05.123456789Z","day":"2024-01-02"}"#;
    let steps = "- key_by: money\n- aggregate:\n    window: { tumbling: 1m }\n    fields: { id: sum(id), money: sum(money), at: max(at), day: first(this).day }";
    let avro = format!("avro, schema: {}", folder.path().join("r.avsc").display());
    for (from, to) in [("json", "json"), ("json", &*avro), (&*avro, "json"), (&*avro, &*avro)] {
        let spec = spec(steps)
            .replace("in, format: json", &format!("in, event_time: at, format: {from}"))
            .replace("out, format: json", &format!("out, format: {to}"));
        let mut rig = Rig(Pipeline::new(&spec).unwrap());
        rig.0.send_all("in", [TestRecord::new(Value::from_json(record).unwrap())]);
        rig.send("in", &[]).restart().finish();
        rig.gives("out", &[&format!("123456789012345678901234567890.10 {}", record.replace('"', "'"))]);
    }
}

#[test]
fn the_reference_lists_a_programs_own_functions_after_the_standard_ones() {
    let entries = crate::Entry::all();
    let names: Vec<_> = entries.iter().map(crate::Entry::name).collect();
    assert!(names.starts_with(&["aggregate", "deduplicate"]) && names.ends_with(&["doubled", "prices"]), "{names:?}");
    assert_eq!(
        entries[names.len() - 2].to_string(),
        "doubled  Doubles a price.\n    input: input\n    output: sales\n"
    );
}
