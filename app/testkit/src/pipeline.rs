//! A whole spec under test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use potok_config::{Overrides, Span, Spec, StreamSpec, parse_value};
use potok_core::engine::{FaultKind, Stage};
use potok_core::format::partition_of;
use potok_core::plan::{CHANGELOG, Plan, Timing};
use potok_core::{At, Error, Function, Measurement, Message, Record, Result, Shared, Timestamp};
use potok_runtime::Services;
use potok_schemas::{Codec, MemoryRegistry, Registry};

use crate::cluster::Cluster;

/// Where the clock starts: the beginning of 2030, so that the event times of tests lie behind it.
const START: Timestamp = Timestamp::from_secs(1_893_456_000);

/// How to start a [`Pipeline`].
#[must_use]
pub struct Builder {
    yaml: String,
    path: PathBuf,
    partitions: u32,
    services: BTreeMap<String, Shared>,
    /// Whether every topic takes any type, whatever its format.
    pub(crate) any_type: bool,
    evicts: bool,
}

impl Builder {
    /// Gives every topic this many partitions, in place of one.
    pub fn partitions(self, partitions: u32) -> Self {
        Self { partitions: partitions.max(1), ..self }
    }

    /// Uses this service in place of the spec's of that name.
    pub fn service<S: ?Sized + Send + Sync + 'static>(mut self, name: &str, service: Arc<S>) -> Self {
        self.services.insert(name.to_owned(), Shared::new(service));
        self
    }

    /// Empties the cache at each commit, so that all state is read from the store, as when it outgrows memory.
    pub fn without_cache(self) -> Self {
        Self { evicts: true, ..self }
    }

    /// Checks the spec and starts its tasks.
    pub fn start(self) -> Result<Pipeline> {
        let (plan, services) = self.plan(&self.yaml)?;
        let mut cluster = Cluster::new(plan, services, self.partitions, START.millis())?;
        cluster.evicts = self.evicts;
        Ok(Pipeline { cluster, taken: BTreeMap::new(), builder: self })
    }

    fn plan(&self, yaml: &str) -> Result<(Plan, Services)> {
        let mut spec =
            Spec::parse(yaml, &self.path, &Overrides { name: Some("test".to_owned()), ..Overrides::default() })?;
        spec.computations.values_mut().for_each(|computation| computation.partitions = None);
        let registry: Arc<dyn Registry> = Arc::new(MemoryRegistry::default());
        let codec =
            |stream: &StreamSpec| if self.any_type { Ok(Codec::internal()) } else { Codec::of(stream, &registry) };
        let plan = Plan::new(spec, &codec, &self.services)?;
        let services = Services::new(&plan, self.services.clone());
        Ok((plan, services))
    }
}

/// A record of an output topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Received<T> {
    /// Its key, as text.
    pub key: Option<String>,
    /// Its value; `None` for a tombstone.
    pub value: Option<T>,
    /// Its timestamp, which is its event time unless a broker would refuse that.
    pub time: Timestamp,
    /// Its headers, as text.
    pub headers: Vec<(String, String)>,
    /// Its partition.
    pub partition: u32,
}

/// A pipeline on topics in memory. Its clock stands still until the test moves it.
pub struct Pipeline {
    cluster: Cluster,
    /// How many of each topic's records the test has taken.
    taken: BTreeMap<usize, usize>,
    builder: Builder,
}

impl Pipeline {
    /// Starts the spec in this text.
    pub fn new(yaml: &str) -> Result<Self> {
        Self::builder(yaml).start()
    }

    /// The spec in this text, with more to set.
    pub fn builder(yaml: &str) -> Builder {
        Builder {
            yaml: yaml.to_owned(),
            path: "spec.yaml".into(),
            partitions: 1,
            services: BTreeMap::new(),
            any_type: false,
            evicts: false,
        }
    }

