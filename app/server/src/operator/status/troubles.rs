//! What is wrong with a pipeline, in words.

use potok_runtime::RunState;
use potok_runtime::status::{Phase, Status, TaskPhase, TaskStatus};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Rates, answers};
use crate::operator::{Peer, peers};

const MOST_TROUBLES: usize = 100;
/// How long an error counts as news, and how long a start, a rebalance or a recovery may take. In milliseconds.
const A_WHILE: i64 = 10_000;

/// A pipeline's health. A pipeline that does as it was told is healthy, also if that is to pause or to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// Nothing is wrong.
    Healthy,
    /// Some work waits for something that ends by itself, such as a restore.
    Degraded,
    /// Some work waits for a person, or for an outage to end.
    Stuck,
    /// No copy is running.
    Down,
    /// Copies are running, and none of them can be reached.
    Unknown,
}

/// How much a problem weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Work waits for a person, or for an outage to end.
    Stuck,
    /// Work waits for something that ends by itself.
    Degraded,
    /// No work waits.
    Notice,
}

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Trouble {
    /// How much it weighs.
    pub severity: Severity,
    /// `blocked`, `retrying`, `stalled`, `recovering`, `restoring`, `kafka`, `starting`, `errors`, `unowned`,
    /// `dead_letters`, `down` or `unreachable`.
    pub kind: &'static str,
    /// What is wrong, in a sentence.
    pub summary: String,
    /// Why. It can quote a key or a record.
    pub detail: Option<String>,
    /// The copy, if it concerns one.
    pub instance: Option<String>,
    /// The task, if it concerns one.
    pub task: Option<u32>,
    /// Since when, if that is known.
    pub since: Option<i64>,
    /// The name under which the bad record can be set aside.
    pub set_aside: Option<String>,
}

fn trouble(severity: Severity, kind: &'static str, summary: impl Into<String>, detail: Option<String>) -> Trouble {
    Trouble {
        severity,
        kind,
        summary: summary.into(),
        detail,
        instance: None,
        task: None,
        since: None,
        set_aside: None,
    }
}

/// `Task 1 is`, or `Tasks 1, 2 are`.
fn tasks_are(tasks: &[u32]) -> String {
    let listed: Vec<_> = tasks.iter().take(12).map(u32::to_string).collect();
    match tasks.len() {
        1 => format!("Task {} is", listed[0]),
        count if count == listed.len() => format!("Tasks {} are", listed.join(", ")),
        count => format!("Tasks {} and {} more are", listed.join(", "), count - listed.len()),
    }
}

/// The problems of a pipeline of which no copy answers.
pub(super) fn in_silence(state: RunState, has_members: bool) -> (Health, Vec<Trouble>) {
    if has_members {
        let detail = "They listen on the loopback of another machine, or cannot be reached from here, or were killed a \
                      moment ago. The lag and the watermarks are from Kafka.";
        let summary = "The group has copies, and none of them answers";
        (Health::Unknown, vec![trouble(Severity::Degraded, "unreachable", summary, Some(detail.to_owned()))])
    } else if state == RunState::Stopped {
        (Health::Healthy, Vec::new())
    } else {
        (Health::Down, vec![trouble(Severity::Stuck, "down", "No copy is running", None)])
    }
}

/// The problems of a pipeline of which some copy answers.
pub(super) fn find(copies: &[Peer], state: RunState, rates: &Rates) -> (Health, Vec<Trouble>) {
    let mut troubles: Vec<_> = answers(copies).flat_map(of_copy).collect();
    let unowned: Vec<_> = peers::unowned(copies).collect();
    if !unowned.is_empty() && state != RunState::Stopped {
        let is_settling = answers(copies).any(|status| {
            status.phase != Phase::Active
                || status.last_rebalance.as_ref().is_some_and(|last| status.at - last.at < A_WHILE)
        });
        let silent = copies
            .iter()
            .filter_map(|copy| Some(format!("{} at {}: {}", copy.instance, copy.address, copy.error.as_ref()?)));
        let detail = Some(silent.take(12).collect::<Vec<_>>().join("; ")).filter(|detail| !detail.is_empty());
        let summary = format!("{} with no copy that answers", tasks_are(&unowned));
        troubles.push(trouble(
            if is_settling { Severity::Degraded } else { Severity::Stuck },
            "unowned",
            summary,
            detail,
        ));
    }
    if rates.dead_letters > 0.0 {
        troubles.push(trouble(Severity::Notice, "dead_letters", "Bad records are going to the dead letters", None));
    }
    troubles.sort_by_key(|trouble| (trouble.severity, trouble.task));
    troubles.truncate(MOST_TROUBLES);
    let health = match troubles.first().map(|worst| worst.severity) {
        Some(Severity::Stuck) => Health::Stuck,
        Some(Severity::Degraded) => Health::Degraded,
        Some(Severity::Notice) | None => Health::Healthy,
    };
    (health, troubles)
}

