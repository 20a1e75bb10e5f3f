//! The ACLs that a pipeline needs.

use potok_config::Start;
use potok_core::log::{Acl, LiveTopic, Operation, Resource};
use potok_core::plan::{Plan, Role};
use serde::Serialize;

use super::wanted::Wanted;

/// What a principal has to be allowed on one resource.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Grant {
    /// The kind of resource.
    pub resource: ResourceKind,
    /// Its name.
    pub name: String,
    /// Whether the name is a prefix.
    pub prefixed: bool,
    /// The operations.
    pub operations: Vec<Operation>,
}

/// The kinds of resource that a pipeline uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    /// A topic.
    Topic,
    /// A consumer group.
    Group,
    /// A transactional id.
    TransactionalId,
}

/// All that the pipeline needs to be applied, to run, and for the state tools.
pub fn acls(plan: &Plan) -> Vec<Grant> {
    let grant =
        |resource, name: &str, operations| Grant { resource, name: name.to_owned(), prefixed: false, operations };
    let mut grants = Vec::new();
    for (index, topic) in plan.topics.iter().enumerate() {
        let (mut operations, wanted) = (to_run(plan, index), Wanted::of(plan, topic));
        let grows = wanted.partitions.is_some()
            || matches!(topic.role, Role::Changelog | Role::Tasks | Role::Repartition { .. } | Role::External { .. });
        let changes = [
            (Operation::Create, true),
            (Operation::Alter, grows),
            (Operation::AlterConfigs, !wanted.configs.is_empty()),
        ];
        operations
            .extend(changes.into_iter().filter(|(_, needed)| *needed && wanted.managed).map(|(change, _)| change));
        grants.push(grant(ResourceKind::Topic, &topic.name, operations));
    }
    grants.push(grant(ResourceKind::Group, &plan.spec.name, vec![Operation::Read]));
    for start in plan.spec.streams.values().filter_map(|stream| stream.start.as_deref()) {
        let Start::Group(group) = start else { continue };
        let other = grant(ResourceKind::Group, group, vec![Operation::Describe]);
        if !grants.contains(&other) {
            grants.push(other);
        }
    }
    // The state tools use a transaction under any guarantee.
    let ids = grant(ResourceKind::TransactionalId, &format!("{}.", plan.spec.name), vec![Operation::Write]);
    grants.push(Grant { prefixed: true, ..ids });
    grants
}

/// What a run does with a topic that is as it should be.
fn to_run(plan: &Plan, index: usize) -> Vec<Operation> {
    let topic = &plan.topics[index];
    let needs = [
        (Operation::Read, is_read(plan, index)),
        (Operation::Write, topic.written && topic.role != Role::Tasks),
        (Operation::Delete, matches!(topic.role, Role::Repartition { .. })),
        (Operation::DescribeConfigs, true),
    ];
    let mut operations: Vec<_> =
        needs.into_iter().filter(|(_, needed)| *needed).map(|(operation, _)| operation).collect();
    if operations.len() == 1 {
        operations.insert(0, Operation::Describe);
    }
    operations
}

/// Whether the pipeline reads a topic.
pub(super) fn is_read(plan: &Plan, index: usize) -> bool {
    plan.topics[index].role != Role::Public
        || plan.inputs().any(|(_, input)| input.topic == index)
        || plan.joins.iter().any(|join| join.topic == index)
}

/// A message for each ACL of a topic that a run needs, and that the cluster says this client lacks.
pub(super) fn missing<'a>(plan: &'a Plan, live: &'a [Option<LiveTopic>]) -> impl Iterator<Item = String> + 'a {
    let known = live.iter().enumerate().filter_map(|(index, live)| Some((index, live.as_ref()?.permitted.as_ref()?)));
    known.flat_map(move |(index, permitted)| {
        let lacking = to_run(plan, index).into_iter().filter(|operation| !permitted.contains(operation));
        lacking.map(move |operation| Acl(operation, Resource::Topic(&plan.topics[index].name)).missing())
    })
}
