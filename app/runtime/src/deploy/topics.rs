//! Holds the topics against the spec.

use potok_core::Failure;
use potok_core::log::{Acl, Cleanup, Configs, LiveTopic, Log};
use potok_core::plan::{Layout, Plan, Role, TopicPlan};

use super::Depth;
use super::report::{Cause, Change, Report, listed};
use super::wanted::{self, BROKERS_DEFAULT, Wanted};

/// What a dead letter adds to its record, at most.
const LETTER_BYTES: usize = 64 << 10;

/// The topics as they are, and as they will be.
pub(super) struct Topics {
    pub(super) live: Vec<Option<LiveTopic>>,
    /// None if the partitions do not add up. A topic that is yet to be made has no id.
    pub(super) layout: Option<Layout>,
    /// Whether some topics have to be made before the partitions of the others are known.
    pub(super) undecided: bool,
}

impl Topics {
    /// The report's changes that can be made now.
    pub(super) fn decided<'r>(&self, plan: &Plan, report: &'r Report) -> Vec<&'r Change> {
        let is_given = |name: &str| {
            plan.topics.iter().any(|topic| *topic.name == *name && matches!(topic.role, Role::Public | Role::Joined))
        };
        let comes_first = |change: &Change| matches!(change, Change::CreateTopic { topic, .. } if is_given(topic));
        report.changes.iter().filter(|change| !self.undecided || comes_first(change)).collect()
    }

    /// Whether every topic has the partitions that were planned for it.
    pub(super) fn is_as_planned(&self) -> bool {
        let planned = self.layout.iter().flat_map(|layout| &layout.topics).map(|topic| Some(topic.partitions));
        planned.eq(self.live.iter().map(|live| Some(live.as_ref()?.partitions)))
    }
}

pub(super) fn compare(plan: &Plan, log: &dyn Log, depth: Depth, report: &mut Report) -> Result<Topics, Failure> {
    let live = plan.topics.iter().map(|topic| log.inspect(&topic.name)).collect::<Result<Vec<_>, _>>()?;
    let mut wanted: Vec<_> = plan.topics.iter().map(|topic| Wanted::of(plan, topic)).collect();
    if depth == Depth::Again {
        for (wanted, _) in wanted.iter_mut().zip(&live).filter(|(_, live)| live.is_some()) {
            *wanted = Wanted { managed: wanted.managed, partitions: None, replication: None, configs: Configs::new() };
        }
    }
    let counts = wanted::partitions(plan, &wanted, &live);
    let undecided = counts.contains(&Some(BROKERS_DEFAULT));
    // Whether the broker's default fits is seen once a topic has been made with it.
    let widths = match plan.widths(&counts) {
        Ok(widths) => Some(widths),
        Err(message) if message.contains(&BROKERS_DEFAULT.to_string()) => None,
        Err(message) => {
            report.refuse(Cause::NotCoPartitioned, message);
            None
        }
    };
    let width = |stage: usize| widths.as_ref().map_or(BROKERS_DEFAULT, |widths| widths[stage]);
    let tasks = (0..plan.stages.len()).map(width).max().unwrap_or(1);
    let largest_input = plan.inputs().map(|(_, input)| {
        let mut future = live[input.topic].clone().unwrap_or_default();
        future.configs.extend(wanted[input.topic].configs.clone());
        future.info().max_bytes
    });
    let letter_bytes = (largest_input.max().unwrap_or(0) + LETTER_BYTES).min(i32::MAX as usize);

    let mut future = Vec::new();
    for (index, topic) in plan.topics.iter().enumerate() {
        let partitions = match topic.role {
            Role::Changelog | Role::Tasks => tasks,
            Role::Control | Role::DeadLetters => 1,
            Role::External { stage, .. } | Role::Repartition { stage } => counts[index].unwrap_or(width(stage)),
            Role::Public | Role::Joined => counts[index].unwrap_or(BROKERS_DEFAULT),
        };
        let mut one = Comparison { topic, wanted: &wanted[index], report };
        let made = match &live[index] {
            Some(live) => one.existing(live, partitions),
            None => one.missing(partitions, letter_bytes),
        };
        one.check_cleanup(&made);
        future.push(made.info());
    }
    Ok(Topics { live, layout: widths.map(|widths| Layout { topics: future, widths }), undecided })
}

/// One topic. Its methods return the topic as it will be.
struct Comparison<'a> {
    topic: &'a TopicPlan,
    wanted: &'a Wanted,
    report: &'a mut Report,
}

