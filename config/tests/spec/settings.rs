use std::collections::BTreeMap;

use potok_config::{Overrides, Secret, Settings, Span, Spec};
use serde::Deserialize;
use serde_json::json;

use crate::{node, parse_with, with_node};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Params {
    #[serde(alias = "n")]
    count: u16,
    ratio: f64,
    label: String,
    window: Option<Span>,
    steps: Vec<Step>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Stop,
    Retry { attempts: u8 },
}

/// Settings whose keys start on line 6.
fn params(keys: &str, variables: &[(&str, &str)]) -> Settings {
    let text = with_node(&format!("params:\n  {}", keys.replace('\n', "\n  ")));
    node(&parse_with(&text, variables).unwrap()).params.clone()
}

#[test]
fn settings_fill_a_type() {
    let settings = params("n: 3\nratio: 1\nwindow: 0\nsteps: [stop, retry: { attempts: 2 }]", &[]);
    let steps = vec![Step::Stop, Step::Retry { attempts: 2 }];
    let expected = Params { count: 3, ratio: 1.0, window: Some(Span::ZERO), steps, ..Params::default() };
    assert_eq!(settings.parse(), Ok(expected));
    assert_eq!((settings.place().line, &settings.values()["n"]), (5, &json!(3)));
}

#[test]
fn a_mismatch_names_its_path_and_line() {
    for (keys, line, message) in [
        ("ratio: 1\ncuont: 1", 7, "unknown field `cuont`: did you mean `count`?"),
        ("steps:\n- retry:\n    atempts: 1", 8, "unknown field `steps[0].retry.atempts`: did you mean `attempts`?"),
        ("steps:\n- stop\n- retry: {}", 8, "missing field `steps[1].retry.attempts`"),
        ("steps: [stpo]", 6, "`steps[0]`: unknown value: did you mean `stop`?"),
        ("count: many", 6, "`count`: expected a whole number, found text"),
        ("count: '1'", 6, "`count`: expected a whole number, found text"),
        ("count: 70000", 6, "`count`: expected u16, found a value that does not fit"),
        ("label: [a]", 6, "`label`: expected text, found a list"),
    ] {
        let error = params(keys, &[]).parse::<Params>().unwrap_err();
        assert_eq!((error.place.line, error.message.as_str()), (line, message));
    }
}

#[test]
fn a_variable_fills_a_number_or_text_even_after_a_trip_through_json() {
    for (text, count) in [("12", 12), ("007", 7)] {
        let variables = [("X", text), ("Y", "1.50")];
        let settings = params("count: '${X}'\nlabel: ${X}\nratio: ${Y}", &variables);
        let expected = Ok(Params { count, label: text.into(), ratio: 1.5, ..Params::default() });
        assert_eq!(settings.parse(), expected);
        assert_eq!(Settings::from_values(settings.values().clone()).parse(), expected);
    }
}

#[test]
fn the_unit_type_takes_no_fields() {
    assert_eq!(Settings::default().parse(), Ok(()));
    assert_eq!(params("a: 1", &[]).parse::<()>().unwrap_err().message, "unknown field `a`: remove it");
}

#[test]
fn only_a_spec_can_take_a_secret_from_a_file() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("token"), "abc\r\n").unwrap();
    let text = with_node("params: { a: { file: token }, b: 0.10 }");
    let spec = Spec::parse(&text, &directory.path().join("p.yaml"), &Overrides::default()).unwrap();
    let secrets: BTreeMap<String, Secret> = node(&spec).params.parse().unwrap();
    assert_eq!((secrets["a"].expose(), secrets["b"].expose()), ("abc", "0.10"));

    let stored = Settings::from_values(node(&spec).params.values().clone());
    assert_eq!(stored.parse::<BTreeMap<String, Secret>>().unwrap_err().message, "`a`: expected text, found a mapping");
}
