//! `generate`.

use std::collections::BTreeSet;

use potok::{Span, Value};
use potok_testkit::{Builder, Pipeline};

/// A spec whose first step generates with these parameters, into a stream with these settings.
fn generating(params: &str, stream: &str, more: &str) -> Builder {
    let step = format!("{{ generate: {{ {params} }} }}");
    let computations = format!("computations:\n  it:\n    output: out\n    steps: [{step}, {more}]\n");
    Pipeline::builder(&format!("{computations}streams:\n  out: {{ topic: out, {stream} }}\n"))
}

fn json(params: &str) -> Builder {
    generating(params, "format: json", "")
}

/// The values, in the order of their times.
fn values(builder: Builder) -> Vec<Value> {
    let mut it = builder.start().unwrap();
    it.finish().unwrap();
    let mut records = it.take_records::<Value>("out");
    records.sort_by_key(|record| record.time);
    records.into_iter().map(|record| record.value.unwrap_or_default()).collect()
}

fn distinct(values: &[Value], field: &str) -> BTreeSet<String> {
    values.iter().map(|value| value.get(field).unwrap().to_string()).collect()
}

#[test]
fn a_template_has_the_number_and_the_time() {
    let made = values(json("count: 2, start: 2024-01-02, step: 1s, template: { id: n + 1, at: time }").partitions(2));
    let lines: Vec<_> = made.iter().map(Value::to_string).collect();
    assert_eq!(lines, [r#"{"id":1,"at":1704153600000}"#, r#"{"id":2,"at":1704153601000}"#]);
}

#[test]
fn random_values_stay_in_their_bounds_and_follow_from_the_seed_alone() {
    let random = "i: { int: [-1, 1] }, d: { decimal: [-0.02, 0.0] }, f: { double: [1, 2] }, t: { text: 3 }, b: bool, u: uuid, \
                  c: { one_of: [tea, 7] }";
    let seeded =
        |seed: u8| json(&format!("count: 200, start: 1000, seed: {seed}, random: {{ {random} }}, template: this"));
    let made = values(seeded(1));
    assert!(distinct(&made, "i").iter().eq(["-1", "0", "1"]));
    assert!(distinct(&made, "d").iter().eq(["-0.01", "-0.02", "0.00"]));
    assert!(distinct(&made, "b").iter().eq(["false", "true"]));
    assert!(distinct(&made, "c").iter().eq(["\"tea\"", "7"]));
    assert!(distinct(&made, "f").iter().all(|number| (1.0..=2.0).contains(&number.parse::<f64>().unwrap())));
    assert!(distinct(&made, "t").iter().all(|text| text.len() == 5));
    assert_eq!(distinct(&made, "u").iter().filter(|id| id.len() == 38 && &id[15..16] == "4").count(), 200);
    assert_eq!(made, values(seeded(1).partitions(3)));
    assert!(distinct(&made, "u").is_disjoint(&distinct(&values(seeded(2)), "u")));
}

#[test]
fn null_makes_a_tombstone_under_its_key() {
    let mut it = json("count: 2, key: \"'k' + string(n)\", template: \"n == 0 ? 'a' : null\"").start().unwrap();
    it.run().unwrap();
    let records = it.take_records::<Value>("out").into_iter().map(|record| (record.key.unwrap(), record.value));
    assert_eq!(records.collect::<Vec<_>>(), [("k0".to_owned(), Some("a".into())), ("k1".to_owned(), None)]);
}

#[test]
fn its_rate_changes_while_it_runs() {
    let mut it = json("template: n").partitions(2).start().unwrap();
    for (rate, count) in [("20", 40), ("0", 0), ("\"1\"", 2)] {
        it.set_dynamic("it.generate", &format!("rate: {rate}")).unwrap();
        it.advance_clock(Span::from_secs(2)).unwrap();
        assert_eq!(it.take::<Value>("out").len(), count);
    }
    assert!(it.set_dynamic("it.generate", "rate: -1").unwrap_err().to_string().contains("must be from 0 to"));
}

#[test]
fn its_times_close_windows() {
    let window = "{ aggregate: { window: { tumbling: 10s }, fields: { sum: sum(number) } } }";
    let params = "count: 30, start: 10000, step: 1s, key: \"'all'\", template: { number: n }";
    let made = values(generating(params, "format: json", window).partitions(3));
    assert_eq!(
        made.iter().map(|value| value.get("sum").unwrap().as_int().unwrap()).collect::<Vec<_>>(),
        [45, 145, 245]
    );
}

/// A spec that writes Avro of this schema, and the folder that has it.
fn avro(params: &str, schema: &str) -> (Builder, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.avsc");
    std::fs::write(&path, schema).unwrap();
    (generating(params, &format!("format: avro, schema: {path:?}"), ""), folder)
}

fn record_of(types: &[String]) -> String {
    let fields: Vec<_> =
        types.iter().enumerate().map(|(index, of)| format!(r#"{{"name":"f{index}","type":{of}}}"#)).collect();
    format!(r#"{{"type":"record","name":"R","fields":[{}]}}"#, fields.join(","))
}

#[test]
fn values_are_drawn_from_every_kind_of_avro_type_and_a_template_replaces_some() {
    let plain =
        ["long", "null", "boolean", "int", "float", "double", "bytes", "string"].map(|name| format!("{name:?}"));
    let logical = [
        "int date",
        "int time-millis",
        "long time-micros",
        "long timestamp-millis",
        "long timestamp-nanos",
        "long local-timestamp-micros",
        "string uuid",
        "bytes big-decimal",
    ];
    let logical = logical.map(|both| format!(r#"{{"type":"{}"}}"#, both.replace(' ', r#"","logicalType":""#)));
    let others = [
        r#"{"type":"bytes","logicalType":"decimal","precision":2,"scale":2}"#,
        r#"{"type":"fixed","name":"M","size":8,"logicalType":"decimal","precision":18,"scale":9}"#,
        r#"{"type":"fixed","name":"D","size":12,"logicalType":"duration"}"#,
        r#"{"type":"fixed","name":"F","size":3}"#,
        r#"{"type":"enum","name":"E","symbols":["A","B"]}"#,
        r#"{"type":"map","values":["long","string"]}"#,
        r#"{"type":"array","items":"R"}"#,
        r#"["null","R"]"#,
    ];
    let schema = record_of(&[plain, logical, others.map(str::to_owned)].concat());
    let (whole, _folder) = avro("count: 50, start: 2024-01-02", &schema);
    let made = values(whole);
    assert!(distinct(&made, "f20").iter().eq(["\"A\"", "\"B\""]));
    assert!(distinct(&made, "f8").iter().eq(["\"2024-01-02\""]));
    assert_eq!(distinct(&made, "f7").len(), 50);

    let (mixed, _folder) = avro("count: 3, start: 1000, schema: out, template: { f0: n }", &schema);
    assert!(distinct(&values(mixed), "f0").iter().eq(["0", "1", "2"]));
}

#[test]
fn what_cannot_be_generated_is_refused_at_load() {
    let refusals = [
        ("count: 1", "there is no Avro schema to draw values from"),
        ("template: { id: m }", "`m`"),
        ("template: n, random: { n: bool }", "`n` cannot name a random value"),
        ("template: n, random: { a: { int: [2, 1] } }", "write the lower bound first"),
        ("template: n, random: { a: { decimal: [1e3, 2] } }", "at most 18 digits"),
        ("template: n, random: { a: { one_of: [] } }", "give at least one value"),
        ("template: n, random: { a: { text: 2000000 } }", "at most 1,000,000 letters"),
        ("template: n, random: { a: uid }", "did you mean `uuid`?"),
        ("template: n, count: -1", "count"),
    ];
    refusals.into_iter().for_each(|(params, words)| json(params).assert_invalid(words));
    let one = record_of(&["\"int\"".to_owned()]);
    avro("schema: out, template: { other: n }", &one).0.assert_invalid("the schema lacks the template's field `other`");
    avro("count: 1", &record_of(&["\"R\"".to_owned()])).0.assert_invalid("every value of the schema is endless");
}
