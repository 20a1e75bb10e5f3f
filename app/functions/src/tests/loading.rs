//! What is refused when the spec loads, and where the message points.

use potok_testkit::Pipeline;

use super::spec;

const SCHEMA: &str = r#"{"type": "record", "name": "Sale", "fields": [
    {"name": "price", "type": "long"},
    {"name": "buyer", "type": ["null", {"type": "record", "name": "Buyer", "fields": [{"name": "name", "type": "string"}]}]},
    {"name": "buyers", "type": {"type": "array", "items": "Buyer"}, "default": []}]}"#;

/// Checks the words, and that the line and column are those of the `^` in the spec. `AVRO` stands for a format.
#[track_caller]
fn assert_refused(spec: &str, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sale.avsc"), SCHEMA).unwrap();
    let spec = spec.replace("AVRO", "avro, schema: sale.avsc");
    let (before, _) = spec.split_once('^').unwrap();
    let place =
        format!("a.yaml:{}:{}: ", before.split('\n').count(), 1 + before.rsplit('\n').next().unwrap().chars().count());
    for line_end in ["\n", "\r\n"] {
        std::fs::write(folder.path().join("a.yaml"), spec.replace('^', "").replace('\n', line_end)).unwrap();
        let refusal =
            Pipeline::from_file(folder.path().join("a.yaml")).unwrap().start().err().expect(&spec).to_string();
        assert!(refusal.contains(&place) && refusal.contains(words), "{place}{words}\n{refusal}");
    }
}

#[test]
fn an_expression_that_does_not_parse() {
    for (steps, words) in [
        ("- filter: a > 1 && ^&& b", "not CEL"),
        ("- filter: a >^", "ends too early"),
        ("- filter: a ^= 1", "write `==`"),
        ("- filter: \"'żółć' == a + ^)\"", "not CEL"),
        ("- filter: '''żółć'' == ^sise(a)'", "there is no function `sise`"),
        ("- filter: >-\n    a > 1 &&\n    b.^trim(1) == ''", "`trim` does not take 1 arguments"),
        ("- filter: |\n    a > 1 &&\n\n      b ^] 2", "not CEL"),
        ("- filter: a > 1\n    && ^namespace == 'x'", "write `this.namespace`"),
        ("- map: { fields: { a: { b: [x, ^trim(y)] } } }", "write `x.trim()`"),
        ("- filter: a.matches(^'(')", "no regular expression: unclosed group"),
        ("- filter: a > ^timestamp('soon')", "is not ISO 8601"),
        ("- filter: ^a + 1", "has to be true or false"),
        ("- map: 1 + ^sum(a)", "only for the `fields` of `aggregate`"),
        ("- aggregate: { fields: { n: count() + ^n } }", "write `last(n)`"),
        ("- aggregate: { fields: sum(^max(n)) }", "not inside another total"),
        ("- aggregate: { fields: millis(^windowEnd()) }", "there is no `window`"),
    ] {
        assert_refused(&spec(steps), words);
    }
}

fn over_avro(steps: &str) -> String {
    spec(steps)
        .replace("topic: in, format: json", "topic: in, format: AVRO")
        .replace("topic: other, format: json", "topic: other, format: AVRO")
}

#[test]
fn a_field_that_the_schema_lacks() {
    for (steps, words) in [
        ("- filter: 1 < ^prise", "the value has no field `prise`"),
        ("- filter: \"'é' + buyer.^nme == ''\"", "did you mean `name`?"),
        ("- filter: buyer.name == ^ann", "text needs quotes"),
        ("- filter: has(buyer.^age)", "`buyer` has no field `age`"),
        ("- filter: buyers.exists(b, b.^age > 1)", "no field `age`"),
        ("- map: buyers.^name", "it is a list"),
        ("- flat_map: buyers\n- key_by: name\n- latest: ^price", "no field `price`"),
        ("- map: { set: { a: 1 }, drop: [price] }\n- deduplicate: { within: 1s, by: a + ^price }", "no field `price`"),
        ("- map: { drop: [^prize] }", "did you mean `price`?"),
        ("- route: [{ when: ^prize > 1, to: side }]", "no field `prize`"),
        ("- aggregate: { fields: { s: sum(^prize) } }", "no field `prize`"),
        ("- aggregate: { fields: { s: sum(price) } }\n- filter: ^price > 1", "use one of `s`"),
        ("- lookup: other\n- map: other.^prize", "no field `prize`"),
        ("- join: { with: other, within: 1s }\n- map: other.^prize", "no field `prize`"),
        ("- join_tables: { with: other, on: price, as: o }\n- map: price + o.^prize", "no field `prize`"),
    ] {
        assert_refused(&over_avro(steps), words);
    }
    assert_refused(&spec("- map: { fields: { a: b } }\n- filter: ^b"), "no field `b`");
    assert_refused(&spec("- filter: ^a == 'x'").replace("in, format: json", "in, format: text"), "write `this`");
    assert_refused(&over_avro("- latest").replace("AVRO", "AVRO, event_time: ^at"), "stream `in` has no field `at`");
}

