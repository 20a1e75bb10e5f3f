//! What is said of topics, as far as it needs no broker.

use potok_examples::guide::blocks;
use serde_json::{Value, json};

use crate::program::{Desk, counts};

/// A desk with the manual's spec.
fn desk() -> Desk {
    Desk::new().file("a.yaml", &blocks("topics.md", "yaml")[0])
}

#[test]
fn topics_settings_do_not_reach_a_run_on_files() {
    assert_eq!(desk().pipe("a.yaml", &["lines=-"], "tea tea\n").succeeds(), counts([("tea", 1), ("tea", 2)]));
}

#[test]
fn an_environment_is_chosen_by_name() {
    desk().potok(&["validate", "a.yaml", "--env", "prod"]).succeeds();
    desk().potok(&["validate", "a.yaml", "--env", "prd"]).fails(2, &["no environment `prd`", "`prod`"]);
}

#[test]
fn the_acls_are_those_that_the_manual_shows() {
    let printed = desk().potok(&["plan", "a.yaml", "--acls", "User:words"]).succeeds();
    let shown = blocks("topics.md", "console").pop().unwrap();
    assert!(printed.lines().any(|line| Some(line) == shown.lines().nth(1)), "{printed}");

    let printed: Value =
        serde_json::from_str(&desk().potok(&["plan", "a.yaml", "--json", "--acls"]).succeeds()).unwrap();
    let ids =
        json!({ "resource": "transactional_id", "name": "word-count.", "prefixed": true, "operations": ["Write"] });
    assert_eq!(
        (&printed["principal"], printed["acls"].as_array().unwrap().last()),
        (&json!("User:word-count"), Some(&ids))
    );
}

#[test]
fn a_principal_stays_one_word_of_the_printed_commands() {
    let printed = desk().potok(&["plan", "a.yaml", "--acls", "User:CN=Ann O'Neil; $HOME"]).succeeds();
    assert!(
        printed.lines().all(|line| line.contains(r"--allow-principal 'User:CN=Ann O'\''Neil; $HOME' --")),
        "{printed}"
    );
    desk().potok(&["plan", "a.yaml", "--acls", "a\nb"]).fails(2, &["on one line"]);
}

#[test]
fn the_schema_command_prints_the_copy_in_the_repository() {
    let copy = include_str!("../../../../config/spec.schema.json");
    assert_eq!(Desk::new().potok(&["schema"]).succeeds(), copy);
}
