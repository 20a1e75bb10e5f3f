//! Sends a workload's records: as a backlog, or at a steady rate.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use potok_floor::Outbox;
use potok_floor::client::{Producer, partition};

use crate::expected::{self, Sample};
use crate::{click_join, ledger, plain, windowed_sum, words};

/// A backlog is sent in parts of this size, each while the next is made.
const PART_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub(crate) struct Load {
    /// The input topics, separated by commas.
    #[arg(long, required = true, value_delimiter = ',')]
    topics: Vec<String>,
    #[command(flatten)]
    sample: Sample,
    /// The file to write.
    #[arg(long)]
    expected: PathBuf,
    #[arg(long)]
    seed: u64,
    #[arg(long)]
    keys: usize,
    /// How many records the topics have already, from this workload and seed.
    #[arg(long, default_value_t = 0)]
    after: u64,
    /// How many records to add.
    #[arg(long, default_value_t = 0)]
    count: u64,
    /// Prints the time, and from then on sends this many records a second, until standard input is closed.
    #[arg(long, conflicts_with = "count")]
    rate: Option<f64>,
    #[command(subcommand)]
    workload: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// Values that come out as they went in.
    Echo(plain::Values),
    /// Records that each give their key's count so far.
    Count(plain::Counting),
    WordCount,
    Ledger(ledger::Payments),
    ClickJoin,
    WindowedSum,
}

pub(crate) trait Workload {
    /// Makes one input record, and notes what must come of it.
    fn step(&mut self, sink: &mut Sink);

    /// Notes what is known only when the input has ended.
    fn finish(&mut self, _sink: &mut Sink) {}
}

/// Where a workload puts its records and its expectations.
pub(crate) struct Sink {
    pub(crate) random: Rng,
    pub(crate) sample: Sample,
    /// The number of the record that is being made.
    pub(crate) number: u64,
    /// How many outputs must come, for all keys.
    pub(crate) outputs: u64,
    /// How many more may come.
    pub(crate) optional: u64,
    pub(crate) dead_letters: u64,
    outboxes: [Outbox; 2],
    expected: Vec<u8>,
}

impl Sink {
    pub(crate) fn send(&mut self, topic: usize, key: &[u8], value: &[u8]) {
        let partitions = self.sample.partitions;
        let place = if key.is_empty() { (self.number / 100) as i32 % partitions } else { partition(key, partitions) };
        self.outboxes[topic].push(place, key, |out| out.extend_from_slice(value));
    }

    /// Notes the next output of a followed key.
    pub(crate) fn expect(&mut self, key: &[u8], value: &[u8], required: bool) {
        expected::append(&mut self.expected, key, value, required);
    }

    /// Makes records up to number `end`, or as many as fill a part.
    fn part(&mut self, workload: &mut dyn Workload, end: u64) -> [Outbox; 2] {
        while self.number < end && self.outboxes[0].size() < PART_BYTES && self.outboxes[0].count() < 250_000 {
            workload.step(self);
            self.number += 1;
        }
        std::mem::take(&mut self.outboxes)
    }
}

impl Load {
    pub(crate) fn run(self) -> io::Result<String> {
        let (mut random, keys, sample) = (Rng::with_seed(self.seed), self.keys, self.sample);
        let mut workload: Box<dyn Workload> = match self.workload {
            Kind::Echo(values) => Box::new(plain::Echo::new(&values, keys, sample, &mut random)?),
            Kind::Count(counting) => Box::new(plain::Count::new(counting, keys, sample)),
            Kind::WordCount => Box::new(words::WordCount::new(keys, sample, &mut random)),
            Kind::Ledger(payments) => Box::new(ledger::Ledger::new(payments, keys, &mut random)),
            Kind::ClickJoin => Box::new(click_join::ClickJoin::new(keys)),
            Kind::WindowedSum => Box::new(windowed_sum::WindowedSum::new(keys)),
        };
        let (outboxes, expected) = Default::default();
        let mut sink = Sink { random, sample, number: 0, outputs: 0, optional: 0, dead_letters: 0, outboxes, expected };
        while sink.number < self.after {
            sink.part(&mut *workload, self.after);
        }

        let (sender, parts) = mpsc::sync_channel::<[Outbox; 2]>(0);
        let writer = thread::spawn(move || {
            let topics: Vec<_> = self.topics.iter().map(String::as_str).collect();
            let producer = Producer::new(&topics, &["enable.idempotence=true", "batch.size=262144"]);
            parts.into_iter().for_each(|part| producer.deliver(&part));
        });
        let mut send_until = |end: u64| {
            while sink.number < end {
                sender.send(sink.part(&mut *workload, end)).expect("the writer runs");
            }
        };
        match self.rate {
            None => send_until(self.after + self.count),
            Some(rate) => {
                let input = thread::spawn(|| io::stdin().read_to_end(&mut Vec::new()));
                let start = Instant::now();
                println!("{}", SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_secs_f64());
                while !input.is_finished() {
                    send_until(self.after + (start.elapsed().as_secs_f64() * rate) as u64);
                    thread::sleep(Duration::from_millis(1));
                }
            }
        }
        drop(sender);
        writer.join().expect("the writer does not panic");

        workload.finish(&mut sink);
        std::fs::write(self.expected, &sink.expected)?;
        let Sink { number, outputs, optional, dead_letters, .. } = sink;
        Ok(format!(
            r#"{{"inputs": {number}, "outputs": {outputs}, "optional": {optional}, "dead_letters": {dead_letters}}}"#
        ))
    }
}