#[test]
fn an_output_that_cannot_fit_its_topic() {
    let to = |format: &str, steps: &str| spec(steps).replace("out, format: json", &format!("out, format: {format}"));
    let marked = |format, steps| to(format, steps).replace("output: out", "output: ^out");
    assert_refused(
        &marked("AVRO", "- map: { fields: { price: 1, buyer: { age: 2 } } }"),
        "the schema lacks its field `buyer.age`",
    );
    assert_refused(&marked("AVRO", "- map: { fields: { buyer: null } }"), "it lacks the schema's field `price`");
    assert_refused(&marked("text", "- map: { fields: { a: 1 } }"), "it holds single values");
    assert_refused(&to("^avro", "- latest"), "add `schema: FILE.avsc`");
}

#[test]
fn wrong_steps_and_parameters() {
    for (steps, words) in [
        ("- ^filtr: a", "did you mean `filter`?"),
        ("- aggregate:\n  ^fields: count()", "indent a parameter further"),
        ("- { latest: null, ^output: side }", "go beside `steps`"),
        ("- ^aggregate: count()", "need their names"),
        ("- ^latest\n- latest", "give each of them a `name`"),
        ("- { latest: null, name: a }\n- { filter: b, name: ^a }", "two steps are called `a`"),
        ("- ^map: { fields: { a: 1 }, drop: [b] }", "one way to make the value"),
        ("- map: { ^total: a }", "`potok functions map` shows"),
        ("- ^deduplicate: 0", "must be more than zero"),
        ("- aggregate: { fields: count(), ^window: { hopping: 1m } }", "`{ hopping: 5m, every: 1m }`"),
        ("- aggregate: { fields: count(), ^window: { hopping: 1h, every: 1s } }", "more than 1,000 windows"),
        ("- aggregate: { fields: count(), late: ^side }", "only a `window`"),
        ("- route: [{ to: side }, { when: a, to: ^other }]", "no message can come"),
        ("- route: [{ when: a, to: ^nowhere }]", "neither read nor an output"),
        ("- merge: ^nowhere", "nobody writes stream `nowhere`"),
        ("- merge: ^a/b", "not a stream's name"),
    ] {
        assert_refused(&spec(steps), words);
    }
    assert_refused(&spec("- ^latest").replace("    output: out\n", ""), "add `output: STREAM`");
    let graph = "computations:\n  g:\n    nodes:\n      a: { function: key_by, input: in, output: ^b, params: { key: k } }\n      b: { function: latest, input: b, output: null }\n";
    assert_refused(&spec("- latest").replace("computations:\n", graph), "use `steps`");
}

#[test]
fn a_test_can_change_and_single_out_steps() {
    let steps = "- filter: this > 1\n- key_by: this\n- deduplicate: 1h";
    let changed =
        super::builder(steps).params("it.filter", "where: this > 0").params("it-key_by.deduplicate", "within: 1s");
    super::Rig(changed.start().unwrap()).send("in", &["a 1 1", "a 1 1", "a 2 1"]).gives("out", &["1 1", "1 1"]);
    let mut alone = super::builder(steps).only(["it.filter"]).start().unwrap();
    [1, 2].into_iter().for_each(|number| alone.send("in", "a", number));
    alone.run().unwrap();
    assert_eq!(alone.take::<i64>("it.filter"), [2]);
}
