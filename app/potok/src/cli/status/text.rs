//! The status, for a terminal.

use potok_core::engine::printable_cause;
use potok_runtime::status::{PartitionStatus, Status, TaskPhase, TaskStatus};
use potok_server::operator::{Overview, Trouble};
use serde::Serialize;

/// Copies' names and causes come from outside, so no line keeps a control character.
pub(super) fn describe(overview: &Overview) -> Vec<String> {
    let Overview { pipeline, health, state, version, drained, rates, lag, .. } = overview;
    let state = if *drained == Some(true) { "drained".to_owned() } else { word(state) };
    let mut lines = vec![format!("{pipeline}: {}, {state}, parameters at version {version}", word(health))];
    let commit = rates.commit_seconds.map(|seconds| format!(", a commit takes {:.0} ms", 1_000.0 * seconds));
    let (read, written) = (rate(rates.read), rate(rates.written));
    lines.push(format!("read {read}, written {written}, lag {lag}{}", commit.unwrap_or_default()));
    let problems = overview.problems.iter().flat_map(problem).collect();
    for section in [problems, inputs(overview), time(overview), nodes(overview), copies(overview)] {
        lines.extend((!section.is_empty()).then(String::new).into_iter().chain(section));
    }
    lines.iter().map(|line| printable_cause(line)).collect()
}

/// An enum's name in JSON.
fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn rate(per_second: f64) -> String {
    format!("{per_second:.*}/s", usize::from(per_second > 0.0 && per_second < 10.0))
}

fn span(milliseconds: i64) -> String {
    let units = [("d", 86_400_000), ("h", 3_600_000), ("min", 60_000)];
    let (unit, size) = units.into_iter().find(|(_, size)| milliseconds >= 2 * size).unwrap_or(("s", 1_000));
    format!("{} {unit}", milliseconds.max(0) / size)
}

fn problem(Trouble { severity, summary, detail, set_aside, .. }: &Trouble) -> Vec<String> {
    let mend = set_aside.as_ref().map(|name| format!("To go on: dead-letters set-aside SPEC {name}"));
    let rest = detail.iter().chain(&mend).map(|line| format!("    {line}"));
    std::iter::once(format!("{}: {summary}", word(severity).to_uppercase())).chain(rest).collect()
}

/// Columns under their headings, or nothing if there is no row.
fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = std::iter::once(headings.map(str::to_owned)).chain(rows).collect();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max());
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}", width.unwrap_or(0).min(200)));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().filter(|_| rows.len() > 1).map(line).collect()
}

fn inputs(overview: &Overview) -> Vec<String> {
    let inputs = overview.partitions.chunk_by(|a, b| (&a.computation, &a.topic) == (&b.computation, &b.topic));
    let row = |partitions: &[PartitionStatus]| {
        let PartitionStatus { computation, topic, repartition, .. } = &partitions[0];
        let read = overview.rates.inputs.get(&format!("{computation}/{topic}"));
        let (lag, unit) =
            (partitions.iter().map(|each| each.lag).sum::<u64>(), if *repartition { " packs" } else { "" });
        let worst = partitions.iter().max_by_key(|each| each.lag).filter(|worst| worst.lag > 0);
        let worst = worst.map_or_else(String::new, |worst| format!("{} in partition {}", worst.lag, worst.partition));
        [topic.clone(), computation.clone(), rate(*read.unwrap_or(&0.0)), format!("{lag}{unit}"), worst]
    };
    table(["INPUT", "READER", "RATE", "LAG", "MOST LAG"], inputs.map(row))
}

fn time(overview: &Overview) -> Vec<String> {
    let line = |PartitionStatus { topic, partition, watermark, .. }: &PartitionStatus| {
        let behind =
            |time: i64| format!("its watermark is {} behind the clock", span(overview.at.saturating_sub(time)));
        let mark = watermark.map_or_else(|| "it has no watermark yet".to_owned(), behind);
        format!("Partition {partition} of {topic} holds time back: {mark}")
    };
    overview.partitions.iter().filter(|each| each.holds_time_back).take(10).map(line).collect()
}

fn nodes(overview: &Overview) -> Vec<String> {
    let rows = overview.rates.nodes.iter().map(|(name, node)| {
        [name.clone(), rate(node.inputs), rate(node.outputs), rate(node.timers), format!("{:.0}%", 100.0 * node.busy)]
    });
    table(["NODE", "IN", "OUT", "TIMERS", "BUSY"], rows)
}

fn copies(overview: &Overview) -> Vec<String> {
    let rows = overview.copies.iter().map(|copy| {
        let (name, address) = (copy.instance.clone(), copy.address.clone());
        let Some(status) = &copy.status else {
            return [
                name,
                address,
                "no answer".to_owned(),
                String::new(),
                String::new(),
                copy.error.clone().unwrap_or_default(),
            ];
        };
        let memory =
            status.memory.resident.map(|bytes| format!("{} of {} MiB", bytes >> 20, status.memory.budget >> 20));
        [
            name,
            address,
            word(&status.phase),
            span(status.at - status.started_at),
            memory.unwrap_or_default(),
            tasks(status),
        ]
    });
    table(["COPY", "ADDRESS", "PHASE", "UP", "MEMORY", "TASKS"], rows)
}

/// Such as `running 0 1; restoring 2 (40%)`.
fn tasks(status: &Status) -> String {
    let name = |task: &TaskStatus| match task.restore.as_ref().filter(|_| task.phase == TaskPhase::Restoring) {
        Some(restore) => {
            format!("{} ({}%)", task.task, 100 * restore.total.saturating_sub(restore.remaining) / restore.total.max(1))
        }
        None => task.task.to_string(),
    };
    let groups = TaskPhase::ALL.iter().filter_map(|phase| {
        let names: Vec<_> = status.tasks.iter().filter(|task| task.phase == *phase).map(name).collect();
        (!names.is_empty()).then(|| format!("{} {}", phase.name(), names.join(" ")))
    });
    groups.collect::<Vec<_>>().join("; ")
}
