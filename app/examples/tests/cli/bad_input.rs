//! Files and lines that cannot be used.

use crate::program::{Desk, EXAMPLES, counts, example, lines};

const PAYMENT: &str = r#"{"id": 1, "account": "ann", "amount": 70, "at": 1000}"#;
const BALANCE: &str = r#"{"topic":"balances","key":"ann","value":{"account":"ann","balance":70,"payments":1,"last_payment":1,"at":1000}}"#;

#[test]
fn a_bad_line_is_named_and_what_came_before_it_is_printed() {
    // With dead letters, the run would go on past the overflow.
    let spec = std::fs::read_to_string(example("ledger")).unwrap().replace("dead_letters:", "# dead_letters:");
    let spec = spec.replace("../../", &format!("{EXAMPLES}/../../"));
    for (bad, cause) in [
        (r#"{"id": 2,"#, "at column 9"),
        (r#"{"id": 2, "amount": 1, "at": 1}"#, "`account` is missing"),
        (r#"{"id": 2, "account": "ann", "at": 1}"#, "field `amount`"),
        (r#"{"id": 2, "account": "ann", "amount": 1.5, "at": 1}"#, "field `amount`"),
        (r#"{"id": 2, "account": "ann", "amount": 9223372036854775807, "at": 1}"#, "the balance overflows"),
    ] {
        let desk = Desk::new().file("a.yaml", &spec).file("pay.jsonl", lines(&[PAYMENT, "", bad, PAYMENT]));
        let out = desk.run("a.yaml", &["payments=pay.jsonl"]).fails(1, &["pay.jsonl line 3", cause]);
        assert_eq!(out, lines(&[BALANCE]), "{bad}");
    }
}

#[test]
fn lines_are_counted_in_their_own_file() {
    let show = r#"{"id": "s1", "ad": 1, "at": 1}"#;
    let desk = Desk::new().file("a", lines(&[show, show])).file("b", lines(&["", show, r#"{"id": "s2", "at": 5}"#]));
    let words = [r#"`join` failed at b line 3, key "s2""#, "missing field `ad` at column"];
    desk.run(&example("click-join"), &["shows=a", "shows=b"]).fails(1, &words);
}

#[test]
fn a_batch_function_names_the_line_that_it_rejects() {
    let order = |product| format!("{{\"customer\": \"c\", \"product\": \"{product}\", \"quantity\": 1}}\n");
    let out = Desk::new().pipe(&example("orders"), &["orders=-"], &["tea", "gin", "tea"].map(order).concat());
    assert_eq!(out.fails(1, &["standard input line 2", r#""gin" has no price"#]).lines().count(), 1);
}

#[test]
fn text_that_is_not_utf8_is_refused() {
    let out = Desk::new().file("a.txt", b"tea\ncaf\xe9\n").run(&example("word-count"), &["lines=a.txt"]);
    assert_eq!(out.fails(1, &["a.txt line 2", "save the file as UTF-8"]), counts([("tea", 1)]));
}

#[test]
fn all_that_came_before_a_bad_line_gets_through_a_repartition() {
    let desk = Desk::new().file("a.txt", [b"a b c d e f g h\n".repeat(20_000), b"\xff\n".to_vec()].concat());
    let out = desk.run(&example("word-count"), &["lines=a.txt"]).fails(1, &["a.txt line 20001"]);
    assert_eq!(out.lines().count(), 160_000);
}

#[test]
fn the_longest_line_is_taken_and_a_longer_one_is_refused() {
    let line = |length: usize| format!("tea{}\r\n", " ".repeat(length - 3));
    let desk = Desk::new().file("a.txt", format!("\u{feff}{}{}", line(1_000_000), line(1_000_001)));
    let out = desk.run(&example("word-count"), &["lines=a.txt"]).fails(1, &["a.txt line 2", "longer than 1000000"]);
    assert_eq!(out, counts([("tea", 1)]));
}

#[test]
fn a_wrong_input_is_refused_before_anything_runs() {
    let desk = Desk::new().file("a.txt", "tea");
    for (inputs, words) in [
        (["lines=a.txt", "lines=b.txt"], "cannot read b.txt"),
        (["lines=a.txt", "lines=."], "it is a directory"),
        (["lines=a.txt", "line=a.txt"], "did you mean `lines`?"),
        (["lines=a.txt", "word-counts=a.txt"], "no input topic \"word-counts\""),
        (["lines=a.txt", "a.txt"], "TOPIC=FILE"),
        (["lines=a.txt", "--until-end"], "--until-end"),
        (["lines=-", "lines=-"], "only one input can be standard input"),
    ] {
        assert_eq!(desk.run(&example("word-count"), &inputs).fails(2, &[words]), "");
    }
}
