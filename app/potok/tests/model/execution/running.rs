//! What instances do to records.

use std::sync::Arc;

use potok::execution::{Access, Catalog, Note};
use potok::testing::{Harness, TestRecord, secs};

use super::segments::{Edit, Oracle, Review};
use super::*;
use crate::support::{NOTHING, Text, failure};

pub(super) fn answer(it: &mut Pipeline, text: &str) -> String {
    it.say("k", 1, text);
    it.ran().concat()
}

fn notes(it: &mut Pipeline) -> Vec<String> {
    it.take::<Note>("notes").iter().map(|note| format!("{}: {}", note.segment, note.value.as_str().unwrap())).collect()
}

#[test]
fn segments_run_in_the_order_that_is_stored_and_that_outlasts_a_restart() -> Result {
    let mut it = start(&["main edit: take append=a append=b give"])?;
    assert_eq!(answer(&mut it, "x"), "xab");
    it.store_instances(&instance("main edit: take append=b append=c append=a give"))?;
    assert_eq!(answer(&mut it, "x"), "xbca");
    it.restart()?;
    assert_eq!(answer(&mut it, "x"), "xbca");
    Ok(())
}

#[test]
fn a_reader_sees_the_original_and_the_changes_so_far() -> Result {
    let mut it = start(&["main edit: take append=a tell append=b give"])?;
    assert_eq!(answer(&mut it, "x"), "xab");
    assert_eq!(notes(&mut it), [r#"main.tell: k "x" "xa" main.take main.appenda main.tell"#]);
    Ok(())
}

#[test]
fn a_failure_applies_no_change_and_no_note_and_names_its_segment() -> Result {
    let instances = ["edit edit: take tell words*word give", "word edit: take append=s forbid=bads give"];
    let mut it = Pipeline::builder(&spec(&instances)).dead_letters().start()?;
    it.say("k", 1, "good bad");
    assert_eq!(it.ran(), NOTHING);
    assert_eq!(notes(&mut it), NOTHING);
    it.assert_dead_letters([(TestRecord::new("good bad"), "segment `word.forbidbads`: it is forbidden")]);
    assert_eq!(answer(&mut it, "good one"), "goods ones");
    Ok(())
}

#[test]
fn a_connector_runs_once_or_for_each_element() -> Result {
    let mut it = start(&[
        "edit edit: take words*word submit>look give",
        "word edit: take append=s give",
        "look review: take forbid=z tell end",
    ])?;
    assert_eq!(answer(&mut it, "a b"), "as bs");
    let words = "word.take word.appends word.give ".repeat(2);
    let trail = format!("edit.take edit.wordsword {words}edit.submitlook look.take look.forbidz look.tell");
    assert_eq!(notes(&mut it), [format!(r#"look.tell: k "as bs" "as bs" {trail}"#)]);
    assert_eq!(answer(&mut it, ""), "");
    Ok(())
}

#[test]
fn an_instance_that_is_bound_to_a_subject_wins_over_the_default() -> Result {
    let mut it = start(&["main edit: take append=D give", "firms@firm edit: take append=F give"])?;
    assert_eq!(["firm:a", "other:a"].map(|text| answer(&mut it, text)), ["firm:aF", "other:aD"]);
    it.remove_instance("firms")?;
    assert_eq!(answer(&mut it, "firm:a"), "firm:aD");
    Ok(())
}

#[test]
fn a_connector_to_a_default_follows_subjects_and_one_to_another_instance_does_not() -> Result {
    let mut it = start(&[
        "main edit: take submit>review give",
        "review review: take tell end",
        "plain review: take tell end",
        "firms@firm review: take tell end",
    ])?;
    let teller = |it: &mut Pipeline, text| {
        answer(it, text);
        it.take::<Note>("notes").remove(0).segment
    };
    assert_eq!(["firm:a", "other:a"].map(|text| teller(&mut it, text)), ["firms.tell", "review.tell"]);
    it.store_instances(&instance("main edit: take submit>plain give"))?;
    assert_eq!(teller(&mut it, "firm:a"), "plain.tell");
    Ok(())
}

#[test]
fn a_segment_for_all_types_cannot_leave_a_record_that_is_not_of_the_type() -> Result {
    let mut it = start(&["main edit: take replace=new give"])?;
    assert_eq!(answer(&mut it, "x"), "new");
    it.store_instances(&instance("main edit: take replace=5 give"))?;
    it.say("k", 1, "x");
    let cause = failure(it.run());
    assert!(cause.contains("segment `main.replace5`: its record does not fit the pipeline's type"), "{cause}");
    assert!(!it.is_retrying());
    Ok(())
}

#[test]
fn a_services_errors_are_retries() -> Result {
    let with = |answer| {
        let builder = Pipeline::builder(&spec(&["main edit: take ask give"]));
        builder.dead_letters().service("oracle", Arc::new(Oracle(answer))).start()
    };
    assert_eq!(answer(&mut with("42")?, "x"), "42");
    let mut down = with("down")?;
    down.say("k", 1, "x");
    assert!(failure(down.run()).contains("segment `main.ask`: invalid digit") && down.is_retrying());
    Ok(())
}

#[test]
fn a_harness_runs_a_type_by_itself_even_with_an_empty_result() -> Result {
    let mut edit = Harness::<Edit>::with("", |it| it.instances(&instance("main edit: take append=a give")))?;
    edit.send("k", secs(1), "x".to_owned());
    edit.run()?;
    edit.assert_values("results", ["xa"]);

    let mut review = Harness::<Review>::with("", |it| it.instances(&instance("look review: take tell end")))?;
    review.send("k", secs(1), "x".to_owned());
    review.run()?;
    review.assert_all_to("notes", 1);
    Ok(())
}

#[test]
fn the_catalog_has_each_type_and_segment_once() {
    let catalog = Catalog::of_program();
    let types: Vec<_> = catalog.types.iter().map(|it| (it.name, it.about, it.access, it.result, it.subjects)).collect();
    let edit = ("edit", "Edits a text.", Access::Change, Some("String"), true);
    assert_eq!(types, [edit, ("review", "", Access::Read, None, true), ("tally", "", Access::Read, None, false)]);
    let listed = |name| serde_json::json!(catalog.segments.iter().filter(|it| it.name == name).collect::<Vec<_>>());
    let append = serde_json::json!([{
        "name": "append", "about": "Adds `text` at the end.", "kind": "point", "access": "change", "types": ["edit"],
        "connects": null, "collection": false, "params": ["text"],
    }]);
    assert_eq!(listed("append"), append);
    assert_eq!(listed("forbid")[0]["types"], serde_json::json!(["edit", "review"]));
    assert_eq!(listed("tell")[0]["types"], serde_json::json!([]));
}
