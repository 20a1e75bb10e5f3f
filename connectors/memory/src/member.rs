//! A copy's side of the group.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use potok_core::Failure;
use potok_core::log::{Change, Membership};
use potok_core::system::thread;

use crate::cluster::Cluster;
use crate::group::Pass;
use crate::{MemoryLog, Request};

/// Why a member stops when another joins under its name.
pub const NAME_TAKEN: &str = "another copy has joined under this instance's name";

pub(crate) struct Member {
    log: MemoryLog,
    instance: String,
    /// `None` until it has joined, and once it knows that its session ran out.
    id: Option<u64>,
    /// The tasks that it believes to be its own.
    tasks: BTreeSet<u32>,
}

impl Member {
    pub(crate) fn new(log: MemoryLog, instance: &str) -> Self {
        Self { log, instance: instance.to_owned(), id: None, tasks: BTreeSet::new() }
    }

    fn join(&mut self) -> Result<(), Failure> {
        self.log.request(Request::Group, |cluster| {
            let id = *self.id.insert(cluster.new_id());
            cluster.group.join(&self.instance, id, self.log.network.clone(), self.log.timeouts.session);
            Ok(())
        })
    }

    fn next_change(&mut self, cluster: &mut Cluster, member: u64) -> Result<Option<Change>, Failure> {
        let generation = cluster.group.generation;
        let Some(seat) = cluster.group.seats.get_mut(&self.instance) else {
            self.id = None;
            let noticed = self.log.network.as_ref().is_none_or(|network| network.reports_eviction());
            return Ok(noticed.then(|| Change::Revoked(std::mem::take(&mut self.tasks).into_iter().collect())));
        };
        if seat.member != member {
            return Err(Failure::Stop(NAME_TAKEN.to_owned()));
        } else if !seat.behind {
            return Ok(None);
        }
        let revoked: Vec<_> = self.tasks.extract_if(.., |task| !seat.tasks.contains(task)).collect();
        if !revoked.is_empty() {
            return Ok(Some(Change::Revoked(revoked)));
        }
        seat.behind = false;
        let added = seat.tasks.iter().copied().filter(|task| self.tasks.insert(*task)).collect();
        Ok(Some(Change::Assigned(added, Arc::new(Pass { member, generation }))))
    }
}

impl Membership for Member {
    fn poll(&mut self, timeout: Duration) -> Result<Option<Change>, Failure> {
        let log = self.log.clone();
        // Like librdkafka, it goes on trying in silence.
        if self.id.is_none() {
            drop(self.join());
        }
        let member = self.id.filter(|_| log.network.as_ref().is_none_or(|network| network.is_up()));
        let change = member.map_or(Ok(None), |member| self.next_change(&mut log.cluster(), member))?;
        if change.is_none() {
            thread::park_timeout(timeout);
        }
        Ok(change)
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let Some(member) = self.id else { return };
        drop(self.log.request(Request::Group, |cluster| {
            cluster.group.leave(member);
            Ok(())
        }));
        // If that was lost, the seat stays until its session is over.
        self.log.cluster().group.close(member);
    }
}
