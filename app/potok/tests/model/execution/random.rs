//! Random changes to instances, against a plain model of what they do.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::running::answer;
use super::*;

/// Each instance's middle segments: a letter to append, or an instance to run for each word.
type Model = BTreeMap<String, Vec<Result<char, String>>>;

/// `None` if a connector leads nowhere, or round in a cycle.
fn result(model: &Model, name: &str, mut text: String, depth: usize) -> Option<String> {
    for segment in model.get(name).filter(|_| depth <= model.len())? {
        text = match segment {
            Ok(letter) => format!("{text}{letter}"),
            Err(other) => {
                let words = text.split(' ').map(|word| result(model, other, word.to_owned(), depth + 1));
                words.collect::<Option<Vec<_>>>()?.join(" ")
            }
        };
    }
    Some(text)
}

#[test]
fn a_change_is_taken_just_if_it_is_sound_and_then_runs_as_written() -> Result {
    let (names, mut taken) = (["edit", "b", "c", "d"], [0, 0]);
    for seed in 0..20 {
        let (mut random, mut it) = (Rng::with_seed(seed), start(&["edit edit: take give"])?);
        let mut model = Model::from([("edit".to_owned(), Vec::new())]);
        for _ in 0..30 {
            let (name, mut next) = (names[random.usize(..4)], model.clone());
            let outcome = if name != "edit" && model.contains_key(name) && random.u8(..4) == 0 {
                next.remove(name);
                it.remove_instance(name)
            } else {
                let mut segments: Vec<_> = "xyz".chars().map(Ok).chain(names.map(|to| Err(to.to_owned()))).collect();
                random.shuffle(&mut segments);
                segments.truncate(random.usize(..4));
                let short = |segment: &Result<char, String>| match segment {
                    Ok(letter) => format!("append={letter} "),
                    Err(other) => format!("words*{other} "),
                };
                let middle: String = segments.iter().map(short).collect();
                next.insert(name.to_owned(), segments);
                it.store_instances(&instance(&format!("{name} edit: take {middle}give")))
            };
            let is_sound = next.keys().all(|name| result(&next, name, "w".to_owned(), 0).is_some());
            assert_eq!(outcome.is_ok(), is_sound, "seed {seed}: {next:?}: {outcome:?}");
            taken[usize::from(is_sound)] += 1;
            model = if is_sound { next } else { model };
            assert_eq!(Some(answer(&mut it, "p q")), result(&model, "edit", "p q".to_owned(), 0), "seed {seed}");
        }
    }
    assert!(taken.iter().all(|count| *count > 100), "{taken:?}");
    Ok(())
}
