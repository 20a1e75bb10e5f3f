//! The transaction coordinator.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use potok_core::system::Instant;
use potok_core::{Failure, Records};

use crate::cluster::Cluster;

/// What is known of one transactional id.
pub(crate) struct Producer {
    /// A client with any other epoch is fenced.
    epoch: u64,
    timeout: Duration,
    open: Option<Open>,
}

/// An open transaction.
struct Open {
    id: u64,
    deadline: Instant,
    topics: BTreeSet<String>,
    commit_records: Vec<(u32, String)>,
    offsets: Vec<(Arc<str>, u32, i64)>,
}

/// A client's claim to a transactional id.
pub(crate) struct Identity {
    name: String,
    epoch: u64,
}

impl Cluster {
    /// Fences the last producer of this name, and aborts its transaction.
    pub(crate) fn connect(&mut self, name: &str, timeout: Duration) -> Identity {
        let epoch = self.new_id();
        let earlier = self.producers.insert(name.to_owned(), Producer { epoch, timeout, open: None });
        self.conclude(earlier.and_then(|earlier| earlier.open), false);
        Identity { name: name.to_owned(), epoch }
    }

    fn producer(&mut self, who: &Identity) -> Result<&mut Producer, Failure> {
        let fenced = || Failure::Retry(format!("the producer {} is fenced", who.name));
        self.producers.get_mut(&who.name).filter(|producer| producer.epoch == who.epoch).ok_or_else(fenced)
    }

    /// The producer's transaction, which begins with its first request.
    fn transaction(&mut self, who: &Identity) -> Result<&mut Open, Failure> {
        let (id, producer) = (self.new_id(), self.producer(who)?);
        let (deadline, (topics, commit_records, offsets)) = (Instant::now() + producer.timeout, Default::default());
        Ok(producer.open.get_or_insert(Open { id, deadline, topics, commit_records, offsets }))
    }

    pub(crate) fn add_offsets(
        &mut self,
        who: &Identity,
        commit_records: &[(u32, String)],
        offsets: &[(Arc<str>, u32, i64)],
    ) -> Result<(), Failure> {
        let open = self.transaction(who)?;
        open.commit_records.extend_from_slice(commit_records);
        open.offsets.extend_from_slice(offsets);
        Ok(())
    }

    pub(crate) fn add_records(&mut self, who: &Identity, topic: &str, records: &Records<u32>) -> Result<(), Failure> {
        let open = self.transaction(who)?;
        open.topics.insert(topic.to_owned());
        let id = open.id;
        self.append(topic, records, Some(id))
    }

    pub(crate) fn end_transaction(&mut self, who: &Identity, commit: bool) -> Result<(), Failure> {
        let open = self.producer(who)?.open.take();
        self.conclude(open, commit);
        Ok(())
    }

    /// Whether an open transaction could replace the task's commit record.
    pub(crate) fn is_pending(&self, task: u32) -> bool {
        let mut open = self.producers.values().flat_map(|producer| &producer.open);
        open.any(|open| open.commit_records.iter().any(|(each, _)| *each == task))
    }

    /// Aborts the transactions whose time is up, and fences their producers.
    pub(crate) fn expire_transactions(&mut self, now: Instant) {
        let is_overdue = |producer: &Producer| producer.open.as_ref().is_some_and(|open| open.deadline < now);
        if self.producers.values().any(is_overdue) {
            let overdue: Vec<_> = self.producers.extract_if(.., |_, producer| is_overdue(producer)).collect();
            overdue.into_iter().for_each(|(_, producer)| self.conclude(producer.open, false));
        }
    }

    fn conclude(&mut self, open: Option<Open>, commit: bool) {
        let Some(open) = open else { return };
        for (_, topic) in self.topics.iter_mut().filter(|(name, _)| open.topics.contains(*name)) {
            topic.partitions.iter_mut().for_each(|partition| partition.mark(open.id, commit));
        }
        if commit {
            self.commit_records.extend(open.commit_records);
            self.offsets.extend(open.offsets.into_iter().map(|(topic, partition, next)| ((topic, partition), next)));
        }
    }
}
