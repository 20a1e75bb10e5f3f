//! Stored instances that no longer fit the program.

use super::running::answer;
use super::*;
use crate::support::{Text, failure};

fn running() -> Result<Pipeline> {
    let instances = ["main edit: take append=a give", "firms@firm edit: take append=f give"];
    Pipeline::builder(&spec(&instances)).dead_letters().start()
}

#[test]
fn a_task_waits_for_a_segment_that_no_longer_fits_and_loses_nothing() -> Result {
    let mut it = running()?;
    it.plant_instances(&instance("firms@firm edit: take gone give"))?;
    ["one", "firm:two", "three"].into_iter().for_each(|text| it.say("k", 1, text));
    let cause = failure(it.run());
    assert!(cause.contains("the task waits") && cause.contains("segment `firms.gone`"), "{cause}");
    assert!(it.is_retrying() && it.take_dead_letters().is_empty());
    assert_eq!(it.out(), ["onea"]);

    it.store_instances(&instance("firms@firm edit: take append=F give"))?;
    assert_eq!(it.ran(), ["firm:twoF", "threea"]);
    Ok(())
}

#[test]
fn an_optional_segment_that_no_longer_fits_is_skipped_with_a_warning() -> Result {
    let mut it = running()?;
    it.plant_instances(&instance("main edit: take gone? append? submit>nowhere? append=b? give"))?;
    assert_eq!(answer(&mut it, "x"), "xb");
    let warnings = it.instance_warnings();
    assert!(warnings.len() == 3 && warnings.iter().all(|warning| warning.ends_with("It is skipped")), "{warnings:?}");
    Ok(())
}

#[test]
fn broken_instances_can_be_mended_one_by_one() -> Result {
    let mut it = running()?;
    it.plant_instances(&list(&["main edit: take gone give", "firms@firm edit: take gone give"]))?;
    assert!(failure(it.store_instances(&instance("main edit: take gone give"))).contains("`main.gone`"));
    it.store_instances(&instance("main edit: take give"))?;
    assert_eq!(answer(&mut it, "x"), "x");
    assert_eq!(it.instance_warnings().len(), 1);
    Ok(())
}

#[test]
fn a_cycle_that_two_writers_made_between_them_waits() -> Result {
    let mut it = running()?;
    it.plant_instances(&list(&["edit edit: take words*main give", "main edit: take words*edit give"]))?;
    it.say("k", 1, "x");
    assert!(failure(it.run()).contains("cycle") && it.is_retrying());
    Ok(())
}
