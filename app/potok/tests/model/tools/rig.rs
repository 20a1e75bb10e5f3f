//! A pipeline that keeps every kind of state, with a log and a disk that last from run to run.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use potok::prelude::*;
use potok_config::{Overrides, Spec};
use potok_core::format::partition_of;
use potok_core::log::{Cleanup, Log, ReadLimits};
use potok_core::plan::Plan;
use potok_core::store::{Store, Stores};
use potok_core::{Failure, Record, Records};
use potok_memory::{MemoryDisk, MemoryLog, MemoryStore};
use potok_runtime::letters::Letters;
use potok_runtime::tools::{Edit, KeyReader, Summary, Tools};
use potok_runtime::{Ending, Runtime, Services, Signals};
use potok_schemas::{Bytes, Codec, MemoryRegistry, Registry};
use serde::{Deserialize, Serialize};

/// What JSON has trouble with.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Awkward {
    wide: u128,
    least: i64,
    bytes: Bytes,
    ratio: Option<f64>,
    unordered: HashMap<u8, bool>,
}

#[derive(Input)]
enum VaultInput {
    Number(u64),
    Bell(Fired),
}

/// Changes its state by each number, and tells all that the key then has.
#[function]
struct Vault {
    awkward: State<Awkward>,
    sum: State<u64>,
    by_number: MapState<i8, u64>,
    by_bytes: MapState<Bytes, String>,
    queue: ListState<u64>,
    bell: Timer,
    out: Output<String>,
}

impl Process for Vault {
    type Input = VaultInput;

    fn process(&mut self, input: VaultInput, at: At) -> Result {
        let number = match input {
            VaultInput::Number(number) => number,
            VaultInput::Bell(Fired { due }) => {
                self.out.emit(at, format!("rang {}", due.millis()));
                return Ok(());
            }
        };
        let awkward = self.awkward.entry(at);
        (awkward.wide, awkward.least) = (awkward.wide.wrapping_sub(number.into()), i64::MIN + number as i64);
        awkward.bytes.push(number as u8);
        let before = awkward.ratio.replace([0.1 * number as f64, f64::NAN, f64::INFINITY][number as usize % 3]);
        awkward.unordered.insert(number as u8 % 8, true);
        let awkward = format!("{} {:?} {before:?} {}", awkward.wide, awkward.bytes, awkward.unordered.len());
        *self.sum.entry(at) += number;
        self.by_number.insert(at, &(number as i8 % 4), u64::MAX - number);
        self.by_bytes.insert(at, &Bytes::from([0, number as u8 | 0xfc]), "\n\"\u{1b}".to_owned());
        if number % 4 == 0 {
            self.queue.pop_front(at);
        } else {
            self.queue.push(at, number);
        }
        self.bell.set(at, Timestamp::from_millis(LATER + number as i64 % 3));
        let maps = (self.by_number.iter(at).collect::<Vec<_>>(), self.by_bytes.iter(at).collect::<Vec<_>>());
        let list = (self.queue.len(at), self.queue.iter(at).collect::<Vec<_>>());
        let all = format!("{:?} {awkward} {maps:?} {list:?} {}", self.sum.get(at), self.bell.pending(at).len());
        self.out.emit(at, all);
        Ok(())
    }
}

/// The time of the first record, and one that no record reaches.
pub(super) const EARLY: i64 = 1_700_000_000_000;
const LATER: i64 = EARLY + 1_000_000;

pub(super) type Numbers = Vec<(Vec<u8>, u64)>;

/// Numbers for keys of any bytes.
pub(super) fn numbers(seed: u64, count: usize) -> Numbers {
    let mut random = fastrand::Rng::with_seed(seed);
    let key = |number: u8| if number < 8 { vec![0xff, 0, number] } else { format!("key {number}").into_bytes() };
    (0..count).map(|_| (key(random.u8(..24)), random.u64(..1_000))).collect()
}

struct Scratch;

impl Stores for Scratch {
    fn open(&self, _: &str, _: usize) -> Result<Arc<dyn Store>, Failure> {
        Ok(Arc::new(MemoryStore::default()))
    }
}

pub(super) struct Rig {
    pub(super) log: Arc<MemoryLog>,
    yaml: String,
    pub(super) disk: Arc<MemoryDisk>,
    written: i64,
}

impl Rig {
    /// The computation `it`, from `in` to `out`, whose `sum` is external and whose `queue` has a TTL.
    pub(super) fn new(partitions: u32) -> Self {
        let yaml = "name: rig\nworkers: 2\nstreams:\n  in: { topic: in, format: json }\n  out: { topic: out, format: text, partitions: 1 }\n  \
                    sums: { topic: sums, format: json }\ncomputations:\n  it: { function: vault, input: in, \
                    state: { sum: { stream: sums }, queue: { ttl: 1d }, by_number: { ttl: 1d, clock: event_time } } }\n";
        let log = Arc::new(MemoryLog::new("rig.tasks".into()));
        log.create("in", Some(partitions), Cleanup::Default).unwrap();
        Self { log, yaml: yaml.to_owned(), disk: Arc::default(), written: 0 }
    }

    /// A pipeline that has handled these numbers.
    pub(super) fn after(partitions: u32, numbers: &[(Vec<u8>, u64)]) -> Self {
        let mut rig = Self::new(partitions);
        rig.write(numbers);
        rig.run().unwrap();
        rig
    }

