//! What a running task tells the board.

use std::time::Duration;

use potok_core::engine::{Counts, Fault, FaultKind, Task};
use potok_core::system::Instant;

use super::{Problem, TaskBoard, TaskPhase};
use crate::RunState;

const REPORT_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Reporter {
    board: TaskBoard,
    next: Instant,
    /// What holds each stage up.
    problems: Vec<Option<(TaskPhase, Problem)>>,
}

impl Reporter {
    /// Also makes the task count, if anyone would look.
    pub(crate) fn new(board: TaskBoard, task: &mut Task) -> Self {
        let facts = board.board.facts.lock();
        if facts.watched && !facts.uncounted {
            task.stages_mut().iter_mut().for_each(|stage| stage.start_counting(facts.tracing.clone()));
        }
        drop(facts);
        Self { board, next: Instant::now(), problems: vec![None; task.stages().len()] }
    }

    /// Takes the outcome of a stage's batch.
    pub(crate) fn note(&mut self, stage: usize, outcome: &Result<bool, Fault>) {
        self.problems[stage] = outcome.as_ref().err().map(|fault| {
            let is_bad = fault.kind == FaultKind::BadRecord;
            let problem =
                Problem { set_aside: fault.name.as_deref().filter(|_| is_bad).map(Into::into), ..Problem::now(fault) };
            self.board.board.note_problem(problem.clone());
            (if is_bad { TaskPhase::Blocked } else { TaskPhase::Retrying }, problem)
        });
    }

    /// Reports, if it is time to.
    pub(crate) fn turn(&mut self, task: &mut Task, state: RunState) {
        let now = Instant::now();
        if now < self.next {
            return;
        }
        self.next = now + REPORT_EVERY;
        let worst = self.problems.iter().flatten().max_by_key(|(phase, _)| *phase);
        let (phase, problem) = worst.filter(|_| state != RunState::Paused).cloned().unzip();
        let otherwise = if state == RunState::Paused { TaskPhase::Paused } else { TaskPhase::Running };
        self.board.set_phase(phase.unwrap_or(otherwise));
        let cached = task.memory() as u64;
        self.board.change(|task| (task.problem, task.cached_bytes, task.restore) = (problem, cached, None));
        self.hand_counts_in(task);
    }

    /// Reports a task that has gone back to its last commit, and may be dropped next.
    pub(crate) fn suspend(&mut self, task: &mut Task) {
        self.next = Instant::now();
        self.board.set_phase(TaskPhase::Recovering);
        self.hand_counts_in(task);
    }

    fn hand_counts_in(&self, task: &mut Task) {
        let mut facts = self.board.board.facts.lock();
        for stage in task.stages_mut() {
            let sums = facts.counts.entry(stage.plan().index).or_insert_with(|| Counts::new(stage.plan()));
            stage.move_counts_to(sums);
        }
    }
}
