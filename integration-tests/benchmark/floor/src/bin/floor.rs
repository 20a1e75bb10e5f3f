//! What librdkafka alone costs: the examples as one hand-written loop, in transactions.
//!
//! It has no group, no disk, no restore and no repartition, and it ends on any error.
//! Usage: potok-floor copy|ledger|word-count EPOCH_MS [PRODUCER_PROPERTY=VALUE]...

use std::sync::mpsc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use potok_floor::Outbox;
use potok_floor::avro::{FRAME, put_balance, put_frame, put_long, take_bytes, take_long};
use potok_floor::client::{self, Consumer, Producer};
use smallvec::SmallVec;

const PARTITIONS: i32 = 4;
const EPOCH_RECORDS: usize = 400_000;

#[derive(Default)]
struct Epoch {
    output: Outbox,
    changelog: Outbox,
    offsets: [i64; PARTITIONS as usize],
}

type Key = SmallVec<[u8; 16]>;

#[derive(Clone, Copy)]
struct Slot {
    values: [i64; 2],
    partition: i32,
    /// Where this key was last put in `State::changes`, counted from the first epoch.
    change: usize,
}

#[derive(Default)]
struct State {
    slots: HashMap<Key, Slot>,
    changes: Vec<(Key, Slot)>,
    changes_written: usize,
}

impl State {
    fn add(&mut self, key: &[u8], amount: i64) -> Slot {
        let slot = match self.slots.get_mut(key) {
            Some(slot) => slot,
            None => self.slots.entry(key.into()).or_insert(Slot {
                values: [0; 2],
                partition: client::partition(key, PARTITIONS),
                change: 0,
            }),
        };
        slot.values = [slot.values[0] + amount, slot.values[1] + 1];
        if slot.change > self.changes_written {
            self.changes[slot.change - self.changes_written - 1].1 = *slot;
        } else {
            self.changes.push((key.into(), *slot));
            slot.change = self.changes_written + self.changes.len();
        }
        *slot
    }

    fn write_changes(&mut self, changelog: &mut Outbox) {
        self.changes_written += self.changes.len();
        for (key, slot) in self.changes.drain(..) {
            changelog.push(slot.partition, &key, |out| slot.values.iter().for_each(|&n| put_long(out, n)));
        }
    }
}

fn book(state: &mut State, output: &mut Outbox, schema_id: u32, partition: i32, key: &[u8], payment: &[u8]) {
    let rest = &mut &payment[FRAME..];
    let (id, account, amount, at) = (take_long(rest), take_bytes(rest), take_long(rest), take_long(rest));
    let [balance, payments] = state.add(key, amount).values;
    output.push(partition, key, |out| {
        put_frame(out, schema_id);
        put_balance(out, account, [balance, payments, id, at]);
    });
}

fn count(state: &mut State, output: &mut Outbox, line: &[u8]) {
    for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        let slot = state.add(word, 0);
        output.push(slot.partition, word, |out| out.extend(itoa::Buffer::new().format(slot.values[1]).bytes()));
    }
}

fn commit_epochs(epochs: mpsc::Receiver<Epoch>, input: &str, output: &str, more: &[String]) {
    let mut properties = vec!["transactional.id=floor", "retry.backoff.ms=2", "batch.num.messages=2500"];
    properties.extend(more.iter().map(String::as_str));
    let producer = Producer::new(&[output, "floor-changelog"], &properties);
    for epoch in epochs {
        producer.begin(input, &epoch.offsets);
        producer.deliver(&[epoch.output, epoch.changelog]);
    }
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let example = args[0].as_str();
    let epoch_length = Duration::from_millis(args[1].parse().unwrap());
    let schema_id = std::env::var("BALANCE_SCHEMA_ID").unwrap().parse().unwrap();
    let (input, output) = match example {
        "copy" => ("originals", "copies"),
        "ledger" => ("payments", "balances"),
        "word-count" => ("lines", "word-counts"),
        other => panic!("no floor for {other}"),
    };
    let (sender, epochs) = mpsc::sync_channel(0);
    let properties = args[2..].to_vec();
    std::thread::spawn(move || commit_epochs(epochs, input, output, &properties));

    let mut consumer = Consumer::new(input, PARTITIONS, &[]);
    let (mut state, mut epoch, mut opened) = (State::default(), Epoch::default(), Instant::now());
    loop {
        consumer.poll(|partition, offset, key, value| {
            epoch.offsets[partition as usize] = offset + 1;
            match example {
                "copy" => epoch.output.push(partition, key, |out| out.extend_from_slice(value)),
                "ledger" => book(&mut state, &mut epoch.output, schema_id, partition, key, value),
                _ => count(&mut state, &mut epoch.output, value),
            }
        });
        let size = epoch.output.count();
        if size >= EPOCH_RECORDS || (size > 0 && opened.elapsed() >= epoch_length) {
            state.write_changes(&mut epoch.changelog);
            let next = Epoch { offsets: epoch.offsets, ..Epoch::default() };
            sender.send(std::mem::replace(&mut epoch, next)).unwrap();
            opened = Instant::now();
        }
    }
}