    #[track_caller]
    pub(super) fn edit(&mut self, from: &str, to: &str) {
        assert!(self.yaml.contains(from), "{from:?} is not in the spec");
        self.yaml = self.yaml.replace(from, to);
    }

    fn spec(&self) -> Spec {
        Spec::parse(&self.yaml, Path::new("rig.yaml"), &Overrides::default()).unwrap()
    }

    pub(super) fn write(&mut self, numbers: &[(Vec<u8>, u64)]) {
        self.write_by(numbers, partition_of);
    }

    pub(super) fn write_by(&mut self, numbers: &[(Vec<u8>, u64)], partitioner: fn(&[u8], u32) -> u32) {
        let (mut records, partitions) = (Records::default(), self.log.partitions("in").unwrap());
        for (key, number) in numbers {
            let (value, timestamp) = (number.to_string(), EARLY + self.written);
            records.push(
                partitioner(key, partitions),
                Record { key: Some(key), value: Some(value.as_bytes()), timestamp, ..Record::default() },
            );
            self.written += 1;
        }
        self.log.write("in", &records).unwrap();
    }

    /// Runs to the input's end.
    pub(super) fn run(&self) -> Result<(), String> {
        self.run_on(self.spec(), self.log.clone(), false)
    }

    /// Runs as `state repartition --catch-up` does.
    pub(super) fn catch_up(&self) -> Result<(), String> {
        let log = self.tools().log_before_growth().map_err(|failure| failure.to_string())?;
        self.run_on(Tools::spec_before_growth(self.spec()), log, false)
    }

    fn run_on(&self, spec: Spec, log: Arc<dyn Log>, fire_timers: bool) -> Result<(), String> {
        let (plan, signals) = (plan(spec), Arc::<Signals>::default());
        signals.end_input();
        let (services, stores) = (Arc::new(Services::new(&plan, BTreeMap::new())), self.disk.clone());
        let runtime = Runtime {
            plan,
            log,
            stores,
            services,
            instance: "a".to_owned(),
            ending: Ending::AtEnd { fire_timers },
            signals,
        };
        runtime.run().map_err(|error| error.to_string())
    }

    /// Runs to the end, fires the timers, and gives each key's output.
    pub(super) fn finish(&self) -> BTreeMap<Vec<u8>, Vec<String>> {
        self.run_on(self.spec(), self.log.clone(), true).unwrap();
        self.output()
    }

    pub(super) fn output(&self) -> BTreeMap<Vec<u8>, Vec<String>> {
        let consumer = self.log.consumer(ReadLimits { prefetch: 0, patience: Duration::ZERO }).unwrap();
        let (mut records, mut output) = (Records::default(), BTreeMap::<_, Vec<_>>::new());
        consumer.open("out", 0, None).unwrap().fetch(&mut records, 1 << 20).unwrap();
        for (_, record) in records.iter() {
            output
                .entry(record.key.unwrap().to_vec())
                .or_default()
                .push(String::from_utf8(record.value.unwrap().to_vec()).unwrap());
        }
        output
    }

    /// How many records have been answered.
    pub(super) fn answers(&self) -> usize {
        self.output().values().map(Vec::len).sum()
    }

    pub(super) fn letters(&self) -> Letters {
        Letters::open(plan(self.spec()), self.log.clone()).unwrap()
    }

    pub(super) fn key_reader(&self) -> KeyReader {
        KeyReader::new(plan(self.spec()), self.log.clone()).unwrap()
    }

    pub(super) fn tools(&self) -> Tools {
        Tools::new(plan(self.spec()), self.log.clone(), Arc::new(Scratch)).unwrap()
    }

    /// Makes an edit, and gives what it said it would do.
    pub(super) fn apply(&self, edit: impl FnOnce(&Tools) -> Result<Edit<'_>, Failure>) -> Result<Summary, String> {
        let tools = self.tools();
        let outcome = edit(&tools).and_then(|edit| {
            let summary = edit.summary().clone();
            edit.apply().map(|()| summary)
        });
        outcome.map_err(|failure| failure.to_string())
    }

    pub(super) fn import(&self, text: impl AsRef<[u8]>) -> Result<Summary, String> {
        self.apply(|tools| tools.import("state.jsonl", text.as_ref(), false))
    }

    /// The lines of these states, or of all, sorted.
    pub(super) fn export(&self, names: &[&str]) -> Vec<String> {
        let (names, mut lines): (Vec<_>, _) = (names.iter().map(ToString::to_string).collect(), Vec::new());
        let collect = |line: &[u8]| {
            lines.push(String::from_utf8(line.to_vec()).unwrap());
            Ok::<_, Failure>(())
        };
        self.tools().export(&names, collect).unwrap();
        lines.sort();
        lines
    }
}

fn plan(spec: Spec) -> Arc<Plan> {
    let registry: Arc<dyn Registry> = Arc::new(MemoryRegistry::default());
    Arc::new(Plan::new(spec, &|stream| Codec::of(stream, &registry), &BTreeMap::new()).unwrap())
}

/// A partitioner that is not Java's.
pub(super) fn by_last_byte(key: &[u8], partitions: u32) -> u32 {
    u32::from(key[key.len() - 1]) % partitions
}

#[track_caller]
pub(super) fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, words: &str) {
    let message = outcome.unwrap_err();
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}
