//! Schemas as people save them, and as Java takes them.

use potok_schemas::Registry;

use super::*;

fn parse(schema: &str) -> Result<Codec, String> {
    Codec::avro(Some(schema), "topic", Arc::new(MemoryRegistry::default()))
}

#[test]
fn a_bom_line_ends_and_comments_change_nothing() {
    let saved = PAYMENT.replace("\"fields\"", "/* a \"b\"\n ż */ \"doc\": \"http://a/*b*/\", // c\n\n\"fields\"");
    let saved = format!("\u{feff}// Licence\n\n{}\n\n// end", saved.replace("\"\" }", "\"\" },")).replace('\n', "\r\n");
    let registry = Arc::new(MemoryRegistry::default());
    let mut codec = Codec::avro(Some(&saved), "topic", registry.clone()).unwrap();
    assert_eq!(encoded(&mut codec, &payment()), encoded(&mut avro(PAYMENT), &payment()));
    let registered: serde_json::Value = serde_json::from_str(&registry.schema(1).unwrap()).unwrap();
    assert_eq!(registered["doc"], "http://a/*b*/");
}

#[test]
fn an_error_has_the_line_of_the_file() {
    assert_refused(parse("/* one\ntwo */\n// three\n{\"type\" \"int\"}"), "line 4 column 9");
    assert_refused(parse("// one\n{\"type\": / \"int\"}"), "line 2");
    assert_refused(parse(" \n"), "it is empty");
    assert_refused(parse(r#""a\n\u001b[31m""#), r"a\n\u{1b}[31m");
}

#[test]
fn defaults_are_taken_as_java_takes_them() {
    let mut codec = avro(&record(
        r#"{"name": "id", "type": {"type": "string", "logicalType": "uuid"}, "default": ""},
           {"name": "nan", "type": "float", "default": "NaN"},
           {"name": "second", "type": ["string", "double", "null"], "default": null},
           {"name": "text", "type": ["double", "string"], "default": "1"},
           {"name": "padded", "type": {"type": "fixed", "name": "F", "size": 2}, "default": "\u00ff"},
           {"name": "inner", "default": {"other": 1}, "type": {"type": "error", "name": "E", "namespace": "my-app",
               "fields": [{"name": "default", "type": ["null", "my-app.E"], "default": null}]}}"#,
    ));
    let bytes = from_json(&mut codec, "{}").unwrap();
    let shown = r#"{"id":"","nan":"NaN","second":null,"text":"1","padded":[255,0],"inner":{"default":null}}"#;
    assert_eq!(to_json(&mut codec, &bytes).unwrap(), shown);
}

#[test]
fn a_wrong_default_is_refused_by_its_field() {
    for (ty, default) in [("int", "2147483648"), ("long", "1.5"), ("string", "null"), ("bytes", r#""ż""#)] {
        let schema = record(&format!(r#"{{"name": "n", "type": "{ty}", "default": {default}}}"#));
        assert_refused(parse(&schema), &format!("the default of `R.n` is {default}, which is not a value of `{ty}`"));
    }
}
