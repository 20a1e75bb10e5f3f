//! What a pipeline has written: taking it, and comparing it with what a test wants.

use std::collections::BTreeMap;

use potok_core::{Message, Record};
use serde::Serialize;
use serde_json::json;

use super::Pipeline;
use crate::diff::compare;
use crate::pattern::{Pattern, compare_records};
use crate::topics::Topic;
use crate::trouble::{Checked, Trouble, insist};
use crate::wire::Wire;
use crate::{Received, TestRecord};

/// Which order of records a test holds the pipeline to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Whole,
    /// Only that of each key's records, which is all that Potok keeps across partitions.
    ByKey,
}

impl Pipeline {
    /// Takes the values that were committed to a stream since it was last taken, without tombstones. The stream need
    /// not be a topic.
    #[track_caller]
    pub fn take<T: Message>(&mut self, stream: &str) -> Vec<T> {
        self.take_records(stream).into_iter().filter_map(|record| record.value).collect()
    }

    /// Takes the records that were committed to a stream since it was last taken.
    #[track_caller]
    pub fn take_records<T: Message>(&mut self, stream: &str) -> Vec<Received<T>> {
        insist(self.take_with(stream, |wire, partition, record, parents| wire.receive(partition, record, parents)))
    }

    /// Takes a stream's records, and asserts that they have these values. `None` stands for a tombstone.
    #[track_caller]
    pub fn assert_values(&mut self, stream: &str, wanted: impl IntoIterator<Item = impl Serialize + 'static>) {
        self.assert_records(stream, wanted.into_iter().map(TestRecord::new));
    }

    /// Takes a stream's records, and asserts that they are these, in this order.
    #[track_caller]
    pub fn assert_records(&mut self, stream: &str, wanted: impl IntoIterator<Item = TestRecord>) {
        insist(self.check_records(stream, Vec::from_iter(wanted), Order::Whole));
    }

    /// The same, but only each key's own order counts. Every wanted record needs its key.
    #[track_caller]
    pub fn assert_records_by_key(&mut self, stream: &str, wanted: impl IntoIterator<Item = TestRecord>) {
        insist(self.check_records(stream, Vec::from_iter(wanted), Order::ByKey));
    }

    /// Asserts how many records a stream has that were not taken. It takes none.
    #[track_caller]
    pub fn assert_count(&mut self, stream: &str, wanted: usize) {
        insist(self.check_count(stream, wanted));
    }

    /// Asserts that this stream has so many records that were not taken, and that the other output topics and the dead
    /// letters have none. It takes none.
    #[track_caller]
    pub fn assert_all_to(&mut self, stream: &str, wanted: usize) {
        insist(self.check_all_to(stream, wanted));
    }

    fn topic(&mut self, wire: &Wire) -> &mut Topic {
        match wire.topic {
            Some(topic) => &mut self.cluster.log.topics[topic],
            None => self.cluster.log.inner.entry(wire.name.clone()).or_default(),
        }
    }

    /// The stream, if the pipeline writes it. On another, an expectation would only check the test itself.
    fn output(&self, stream: &str) -> Checked<Wire> {
        let wire = self.wire(stream)?;
        if wire.topic.is_some_and(|topic| !self.cluster.plan.topics[topic].written) {
            return Err(Trouble::misuse(format_args!("no node writes stream `{stream}`"), "name an output"));
        }
        Ok(wire)
    }

    /// Takes a stream's records, and passes each to `read` with its partition and its parents.
    pub(crate) fn take_with<R>(
        &mut self,
        stream: &str,
        mut read: impl FnMut(&mut Wire, u32, Record<'_>, &[String]) -> Checked<R>,
    ) -> Checked<Vec<R>> {
        let mut wire = self.wire(stream)?;
        let topic = self.topic(&wire);
        let read = |index| {
            let parents = topic.parents.get(index).and_then(|parents: &Vec<_>| parents.first());
            read(
                &mut wire,
                topic.records.place(index),
                topic.records.get(index),
                parents.map_or(&[], |parents| parents),
            )
        };
        let records = (topic.taken..topic.records.len()).map(read).collect();
        topic.taken = topic.records.len();
        records
    }

    pub(crate) fn check_records(&mut self, stream: &str, mut wanted: Vec<TestRecord>, order: Order) -> Checked {
        let mut wire = self.output(stream)?;
        let mut got = self.take_with(stream, |wire, partition, record, parents| {
            let mut shown = wire.show(record);
            (shown["partition"], shown["parents"]) = (partition.into(), parents.into());
            Ok((record.key.map(Vec::from), shown))
        })?;
        if order == Order::ByKey {
            if wanted.iter().any(|record| record.key.is_none()) {
                return Err(Trouble::misuse("a record that is compared by key has none", "give each its `key`"));
            }
            wanted.sort_by(|a, b| a.key.cmp(&b.key));
            got.sort_by(|a, b| a.0.cmp(&b.0));
        }
        let patterns = wanted.iter().map(|record| Pattern::new(record, &mut wire)).collect::<Checked<Vec<_>>>()?;
        compare_records(
            &format!("the records of `{stream}` differ"),
            &patterns,
            got.into_iter().map(|(_, shown)| shown),
        )
    }

    pub(crate) fn check_count(&mut self, stream: &str, wanted: usize) -> Checked {
        let got = self.topic(&self.output(stream)?).untaken();
        compare("the count differs", &[json!({ stream: wanted })], &[json!({ stream: got })])
    }

    pub(crate) fn check_all_to(&mut self, stream: &str, wanted: usize) -> Checked {
        let mut got = BTreeMap::from([(stream.to_owned(), self.topic(&self.output(stream)?).untaken())]);
        let plan = &self.cluster.plan;
        for (index, (topic, records)) in plan.topics.iter().zip(&self.cluster.log.topics).enumerate() {
            let is_output =
                topic.written && topic.state().is_none() && plan.inputs().all(|(_, input)| input.topic != index);
            let name = topic.stream.as_deref().or((index == potok_core::plan::DEAD_LETTERS).then_some("dead letters"));
            got.extend(
                name.filter(|_| is_output && records.untaken() > 0).map(|name| (name.to_owned(), records.untaken())),
            );
        }
        let got: Vec<_> = got.into_iter().map(|(name, count)| json!({ name: count })).collect();
        compare(format_args!("not all went to `{stream}` as wanted"), &[json!({ stream: wanted })], &got)
    }
}
