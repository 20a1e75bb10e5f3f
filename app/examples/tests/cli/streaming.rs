//! Input that is large, slow or cut off.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use crate::program::{Desk, Outcome, counts, example};

fn seeded_text(bytes: usize) -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(7), String::new());
    while text.len() < bytes {
        let (stem, most) = (["word", "Word", "żółć-", "'tis,"][random.usize(..4)], random.u32(1..20_000));
        text += &format!("{stem}{}", random.u32(..most));
        text += [" ", " ", " ", "\t ", "\n", "\r\n"][random.usize(..6)];
    }
    text
}

fn first_line(child: &mut Child) -> String {
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line
}

#[test]
fn megabytes_of_words_agree_with_a_plain_count() {
    let (text, mut seen) = (seeded_text(5 << 20), HashMap::new());
    let expected =
        counts(text.split_whitespace().map(|word| (word, *seen.entry(word).and_modify(|n| *n += 1).or_insert(1))));
    let out = Desk::new().file("big.txt", &text).run(&example("word-count"), &["lines=big.txt"]).succeeds();
    assert_eq!(out.lines().zip(expected.lines()).find(|(got, wanted)| got != wanted), None);
    assert_eq!(out.len(), expected.len());
}

#[test]
fn output_comes_while_the_input_is_still_open() {
    let desk = Desk::new();
    let mut child = desk.start(&example("word-count"), &["lines=-"]);
    child.stdin.as_mut().unwrap().write_all(b"tea\n").unwrap();
    assert_eq!(first_line(&mut child), counts([("tea", 1)]));
    child.stdin.as_mut().unwrap().write_all(b"tea\n").unwrap();
    assert_eq!(Outcome::of(child).succeeds(), counts([("tea", 2)]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let desk = Desk::new().file("big.txt", seeded_text(1 << 20));
    let mut child = desk.start(&example("word-count"), &["lines=big.txt"]);
    assert!(first_line(&mut child).starts_with(r#"{"topic":"word-counts""#));
    drop(child.stdout.take());
    Outcome::of(child).succeeds();
}
