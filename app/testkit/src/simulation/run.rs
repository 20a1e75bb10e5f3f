//! One seed's result, for a test's own checks.

use potok_core::Message;

use super::Scenario;
use super::history::History;
use crate::Received;
use crate::trouble::{Trouble, insist};
use crate::wire::Wire;

/// What one seed's run has committed. See [`Simulation::check`](crate::Simulation::check).
pub struct Run<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) history: History,
    pub(super) seed: u64,
    pub(super) events: &'a [String],
}

impl Run<'_> {
    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Its launches and faults, in words and with their times.
    pub fn events(&self) -> &[String] {
        self.events
    }

    /// A topic's values, one partition after another, without tombstones.
    #[track_caller]
    pub fn values<T: Message>(&self, stream: &str) -> Vec<T> {
        self.records(stream).into_iter().filter_map(|record| record.value).collect()
    }

    /// A topic's records, one partition after another. Their parents are not known.
    #[track_caller]
    pub fn records<T: Message>(&self, stream: &str) -> Vec<Received<T>> {
        let mut wire = insist(Wire::of(&self.scenario.plan, stream));
        let no_topic = || Trouble::misuse(format_args!("stream `{stream}` has no topic"), "check an output");
        let records = self.history.records(insist(wire.topic.ok_or_else(no_topic)));
        insist(records.map(|(partition, record)| wire.receive(partition, record, &[])).collect())
    }
}
