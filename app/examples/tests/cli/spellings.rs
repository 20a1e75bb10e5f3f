//! Files as other programs save them.

use crate::program::{Desk, example, lines};

fn resaved(clean: &str) -> [String; 5] {
    [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n{}", clean.replace('\n', "\n \t\n\n")),
        clean.trim_end().to_owned(),
        format!("\u{feff}\r\n{}", clean.trim_end().replace('\n', "\r\n")),
    ]
}

#[test]
fn line_ends_a_bom_and_blank_lines_do_not_change_the_result() {
    let payment = r#"{"id": 1, "account": "zoë", "amount": 70, "at": 1000}"#;
    for (name, input, clean) in [
        ("word-count", "lines=-", "to be\nto\n".to_owned()),
        ("copy", "originals=-", "\"a\"\n[1]\n".to_owned()),
        ("ledger", "payments=-", lines(&[payment, payment])),
    ] {
        let run = |text: &str| Desk::new().pipe(&example(name), &[input], text).succeeds();
        let expected = run(&clean);
        assert!(expected.lines().count() > 1);
        for text in resaved(&clean) {
            assert_eq!(run(&text), expected, "{text:?}");
        }
    }
}

#[test]
fn a_spec_and_its_schema_can_be_saved_in_those_ways_too() {
    let spec = std::fs::read_to_string(example("ledger")).unwrap().replace("../../schemas/examples/", "");
    let payment = include_str!("../../../../schemas/examples/payment.avsc");
    let balance = include_str!("../../../../schemas/examples/balance.avsc");
    for (spec, payment) in resaved(&spec).into_iter().zip(resaved(payment)) {
        let desk = Desk::new().file("a.yaml", spec).file("payment.avsc", payment).file("balance.avsc", balance);
        desk.potok(&["validate", "a.yaml"]).succeeds();
    }
}

/// Spending is forgotten after an hour of event time, which the text in `name` gives.
const DATED: &str = "
name: dated
streams:
  bills: { topic: bills, format: json, key: customer, event_time: name }
  alerts: { topic: alerts, format: json }
computations:
  watch:
    function: watch_spending
    input: bills
    dynamic: { limit: 1 }
    state: { spent: { ttl: 1h, clock: event_time } }
";

fn bills(times: &[(&str, &str)]) -> String {
    times
        .iter()
        .map(|(who, time)| format!("{{\"customer\": \"{who}\", \"name\": \"{time}\", \"cents\": 1}}\n"))
        .collect()
}

#[test]
fn every_spelling_of_a_time_is_the_same_instant() {
    let desk = Desk::new().file("dated.yaml", DATED);
    for midnight in [
        "2024-01-02T00:00:00Z",
        "2024-01-02",
        "2024-01-02 00:00:00",
        "2024-01-02T05:30:00.000+05:30",
        "2024-01-01 19:00:00 -0500",
        "1704153600000",
    ] {
        let (before, after) = ("2024-01-02T00:59:59Z", "2024-01-02T01:00:01Z");
        let times = [("a", midnight), ("b", midnight), ("a", before), ("c", after), ("b", after)];
        let out = desk.pipe("dated.yaml", &["bills=-"], &bills(&times)).succeeds();
        assert_eq!(out, lines(&[r#"{"topic":"alerts","key":"a","value":{"customer":"a","spent":2}}"#]), "{midnight}");
    }
}

#[test]
fn an_ambiguous_date_is_refused() {
    let out = Desk::new().file("dated.yaml", DATED).pipe("dated.yaml", &["bills=-"], &bills(&[("a", "01/02/2024")]));
    out.fails(1, &["line 1", "01/02/2024", "ISO 8601"]);
}
