//! Handling the records that were written before a topic got more partitions.
//!
//! They lie where the keys' state still is, so the pipeline has to read them before the state moves. It does that in a finite
//! run on a log that shows each such topic as it was: with the old partitions, which end after the last of those records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use potok_config::Spec;
use potok_core::format::partition_of;
use potok_core::log::{
    Consumer, Editor, Fetched, LiveTopic, Log, Membership, ReadLimits, Reader, TopicChange, WriteLimits, Writer,
};
use potok_core::plan::Timing;
use potok_core::{Failure, Position, Records};

use super::Tools;
use crate::control::RunState;

/// By topic, the end of each partition that is shown.
type Bounds = BTreeMap<Arc<str>, Vec<i64>>;

impl Tools {
    /// The spec for a run on [`Tools::log_before_growth`]. It leaves the partitions as the topics have them.
    pub fn spec_before_growth(mut spec: Spec) -> Spec {
        spec.streams.values_mut().for_each(|stream| stream.partitions = None);
        spec.computations.values_mut().for_each(|computation| computation.partitions = None);
        spec
    }

    /// The log for a finite run after which [`Tools::repartition`] finds nothing unread in its way.
    pub fn log_before_growth(&self) -> Result<Arc<dyn Log>, Failure> {
        let (edit, mut bounds) = (self.edit(String::new())?, Bounds::new());
        if edit.control.state != RunState::Running {
            return Err(Failure::Stop(
                "catching up runs the pipeline, which is paused, draining or stopped; run `start` first".to_owned(),
            ));
        }
        for (stage, input) in self.plan.inputs().filter(|(_, input)| input.timing != Timing::Packs) {
            let (before, topic) = (edit.width_before(stage), &input.topic_name);
            if !stage.has_keyed_state()
                || edit.snapshot.found[input.topic].as_ref().is_none_or(|info| before >= info.partitions)
            {
                continue;
            } else if input.upstream.is_some() {
                return Err(Failure::Stop(format!(
                    "the pipeline itself writes topic {topic}, so it cannot catch up on it; `reset` it to a later place"
                )));
            }
            let joins = self.plan.joins.iter().filter(|join| !join.replicated && join.owner.is_none());
            for join in joins.filter(|join| join.readers.contains(&stage.index)) {
                let table = &self.plan.topics[join.topic].name;
                bounds.insert(table.clone(), self.log.ends(table, 0..before)?);
            }
            let ends = bounds.entry(topic.clone()).or_insert_with(|| vec![0; before as usize]);
            for ((task, last), end) in (0..before).zip(self.misplaced(&edit, input)?).zip(ends) {
                let mut stray = None;
                let unread = self.unread((topic, task), edit.position(input, task), |offset, record| {
                    if Some(offset) <= last && record.key.is_some_and(|key| partition_of(key, before) != task) {
                        stray.get_or_insert(offset);
                    }
                })?;
                if let Some(offset) = stray {
                    return Err(Failure::Stop(format!(
                        "topic {topic} partition {task} has a record at offset {offset} that Java's producer would not have put \
                         there among {before} partitions. Set `repartition: true` on its stream, and Potok will place the keys itself"
                    )));
                }
                *end = last.map_or(unread.start, |last| last + 1).max(*end);
            }
        }
        Ok(Arc::new(Narrowed { log: self.log.clone(), bounds: Arc::new(bounds) }))
    }
}

struct Narrowed {
    log: Arc<dyn Log>,
    bounds: Arc<Bounds>,
}

impl Log for Narrowed {
    fn inspect(&self, topic: &str) -> Result<Option<LiveTopic>, Failure> {
        let narrow = |live: LiveTopic| LiveTopic {
            partitions: self.bounds.get(topic).map_or(live.partitions, |ends| ends.len() as u32),
            ..live
        };
        Ok(self.log.inspect(topic)?.map(narrow))
    }

    fn partitions(&self, topic: &str) -> Result<u32, Failure> {
        self.bounds.get(topic).map_or_else(|| self.log.partitions(topic), |ends| Ok(ends.len() as u32))
    }