impl Comparison<'_> {
    fn missing(&mut self, partitions: u32, letter_bytes: usize) -> LiveTopic {
        let mut configs = self.topic.role.cleanup().configs();
        if self.topic.role == Role::DeadLetters {
            configs.insert("max.message.bytes".to_owned(), letter_bytes.to_string());
        }
        configs.extend(self.wanted.configs.clone());
        let change = Change::CreateTopic {
            topic: self.topic.name.to_string(),
            partitions: Some(partitions).filter(|count| *count != BROKERS_DEFAULT),
            replication: self.wanted.replication,
            configs: configs.clone(),
        };
        self.ask(change, "does not exist");
        LiveTopic { partitions, configs, ..LiveTopic::default() }
    }

    fn existing(&mut self, live: &LiveTopic, partitions: u32) -> LiveTopic {
        let (topic, has, mut future) = (self.topic.name.to_string(), live.partitions, live.clone());
        if partitions > has && partitions != BROKERS_DEFAULT {
            let change = Change::AddPartitions { topic: topic.clone(), from: has, to: partitions };
            self.ask(change, &format!("has {has} partitions and needs {partitions}"));
            future.partitions = partitions;
        }
        if let Some(asked) = self.wanted.partitions.filter(|asked| *asked < has) {
            let message = format!(
                "topic {topic} has {has} partitions and the spec says {asked}, but Kafka cannot remove partitions. Write \
                 `partitions: {has}` on its stream, or remove that setting"
            );
            self.report.refuse(Cause::TopicSettings, message);
        }
        if let Some(asked) = self.wanted.replication.filter(|asked| *asked != live.replication) {
            let message = format!(
                "topic {topic} has {} replicas and the spec says {asked}. Potok moves no replicas: use \
                 kafka-reassign-partitions, or change `replication`",
                live.replication
            );
            self.report.warn(Cause::TopicSettings, message);
        }
        let to = self.wanted.lacking(live);
        if !to.is_empty() {
            let from = live.configs.clone().into_iter().filter(|(name, _)| to.contains_key(name)).collect();
            let complaint = format!("does not have {}", listed(&to));
            future.configs.extend(to.clone());
            self.ask(Change::SetConfigs { topic, from, to }, &complaint);
        }
        future
    }

    /// Lists a change, for Potok or for the topic's owner.
    fn ask(&mut self, change: Change, complaint: &str) {
        if self.wanted.managed {
            return self.report.changes.push(change);
        }
        let message = format!(
            "topic {} {complaint}, and the spec says `managed: false`. `plan` prints what its administrator must do",
            self.topic.name
        );
        self.report.refuse(Cause::NotManaged, message);
        self.report.for_administrator.push(change);
    }

    fn check_cleanup(&mut self, future: &LiveTopic) {
        let (name, role, info) = (&self.topic.name, &self.topic.role, future.info());
        let compacts = future.configs.get("cleanup.policy").is_some_and(|policy| policy.contains("compact"));
        match role.cleanup() {
            Cleanup::Compact if !info.compacted => {
                let message = format!(
                    "topic {name} is not compacted, and would lose what it has to keep: set its `cleanup.policy` to `compact`"
                );
                // What a lookup's topic forgets is its owner's affair.
                self.report.note(*role != Role::Joined, Cause::Cleanup, message);
            }
            Cleanup::Purge if compacts => {
                let message = format!("topic {name} must not be compacted: set its `cleanup.policy` to `delete`");
                self.report.refuse(Cause::Cleanup, message);
            }
            Cleanup::Purge if info.retention.is_some() && !self.wanted.configs.contains_key("retention.ms") => {
                let message =
                    format!("topic {name} can delete records that were not read: set its `retention.ms` to -1");
                self.report.warn(Cause::Cleanup, message);
            }
            _ => {}
        }
    }
}

/// Asks the broker whether it would take the settings that the spec names, so that a wrong one changes nothing.
pub(super) fn rehearse(plan: &Plan, log: &dyn Log, topics: &Topics, report: &mut Report) -> Result<(), Failure> {
    for change in report.changes.clone() {
        let Some((name, asked)) = change.to_topic() else { continue };
        let Some(index) = plan.topics.iter().position(|topic| *topic.name == *name) else { continue };
        let wanted = Wanted::of(plan, &plan.topics[index]);
        if topics.live[index].is_none() && wanted.configs.is_empty() && wanted.replication.is_none() {
            continue;
        }
        match log.alter(name, &asked, true) {
            Err(Failure::Stop(message)) if message.contains(Acl::HINT) => {
                report.warn(Cause::MissingAcl, message);
            }
            Err(Failure::Stop(message)) => report.refuse(Cause::TopicSettings, message),
            other => other?,
        }
    }
    Ok(())
}
