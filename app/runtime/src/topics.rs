//! Finds a pipeline's topics, creates those that are missing, and refuses a cluster on which it would go wrong.

use potok_core::Failure;
use potok_core::log::{Cleanup, Log, TopicInfo};
use potok_core::plan::{CHANGELOG, Layout, Plan, Role};
use potok_schemas::RegistryError;

use crate::commit_record::CommitRecord;

pub(crate) fn prepare(plan: &Plan, log: &dyn Log) -> Result<Layout, Failure> {
    let mut found = describe(plan, log)?;
    if found[CHANGELOG].is_none() {
        check_changelog(
            plan,
            &CommitRecord::read_all(log, found[potok_core::plan::TASKS].as_ref().map_or(0, |tasks| tasks.partitions))?,
            None,
        )?;
    }
    for (topic, found) in plan.topics.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
        match topic.role {
            Role::Public => *found = Some(create(log, &topic.name, topic.partitions, Cleanup::Default)?),
            Role::Joined => *found = Some(create(log, &topic.name, topic.partitions, Cleanup::Compact)?),
            _ => {}
        }
    }
    let widths = plan.widths(&partitions(&found)).map_err(Failure::Stop)?;
    let tasks = widths.iter().copied().max().unwrap_or(1);
    let mut topics = Vec::new();
    for (topic, found) in plan.topics.iter().zip(found) {
        let (partitions, cleanup) = match topic.role {
            Role::Public | Role::Joined => (1, Cleanup::Default),
            Role::Changelog => (tasks, Cleanup::Compact),
            Role::Tasks => (tasks, Cleanup::Default),
            Role::Control => (1, Cleanup::Compact),
            Role::DeadLetters => (1, Cleanup::Purge),
            Role::External { stage, .. } => (widths[stage], Cleanup::Compact),
            Role::Repartition { stage } => (widths[stage], Cleanup::Purge),
        };
        let found = found.map_or_else(|| create(log, &topic.name, Some(partitions), cleanup), Ok)?;
        if cleanup == Cleanup::Compact && !found.compacted {
            return Err(Failure::Stop(format!(
                "topic {} would lose what it has to keep: set its `cleanup.policy` to `compact`",
                topic.name
            )));
        }
        topics.push(found);
    }

    let layout = Layout { topics, widths };
    let records = CommitRecord::read_all(log, layout.topics[potok_core::plan::TASKS].partitions)?;
    check_changelog(plan, &records, Some(&layout.topics[CHANGELOG]))?;
    for record in records.iter().flatten() {
        plan.check_partitions(&layout, |input| record.get(input).partitions)?;
    }
    for (topic, found) in plan.topics.iter().zip(&layout.topics) {
        if matches!(topic.role, Role::Changelog | Role::Tasks) && found.partitions < tasks {
            log.widen(&topic.name, tasks)?;
            return Err(Failure::Retry(format!("topic {} is being given more partitions", topic.name)));
        }
    }
    Ok(layout)
}

/// The layout of a pipeline whose topics all exist.
pub(crate) fn existing(plan: &Plan, log: &dyn Log) -> Result<Option<Layout>, Failure> {
    let found = describe(plan, log)?;
    let widths = plan.widths(&partitions(&found)).ok();
    Ok(found.into_iter().collect::<Option<_>>().zip(widths).map(|(topics, widths)| Layout { topics, widths }))
}

/// Registers the schemas of the topics that the pipeline writes.
pub(crate) fn register_schemas(plan: &Plan) -> Result<(), Failure> {
    plan.topics.iter().filter(|topic| topic.written).try_for_each(|topic| {
        topic.codec.register().map_err(|error| match error {
            RegistryError::Refused(_) => Failure::Stop(format!("the schema of topic {}: {error}", topic.name)),
            _ => Failure::Retry(error.to_string()),
        })
    })
}

fn describe(plan: &Plan, log: &dyn Log) -> Result<Vec<Option<TopicInfo>>, Failure> {
    plan.topics.iter().map(|topic| log.describe(&topic.name)).collect()
}

fn partitions(found: &[Option<TopicInfo>]) -> Vec<Option<u32>> {
    found.iter().map(|topic| Some(topic.as_ref()?.partitions)).collect()
}

fn create(log: &dyn Log, topic: &str, partitions: Option<u32>, cleanup: Cleanup) -> Result<TopicInfo, Failure> {
    log.create(topic, partitions, cleanup)?;
    tracing::info!(topic, "created a topic");
    log.describe(topic)?.ok_or_else(|| Failure::Retry(format!("topic {topic} is not ready yet")))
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
        "the group {0} has committed work, but the changelog that holds its state, {1}, was deleted. To start again from the \
         beginning of the inputs, delete the group and the topics that begin with `{0}.`, or give the pipeline a new name",
        plan.spec.name, plan.topics[CHANGELOG].name,
    )))
}
