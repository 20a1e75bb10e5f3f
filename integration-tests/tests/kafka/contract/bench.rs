//! What the cases share: a group of their own, and calls that wait out what Kafka may be slow at.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use potok::components::log::{
    Change, Editor, Fetched, Generation, Log, Membership, NewTopic, ReadLimits, Reader, Shipment, TopicChange,
    Transaction, WriteLimits, Writer,
};
use potok::components::{Failure, Position, Record, Records};
use potok_integration_tests::{PARTITIONS, unique_name, wait_for, wait_until};

use super::subjects::Subject;

pub(super) const TASKS: u32 = PARTITIONS as u32;
const WRITING: WriteLimits = WriteLimits { queue: 1 << 20, batch: 1 << 20, record: 1 << 20 };

/// Repeats a call through outages.
#[track_caller]
pub(super) fn patiently<T>(mut call: impl FnMut() -> Result<T, Failure>) -> T {
    wait_for("the log's answer", || match call() {
        Err(Failure::Retry(_)) => None,
        answer => Some(answer.unwrap()),
    })
}

/// A record for partition 0 for each `KEY=VALUE`, and a tombstone for each `KEY`.
pub(super) fn records(texts: &[&str]) -> Records<u32> {
    let mut records = Records::default();
    for text in texts {
        let (key, value) = text.split_once('=').map_or((*text, None), |(key, value)| (key, Some(value.as_bytes())));
        records.push(
            0,
            Record { key: Some(key.as_bytes()), value, timestamp: potok_core::system::now(), ..Record::default() },
        );
    }
    records
}

pub(super) struct Bench {
    pub(super) subject: Box<dyn Subject>,
    pub(super) log: Arc<dyn Log>,
    pub(super) group: String,
    /// A topic that exists.
    pub(super) topic: String,
}

impl Bench {
    pub(super) fn new<S: Subject + 'static>(subject: fn(&str, Arc<str>) -> S) -> Self {
        let group = unique_name();
        let subject = subject(&group, format!("{group}.tasks").into());
        let mut bench = Self { log: subject.client(), subject: Box::new(subject), group, topic: String::new() };
        bench.create("tasks", &[]);
        bench.topic = bench.create("topic", &[]);
        bench
    }

    pub(super) fn create(&self, suffix: &str, settings: &[(&str, &str)]) -> String {
        let topic = format!("{}.{suffix}", self.group);
        let configs = settings.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        let change = TopicChange::Create(NewTopic { partitions: Some(TASKS), replication: None, configs });
        patiently(|| self.log.alter(&topic, &change, false));
        patiently(|| self.log.ends(&topic, 0..TASKS));
        topic
    }

    pub(super) fn end(&self) -> i64 {
        patiently(|| self.log.ends(&self.topic, 0..1))[0]
    }

    pub(super) fn await_end(&self, end: i64) {
        wait_until("the partition's end", || self.end() == end);
    }

    pub(super) fn open(&self, topic: &str, from: Option<i64>) -> Box<dyn Reader> {
        let limits = ReadLimits { prefetch: 1 << 20, patience: Duration::from_millis(20) };
        patiently(|| self.log.consumer(limits)?.open(topic, 0, from))
    }

    /// Partition 0's records, until a reader is told that it has caught up at `end` or later. Returns that offset too.
    pub(super) fn fetch(&self, topic: &str, from: Option<i64>, end: i64) -> (Records<Position>, i64) {
        let (mut reader, mut records) = (self.open(topic, from), Records::default());
        let reached = wait_for("the reader to catch up", || match reader.fetch(&mut records, 100).unwrap() {
            Fetched::CaughtUp(reached) => Some(reached).filter(|reached| *reached >= end),
            Fetched::More => None,
            other => panic!("{other:?}"),
        });
        (records, reached)
    }

    /// The same, each as `OFFSET KEY=VALUE` or `OFFSET KEY`.
    pub(super) fn read(&self, topic: &str, from: Option<i64>, end: i64) -> (Vec<String>, i64) {
        let text = |(place, record): (Position, Record<'_>)| {
            let parts: Vec<_> = record.key.into_iter().chain(record.value).map(String::from_utf8_lossy).collect();
            format!("{} {}", place.offset, parts.join("="))
        };
        let (records, reached) = self.fetch(topic, from, end);
        (records.iter().map(text).collect(), reached)
    }

    pub(super) fn writer(&self, name: &str) -> Box<dyn Writer> {
        patiently(|| self.log.writer(&format!("{}.{name}", self.group), WRITING))
    }

    pub(super) fn editor(&self, name: &str, timeout: Duration) -> Box<dyn Editor> {
        patiently(|| self.log.editor(&format!("{}.{name}", self.group), WRITING, timeout))
    }

    /// An open transaction with these records, and the name as task 0's commit record.
    pub(super) fn begin(&self, name: &str, topic: &str, records: &Records<u32>) -> Box<dyn Editor> {
        let mut editor = self.editor(name, Duration::from_secs(240));
        editor.begin(&[(0, name.to_owned())], &[]).unwrap();
        editor.send(topic, records).unwrap();
        editor
    }

    /// A transaction whose one record is task 0's state, and is the commit record of `task` too.
    pub(super) fn transaction(&self, generation: &Generation, task: u32, text: &str) -> Transaction {
        let shipment = Shipment { topic: self.topic.as_str().into(), records: records(&[text]), state_of: Some(0) };
        let (commit_records, offsets) = (vec![(task, text.to_owned())], vec![(shipment.topic.clone(), 1, 7)]);
        Transaction { generation: generation.clone(), shipments: vec![shipment], commit_records, offsets }
    }

    pub(super) fn stable_record(&self, task: u32) -> Option<String> {
        patiently(|| self.log.stable_commit_record(task))
    }

    /// A member that has all the tasks.
    pub(super) fn first_member(&self, log: &dyn Log) -> Member {
        let mut member = Member::join(log, "first");
        settle(&mut [&mut member]);
        member
    }
}

pub(super) struct Member {
    pub(super) seat: Box<dyn Membership>,
    pub(super) tasks: BTreeSet<u32>,
    generation: Option<Generation>,
}

impl Member {
    pub(super) fn join(log: &dyn Log, instance: &str) -> Self {
        Self { seat: patiently(|| log.join(instance)), tasks: BTreeSet::new(), generation: None }
    }

    pub(super) fn generation(&self) -> Generation {
        self.generation.clone().expect("it has been given tasks")
    }

    pub(super) fn poll(&mut self) {
        match self.seat.poll(Duration::from_millis(10)).unwrap() {
            Some(Change::Revoked(tasks)) => self.tasks.retain(|task| !tasks.contains(task)),
            Some(Change::Assigned(tasks, generation)) => {
                self.tasks.extend(tasks);
                self.generation = Some(generation);
            }
            None => {}
        }
    }
}

/// Polls the members until each has an equal share. No task may ever have two owners.
pub(super) fn settle(members: &mut [&mut Member]) {
    wait_until("the group to settle", || {
        for turn in 0..members.len() {
            members[turn].poll();
            let owned: Vec<_> = members.iter().flat_map(|member| &member.tasks).collect();
            assert_eq!(owned.len(), BTreeSet::from_iter(&owned).len(), "{owned:?}");
        }
        members.iter().all(|member| member.tasks.len() == TASKS as usize / members.len())
    });
}
