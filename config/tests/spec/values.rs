use potok_config::{FieldPath, Span, parse_memory, parse_value, suggest};
use serde_json::json;

#[test]
fn spans_print_as_they_are_written() {
    for (text, millis) in [("0s", 0), ("500ms", 500), ("1h 30m", 5_400_000), ("400d", 400 * 86_400_000)] {
        assert_eq!(text.parse(), Ok(Span::from_millis(millis)));
        assert_eq!(json!(Span::from_millis(millis)), json!(text));
        assert_eq!(serde_json::from_value::<Span>(json!(text)).unwrap().millis(), millis);
    }
}

#[test]
fn unclear_spans_are_refused() {
    for text in ["", "30", "-1s", "5M", "1us", "soon", "999999999999d", "99999999999999999999s"] {
        assert!(text.parse::<Span>().is_err(), "{text}");
    }
}

#[test]
fn a_dot_is_the_whole_value() {
    for (text, segments) in [(".", 0), ("word", 1), ("a.b", 2)] {
        let path: FieldPath = text.parse().unwrap();
        assert_eq!((path.segments().len(), path.to_string().as_str()), (segments, text));
    }
}

#[test]
fn memory_takes_units() {
    assert_eq!(parse_memory("256MiB"), Ok(256 << 20));
    assert_eq!(parse_memory("1Gi"), Ok(1 << 30));
    assert!(["", "-1GiB", "99999999999999999999GiB"].iter().all(|text| parse_memory(text).is_err()));
}

#[test]
fn a_command_line_value_is_yaml() {
    assert_eq!(parse_value("{ a: [1, -2.5, true, '3', 30s, ~] }"), Ok(json!({"a": [1, -2.5, true, "3", "30s", null]})));
    assert_eq!(parse_value("${X}"), Ok(json!("${X}")));
    assert!(parse_value("[1").is_err());
}

#[test]
fn a_suggestion_is_the_close_name_or_all_of_them() {
    assert_eq!(suggest("Tpoic", ["format", "topic"]), "did you mean `topic`?");
    assert_eq!(suggest("x", ["a", "b"]), "use one of `a`, `b`");
    assert_eq!(suggest("x", []), "remove it");
}
