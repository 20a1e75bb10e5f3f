//! The group coordinator: static members, generations, and a sticky assignor that moves a task in two rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use potok_core::Failure;
use potok_core::system::Instant;

use crate::Network;

/// Proof of membership in one generation.
pub(crate) struct Pass {
    pub(crate) member: u64,
    pub(crate) generation: u64,
}

/// A member, as the coordinator knows it.
pub(crate) struct Seat {
    pub(crate) member: u64,
    pub(crate) tasks: BTreeSet<u32>,
    /// Whether the member has yet to take in the generation's assignment. The next generation waits for that.
    pub(crate) behind: bool,
    /// Whether its client is gone, so that no heartbeat comes.
    is_closed: bool,
    network: Option<Arc<dyn Network>>,
    session: Duration,
    heard_at: Instant,
}

impl Seat {
    fn is_up(&self) -> bool {
        !self.is_closed && self.network.as_ref().is_none_or(|network| network.is_up())
    }
}

#[derive(Default)]
pub(crate) struct Group {
    /// By instance name.
    pub(crate) seats: BTreeMap<String, Seat>,
    pub(crate) generation: u64,
    rebalancing: bool,
    /// How many tasks the last rebalance dealt.
    tasks: u32,
}

impl Group {
    /// A member that comes back under its name within its session gets its tasks again, with no rebalance.
    pub(crate) fn join(&mut self, instance: &str, member: u64, network: Option<Arc<dyn Network>>, session: Duration) {
        let earlier = self.seats.remove(instance).map(|seat| seat.tasks);
        self.rebalancing |= earlier.is_none();
        let (behind, tasks) = (earlier.is_some(), earlier.unwrap_or_default());
        self.seats.insert(
            instance.to_owned(),
            Seat { member, tasks, behind, is_closed: false, network, session, heard_at: Instant::now() },
        );
    }

    pub(crate) fn close(&mut self, member: u64) {
        self.seats.values_mut().for_each(|seat| seat.is_closed |= seat.member == member);
    }

    pub(crate) fn leave(&mut self, member: u64) {
        self.unseat(|seat| seat.member == member);
    }

    fn unseat(&mut self, is_gone: impl Fn(&Seat) -> bool) {
        let before = self.seats.len();
        self.seats.retain(|_, seat| !is_gone(seat));
        self.rebalancing |= self.seats.len() < before;
    }

    /// Checks a commit's member and generation. Like Kafka, it does not ask whose tasks the commit is for.
    pub(crate) fn admit(&self, pass: &Pass) -> Result<(), Failure> {
        if pass.generation == self.generation && self.seats.values().any(|seat| seat.member == pass.member) {
            return Ok(());
        }
        Err(Failure::Retry("the group has gone on to another generation".to_owned()))
    }

    pub(crate) fn tick(&mut self, now: Instant, tasks: u32) {
        self.seats.values_mut().filter(|seat| seat.is_up()).for_each(|seat| seat.heard_at = now);
        self.unseat(|seat| seat.heard_at + seat.session < now);
        self.rebalancing |= std::mem::replace(&mut self.tasks, tasks) != tasks;
        if self.rebalancing && !self.seats.is_empty() && self.seats.values().all(|seat| seat.is_up() && !seat.behind) {
            self.rebalance();
        }
    }

    /// What a member has to give up goes to nobody in this generation, and the next follows at once.
    fn rebalance(&mut self) {
        let (count, tasks) = (self.seats.len(), self.tasks as usize);
        let mut seats: Vec<_> = self.seats.values_mut().collect();
        let free: Vec<_> = (0..self.tasks).filter(|task| seats.iter().all(|seat| !seat.tasks.contains(task))).collect();
        seats.sort_by_key(|seat| std::cmp::Reverse(seat.tasks.len()));
        let mut free = free.into_iter();
        (self.generation, self.rebalancing) = (self.generation + 1, false);
        for (rank, seat) in seats.into_iter().enumerate() {
            let share = tasks / count + usize::from(rank < tasks % count);
            self.rebalancing |= seat.tasks.len() > share;
            seat.tasks = seat.tasks.iter().copied().chain(&mut free).take(share).collect();
            seat.behind = true;
        }
    }
}
