//! The copies of a simulated pipeline, and what stands in for the operator who keeps them running.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use potok_core::Failure;
use potok_core::plan::Plan;
use potok_core::system::Instant;
use potok_memory::{MemoryDisk, MemoryLog, NAME_TAKEN, Timeouts};
use potok_runtime::{Ending, RunError, Runtime, Services};

use super::Scenario;
use super::fault::{Fault, Journal, TIMEOUT_MILLIS, absence};
use super::history::Witness;
use super::machine::{Drive, Machine};
use super::scheduler::Installed;

/// Budgets at which state is checkpointed and evicted all the time, and now and then. The first 32 MiB are the program's.
const TIGHT_MEMORY: [u64; 2] = [(32 << 20) + 20_000, (32 << 20) + 200_000];

/// One name, under which one copy after another runs.
struct Post {
    name: String,
    disk: Arc<MemoryDisk>,
    /// When the next is launched, unless one is running.
    vacant_until: Option<Instant>,
    /// Whether two have ever run at once, so that one may find its name taken.
    is_contested: bool,
}

struct Launch {
    post: usize,
    machine: Arc<Machine>,
    outcome: Arc<Mutex<Option<Result<(), RunError>>>>,
    /// Whether another has been launched in its place.
    is_replaced: bool,
}

pub(super) struct Fleet<'a> {
    scenario: &'a Scenario,
    scheduler: &'a Installed,
    log: MemoryLog,
    journal: Arc<Mutex<Journal>>,
    witness: Arc<Witness>,
    pub(super) timeouts: Timeouts,
    posts: Vec<Post>,
    launches: Vec<Launch>,
    input_ended: bool,
    /// Whether a copy has found all work done.
    is_done: bool,
}

impl<'a> Fleet<'a> {
    pub(super) fn new(
        scenario: &'a Scenario,
        scheduler: &'a Installed,
        log: MemoryLog,
        journal: Arc<Mutex<Journal>>,
        witness: Arc<Witness>,
    ) -> Self {
        let post = |number: usize| Post {
            name: format!("copy-{}", number + 1),
            disk: Arc::default(),
            vacant_until: Some(Instant::now() + if number == 0 { Duration::ZERO } else { absence() / 2 }),
            is_contested: false,
        };
        let posts = (0..[1, 2, 2, 2, 3, 3][fastrand::usize(..6)]).map(post).collect();
        let [session, transaction] = [(); 2].map(|()| Duration::from_millis(fastrand::u64(TIMEOUT_MILLIS)));
        let (timeouts, launches) = (Timeouts { session, transaction }, Vec::new());
        Self {
            scenario,
            scheduler,
            log,
            journal,
            witness,
            timeouts,
            posts,
            launches,
            input_ended: false,
            is_done: false,
        }
    }

    /// The copies that have not crashed or ended.
    pub(super) fn machines(&self) -> impl Iterator<Item = &Arc<Machine>> {
        self.launches.iter().map(|launch| &launch.machine).filter(|machine| !machine.is_dead())
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_done && self.launches.is_empty()
    }

    pub(super) fn end_input(&mut self) {
        self.input_ended = true;
        self.machines().for_each(|machine| machine.signals.end_input());
    }

    /// Gives up on a frozen copy, if there is one, and launches another under its name on a new machine.
    pub(super) fn replace_frozen(&mut self) -> bool {
        let is_frozen = |launch: &&mut Launch| !launch.is_replaced && launch.machine.gate.remaining().is_some();
        let Some(launch) = self.launches.iter_mut().find(is_frozen) else { return false };
        let post = &mut self.posts[launch.post];
        (post.disk, post.vacant_until) = (Arc::default(), Some(Instant::now()));
        (launch.is_replaced, post.is_contested) = (true, true);
        self.journal.lock().note(Some(Fault::LostDisk), format_args!("{} is replaced while it is frozen", post.name));
        true
    }

    /// Notes the copies that have ended, and launches those that are due. Fails if one ended for no fault of the
    /// simulation's.
    pub(super) fn tend(&mut self) -> Result<(), String> {
        let has_ended = |launch: &mut Launch| launch.machine.is_dead() || launch.outcome.lock().is_some();
        for Launch { post, machine, outcome, is_replaced } in self.launches.extract_if(.., has_ended) {
            let post = &mut self.posts[post];
            match outcome.lock().take().filter(|_| !machine.is_dead()) {
                Some(Err(RunError::Failure(Failure::Stop(cause)))) if post.is_contested && cause == NAME_TAKEN => {}
                Some(Err(error)) => return Err(format!("{} has stopped: {error}", post.name)),
                Some(Ok(())) => self.is_done |= !machine.signals.is_stopped(),
                None => {}
            }
            if !is_replaced {
                post.disk = machine.remains.lock().clone().unwrap_or_else(|| machine.disk.clone());
                post.vacant_until = Some(Instant::now() + absence());
            }
        }
        for post in 0..self.posts.len() {
            // Time with no copy at all tests little.
            let is_due =
                |until: &mut Instant| *until <= Instant::now() || (self.launches.is_empty() && fastrand::bool());
            if !self.is_done && self.posts[post].vacant_until.take_if(is_due).is_some() {
                self.launch(post);
            }
        }
        Ok(())
    }

    fn launch(&mut self, post: usize) {
        let Post { name, disk, .. } = &self.posts[post];
        let machine = Arc::new(Machine::new(name.clone(), disk.clone(), self.journal.clone(), self.witness.clone()));
        let mut plan = Plan::clone(&self.scenario.plan);
        let workers = fastrand::usize(1..=2);
        plan.spec.workers = Some(workers);
        plan.spec.memory = TIGHT_MEMORY.get(fastrand::usize(..4)).copied().unwrap_or(plan.spec.memory);
        plan.spec.standby |= fastrand::u8(..4) == 0;
        let traits = [(workers > 1, ", two workers"), (plan.spec.standby, ", standing by")];
        let traits = traits.into_iter().chain([(TIGHT_MEMORY.contains(&plan.spec.memory), ", short of memory")]);
        let traits: String = traits.filter_map(|(holds, text)| holds.then_some(text)).collect();
        self.journal.lock().note(None, format_args!("{name} starts{traits}"));
        if self.input_ended {
            machine.signals.end_input();
        }
        let runtime = Runtime {
            services: Arc::new(Services::new(&plan, self.scenario.services.clone())),
            plan: Arc::new(plan),
            log: Arc::new(self.log.through(machine.clone(), self.timeouts)),
            stores: Arc::new(Drive(machine.clone())),
            instance: name.clone(),
            ending: Ending::AtEnd { fire_timers: true },
            signals: machine.signals.clone(),
        };
        let launch = Launch { post, machine, outcome: Arc::default(), is_replaced: false };
        let outcome = launch.outcome.clone();
        self.scheduler.spawn(launch.machine.gate.clone(), move || {
            let ended = runtime.run();
            *outcome.lock() = Some(ended);
        });
        self.launches.push(launch);
    }
}
