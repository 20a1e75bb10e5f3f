use super::*;

/// Writes `json` with one schema and reads it with another.
fn evolve(writer: &str, reader: &str, json: &str) -> Result<String, CodecError> {
    let registry = Arc::new(MemoryRegistry::default());
    let codec = |schema| Codec::avro(Some(schema), "topic", registry.clone()).unwrap();
    to_json(&mut codec(reader), &from_json(&mut codec(writer), json).unwrap())
}

#[test]
fn fields_are_dropped_defaulted_and_found_by_alias() {
    let writer =
        record(r#"{"name": "gone", "type": {"type": "array", "items": "string"}}, {"name": "old", "type": "int"}"#);
    let reader = record(
        r#"{"name": "added", "type": {"type": "map", "values": ["null", "long"]}, "default": {"a": null}},
           {"name": "raw", "type": "bytes", "default": "\u00ff"},
           {"name": "new", "type": "long", "aliases": ["old"], "default": 0}"#,
    );
    let read = evolve(&writer, &reader, r#"{"gone": ["x"], "old": 7}"#);
    assert_eq!(read.unwrap(), r#"{"new":7,"added":{"a":null},"raw":[255]}"#);
}

#[test]
fn a_name_beats_an_alias() {
    let writer = record(r#"{"name": "old", "type": "int"}, {"name": "new", "type": "int"}"#);
    let reader = record(r#"{"name": "new", "type": "int", "aliases": ["old"]}"#);
    assert_eq!(evolve(&writer, &reader, r#"{"old": 1, "new": 2}"#).unwrap(), r#"{"new":2}"#);
}

#[test]
fn a_new_field_needs_a_default() {
    assert_bad(evolve(&record(""), &record(r#"{"name": "n", "type": "int"}"#), "{}"), "`n` was not written");
}

#[test]
fn types_widen_but_never_narrow() {
    assert_eq!(evolve(r#""int""#, r#""double""#, "3").unwrap(), "3.0");
    assert_eq!(evolve(r#""float""#, r#""double""#, "0.5").unwrap(), "0.5");
    assert_eq!(evolve(r#""bytes""#, r#""string""#, "[97]").unwrap(), r#""a""#);
    assert_bad(evolve(r#""long""#, r#""int""#, "3"), "written as `long`, and cannot be read as `int`");
    assert_bad(evolve(r#""double""#, r#""float""#, "0.5"), "cannot be read");
}

#[test]
fn a_union_prefers_the_same_type_and_fails_only_on_the_missing_branch() {
    assert_eq!(evolve(r#""int""#, r#"["double", "int"]"#, "3").unwrap(), "3");
    assert_eq!(evolve(r#""int""#, r#"["null", "double"]"#, "3").unwrap(), "3.0");
    assert_eq!(evolve(r#"["int", "string"]"#, r#""long""#, "3").unwrap(), "3");
    assert_bad(evolve(r#"["int", "string"]"#, r#""long""#, r#""x""#), "written as `string`");
}

#[test]
fn an_unknown_symbol_takes_the_default() {
    let symbols = |rest| format!(r#"{{"type": "enum", "name": "E", "symbols": {rest}}}"#);
    let writer = symbols(r#"["A", "B", "C"]"#);
    assert_eq!(evolve(&writer, &symbols(r#"["B", "A"]"#), r#""A""#).unwrap(), r#""A""#);
    assert_eq!(evolve(&writer, &symbols(r#"["B", "A"], "default": "B""#), r#""C""#).unwrap(), r#""B""#);
    assert_bad(evolve(&writer, &symbols(r#"["B", "A"]"#), r#""C""#), "no symbol `C`");
}

#[test]
fn a_recursive_record_evolves_under_a_new_name() {
    let writer = r#"{"type": "record", "name": "Old", "namespace": "a",
        "fields": [{"name": "next", "type": ["null", "Old"]}]}"#;
    let reader = r#"{"type": "record", "name": "New", "namespace": "a", "aliases": ["Old"],
        "fields": [{"name": "next", "type": ["null", "New"]}, {"name": "n", "type": "int", "default": 1}]}"#;
    assert_eq!(evolve(writer, reader, r#"{"next": {}}"#).unwrap(), r#"{"next":{"next":null,"n":1},"n":1}"#);
}

#[test]
fn a_change_of_unit_is_refused() {
    let time = |unit| format!(r#"{{"type": "long", "logicalType": "timestamp-{unit}"}}"#);
    assert_bad(evolve(&time("millis"), &time("micros"), "1"), "written as `timestamp-millis`");
    assert_eq!(evolve(r#""long""#, &time("micros"), "1").unwrap(), r#""1970-01-01T00:00:00.000001Z""#);
}

#[test]
fn an_alias_counts_only_in_the_record_that_it_was_written_for() {
    let writer = r#"{"type": "record", "name": "a.R", "fields": [{"name": "old", "type": "int"}]}"#;
    let reader = |aliases| {
        let field = r#"{"name": "new", "type": "int", "aliases": ["old"], "default": 0}"#;
        format!(r#"{{"type": "record", "name": "b.R", "aliases": {aliases}, "fields": [{field}]}}"#)
    };
    assert_eq!(evolve(writer, &reader(r#"["a.R"]"#), r#"{"old": 7}"#).unwrap(), r#"{"new":7}"#);
    assert_eq!(evolve(writer, &reader("[]"), r#"{"old": 7}"#).unwrap(), r#"{"new":0}"#);
}

#[test]
fn a_union_takes_a_record_of_another_name_if_its_fields_fit() {
    let branch = |name, ty| {
        let fields =
            format!(r#"{{"name": "n", "type": "{ty}"}}, {{"name": "by", "type": "string", "default": "{name}"}}"#);
        format!(r#"{{"type": "record", "name": "{name}", "fields": [{fields}]}}"#)
    };
    let read = |branches: &[String]| {
        evolve(&record(r#"{"name": "n", "type": "int"}"#), &format!("[{}]", branches.join(",")), r#"{"n": 1}"#)
    };
    let branches = [branch("A", "string"), branch("B", "long"), branch("C", "int"), branch("other.R", "int")];
    assert_bad(read(&branches[..1]), "cannot be read as any branch");
    assert_eq!(read(&branches[..3]).unwrap(), r#"{"n":1,"by":"B"}"#);
    assert_eq!(read(&branches).unwrap(), r#"{"n":1,"by":"other.R"}"#);
}

#[test]
fn resolving_allocates_nothing() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Newer {
        a: i64,
        b: f64,
        colour: Colour,
        added: Option<i64>,
        inner: Inner,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Inner {
        n: i32,
    }
    let colour =
        |symbols| format!(r#"{{"name": "colour", "type": {{"type": "enum", "name": "C", "symbols": {symbols}}}}}"#);
    let writer = record(&format!(
        r#"{{"name": "b", "type": "int"}}, {}, {{"name": "old", "type": ["null", "int"]}},
           {{"name": "gone", "type": {{"type": "map", "values": {{"type": "array", "items": "string"}}}}}}"#,
        colour(r#"["Blue"]"#)
    ));
    let reader = record(&format!(
        r#"{{"name": "a", "type": "long", "aliases": ["old"]}}, {{"name": "b", "type": "double"}}, {},
           {{"name": "added", "type": ["null", "long"], "default": null}}, {{"name": "unread", "type": "string", "default": "x"}},
           {{"name": "inner", "default": {{"n": 3}}, "type": {{"type": "record", "name": "I", "fields": [{{"name": "n", "type": "int"}}]}}}}"#,
        colour(r#"["Red"], "default": "Red""#)
    ));
    let registry = Arc::new(MemoryRegistry::default());
    let codec = |schema| Codec::avro(Some(schema), "topic", registry.clone()).unwrap();
    let bytes =
        from_json(&mut codec(&writer), r#"{"b": 2, "colour": "Blue", "old": 1, "gone": {"k": ["v"]}}"#).unwrap();
    let (mut reader, value) =
        (codec(&reader), Newer { a: 1, b: 2.0, colour: Colour::Red, added: None, inner: Inner { n: 3 } });
    assert_eq!(reader.decode(Some(&bytes)), Ok(Some(value)));
    assert_eq!(allocation_counter::measure(|| drop(reader.decode::<Newer>(Some(&bytes)))).count_total, 0);
}
