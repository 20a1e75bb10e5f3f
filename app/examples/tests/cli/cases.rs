//! `test`: finding cases, the report and the exit status.

use potok_examples::guide::blocks;

use crate::program::{Desk, EXAMPLES, Outcome, example, specs};

const PASSING: &str = "cases:\n  - name: counts\n    steps:\n      - send: { lines: [a] }\n      - expect: { outputs: { counts: [1] } }\n";

fn desk() -> Desk {
    Desk::new().file("a.yaml", std::fs::read(example("word-count")).unwrap())
}

#[test]
fn every_example_has_cases_and_they_pass() {
    let desk = Desk::new();
    // The ledger's dead letters are warned of.
    let report = Outcome::of(desk.command(&["test", EXAMPLES]).env("POTOK_LOG", "error").spawn().unwrap()).succeeds();
    for spec in specs() {
        assert!(
            report.contains(&format!("ok      {}: ", spec.with_extension("test.yaml").display())),
            "{spec:?}: {report}"
        );
    }
}

#[test]
fn cases_are_found_by_directory_by_file_and_by_their_pipeline() {
    let desk = desk().file("a.test.yaml", PASSING);
    for directory in ["deep/er", "target", ".git"] {
        std::fs::create_dir_all(desk.path(directory)).unwrap();
    }
    let desk = desk.file("deep/er/b.test.yml", format!("pipeline: ../../a.yaml\n{PASSING}"));
    let desk = desk.file("target/c.test.yaml", "{").file(".git/d.test.yaml", "{");
    std::os::unix::fs::symlink(desk.path(""), desk.path("deep/loop")).unwrap();

    let (first, second) = ("ok      a.test.yaml: counts\n", "ok      deep/er/b.test.yml: counts\n");
    for (arguments, lines) in [
        (&["test"][..], &[first, second][..]),
        (&["test", "deep", "a.test.yaml", "."], &[first, second]),
        (&["test", "a.yaml"], &[first]),
        (&["test", "--filter", "b.test.yml: cou"], &[second]),
    ] {
        assert_eq!(
            desk.potok(arguments).succeeds(),
            format!("{}{} passed, 0 failed, 0 refused\n", lines.concat(), lines.len())
        );
    }
}

#[test]
fn a_failure_exits_with_1_and_the_other_cases_still_run() {
    let desk =
        desk().file("a.test.yaml", PASSING.replace("[1]", "[2]") + "  - { name: \"\\e[2J\\nok\", valid: true }\n");
    let report = desk.potok(&["test"]).fails(1, &["not every case has passed"]);
    assert!(report.starts_with("FAILED  a.test.yaml: counts\n    a.test.yaml:5: "), "{report}");
    assert!(report.ends_with("\nok      a.test.yaml: \\u{1b}[2J\\nok\n1 passed, 1 failed, 0 refused\n"), "{report}");
}

#[test]
fn finding_nothing_or_a_wrong_file_exits_with_2() {
    let refused = |desk: &Desk, arguments: &[&str], words: &str| {
        let report = desk.potok(arguments).fails(2, &["not every case could be run"]);
        assert!(report.contains(words), "{report}");
    };
    refused(&desk(), &["test"], "it holds no file NAME.test.yaml");
    refused(&desk(), &["test", "b"], "REFUSED b\n    No such file");
    refused(&desk(), &["test", "a.yaml"], "the file has no `cases`");
    refused(&desk().file("a.test.yaml", PASSING), &["test", "-f", "none"], "no case has \"none\"");
    refused(&desk().file("b.test.yaml", PASSING), &["test"], "b.yaml: cannot read the spec");
    refused(&desk().file("b.yaml", PASSING), &["test", "b.yaml"], "add `pipeline: FILE`");
    let twice = format!("{PASSING}  - {{ name: counts, valid: true }}");
    let files: [(&[u8], _); 6] = [
        (b"", "a.test.yaml:1:1: the file has no `cases`"),
        (b"cases: []", "a.test.yaml:1:1: `cases` is empty"),
        (b"cases:\n\t- name: x", "invalid YAML"),
        (b"cases: [name: caf\xe9]", "it is not UTF-8"),
        (&[b'#'; (1 << 20) + 1], "larger than 1 MiB"),
        (twice.as_bytes(), "a.test.yaml:6:13: the case on line 2 has this name too"),
    ];
    for (content, words) in files {
        refused(&desk().file("a.test.yaml", content), &["test"], words);
    }
}

#[test]
fn files_saved_on_windows_give_the_same_report() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let cases = PASSING.replace("[a]", "{ file: lines.txt }").replace("[1]", "[{ key: a, value: 1 }, 2]");
    let desk = desk().file("a.test.yaml", windows(&cases)).file("lines.txt", windows("a\n\na\n"));
    assert_eq!(desk.potok(&["test"]).succeeds(), "ok      a.test.yaml: counts\n1 passed, 0 failed, 0 refused\n");
}

#[test]
fn the_manual_shows_a_real_failure() {
    let (cases, transcript) = (&blocks("cases.md", "yaml")[0], &blocks("cases.md", "console")[0]);
    let desk = Desk::new().file("word-count.yaml", std::fs::read(example("word-count")).unwrap());
    let outcome = desk.file("word-count.test.yaml", cases).potok(&["test"]);
    assert_eq!(format!("$ potok test\n{}{}", outcome.out, outcome.err), *transcript);
}
