//! A pipeline's topics as a run finds them.

use potok_config::Guarantee;
use potok_core::Failure;
use potok_core::log::{Log, TopicInfo};
use potok_core::plan::{CHANGELOG, Layout, Plan};

use crate::commit_record::CommitRecord;

/// The layout of a pipeline whose topics all exist.
pub fn existing(plan: &Plan, log: &dyn Log) -> Result<Option<Layout>, Failure> {
    let found = describe(plan, log)?;
    let widths = plan.widths(&partitions(&found)).ok();
    Ok(found.into_iter().collect::<Option<_>>().zip(widths).map(|(topics, widths)| Layout { topics, widths }))
}

/// Each of the plan's topics, if it exists.
pub(crate) fn describe(plan: &Plan, log: &dyn Log) -> Result<Vec<Option<TopicInfo>>, Failure> {
    plan.topics.iter().map(|topic| log.describe(&topic.name)).collect()
}

fn partitions(found: &[Option<TopicInfo>]) -> Vec<Option<u32>> {
    found.iter().map(|topic| Some(topic.as_ref()?.partitions)).collect()
}

/// Refuses to go on from commits whose state is gone.
pub(crate) fn check_changelog(
    plan: &Plan,
    records: &[Option<CommitRecord>],
    changelog: Option<&TopicInfo>,
) -> Result<(), Failure> {
    if records.iter().flatten().all(|record| changelog.is_some_and(|topic| topic.id == record.changelog)) {
        return Ok(());
    }
    Err(Failure::Stop(format!(
        "the group {0} has committed work, but the changelog that holds its state, {1}, was deleted. To start again with no \
         state, run `reset`",
        plan.spec.name, plan.topics[CHANGELOG].name,
    )))
}

/// Refuses a partition of the changelog that lacks commits which the group has.
pub(crate) fn check_commits(plan: &Plan, partition: u32, recorded: Option<u64>, logged: u64) -> Result<(), Failure> {
    // Without transactions the commit record is written before the changelog.
    match recorded.filter(|recorded| *recorded > logged + u64::from(plan.spec.guarantee == Guarantee::AtLeastOnce)) {
        None => Ok(()),
        Some(recorded) => Err(Failure::Stop(format!(
            "partition {partition} of the changelog {} ends at commit {logged}, and the group has commit {recorded}: records \
             were deleted from it. To go on with no state, run `reset`",
            plan.topics[CHANGELOG].name,
        ))),
    }
}
