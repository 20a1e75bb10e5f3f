//! The examples that have no Rust, on the stock program.

use std::collections::BTreeMap;
use std::process::Command;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use potok::Value;
use potok_integration_tests::{Kafka, PARTITIONS, Pipeline, Record, Registry, program, repository, wait_until};
use serde_json::json;

/// What a program prints, in a folder with these files. `EXAMPLES` stands for their folder.
fn printed(name: &str, arguments: &str, files: &[(&str, &[&str])]) -> String {
    let (folder, examples) = (tempfile::tempdir().unwrap(), repository().join("config/examples"));
    files.iter().for_each(|(name, lines)| std::fs::write(folder.path().join(name), lines.join("\n")).unwrap());
    let arguments = arguments.split(' ').map(|word| word.replace("EXAMPLES", examples.to_str().unwrap()));
    let output = Command::new(program(name)).args(arguments).current_dir(&folder).env_clear().output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn both_examples_run_on_files_and_pass_their_cases() {
    let sale = r#"{"id":1,"store":"s1","status":"paid","quantity":2,"price":0.10,"at":"2024-05-01T10:00:30Z"}"#;
    let files = [("sales", &[sale, sale][..]), ("stores", &[r#"{"id":"s1","name":"Harbour"}"#])];
    let minute =
        r#"{"minute":"2024-05-01T10:00:00Z","sales":1,"revenue":0.20,"dearest":0.10,"store":"Harbour","city":null}"#;
    let out = printed("potok", "run EXAMPLES/store-sales.yaml --input sales=sales stores=stores", &files);
    assert_eq!(out, format!("{{\"topic\":\"store-minutes\",\"key\":\"s1\",\"value\":{minute}}}\n"));

    let order = r#"{"op":"c","after":{"id":1,"customer_id":7,"total":123456789012345678.90,"placed_at":5}}"#;
    let files =
        [("orders", &[order][..]), ("customers", &[r#"{"op":"r","after":{"id":7,"name":"Ann","credit_limit":1}}"#])];
    let row = r#"{"order":1,"customer":"Ann","total":"123456789012345678.90","over_limit":true,"placed_at":5}"#;
    let out = printed(
        "potok",
        "run EXAMPLES/customer-orders.yaml --input order_changes=orders customer_changes=customers",
        &files,
    );
    assert_eq!(out, format!("{{\"topic\":\"customer-orders\",\"key\":\"1\",\"value\":{row}}}\n"));

    let deleted = [r#"{"key":"1","value":{"op":"d"}}"#, r#"{"key":"1","value":null}"#];
    let arguments = "run EXAMPLES/customer-orders.yaml --records --input order_changes=orders";
    assert_eq!(printed("potok", arguments, &[("orders", &deleted)]), "");

    let report = printed("potok", "test EXAMPLES/store-sales.yaml EXAMPLES/customer-orders.yaml", &[]);
    assert!(report.ends_with("5 passed, 0 failed, 0 refused\n"), "{report}");
}

#[test]
fn a_program_has_the_standard_functions_but_for_those_that_it_names_itself() {
    assert_eq!(printed("potok-examples", "functions filter", &[]), printed("potok", "functions filter", &[]));
    assert!(printed("potok", "functions", &[]).contains("\nlatest  Keeps each key's latest value"));
    assert!(printed("potok-examples", "functions latest", &[]).contains("state: held"));
}

#[test]
fn store_sales_totals_each_minute_across_a_crash() {
    let pipeline = Pipeline::example(&Kafka::shared(), "store-sales");
    let (sales, minutes) = (pipeline.stream("sales").create(PARTITIONS), pipeline.stream("minutes"));
    pipeline.kafka.create_topic(&pipeline.topic("stores"), 2, &[("cleanup.policy", "compact")]);
    pipeline
        .stream("stores")
        .write((0..4).map(|id| (format!("s{id}"), json!({ "name": format!("Store {id}"), "city": "Łódź" }))));

    // Each of 5 stores has 12 sales in each of 10 minutes. Every third is void, and every fourth is sent twice.
    let sale = |id: i64| {
        let (store, status, at) = (id % 5, if id % 3 == 0 { "void" } else { "paid" }, 1_714_557_600_000 + id * 1_000);
        let sale =
            format!(r#"{{"id":{id},"store":"s{store}","status":"{status}","quantity":3,"price":0.10,"at":{at}}}"#);
        std::iter::repeat_n(Record::new(id.to_string(), sale), if id % 4 == 0 { 2 } else { 1 })
    };
    let shuffled = |ids: std::ops::Range<i64>| ids.map(|id| id ^ 3).flat_map(sale);
    pipeline.kafka.write(sales.topic(), shuffled(0..300));
    let instance = pipeline.instance("a").program(program("potok"));
    let mut process = instance.start();
    minutes.read_at_least::<Value>(5);
    process.kill();
    instance.wipe();
    pipeline.kafka.write(sales.topic(), shuffled(300..600));
    instance.start_with(&["--until-end", "--fire-timers"]).await_exit(0);

    let mut got: Vec<_> =
        minutes.read::<Value>().into_iter().map(|(store, minute)| format!("{store} {minute}")).collect();
    got.sort();
    let wanted = (0..5).flat_map(|id| (0..10).map(move |minute| (id, minute))).map(|(id, minute)| {
        let store = if id < 4 { format!(r#""Store {id}","city":"Łódź""#) } else { r#""s4","city":null"#.to_owned() };
        format!(r#"s{id} {{"minute":"2024-05-01T10:0{minute}:00Z","sales":8,"revenue":2.40,"dearest":0.10,"store":{store}}}"#)
    });
    assert_eq!(got, wanted.collect::<Vec<_>>());
}

/// A table's topic, written by the `apache-avro` crate with schemas as Debezium's converter makes them.
struct Table {
    kafka: Kafka,
    topic: String,
    key: Box<dyn Fn(Avro) -> Vec<u8>>,
    value: Box<dyn Fn(Avro) -> Vec<u8>>,
}

fn record<const N: usize>(fields: [(&str, Avro); N]) -> Avro {
    Avro::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn optional(value: Option<Avro>) -> Avro {
    Avro::Union(value.is_some().into(), value.unwrap_or(Avro::Null).into())
}

fn money(cents: i128) -> Avro {
    Avro::Decimal(apache_avro::Decimal::new(cents.to_be_bytes()).unwrap())
}

impl Table {
    fn new(pipeline: &Pipeline, name: &str, partitions: i32, columns: serde_json::Value) -> Self {
        let (topic, space) = (pipeline.topic(&format!("shop.public.{name}")), format!("shop.public.{name}"));
        pipeline.kafka.create_topic(&topic, partitions, &[]);
        let key = json!({ "type": "record", "name": "Key", "namespace": space, "fields": [columns[0]] });
        let source = json!({ "type": "record", "name": "Source", "namespace": "io.debezium.connector.postgresql",
            "fields": [{ "name": "lsn", "type": ["null", "long"], "default": null }] });
        let value = json!({ "type": "record", "name": "Envelope", "namespace": space, "connect.version": 2, "fields": [
            { "name": "before", "type": ["null", { "type": "record", "name": "Value", "fields": columns }], "default": null },
            { "name": "after", "type": ["null", "Value"], "default": null },
            { "name": "source", "type": source },
            { "name": "op", "type": "string" },
            { "name": "ts_ms", "type": ["null", "long"], "default": null },
        ] });
        let key = Box::new(Registry::shared().encoder(&format!("{topic}-keys"), &key.to_string()));
        Self {
            kafka: pipeline.kafka.clone(),
            key,
            value: Box::new(Registry::shared().encoder(&topic, &value.to_string())),
            topic,
        }
    }

    /// Writes each row as an update, or as a deletion and its tombstone.
    fn change(&self, rows: impl IntoIterator<Item = Avro>, deletes: bool) {
        let records = rows.into_iter().flat_map(|row| {
            let Avro::Record(columns) = &row else { unreachable!("a row is a record") };
            let key = (self.key)(Avro::Record(columns[..1].to_vec()));
            let value = (self.value)(record([
                ("before", optional(deletes.then(|| row.clone()))),
                ("after", optional((!deletes).then_some(row))),
                ("source", record([("lsn", optional(Some(Avro::Long(1))))])),
                ("op", if deletes { "d" } else { "u" }.into()),
                ("ts_ms", optional(None)),
            ]));
            [Some(Record::new(key.clone(), value)), deletes.then(|| Record::tombstone(key))].into_iter().flatten()
        });
        self.kafka.write(&self.topic, records);
    }
}

#[test]
fn customer_orders_follows_both_change_capture_topics() {
    const LARGE: i128 = 12_345_678_901_234_567_800;
    let mut pipeline = Pipeline::example(&Kafka::shared(), "customer-orders");
    pipeline.use_registry(Registry::shared());
    let decimal = json!({ "type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 2,
        "connect.name": "org.apache.kafka.connect.data.Decimal", "connect.parameters": { "scale": "2" } });
    let columns = json!([{ "name": "id", "type": "int" }, { "name": "name", "type": "string" }, { "name": "credit_limit", "type": decimal }]);
    let customers = Table::new(&pipeline, "customers", 2, columns);
    let columns = json!([{ "name": "id", "type": "long" }, { "name": "customer_id", "type": ["null", "int"], "default": null },
        { "name": "total", "type": decimal }, { "name": "placed_at", "type": { "type": "long", "logicalType": "timestamp-millis" } }]);
    let orders = Table::new(&pipeline, "orders", 3, columns);
    let customer =
        |id: i32, name: &str| record([("id", id.into()), ("name", name.into()), ("credit_limit", money(LARGE + 50))]);
    let order = |id: i64, customer: i64| {
        let (customer, total) = (optional(Some(Avro::Int(customer as i32))), money(LARGE + i128::from(id)));
        record([
            ("id", id.into()),
            ("customer_id", customer),
            ("total", total),
            ("placed_at", Avro::TimestampMillis(id)),
        ])
    };
    let (output, mut decoders) = (pipeline.topic("customer-orders"), None);
    pipeline.kafka.create_topic(&output, PARTITIONS, &[("cleanup.policy", "compact")]);
    let mut table = || {
        let (mut table, records) = (BTreeMap::new(), pipeline.kafka.read(&output));
        for written in records {
            let decode = decoders.get_or_insert_with(|| Registry::shared().decoder(&output));
            // The key is a record of one `long`, after Confluent's frame.
            let reader = GenericDatumReader::builder(&Schema::Long).build().unwrap();
            let Ok(Avro::Long(id)) = reader.read_value(&mut &written.key.unwrap()[5..]) else {
                panic!("a key does not decode")
            };
            if let Some(value) = written.value {
                table.insert(id, decode(&value))
            } else {
                table.remove(&id)
            };
        }
        table
    };
    let joined = |id: i64, name: &str| {
        let (total, placed_at) = (money(LARGE + i128::from(id)), Avro::TimestampMillis(id));
        (
            id,
            record([
                ("order", id.into()),
                ("customer", name.into()),
                ("total", total),
                ("over_limit", (id > 50).into()),
                ("placed_at", placed_at),
            ]),
        )
    };

    orders.change((0..90).map(|id| order(id, id % 10)), false);
    customers.change((0..9).map(|id| customer(id, "old")), false);
    let instance = pipeline.instance("a").program(program("potok"));
    let mut process = instance.start();
    let wanted: BTreeMap<_, _> = (0..90).filter(|id| id % 10 < 9).map(|id| joined(id, "old")).collect();
    wait_until("every order with a customer is joined", || table() == wanted);
    process.kill();
    instance.wipe();

    customers.change([customer(1, "new"), customer(9, "new")], false);
    customers.change([customer(2, "old")], true);
    orders.change((0..90).filter(|id| id % 10 == 3).map(|id| order(id, 1)), false);
    orders.change((80..90).map(|id| order(id, id % 10)), true);
    instance.run_to_end(0);
    let left = (0..80)
        .filter(|id| id % 10 != 2)
        .map(|id| joined(id, if matches!(id % 10, 1 | 3 | 9) { "new" } else { "old" }));
    assert_eq!(table(), left.collect());
}