    /// The spec in this file, with more to set.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Builder> {
        let path = path.as_ref();
        let yaml = std::fs::read_to_string(path)
            .map_err(|error| Error::bad_record(format_args!("{}: {error}", path.display())))?;
        Ok(Builder { path: path.to_owned(), ..Self::builder(&yaml) })
    }

    fn topic(&self, stream: &str) -> usize {
        let found = self.cluster.plan.topics.iter().position(|topic| topic.stream.as_deref() == Some(stream));
        found.unwrap_or_else(|| panic!("the spec has no stream `{stream}` with a topic"))
    }

    /// Writes a value under a key, stamped with the clock. `None` is a tombstone.
    ///
    /// # Panics
    /// Like each method that names a stream, if that is no topic or its format cannot hold the type.
    pub fn send<T: Message>(&mut self, stream: &str, key: &str, value: T) {
        self.send_at(stream, key, self.now(), value);
    }

    /// Writes a value under a key, with this timestamp.
    pub fn send_at<T: Message>(&mut self, stream: &str, key: &str, time: Timestamp, value: T) {
        let (mut codec, mut bytes) = (self.cluster.plan.topics[self.topic(stream)].codec.clone(), Vec::new());
        let present =
            codec.encode(&value, &mut bytes).unwrap_or_else(|error| panic!("cannot write to `{stream}`: {error}"));
        self.send_record(
            stream,
            Record {
                key: Some(key.as_bytes()),
                value: present.then_some(&bytes),
                timestamp: time.millis(),
                ..Record::default()
            },
        );
    }

    /// Writes a record as it is, to its key's partition or else to the first.
    pub fn send_record(&mut self, stream: &str, record: Record<'_>) {
        let partition = record.key.map_or(0, |key| partition_of(key, self.builder.partitions));
        self.cluster.append(self.topic(stream), partition, record);
    }

    /// Handles all that was sent and all that is due, and commits. After an error, the work before it is committed.
    pub fn run(&mut self) -> Result {
        self.cluster.fault = None;
        let mut outcome = Ok(());
        for stage in 0..self.cluster.plan.stages.len() {
            outcome = outcome.and(self.cluster.work(stage));
            self.cluster.commit()?;
        }
        outcome
    }

    /// Whether the last run failed with an outage, which a worker retries, and not with a bad record or a reason to stop.
    pub fn is_retrying(&self) -> bool {
        self.cluster.fault == Some(FaultKind::Retry)
    }

    /// Handles what was sent, and then takes it all back, as when a transaction is aborted.
    pub fn abort(&mut self) -> Result {
        let outcome = (0..self.cluster.plan.stages.len()).try_for_each(|stage| self.cluster.work(stage));
        self.cluster.tasks.iter_mut().for_each(|(task, _)| task.undo());
        outcome
    }

    /// Runs, and then fires the event-time timers that are left, as the end of a run over files does.
    pub fn finish(&mut self) -> Result {
        let flush = |stage: &mut Stage, flushes: bool| {
            stage.flush_at_end(flushes);
            stage
                .inboxes_mut()
                .iter_mut()
                .for_each(|inbox| inbox.end_at(inbox.position().filter(|_| flushes).map(|next| next.offset)));
        };
        self.run()?;
        for stage in 0..self.cluster.plan.stages.len() {
            self.cluster.tasks.iter_mut().for_each(|(task, _)| flush(&mut task.stages_mut()[stage], true));
            let outcome = self.run();
            self.cluster.tasks.iter_mut().for_each(|(task, _)| flush(&mut task.stages_mut()[stage], false));
            outcome?;
        }
        Ok(())
    }

    /// Runs, moves the watermark and system time of every input partition up to this time, and runs again.
    pub fn advance_watermark(&mut self, to: Timestamp) -> Result {
        self.run()?;
        self.cluster
            .inboxes()
            .filter(|inbox| inbox.plan().timing != Timing::Packs)
            .for_each(|inbox| inbox.raise(to.millis(), to.millis()));
        self.run()
    }

    /// The clock.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.cluster.now)
    }

    /// Runs, moves the clock, and runs again. Moving it by a visitor's period visits each key once.
    pub fn advance_clock(&mut self, by: Span) -> Result {
        self.run()?;
        self.cluster.now += by.millis();
        self.run()
    }

    /// Sets dynamic parameters of a node or of `computation:limits`, given as a YAML mapping.
    pub fn set_dynamic(&mut self, target: &str, yaml: &str) -> Result {
        let mut fields = self.cluster.values.get(target).cloned().unwrap_or_default();
        fields.extend(serde_json::from_value::<serde_json::Map<_, _>>(parse_value(yaml).map_err(Error::bad_record)?)?);
        self.cluster.plan.check_target(target, fields.clone()).map_err(Error::bad_record)?;
        self.cluster.values.insert(target.to_owned(), fields);
        self.cluster.tasks.iter_mut().for_each(|(task, _)| task.configure(&self.cluster.values));
        Ok(())
    }

    /// Loses every task and its disk, and builds them again from the changelog.
    pub fn restart(&mut self) -> Result {
        self.cluster.restart()
    }

    /// Restarts with another spec, which has the same topics.
    pub fn upgrade(&mut self, yaml: &str) -> Result {
        let (plan, services) = self.builder.plan(yaml)?;
        let names = |plan: &Plan| plan.topics.iter().map(|topic| topic.name.clone()).collect::<Vec<_>>();
        assert_eq!(names(&plan), names(&self.cluster.plan), "an upgrade keeps the topics");
        self.cluster.replace(plan, services)
    }

    /// The values that were committed to a topic since the last call, without tombstones.
    pub fn take<T: Message>(&mut self, stream: &str) -> Vec<T> {
        self.take_records(stream).into_iter().filter_map(|record| record.value).collect()
    }

    /// The records that were committed to a topic since the last call.
    pub fn take_records<T: Message>(&mut self, stream: &str) -> Vec<Received<T>> {
        let topic = self.topic(stream);
        let (records, mut codec) = (&self.cluster.topics[topic], self.cluster.plan.topics[topic].codec.clone());
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let receive = |((partition, _), record): ((u32, i64), Record<'_>)| Received {
            key: record.key.map(text),
            value: record.value.and_then(|value| {
                codec.decode(Some(value)).unwrap_or_else(|error| panic!("cannot read `{stream}`: {error}"))
            }),
            time: Timestamp::from_millis(record.timestamp),
            headers: record.headers.iter().map(|(name, value)| (text(name), text(value.unwrap_or_default()))).collect(),
            partition,
        };
        records.iter().skip(self.taken.insert(topic, records.len()).unwrap_or(0)).map(receive).collect()
    }

    /// Calls `look` with a node's function and a key, to read state and timers. What it changes is taken back.
    ///
    /// # Panics
    /// If there is no such node, or it runs another function.
    pub fn inspect<F: Function, R>(&mut self, node: &str, key: &str, look: impl FnOnce(&mut F, At<'_>) -> R) -> R {
        let (task, _) = &mut self.cluster.tasks[partition_of(key.as_bytes(), self.builder.partitions) as usize];
        let stage = task.stages_mut().iter_mut().find(|stage| stage.plan().nodes.iter().any(|each| each.id == node));
        stage
            .and_then(|stage| stage.inspect(node, key.as_bytes(), look))
            .unwrap_or_else(|| panic!("no node `{node}` runs `{}`", F::NAME))
    }

    /// A node's counter or gauge, over all committed work. An input, as `computation/topic`, has `late_messages`.
    pub fn metric(&self, owner: &str, name: &str) -> Option<Measurement> {
        self.cluster.services.metric(owner, name)
    }

    /// The names of the pipeline's topics, its own included.
    pub fn topics(&self) -> Vec<String> {
        self.cluster.plan.topics.iter().map(|topic| topic.name.to_string()).collect()
    }

    /// The changes of state and timers that were committed since the last call: each entry's table, and whether it
    /// was set or deleted.
    pub fn take_changes(&mut self) -> Vec<(String, bool)> {
        let records = &self.cluster.topics[CHANGELOG];
        let change = |(_, record): (_, Record<'_>)| {
            let (table, _) = potok_core::format::entry::split_table(record.key?).ok()?;
            (table != potok_core::format::entry::PROGRESS).then(|| (table.to_owned(), record.value.is_some()))
        };
        records.iter().skip(self.taken.insert(CHANGELOG, records.len()).unwrap_or(0)).filter_map(change).collect()
    }
}
