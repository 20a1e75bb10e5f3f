//! Every metric that is read from the status. A label's values come from the spec, or are numbers of tasks and
//! partitions: never from a record.

use std::collections::BTreeMap;
use std::fmt::Display;

use potok_runtime::RunState;
use potok_runtime::status::{InputCounts, NodeCounts, PartitionStatus, Phase, Status, TaskPhase, TaskStatus};

pub(super) type Labels<'a> = &'a [(&'static str, &'a dyn Display)];
/// Takes the value of each series.
pub(super) type Points<'a> = &'a mut dyn FnMut(f64, Labels<'_>);
type Read = fn(&Status, Points<'_>);

pub(super) struct Metric {
    pub(super) name: &'static str,
    pub(super) counter: bool,
    pub(super) unit: &'static str,
    pub(super) help: &'static str,
    pub(super) read: Read,
}

const fn gauge(name: &'static str, unit: &'static str, help: &'static str, read: Read) -> Metric {
    Metric { name, counter: false, unit, help, read }
}

const fn counter(name: &'static str, unit: &'static str, help: &'static str, read: Read) -> Metric {
    Metric { name, counter: true, unit, help, read }
}

const LIFECYCLE: [(RunState, &str); 4] = [
    (RunState::Running, "running"),
    (RunState::Paused, "paused"),
    (RunState::Draining, "draining"),
    (RunState::Stopped, "stopped"),
];

pub(super) const CATALOGUE: &[Metric] = &[
    gauge("potok.ready", "", "Whether the copy has joined and restored its tasks", |status, point| {
        point(status.is_ready().into(), &[]);
    }),
    gauge("potok.kafka.up", "", "Whether Kafka answered the last look", |status, point| {
        point(status.kafka_up.into(), &[]);
    }),
    gauge("potok.phase", "", "Where the copy is in its life", |status, point| {
        Phase::ALL.iter().for_each(|phase| point((status.phase == *phase).into(), &[("phase", &phase.name())]));
    }),
    gauge("potok.lifecycle", "", "The lifecycle that the copy follows", |status, point| {
        LIFECYCLE.iter().for_each(|(state, name)| point((status.state == *state).into(), &[("state", name)]));
    }),
    gauge("potok.control.version", "", "The version of the parameters and the lifecycle", |status, point| {
        point(status.control_version as f64, &[]);
    }),
    gauge("potok.start_time", "s", "When the copy started, since 1970", |status, point| {
        point(seconds(status.started_at), &[]);
    }),
    gauge("potok.pipeline.tasks", "{task}", "The tasks of the whole pipeline", |status, point| {
        point(status.pipeline_tasks.into(), &[]);
    }),
    gauge("potok.tasks", "{task}", "The copy's tasks in each phase", |status, point| {
        let count = |phase| status.tasks.iter().filter(|task| task.phase == phase).count() as f64;
        TaskPhase::ALL.iter().for_each(|phase| point(count(*phase), &[("phase", &phase.name())]));
    }),
    gauge("potok.task.phase", "", "What each task is doing", |status, point| {
        status.tasks.iter().for_each(|task| point(1.0, &[("task", &task.task), ("phase", &task.phase.name())]));
    }),
    gauge("potok.restore.progress", "1", "The share of its restore that a task has done", |status, point| {
        by_task(owned(status), point, |task| match &task.restore {
            Some(restore) if restore.remaining > 0 => Some(1.0 - restore.remaining as f64 / restore.total as f64),
            None if task.phase == TaskPhase::Restoring => Some(0.0),
            _ => Some(1.0),
        });
    }),
    gauge("potok.restore.remaining", "{offset}", "What a task's restore has left to read", |status, point| {
        by_task(owned(status), point, |task| Some(task.restore.as_ref().map_or(0, |restore| restore.remaining) as f64));
    }),
    gauge("potok.standby.lag", "{offset}", "How far behind a standby was when it last looked", |status, point| {
        by_task(standbys(status), point, |task| {
            task.restore.as_ref().map(|round| if round.remaining > 0 { round.remaining } else { round.total } as f64)
        });
    }),
    gauge("potok.standby.age", "s", "The time since a standby last had the whole changelog", |status, point| {
        by_task(standbys(status), point, |task| Some(seconds(status.at - task.current_at.unwrap_or(task.since))));
    }),
    gauge("potok.input.lag", "{offset}", "A partition's end minus its committed position", |status, point| {
        by_partition(status, point, |partition| Some(partition.lag as f64));
    }),
    gauge("potok.input.idle", "", "Whether a partition is caught up and silent", |status, point| {
        by_partition(status, point, |partition| partition.timed.then_some(partition.idle.into()));
    }),
    gauge("potok.input.holds_time_back", "", "Whether a partition has the lowest watermark", |status, point| {
        by_partition(status, point, |partition| partition.timed.then_some(partition.holds_time_back.into()));
    }),
    gauge("potok.watermark.delay", "s", "The clock minus a partition's watermark", |status, point| {
        by_partition(status, point, |partition| Some(seconds(status.at.saturating_sub(partition.watermark?))));
    }),
    counter("potok.input.messages", "{message}", "The messages that were handled", |status, point| {
        by_input(status, point, |input| input.messages);
    }),
    counter("potok.late_messages", "{message}", "The messages that the watermark had passed", |status, point| {
        by_input(status, point, |input| input.late);
    }),
    counter("potok.dead_letters", "{message}", "The bad inputs that went to the dead letters", |status, point| {
        by_name("computation", &status.dead_letters, point);
    }),
    counter("potok.stream.messages", "{message}", "The messages of each stream", |status, point| {
        by_name("stream", &status.streams, point);
    }),
    counter("potok.node.inputs", "{message}", "The messages that a node got", |status, point| {
        by_node(status, point, |node| node.inputs as f64);
    }),
    counter("potok.node.outputs", "{message}", "The messages that a node emitted", |status, point| {
        by_node(status, point, |node| node.outputs as f64);
    }),
    counter("potok.node.time", "s", "The time spent in a node", |status, point| {
        by_node(status, point, |node| node.seconds);
    }),
    counter("potok.timers.fired", "{timer}", "The timers that a node got", |status, point| {
        by_node(status, point, |node| node.timers_fired as f64);
    }),
    gauge("potok.timers.pending", "{timer}", "The timers that were set at the last checkpoint", |status, point| {
        by_name("timer", owned(status).flat_map(|task| &task.timers), point);
    }),
    gauge("potok.state.entries", "{entry}", "A state's entries at the last checkpoint", |status, point| {
        by_name("state", owned(status).flat_map(|task| &task.entries), point);
    }),
    gauge("potok.state.size", "By", "The size of a task's store on disk", |status, point| {
        by_task(&status.tasks, point, |task| Some(task.store_bytes? as f64));
    }),
    gauge("potok.state.cached", "By", "The memory of a task's decoded state", |status, point| {
        by_task(owned(status), point, |task| Some(task.cached_bytes as f64));
    }),
    gauge("potok.memory.resident", "By", "The memory that the process has resident", |status, point| {
        status.memory.resident.into_iter().for_each(|bytes| point(bytes as f64, &[]));
    }),
    gauge("potok.memory.budget", "By", "The memory that the spec allows", |status, point| {
        point(status.memory.budget as f64, &[]);
    }),
    counter("potok.aborts", "{epoch}", "The epochs that were taken back", |status, point| {
        status.aborts.iter().for_each(|(cause, count)| point(*count as f64, &[("cause", &cause.name())]));
    }),
    counter("potok.rebalances", "{rebalance}", "The rebalances that the copy took part in", |status, point| {
        status.rebalances.iter().for_each(|(cause, count)| point(*count as f64, &[("cause", &cause.name())]));
    }),
    counter("potok.errors", "{error}", "The attempts that have failed", |status, point| {
        point(status.errors as f64, &[]);
    }),
    counter("messaging.client.consumed.messages", "{message}", "The messages read from a topic", |status, point| {
        let labels: Labels<'_> =
            &[("messaging.operation.name", &"poll"), ("messaging.consumer.group.name", &status.pipeline)];
        by_topic(status.inputs.iter().map(|input| (&input.topic, &input.messages)), labels, point);
    }),
    counter("messaging.client.sent.messages", "{message}", "The messages written to a topic", |status, point| {
        by_topic(&status.sent, &[("messaging.operation.name", &"send")], point);
    }),
];

fn seconds(milliseconds: i64) -> f64 {
    milliseconds as f64 / 1e3
}

fn owned(status: &Status) -> impl Iterator<Item = &TaskStatus> {
    status.tasks.iter().filter(|task| task.phase != TaskPhase::Standby)
}

fn standbys(status: &Status) -> impl Iterator<Item = &TaskStatus> {
    status.tasks.iter().filter(|task| task.phase == TaskPhase::Standby)
}

fn by_task<'a>(
    tasks: impl IntoIterator<Item = &'a TaskStatus>,
    point: Points<'_>,
    value: impl Fn(&TaskStatus) -> Option<f64>,
) {
    for task in tasks {
        value(task).into_iter().for_each(|value| point(value, &[("task", &task.task)]));
    }
}

/// Each partition has its series in one copy, so they can be summed over all.
fn by_partition(status: &Status, point: Points<'_>, value: impl Fn(&PartitionStatus) -> Option<f64>) {
    for each in status.partitions.iter().filter(|partition| partition.owned) {
        let labels: Labels<'_> =
            &[("computation", &each.computation), ("topic", &each.topic), ("partition", &each.partition)];
        value(each).into_iter().for_each(|value| point(value, labels));
    }
}

fn by_input(status: &Status, point: Points<'_>, value: fn(&InputCounts) -> u64) {
    for input in &status.inputs {
        point(value(input) as f64, &[("computation", &input.computation), ("topic", &input.topic)]);
    }
}

fn by_node(status: &Status, point: Points<'_>, value: fn(&NodeCounts) -> f64) {
    status.nodes.iter().for_each(|node| point(value(node), &[("node", &node.node)]));
}

/// One series for each name, with the sum of its counts.
fn by_name<'a>(label: &'static str, counts: impl IntoIterator<Item = (&'a String, &'a u64)>, point: Points<'_>) {
    let mut sums = BTreeMap::<_, u64>::new();
    counts.into_iter().for_each(|(name, count)| *sums.entry(name).or_default() += count);
    sums.into_iter().for_each(|(name, sum)| point(sum as f64, &[(label, name)]));
}

fn by_topic<'a>(counts: impl IntoIterator<Item = (&'a String, &'a u64)>, labels: Labels<'_>, point: Points<'_>) {
    by_name("messaging.destination.name", counts, &mut |value, topic| {
        point(value, &[topic, labels, &[("messaging.system", &"kafka")]].concat());
    });
}
