//! A pipeline on the production runtime, under faults that a seed chooses.

mod compare;
mod determinism;
mod fault;
mod fleet;
mod history;
mod machine;
mod reference;
mod run;
mod scenario;
mod scheduler;
mod world;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use potok_core::{Error, Result};

pub use self::fault::Fault;
pub use self::run::Run;

use self::compare::{Difference, Leeway};
use self::scenario::Scenario;
use crate::Pipeline;
use crate::trouble::{Checked, Trouble};
use crate::wire::streams;

const DEFAULT_SEEDS: u64 = 50;

type Check<'a> = Box<dyn FnMut(&Run<'_>) -> Result + 'a>;

/// Runs a pipeline many times on the production runtime, each time under other faults, and compares what it commits
/// with a run that has none. [`Pipeline::simulation`] makes one.
#[must_use]
pub struct Simulation<'a> {
    pipeline: &'a Pipeline,
    seeds: u64,
    seed: Option<u64>,
    faults: Vec<Fault>,
    leeway: Leeway,
    checks: Vec<Check<'a>>,
}

/// What a simulation that passed has been through.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The runs.
    pub seeds: u64,
    /// The transactions that they committed.
    pub commits: u64,
    /// How often each kind of fault struck.
    pub faults: BTreeMap<Fault, u64>,
}

impl Pipeline {
    /// A simulation of this pipeline from its start, on all that was sent to it and seeded. It has the same
    /// partitions, services and dynamic parameters.
    pub fn simulation(&self) -> Simulation<'_> {
        let (faults, leeway) = (Fault::ALL.to_vec(), Leeway::default());
        Simulation { pipeline: self, seeds: DEFAULT_SEEDS, seed: None, faults, leeway, checks: Vec::new() }
    }
}

impl<'a> Simulation<'a> {
    /// Runs this many seeds, counted from 0, in place of 50. The variable `POTOK_SEEDS` comes first.
    pub fn seeds(self, seeds: u64) -> Self {
        Self { seeds, ..self }
    }

    /// Runs only this seed. The variable `POTOK_SEED` comes first.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Causes only these kinds of fault.
    pub fn faults(self, faults: impl IntoIterator<Item = Fault>) -> Self {
        Self { faults: faults.into_iter().collect(), ..self }
    }

    /// Does not compare this stream, the state `NODE.FIELD`, or `dead_letters`: it rightly differs from run to run.
    pub fn varies(mut self, name: &str) -> Self {
        self.leeway.varying.insert(name.to_owned());
        self
    }

    /// Compares each key's records of this stream in any order.
    pub fn unordered(mut self, stream: &str) -> Self {
        self.leeway.unordered.insert(stream.to_owned());
        self
    }

    /// Also gives each run to `check`. Its error or its panic fails the simulation, with the seed.
    pub fn check(mut self, check: impl FnMut(&Run<'_>) -> Result + 'a) -> Self {
        self.checks.push(Box::new(check));
        self
    }

    /// Runs the seeds, up to the first that fails. The error has the seed, the difference and the faults.
    pub fn run(mut self) -> Result<Report> {
        let (scenario, seeds) = (Scenario::of(self.pipeline)?, self.chosen_seeds()?);
        self.check_names(&scenario)?;
        let (unsteady, mut report) = (determinism::check(&scenario)?, Report::default());
        for seed in seeds {
            let (history, journal) = world::run(&scenario, &self.faults, seed);
            let judge =
                |history| self.judge(&Run { scenario: &scenario, history, seed, events: &journal.events }, &unsteady);
            history.and_then(judge).map_err(|cause| {
                let events = journal.events.join("\n");
                Error::bad_record(format_args!(
                    "the simulation fails with seed {seed}; POTOK_SEED={seed} repeats it\n\n{cause}\n\nWhat happened:\n{events}"
                ))
            })?;
            (report.seeds, report.commits) = (report.seeds + 1, report.commits + journal.commits);
            journal.faults.into_iter().for_each(|(fault, count)| *report.faults.entry(fault).or_default() += count);
        }
        Ok(report)
    }

    fn chosen_seeds(&self) -> Checked<RangeInclusive<u64>> {
        let variable = |name: &str| {
            let text = std::env::var_os(name).map(|text| text.to_string_lossy().trim().to_owned());
            let number = |text: String| {
                text.parse()
                    .map_err(|_| Trouble::misuse(format_args!("{name} is {text:?}"), "set it to a whole number"))
            };
            text.filter(|text| !text.is_empty()).map(number).transpose()
        };
        match (variable("POTOK_SEED")?.or(self.seed), variable("POTOK_SEEDS")?.unwrap_or(self.seeds)) {
            (Some(seed), _) => Ok(seed..=seed),
            (None, 0) => Err(Trouble::misuse("a simulation of no seeds tests nothing", "run one or more")),
            (None, seeds) => Ok(0..=seeds - 1),
        }
    }

    fn check_names(&self, scenario: &Scenario) -> Checked {
        let mut known: Vec<_> = streams(&scenario.plan).cloned().chain([compare::DEAD_LETTERS.to_owned()]).collect();
        if let Some(name) = self.leeway.unordered.iter().find(|name| !known.contains(name)) {
            return Err(Trouble::unknown("stream", name, &known));
        }
        known.extend(scenario.plan.states().iter().map(|state| state.name().to_owned()));
        let unknown = self.leeway.varying.iter().find(|name| !known.contains(name));
        unknown.map_or(Ok(()), |name| Err(Trouble::unknown("stream or state", name, &known)))
    }

    fn judge(&mut self, run: &Run<'_>, unsteady: &[String]) -> Result<(), String> {
        let wanted = reference::run(run.scenario, Some(&run.history), reference::Manner::default())
            .map_err(|error| format!("without faults, the same records fail: {error}"))?;
        if let Some(difference) = compare::first(run.scenario, &wanted, &run.history, &self.leeway) {
            return Err(format!("{}\nhelp: {}", difference.text, advice(run.scenario, &difference, unsteady)));
        }
        self.checks.iter_mut().try_for_each(|check| {
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(run))) {
                Ok(checked) => checked.map_err(|error| format!("the check fails: {error}")),
                Err(_) => Err("the check has panicked; its message is above".to_owned()),
            }
        })
    }
}

/// The likeliest reason for a difference, and what to do if it is meant.
fn advice(scenario: &Scenario, Difference { name, only_order, .. }: &Difference, unsteady: &[String]) -> String {
    if *only_order {
        return format!(
            "only the order differs. Potok keeps the order of each input key, but not between keys that timers or a \
             per-key function bring under one. If that is so here, call `.unordered(\"{name}\")`"
        );
    }
    let cause = if !unsteady.is_empty() {
        format!("`{}` gives other outputs when it is started again or the clock is another", unsteady.join("`, `"))
    } else if scenario.plan.watches_clock() {
        "the pipeline has wall-clock timers, visits or expiry, and the clock stands still without faults".to_owned()
    } else if scenario.plan.joins.iter().any(|join| scenario.plan.topics[join.topic].written) {
        "a lookup reads what the pipeline is still writing".to_owned()
    } else {
        "a function may depend on more than its input and its state".to_owned()
    };
    format!(
        "{cause}. What it keeps in a `Local` field or a service is not taken back after a fault, and batches and epochs \
         end elsewhere. If the difference is meant, call `.varies(\"{name}\")`, and state what must hold with `.check`"
    )
}