fn of_copy(status: &Status) -> Vec<Trouble> {
    let (name, recent) = (&status.instance, status.last_error.as_ref().filter(|error| status.at - error.at < A_WHILE));
    let cause = || recent.map(|error| error.message.clone());
    let mut troubles: Vec<_> = status.tasks.iter().filter_map(|task| of_task(task, status.at, cause())).collect();
    let is_new = status.at - status.started_at < A_WHILE;
    let restoring = status.tasks.iter().filter(|task| task.phase == TaskPhase::Restoring);
    let doing = match status.phase {
        Phase::Starting => Some("starting"),
        Phase::CatchingUp => Some("catching up before it joins"),
        Phase::Joining => Some("joining the group"),
        Phase::Stopping => Some("stopping"),
        Phase::Active | Phase::Waiting => None,
    };
    // What keeps a copy from starting may as well be the registry, and its error says which.
    if !status.kafka_up && status.phase != Phase::Starting {
        // Whatever else it says follows from this.
        troubles.retain(|trouble| trouble.kind != "recovering");
        troubles.push(trouble(Severity::Stuck, "kafka", format!("Copy {name} gets no answer from Kafka"), cause()));
    } else if let Some(doing) = doing {
        let severity = if is_new || recent.is_none() { Severity::Degraded } else { Severity::Stuck };
        troubles.push(trouble(severity, "starting", format!("Copy {name} is {doing}"), cause()));
    } else if let Some(since) = restoring.clone().map(|task| task.since).min() {
        let tasks: Vec<_> = restoring.map(|task| task.task).collect();
        let summary = format!("{} being restored on {name}", tasks_are(&tasks));
        troubles.push(Trouble { since: Some(since), ..trouble(Severity::Degraded, "restoring", summary, cause()) });
    } else if troubles.is_empty() && recent.is_some_and(|error| Some(error.at) > status.commits.last_at) {
        troubles.push(trouble(Severity::Degraded, "errors", format!("Copy {name} has had an error"), cause()));
    }
    troubles.into_iter().map(|trouble| Trouble { instance: Some(name.clone()), ..trouble }).collect()
}

fn of_task(task: &TaskStatus, now: i64, last_error: Option<String>) -> Option<Trouble> {
    let own = task.problem.as_ref().map(|problem| problem.message.clone());
    let (what, detail) = match task.phase {
        TaskPhase::Blocked => ("waits at a bad record", own),
        TaskPhase::Retrying => ("waits for an outage to end", own),
        TaskPhase::Stalled => ("is on a worker that has not come back from a call", own),
        TaskPhase::Recovering if now - task.since > A_WHILE => ("cannot get back to work", last_error),
        _ => return None,
    };
    Some(Trouble {
        task: Some(task.task),
        since: Some(task.since),
        set_aside: task.problem.as_ref().and_then(|problem| problem.set_aside.clone()),
        ..trouble(Severity::Stuck, task.phase.name(), format!("Task {} {what}", task.task), detail)
    })
}

#[cfg(test)]
mod tests {
    use potok_runtime::Contact;
    use potok_runtime::status::Problem;

    use super::*;

    const NOW: i64 = 1_000_000;

    fn copy(name: &str, phases: &[(u32, TaskPhase)], change: impl FnOnce(&mut Status)) -> Peer {
        let tasks = phases.iter().map(|&(task, phase)| TaskStatus { task, phase, ..TaskStatus::default() }).collect();
        let mut status = Status { tasks, pipeline_tasks: 2, at: NOW, kafka_up: true, ..Status::default() };
        (status.instance, status.phase) = (name.to_owned(), Phase::Active);
        change(&mut status);
        Peer::new(&Contact::new(name.to_owned(), "host:1".to_owned(), String::new()), Ok(status))
    }

    fn judge(copies: &[Peer], state: RunState) -> (Health, Vec<&'static str>) {
        let (health, troubles) = find(copies, state, &Rates::default());
        (health, troubles.iter().map(|trouble| trouble.kind).collect())
    }

    #[test]
    fn the_worst_problem_comes_first_and_names_the_health() {
        let restoring = copy("a", &[(0, TaskPhase::Restoring)], |_| ());
        for (phase, health, kinds) in [
            (TaskPhase::Running, Health::Degraded, &["restoring"][..]),
            (TaskPhase::Paused, Health::Degraded, &["restoring"]),
            (TaskPhase::Stalled, Health::Stuck, &["stalled", "restoring"]),
            (TaskPhase::Recovering, Health::Stuck, &["recovering", "restoring"]),
            (TaskPhase::Standby, Health::Stuck, &["unowned", "restoring"]),
        ] {
            let copies = [restoring.clone(), copy("b", &[(1, phase)], |_| ())];
            assert_eq!(judge(&copies, RunState::Running), (health, kinds.to_vec()), "{phase:?}");
        }
    }

    #[test]
    fn an_error_counts_until_a_commit_follows_it() {
        for (committed, health) in [(NOW - 2, Health::Degraded), (NOW, Health::Healthy)] {
            let failed = copy("a", &[(0, TaskPhase::Running), (1, TaskPhase::Running)], |status| {
                status.last_error = Some(Problem { at: NOW - 1, ..Problem::default() });
                status.commits.last_at = Some(committed);
            });
            assert_eq!(judge(&[failed], RunState::Running).0, health);
        }
    }

    #[test]
    fn a_stopped_pipeline_is_healthy_without_owners() {
        let waiting = copy("a", &[], |status| status.phase = Phase::Waiting);
        assert_eq!(judge(&[waiting], RunState::Stopped), (Health::Healthy, Vec::new()));
        assert_eq!(in_silence(RunState::Stopped, false).0, Health::Healthy);
        assert_eq!(
            [false, true].map(|members| in_silence(RunState::Running, members).0),
            [Health::Down, Health::Unknown]
        );
    }
}
