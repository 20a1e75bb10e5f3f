//! Instances that are wrong.

use super::running::answer;
use super::*;
use crate::support::{failure, refusal};

const RUNNING: [&str; 3] =
    ["edit edit: take words*word give", "word edit: take append=s give", "look review: take end"];

#[track_caller]
fn assert_refused(text: &str, wanted: &str) {
    let mut it = start(&RUNNING).unwrap();
    let message = failure(it.store_instances(text));
    assert!(message.contains(wanted), "{message}");
    assert_eq!(answer(&mut it, "a b"), "as bs");
}

#[test]
fn segments_that_do_not_fit_are_refused_by_name_and_the_running_instance_stays() {
    let cases = [
        (
            "word edit: take apend=a give",
            "segment `word.apenda`: this program has no segment `apend`; did you mean `append`?",
        ),
        ("word edit: take apend=a? give", "this program has no segment `apend`"),
        ("word eddit: take give", "instance `word`: this program has no pipeline type `eddit`; did you mean `edit`?"),
        ("look review: take append=a end", "`look.appenda`: `append` does not support pipelines of type `review`"),
        (
            "look review: take replace=a end",
            "`replace` may change the record, and pipelines of type `review` only read",
        ),
        (
            "word edit: take words give",
            "segment `word.words`: `words` is a connector, not a point; write `kind: connector`",
        ),
        ("word edit: take append give", "segment `word.append`: `params`: missing field `text`"),
        ("word edit: take tell=a give", "segment `word.tella`: `params`: unknown field `text`"),
        ("word edit: tell give", "instance `word`: it has no start"),
        ("word edit: take tell", "instance `word`: it has no finish"),
        ("word edit:", "instance `word`: it has no start"),
        ("word edit: tell take give", "segment `word.take`: a start comes first; move it"),
        ("word edit: take end give", "segment `word.end`: a finish comes last; keep one finish"),
        (
            "word edit: take submit>lok give",
            "`word.submitlok`: there is no instance `lok` to connect to; did you mean `look`?",
        ),
        ("word edit: take submit>edit give", "`submit` runs a pipeline of type `review`, and `edit` is of another"),
        ("word edit: take submit*look give", "`submit` runs its pipeline once; write `collection: false`"),
        ("word edit: take words*word give", "segment `word.wordsword`: the connectors form a cycle: `word` -> `word`"),
        ("word edit: take words*edit give", "the connectors form a cycle: `edit` -> `word` -> `edit`"),
        ("firms@firm edit: take words*edit give", "the connectors form a cycle: `firms` -> `firms`"),
        ("word review: take end", "segment `edit.wordsword`: `words` runs a pipeline of type `edit`"),
        ("sum@firm tally: take end", "instance `sum`: the inputs of type `tally` have no subject"),
    ];
    cases.into_iter().for_each(|(short, wanted)| assert_refused(&instance(short), wanted));
    assert_refused(
        &list(&["a@x edit: take give", "b@x edit: take give"]),
        "`b`: `a` is bound to the subject \"x\" too",
    );
}

#[test]
fn text_that_is_no_instance_is_refused_with_its_place() {
    let good = instance("word edit: take append=a give");
    let edits = [
        ("kind: point", "kind: pont", "segment `word.appenda`: `kind` cannot be `pont`"),
        ("kind: point", "kind: point, colection: true", "segment `word.appenda`: unknown key `colection`"),
        ("kind: point", "kind: point, collection: true", "`collection` is only for a connector"),
        ("kind: point", "kind: connector", "segment `word.appenda`: `segment` has no `connectedPipeline`"),
        ("start, optional: false", "start, optional: true", "segment `word.take`: `optional` is not for a start"),
        ("name: appenda", "name: take", "there are two segments `word.take`"),
        ("name: appenda", "name: a.b", "segment 2 of `word`: `a.b` is not a valid segment name"),
        ("name: word", "name: \"<b>\\n\"", "`<b>\\n` is not a valid instance name"),
        ("segments", "steps", "instance `word`: unknown key `steps`"),
    ];
    for (from, to, wanted) in edits {
        assert_refused(&good.replace(from, to), wanted);
        assert_refused(&good.replace(from, to), "instances:1:");
    }
    assert_refused("", "there is no instance");
    assert_refused(&format!("[{good}, {good}]"), "there are two instances `word`");
}

#[test]
fn an_instance_that_is_needed_cannot_be_removed() -> Result {
    let mut it = start(&RUNNING)?;
    assert!(failure(it.remove_instance("word")).contains("`edit.wordsword`: there is no instance `word`"));
    assert_eq!(failure(it.remove_instance("lok")), "there is no instance \"lok\"; did you mean `look`?");
    let mut alone = start(&["main edit: take give"])?;
    assert!(failure(alone.remove_instance("main")).contains("pipeline type `edit` has no default instance"));
    let rival = failure(alone.store_instances(&instance("other edit: take give")));
    assert!(rival.contains("either of `main` and `other` could be the default instance of type `edit`"), "{rival}");
    assert!(failure(it.set_dynamic(":execution", "word: 1")).contains("there is no node"));
    Ok(())
}

#[test]
fn limits_of_size_and_depth_are_refused() {
    let chain = |length: usize, link: &dyn Fn(usize) -> String| {
        let links = (0..length)
            .map(|index| instance(&format!("n{index} edit: take give")).replace("{ name: give", &link(index + 1)));
        format!("[{}, {}]", links.collect::<Vec<_>>().join(", "), instance(&format!("n{length} edit: take give")))
    };
    let connectors = |count: usize| {
        move |to: usize| {
            let each = |index| {
                format!(
                    "{{ name: c{index}, type: words, kind: connector, connectedPipeline: n{to}, collection: true }}, "
                )
            };
            (0..count).map(each).collect::<String>() + "{ name: give"
        }
    };
    start(&RUNNING).unwrap().store_instances(&chain(15, &connectors(1))).unwrap();
    assert_refused(&chain(16, &connectors(1)), "segment `n0.c0`: pipelines are nested more than 16 deep");
    assert_refused(&chain(12, &connectors(50)), "it leads to more than 10000 segments");
    assert_refused(&chain(1, &connectors(99)), "instance `n0`: it has more than 100 segments");
    assert_refused(&chain(300, &connectors(0)), "there are more than 256");
}

#[test]
fn a_spec_is_refused_at_the_line_of_its_wrong_instance() {
    let wrong = spec(&["main edit: take give", "look review: take apend end"]);
    assert_eq!(refusal(&wrong)[0], "9: segment `look.apend`: this program has no segment `apend`");
    let none = ["6: pipeline type `edit` has no default instance", "add one under `execution_pipelines`"];
    assert_eq!(refusal(&spec(&[])), none);
}
