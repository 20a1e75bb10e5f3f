//! `validate`, and wrong command lines.

use crate::program::{Desk, Outcome, example, specs};

fn word_count() -> String {
    std::fs::read_to_string(example("word-count")).unwrap()
}

#[test]
fn every_shipped_spec_is_valid() {
    for spec in specs() {
        let out = Desk::new().potok(&["validate", spec.to_str().unwrap()]).succeeds();
        assert!(out.starts_with(&format!("{} is valid", spec.file_stem().unwrap().display())), "{out}");
    }
}

#[test]
fn a_flag_wins_over_a_variable_which_wins_over_the_spec() {
    let desk = Desk::new();
    for (flags, name) in [(&[][..], "blue"), (&["--name", "green"], "green")] {
        let child = desk.command(&["validate", &example("copy")]).args(flags).env("POTOK_NAME", "blue").spawn();
        let topics = format!("{name}.changelog, {name}.tasks, {name}.control, {name}.dead-letters, originals, copies");
        assert_eq!(Outcome::of(child.unwrap()).succeeds(), format!("{name} is valid. Its topics: {topics}\n"));
    }
}

#[test]
fn a_wrong_spec_names_the_file_the_line_and_the_mend() {
    for (right, wrong, mend) in [
        ("function: count_words", "function: count_word", "did you mean `count_words`?"),
        ("input: lines", "input: line", "did you mean `lines`?"),
        ("partitions: 4", "partitons: 4", "did you mean `partitions`?"),
        ("input: words", "input: words, mode: source", "use `mode: transform`"),
    ] {
        let spec = word_count().replace(right, wrong);
        let line = 1 + spec.lines().position(|line| line.contains(wrong)).unwrap();
        let (desk, place) = (Desk::new().file("a.yaml", spec), format!("error: a.yaml:{line}:"));
        assert_eq!(desk.potok(&["validate", "a.yaml"]).fails(2, &[&place, mend]), "");
        assert_eq!(desk.run("a.yaml", &["lines=-"]).fails(2, &[&place, mend]), "");
    }
}

#[test]
fn a_kafka_property_that_is_refused_is_named_without_its_value() {
    for property in ["sasl.pasword", "security.protocol", "linger.ms"] {
        let spec = format!("{}kafka:\n  properties:\n    {property}: hunter2\n", word_count());
        let outcome = Desk::new().file("a.yaml", spec).potok(&["validate", "a.yaml"]);
        assert!(!outcome.err.contains("hunter2"), "{}", outcome.err);
        assert_eq!(outcome.fails(2, &["a.yaml:", &format!("`{property}`")]), "");
    }
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    let (desk, spec) = (Desk::new(), example("copy"));
    desk.potok(&[]).fails(2, &["Usage"]);
    desk.potok(&["validat"]).fails(2, &["validate"]);
    desk.potok(&["validate", "none.yaml"]).fails(2, &["none.yaml: cannot read the spec"]);
    desk.potok(&["validate", &spec, "--memory", "plenty"]).fails(2, &["256MiB"]);
    desk.potok(&["validate", &spec, "--workers", "0"]).fails(2, &["workers"]);
}

#[test]
fn help_is_no_error() {
    assert!(Desk::new().potok(&["--help"]).succeeds().contains("validate"));
}

#[test]
fn a_login_that_cannot_work_is_refused_with_its_mend() {
    for (mechanism, mend) in [
        ("sasl.mechanism: GSSAPI", "feature `kerberos`"),
        ("sasl.mechanisms: OAUTHBEARER", "sasl.oauthbearer.method: oidc"),
        ("sasl.mechanism: scram", "SCRAM-SHA-512"),
        ("sasl.username: potok", "needs `sasl.mechanism`"),
    ] {
        let spec = format!("{}kafka:\n  properties: {{ security.protocol: SASL_SSL, {mechanism} }}\n", word_count());
        assert_eq!(Desk::new().file("a.yaml", spec).potok(&["validate", "a.yaml"]).fails(2, &["a.yaml:", mend]), "");
    }
}
