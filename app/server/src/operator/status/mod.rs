//! The whole pipeline's status, from those of its copies.

mod rates;
mod troubles;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use potok_runtime::RunState;
use potok_runtime::status::{self, PartitionStatus, Status};
use serde::Serialize;
use utoipa::ToSchema;

pub use rates::{NodeRates, Rates};
pub use troubles::{Health, Severity, Trouble};

use super::{Operator, Peer, peers};
use crate::Refusal;

/// Callers within this time get one answer, so that the copies are asked no more often.
const FRESH: Duration = Duration::from_millis(500);
/// Rates are taken over the longest time that is wanted, as far as there are samples. Without any, the first caller waits
/// for the shortest, which is the longest epoch.
const SHORTEST_WINDOW: Duration = Duration::from_secs(1);
const WANTED_WINDOW: Duration = Duration::from_secs(6);
const LONGEST_WINDOW: Duration = Duration::from_secs(90);
/// The end of JavaScript's calendar. A finite run takes its watermarks further.
const LAST_TIME: i64 = 8_640_000_000_000_000;

/// What the whole pipeline is doing.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Overview {
    /// The pipeline's name.
    pub pipeline: String,
    /// When this was taken.
    pub at: i64,
    /// The worst of the problems, in a word.
    pub health: Health,
    /// What is wrong, the worst first.
    pub problems: Vec<Trouble>,
    /// `running`, `paused`, `draining` or `stopped`.
    #[schema(value_type = String)]
    pub state: RunState,
    /// The version of the parameters and the lifecycle.
    pub version: u64,
    /// While it is draining, whether nothing is in flight any more.
    pub drained: Option<bool>,
    /// The number of tasks.
    pub tasks: u32,
    /// The offsets that wait in all topics but repartition topics.
    pub lag: u64,
    /// What all copies together do in a second.
    pub rates: Rates,
    /// Every partition of every input.
    pub partitions: Vec<PartitionStatus>,
    /// The copies that answer; and those that do not, while they may be the ones that have a task.
    pub copies: Vec<Peer>,
}

#[derive(Default)]
pub(super) struct Samples {
    taken: VecDeque<(Instant, Vec<Status>)>,
    last: Option<(Instant, Overview)>,
}

impl Samples {
    fn forget_old(&mut self) {
        self.taken.retain(|(at, _)| at.elapsed() < LONGEST_WINDOW);
        while self.taken.get(1).is_some_and(|(at, _)| at.elapsed() >= WANTED_WINDOW) {
            self.taken.pop_front();
        }
    }

    fn add(&mut self, copies: &[Peer]) {
        let counts =
            answers(copies).map(|status| Status { tasks: Vec::new(), partitions: Vec::new(), ..status.clone() });
        self.taken.push_back((Instant::now(), counts.collect()));
    }
}

fn answers(copies: &[Peer]) -> impl Iterator<Item = &Status> {
    copies.iter().filter_map(|copy| copy.status.as_ref())
}

impl Operator {
    /// Asks every copy. Inside a copy this works without Kafka.
    pub fn status(&self) -> Result<Overview, Refusal> {
        let mut samples = self.samples.lock();
        if let Some((_, overview)) = samples.last.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(overview.clone());
        }
        samples.forget_old();
        let mut copies = self.copies()?;
        if samples.taken.is_empty() && answers(&copies).next().is_some() {
            samples.add(&copies);
            std::thread::sleep(SHORTEST_WINDOW);
            copies = self.copies()?;
        }
        let earlier = |now: &Status| {
            let mut all = samples.taken.iter().flat_map(|(_, statuses)| statuses);
            all.find(|then| (&then.instance, then.started_at) == (&now.instance, now.started_at))
        };
        let rates = Rates::between(&self.plan, answers(&copies).filter_map(|now| Some((earlier(now)?, now))));
        samples.add(&copies);
        let overview = self.overview(copies, rates)?;
        samples.last = Some((Instant::now(), overview.clone()));
        Ok(overview)
    }

    fn survey(&self) -> Result<Vec<PartitionStatus>, Refusal> {
        let Some(layout) = potok_runtime::existing_layout(&self.plan, &*self.log)? else { return Ok(Vec::new()) };
        Ok(status::survey(&self.plan, &layout, &*self.log)?)
    }

    fn overview(&self, mut copies: Vec<Peer>, rates: Rates) -> Result<Overview, Refusal> {
        let followed = answers(&copies).map(|status| (status.control_version, status.state));
        let (version, state) = match followed.max_by_key(|(version, _)| *version).filter(|_| self.local.is_some()) {
            Some(followed) => followed,
            None => self.parameters().map(|stored| (stored.version, stored.state))?,
        };
        let kafka_up = self.local.as_ref().is_none_or(|local| local.monitor.status().kafka_up);
        let mut partitions = match answers(&copies)
            .filter(|status| status.surveyed_at.is_some())
            .max_by_key(|status| status.surveyed_at)
        {
            Some(latest) => latest.partitions.clone(),
            None if self.local.is_some() => Vec::new(),
            None => self.survey()?,
        };
        for partition in &mut partitions {
            partition.owned = false;
            partition.watermark = partition.watermark.map(|time| time.clamp(-LAST_TIME, LAST_TIME));
        }
        copies.iter_mut().flat_map(|copy| &mut copy.status).for_each(|status| status.partitions.clear());

        let (health, problems) = if answers(&copies).next().is_some() {
            if peers::unowned(&copies).next().is_none() {
                copies.retain(|copy| copy.status.is_some());
            }
            troubles::find(&copies, state, &rates)
        } else {
            troubles::in_silence(state, self.log.has_members(&self.plan.spec.name)?)
        };
        let is_draining = state == RunState::Draining && kafka_up;
        let widest = partitions.iter().map(|each| each.partition + 1).max().unwrap_or(0);
        Ok(Overview {
            pipeline: self.plan.spec.name.clone(),
            at: potok_runtime::now(),
            health,
            problems,
            state,
            version,
            drained: is_draining.then(|| self.await_drained(version, || true).ok()).flatten(),
            tasks: peers::task_count(&copies).max(widest),
            lag: partitions.iter().filter(|each| !each.repartition).map(|each| each.lag).sum(),
            rates,
            partitions,
            copies,
        })
    }
}
