//! The manual's specs and transcripts that no doctest runs.

use potok_examples::guide::{PAGES, blocks, yaml};

use crate::program::{Desk, Outcome, example};

/// What the page's first command is shown to print.
fn shown(page: &str) -> String {
    blocks(page, "console")[0].split_once('\n').unwrap().1.to_owned()
}

#[test]
fn the_first_commands_print_what_the_pages_show() {
    let desk = Desk::new().file("counter.yaml", yaml("counter"));
    assert_eq!(desk.pipe("counter.yaml", &["words=-"], "tea\ntea\n").succeeds(), shown("guide.md"));
    assert_eq!(desk.pipe(&example("word-count"), &["lines=-"], "to be\n").succeeds(), shown("commands.md"));
}

#[test]
fn every_other_spec_in_the_guide_is_run_by_a_snippet() {
    for page in PAGES {
        let snippets = blocks(page, "rust").concat();
        for spec in blocks(page, "yaml").into_iter().filter(|spec| *spec != yaml("counter")) {
            let name = spec.lines().next().unwrap().trim_start_matches("name: ");
            assert!(snippets.contains(&format!("yaml({name:?})")) && yaml(name) == spec, "{page}: {name}");
        }
    }
}

#[test]
fn the_reference_is_one_valid_spec() {
    let spec = ["spec.md", "formats.md", "commands.md"].map(|page| blocks(page, "yaml").concat()).concat();
    let desk = Desk::new().file("a.yaml", spec.replace("/run/secrets/", "")).file("kafka-password", "secret\n");
    let child = desk.command(&["validate", "a.yaml"]).envs([("KAFKA_USER", "ann"), ("REGISTRY_PASSWORD", "x")]).spawn();
    Outcome::of(child.unwrap()).succeeds();
}
