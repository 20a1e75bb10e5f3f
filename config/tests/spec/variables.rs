use serde_json::json;

use crate::{assert_refused, node, parse_with, with_node, with_sections};

#[test]
fn defaults_stand_in_for_unset_and_empty_variables() {
    let text = with_node("params:\n  a: ${UNSET:-1}\n  b: ${EMPTY:-x}\n  c: ${EMPTY}\n  d: $${A} $5 # ${UNSET}");
    let spec = parse_with(&text, &[("EMPTY", "")]).unwrap();
    assert_eq!(json!(node(&spec).params.values()), json!({"a": 1, "b": "x", "c": "", "d": "${A} $5"}));
}

#[test]
fn variables_fill_the_specs_own_numbers() {
    let spec =
        parse_with(&with_sections("workers: ${N}\npartitions: \"${N}\"\ninstance: ${N}"), &[("N", "3")]).unwrap();
    assert_eq!((spec.workers, spec.partitions, spec.instance.as_deref()), (Some(3), Some(3), Some("3")));
}

#[test]
fn an_unset_or_malformed_variable_names_its_line() {
    assert_refused(&with_sections("instance: ${POD}"), 2, "`POD` is not set", "${POD:-default}");
    assert_refused(&with_node("params:\n  a: |\n    one\n    ${TWO}"), 8, "`TWO` is not set", "set it");
    for text in ["${", "${}", "${1}", "${A-b}", "${A:-${B}}"] {
        assert_refused(&with_sections(&format!("instance: {text}")), 2, "does not start a variable", "$${");
    }
}

#[test]
fn any_value_arrives_unchanged_and_adds_no_structure() {
    let pieces = [
        "\n", "\r", " ", ": ", "- ", "#", "{", "}", "[", "\"", "'", "\\", "*a", "${X}", "$${", "null", "1", "0", ".",
        "é",
    ];
    let text = with_node("params:\n  plain: ${X}\n  quoted: \"<${X}$${X}${X:-}>\"");
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1_000 {
        let value: String = (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let spec = parse_with(&text, &[("X", &value)]).unwrap();
        let params: std::collections::BTreeMap<String, String> = node(&spec).params.parse().unwrap();
        assert_eq!(json!(params), json!({"plain": value, "quoted": format!("<{value}${{X}}{value}>")}));
    }
}
