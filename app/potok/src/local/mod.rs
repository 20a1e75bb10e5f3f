//! `run --input`: the same runtime over a log in memory, with files for input topics and standard output for the others.
//!
//! Each topic has one partition, so the output's order does not depend on threads. What has been read or printed is
//! purged, so a file of any size runs inside the budget.

pub(crate) mod files;
mod printer;
mod wind_down;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use potok_config::{Span, Spec};
use potok_core::log::Log;
use potok_core::plan::{CONTROL, Plan, Role, TASKS};
use potok_memory::{MemoryLog, Supply};
use potok_redb::RedbStores;
use potok_runtime::{Ending, RunError, Runtime, Services, Signals};

use crate::App;
use crate::app::Purpose;
use crate::cli::{Exit, FileInput, stop_on_signal};
use files::Source;
use printer::Printer;
use wind_down::WindDown;

pub(crate) fn run(app: &App, mut spec: Spec, inputs: &[FileInput], whole_records: bool) -> Result<(), Exit> {
    spec.forget_topic_settings();
    // A file that is slow to come is not idle.
    spec.time.idle_after = Span::from_millis(i64::MAX / 4);
    let plan = app.plan(spec, Purpose::Files)?;
    let log = MemoryLog::new(plan.topics[TASKS].name.clone());
    for topic in &plan.topics {
        log.create(&topic.name, Some(1), topic.role.cleanup())?;
        log.supply(&topic.name, if topic.written { Supply::Live } else { Supply::Pending })?;
    }
    let sources = Source::all(&plan, inputs, whole_records)?;
    let directory =
        tempfile::tempdir().map_err(|error| Exit::Failed(format!("cannot make a directory for state: {error}")))?;
    let signals = stop_on_signal()?;

    // A lookup sees the whole of its file.
    let (tables, streams): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| plan.topics[source.topic].role == Role::Joined);
    tables.iter().try_for_each(|source| source.feed(&plan, &log, false))?;
    // These threads may be stuck in reading a terminal when the run ends, so nobody waits for them.
    let feed = |source: &Arc<Source>| {
        let (source, plan, log) = (source.clone(), plan.clone(), log.clone());
        (source.topic, thread::spawn(move || source.feed(&plan, &log, true)))
    };
    let feeders = streams.into_iter().map(feed).collect();

    let runtime = Runtime {
        plan: plan.clone(),
        log: Arc::new(log.clone()),
        stores: app.stores.clone().unwrap_or_else(|| Arc::new(RedbStores::new(directory.path()))),
        services: Arc::new(Services::new(&plan, app.services.clone())),
        instance: "local".to_owned(),
        ending: Ending::AtEnd { fire_timers: true },
        signals: signals.clone(),
    };
    let running = thread::spawn(|| runtime.run());
    let pumped = pump(&plan, &log, &signals, feeders, || running.is_finished());
    signals.stop();
    match running.join().map_err(|_| Exit::Failed("the run has panicked".to_owned()))? {
        Err(RunError::Fault(fault)) => {
            let line = fault.record.as_ref().and_then(|(topic, offset)| {
                sources.iter().find(|source| plan.topics[source.topic].name == *topic)?.line_of(*offset)
            });
            Err(Exit::Failed(line.map_or_else(|| fault.to_string(), |line| fault.describe(line))))
        }
        outcome => pumped.and(outcome.map_err(Exit::from)),
    }
}

/// A topic, and the thread that fills it.
type Feeder = (usize, thread::JoinHandle<Result<(), Exit>>);

/// Prints and purges until the run is over. While printing waits, nothing is purged, and so the files wait too.
fn pump(
    plan: &Plan,
    log: &MemoryLog,
    signals: &Signals,
    mut feeders: Vec<Feeder>,
    is_over: impl Fn() -> bool,
) -> Result<(), Exit> {
    let (mut printer, mut failure) = (Printer::new(plan, log)?, None);
    loop {
        let over = is_over();
        for (topic, feeder) in feeders.extract_if(.., |(_, feeder)| feeder.is_finished()) {
            if let Err(error) =
                feeder.join().unwrap_or_else(|_| Err(Exit::Failed("reading a file has panicked".to_owned())))
            {
                failure.get_or_insert((error, WindDown::new(plan, topic)));
            }
        }
        match failure.as_mut().map(|(_, wind_down)| wind_down.is_over(log)).transpose()? {
            Some(true) => signals.stop(),
            None if feeders.is_empty() => signals.end_input(),
            _ => {}
        }
        signals.hold_ticks(true);
        printer.print(plan)?;
        signals.hold_ticks(false);
        if over {
            return failure.map_or(Ok(()), |(error, _)| Err(error));
        }
        let is_looked_up = |topic: usize| topic == CONTROL || plan.joins.iter().any(|join| join.topic == topic);
        for (index, topic) in plan.topics.iter().enumerate().filter(|(index, _)| !is_looked_up(*index)) {
            let is_read = plan.inputs().any(|(_, input)| input.topic == index);
            let read = if is_read { log.committed(&topic.name, 0)? } else { i64::MAX };
            log.purge(&topic.name, 0, read.min(printer.printed(index).unwrap_or(i64::MAX)))?;
        }
        thread::park_timeout(Duration::from_millis(5));
    }
}