    fn ends(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        match self.bounds.get(topic).and_then(|ends| ends.get(partitions.start as usize..partitions.end as usize)) {
            Some(ends) => Ok(ends.to_vec()),
            None => self.log.ends(topic, partitions),
        }
    }

    fn consumer(&self, limits: ReadLimits) -> Result<Arc<dyn Consumer>, Failure> {
        Ok(Arc::new(NarrowedConsumer { consumer: self.log.consumer(limits)?, bounds: self.bounds.clone() }))
    }

    fn cluster_id(&self) -> Result<String, Failure> {
        self.log.cluster_id()
    }

    fn alter(&self, topic: &str, change: &TopicChange, rehearse: bool) -> Result<(), Failure> {
        self.log.alter(topic, change, rehearse)
    }

    fn starts(&self, topic: &str, partitions: Range<u32>) -> Result<Vec<i64>, Failure> {
        self.log.starts(topic, partitions)
    }

    fn offsets_at(&self, topic: &str, partitions: Range<u32>, time: i64) -> Result<Vec<Option<i64>>, Failure> {
        self.log.offsets_at(topic, partitions, time)
    }

    fn group_offsets(&self, group: &str, topic: &str, partitions: Range<u32>) -> Result<Vec<Option<i64>>, Failure> {
        self.log.group_offsets(group, topic, partitions)
    }

    fn has_members(&self, group: &str) -> Result<bool, Failure> {
        self.log.has_members(group)
    }

    fn purge(&self, topic: &str, partition: u32, before: i64) -> Result<(), Failure> {
        self.log.purge(topic, partition, before)
    }

    fn append(&self, topic: &str, key: &[u8], value: &[u8]) -> Result<(), Failure> {
        self.log.append(topic, key, value)
    }

    fn commit_records(&self, tasks: u32) -> Result<Vec<Option<String>>, Failure> {
        self.log.commit_records(tasks)
    }

    fn stable_commit_record(&self, task: u32) -> Result<Option<String>, Failure> {
        self.log.stable_commit_record(task)
    }

    fn writer(&self, name: &str, limits: WriteLimits) -> Result<Box<dyn Writer>, Failure> {
        self.log.writer(name, limits)
    }

    fn editor(&self, name: &str, limits: WriteLimits, timeout: Duration) -> Result<Box<dyn Editor>, Failure> {
        self.log.editor(name, limits, timeout)
    }

    fn join(&self, instance: &str) -> Result<Box<dyn Membership>, Failure> {
        self.log.join(instance)
    }
}

struct NarrowedConsumer {
    consumer: Arc<dyn Consumer>,
    bounds: Arc<Bounds>,
}

impl Consumer for NarrowedConsumer {
    fn open(self: Arc<Self>, topic: &str, partition: u32, from: Option<i64>) -> Result<Box<dyn Reader>, Failure> {
        let reader = self.consumer.clone().open(topic, partition, from)?;
        Ok(match self.bounds.get(topic).and_then(|ends| ends.get(partition as usize)) {
            Some(&end) => Box::new(Bounded { reader, end, is_done: false }),
            None => reader,
        })
    }
}

struct Bounded {
    reader: Box<dyn Reader>,
    end: i64,
    is_done: bool,
}

impl Reader for Bounded {
    fn fetch(&mut self, into: &mut Records<Position>, most: usize) -> Result<Fetched, Failure> {
        if !self.is_done {
            let fetched = self.reader.fetch(into, most)?;
            let within = into.iter().take_while(|(place, _)| place.offset < self.end).count();
            self.is_done = within < into.len() || matches!(fetched, Fetched::CaughtUp(end) if end >= self.end);
            into.truncate(within);
            if !self.is_done {
                return Ok(fetched);
            }
        }
        Ok(Fetched::CaughtUp(self.end))
    }

    fn known_end(&self) -> Option<i64> {
        Some(self.end)
    }
}
