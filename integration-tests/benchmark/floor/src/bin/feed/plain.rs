//! The workloads whose outputs are their inputs, or their keys' counts.

use std::io::{self, Write};
use std::path::PathBuf;

use fastrand::Rng;
use foldhash::HashMap;
use potok_floor::avro::{put_frame, take_bytes};

use crate::expected::Sample;
use crate::load::{Sink, Workload};
use crate::words::texts;

/// Numbered keys. The first is a followed one, so that even a single key is checked.
struct Keys {
    first: usize,
    count: usize,
    text: Vec<u8>,
}

impl Keys {
    fn new(count: usize, sample: Sample) -> Self {
        let mut keys = Self { first: 0, count, text: Vec::new() };
        while !sample.follows(keys.nth(0)) {
            keys.first += 1;
        }
        keys
    }

    fn nth(&mut self, number: usize) -> &[u8] {
        self.text.clear();
        write!(self.text, "key-{}", self.first + number).expect("a vector takes it");
        &self.text
    }

    fn any(&mut self, random: &mut Rng) -> &[u8] {
        self.nth(random.usize(..self.count))
    }
}

#[derive(clap::Args)]
pub(crate) struct Values {
    /// Each value is this many bytes of text.
    #[arg(long, default_value_t = 100)]
    size: usize,
    /// Values are drawn from this file instead, which has them end to end as Avro's `bytes`.
    #[arg(long)]
    pool: Option<PathBuf>,
    /// They are Avro of this schema, and are sent with its id.
    #[arg(long)]
    schema: Option<u32>,
}

pub(crate) struct Echo {
    keys: Keys,
    pool: Vec<Vec<u8>>,
    /// The length of a value, if it is a piece of one of the pool's.
    piece: Option<usize>,
    frame: Vec<u8>,
}

impl Echo {
    pub(crate) fn new(values: &Values, keys: usize, sample: Sample, random: &mut Rng) -> io::Result<Self> {
        let pool = match &values.pool {
            Some(path) => {
                let file = std::fs::read(path)?;
                let mut rest = &file[..];
                std::iter::from_fn(|| (!rest.is_empty()).then(|| take_bytes(&mut rest).to_vec())).collect()
            }
            None => texts(1, 200_000.max(values.size), 2_000, random).into_iter().map(String::into_bytes).collect(),
        };
        let (piece, mut frame) = (values.pool.is_none().then_some(values.size), Vec::new());
        values.schema.into_iter().for_each(|id| put_frame(&mut frame, id));
        Ok(Self { keys: Keys::new(keys, sample), pool, piece, frame })
    }
}

impl Workload for Echo {
    fn step(&mut self, sink: &mut Sink) {
        let (key, whole) = (self.keys.any(&mut sink.random), &self.pool[sink.random.usize(..self.pool.len())]);
        let value = self.piece.map_or(&whole[..], |size| &whole[sink.random.usize(..whole.len() - size)..][..size]);
        sink.outputs += 1;
        if sink.sample.follows(key) {
            sink.expect(key, value, true);
        }
        sink.send(0, key, &[&self.frame, value].concat());
    }
}

#[derive(clap::Args)]
pub(crate) struct Counting {
    /// Every record has a key of its own.
    #[arg(long)]
    distinct: bool,
}

pub(crate) struct Count {
    keys: Keys,
    distinct: bool,
    counts: HashMap<Vec<u8>, u64>,
}

impl Count {
    pub(crate) fn new(Counting { distinct }: Counting, keys: usize, sample: Sample) -> Self {
        Self { keys: Keys::new(keys, sample), distinct, counts: HashMap::default() }
    }
}

impl Workload for Count {
    fn step(&mut self, sink: &mut Sink) {
        // An odd factor permutes the numbers, so new keys do not arrive in the store's order.
        let scattered = (sink.number as u32).wrapping_mul(0x9e37_79b1) as usize;
        let key = if self.distinct { self.keys.nth(scattered) } else { self.keys.any(&mut sink.random) };
        let mut digits = itoa::Buffer::new();
        sink.outputs += 1;
        if sink.sample.follows(key) {
            let count = self.counts.entry(key.to_vec()).or_default();
            *count += 1;
            sink.expect(key, digits.format(*count).as_bytes(), true);
        }
        sink.send(0, key, digits.format(sink.number).as_bytes());
    }
}
