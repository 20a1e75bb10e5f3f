use std::collections::BTreeMap;

use apache_avro::schema_compatibility::{Compatibility, SchemaCompatibility};
use apache_avro::{Schema, Uuid};
use potok_schemas::derive_schema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;

fn derived<T: DeserializeOwned>() -> Value {
    serde_json::from_str(&derive_schema::<T>().unwrap()).unwrap()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Pair<T> {
    left: T,
    right: T,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Event {
    Started,
    Paid(Payment),
    Nested { inner: Option<Box<Event>> },
}

#[test]
fn a_schema_has_the_names_that_the_type_writes() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Order", rename_all = "camelCase")]
    struct Row {
        #[serde(alias = "a", alias = "z")]
        order_id: Uuid,
        colour: Option<Colour>,
        items: Vec<Id<u32>>,
        #[serde(skip)]
        _cache: u8,
    }
    let colour = json!({"type": "enum", "namespace": "potok", "name": "Colour", "symbols": ["Red", "Green"]});
    let fields = json!([
        {"name": "orderId", "aliases": ["a", "z"], "type": {"type": "string", "logicalType": "uuid"}},
        {"name": "colour", "type": ["null", colour], "default": null},
        {"name": "items", "type": {"type": "array", "items": "long"}, "default": []},
    ]);
    let schema = json!({"type": "record", "namespace": "potok", "name": "Order", "fields": fields});
    assert_eq!((derived::<Row>(), derived::<Option<Row>>()), (schema.clone(), schema));
}

#[test]
fn a_derived_schema_holds_its_type() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct All {
        numbers: Pair<i8>,
        texts: Pair<char>,
        wide: (i128, i128),
        widest: u128,
        hash: [u8; 2],
        raw: Vec<u8>,
        by_colour: BTreeMap<Colour, Option<f32>>,
        by_id: BTreeMap<Uuid, ()>,
        events: Vec<Event>,
        maybe: Option<Option<bool>>,
        price: bigdecimal::BigDecimal,
        day: jiff::civil::Date,
        at: jiff::Timestamp,
        wait: std::time::Duration,
        children: Vec<All>,
    }
    let all = |children| All {
        numbers: Pair { left: -1, right: 1 },
        texts: Pair { left: 'a', right: 'ż' },
        wide: (i128::MIN, 5),
        widest: u128::MAX,
        hash: [0, 255],
        raw: vec![200],
        by_colour: [(Colour::Red, Some(0.1)), (Colour::Green, None)].into_iter().collect(),
        by_id: [(Uuid::max(), ())].into(),
        events: vec![Event::Started, Event::Paid(payment()), Event::Nested { inner: Some(Event::Started.into()) }],
        maybe: Some(Some(true)),
        price: "1.50".parse().unwrap(),
        day: "2024-02-29".parse().unwrap(),
        at: "2024-02-29T01:02:03.000004Z".parse().unwrap(),
        wait: std::time::Duration::new(1, 2),
        children,
    };
    let (schema, value) = (derive_schema::<All>().unwrap(), all(vec![all(vec![])]));
    let mut codec = avro(&schema);
    assert_eq!(codec.check_writing::<All>().and(codec.check_reading::<All>()), Ok(()));
    let bytes = encoded(&mut codec, &value);
    assert_eq!(codec.decode(Some(&bytes)), Ok(Some(value)));
    assert_eq!(derived::<All>()["fields"][11]["type"]["logicalType"], "date");
}

#[test]
fn an_added_option_or_list_is_compatible_both_ways() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Pair")]
    struct Newer {
        left: i64,
        note: Option<Pair<String>>,
        tags: Vec<String>,
        right: i64,
    }
    let parsed = |text: Result<String, String>| Schema::parse_str(&text.unwrap()).unwrap();
    let (old, new) = (parsed(derive_schema::<Pair<i64>>()), parsed(derive_schema::<Newer>()));
    assert!(matches!(SchemaCompatibility::mutual_read(&old, &new), Ok(Compatibility::Full)));
}

#[test]
fn what_avro_cannot_hold_is_refused_by_its_place() {
    #[derive(Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        payment: Payment,
    }
    #[derive(Serialize, Deserialize)]
    struct Tree(Vec<Tree>);
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Kebab {
        a_b: u8,
    }
    assert_refused(derive_schema::<Value>(), "it takes any value");
    assert_refused(derive_schema::<Pair<Vec<Pair<Value>>>>(), "`left.left` takes any value");
    assert_refused(derive_schema::<Pair<Flat>>(), "`left` has a flattened field");
    assert_refused(derive_schema::<Pair<(u8, String)>>(), "`left` is a tuple");
    assert_refused(derive_schema::<BTreeMap<u8, u8>>(), "keys are not text");
    assert_refused(derive_schema::<Result<u8, u8>>(), "write `Ok { value: ... }`");
    assert_refused(derive_schema::<Tree>(), "holds itself");
    assert_refused(derive_schema::<Kebab>(), "`a-b` is not an Avro name");
}
