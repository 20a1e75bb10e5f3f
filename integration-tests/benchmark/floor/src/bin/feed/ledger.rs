//! Payments, good and bad, and the balances that they give.

use std::io::Write;

use fastrand::Rng;
use foldhash::HashMap;
use potok_floor::avro::{put_balance, put_bytes, put_frame, put_long};

use crate::load::{Sink, Workload};
use crate::words::texts;

const FIRST_TIME: i64 = 1_800_000_000_000;

#[derive(clap::Args)]
pub(crate) struct Payments {
    /// The id of the writer's schema.
    #[arg(long)]
    schema: u32,
    /// How many text fields follow `at` in that schema. The example's has one, `memo`.
    #[arg(long, default_value_t = 1)]
    texts: usize,
    /// The share of the payments that are cut short.
    #[arg(long, default_value_t = 0.0)]
    undecodable: f64,
    /// The share whose amount makes the balance overflow. A balance of zero cannot, so a few of them are good.
    #[arg(long, default_value_t = 0.0)]
    overflowing: f64,
}

pub(crate) struct Ledger {
    payments: Payments,
    accounts: usize,
    memos: Vec<String>,
    /// The balance and the payments of each account that has to be known.
    totals: HashMap<usize, [i64; 2]>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Ledger {
    pub(crate) fn new(payments: Payments, accounts: usize, random: &mut Rng) -> Self {
        let (totals, key, value) = Default::default();
        Self { payments, accounts, memos: texts(4_096, 5, 500, random), totals, key, value }
    }
}

impl Workload for Ledger {
    fn step(&mut self, sink: &mut Sink) {
        let Self { payments, key, value, .. } = self;
        let (id, account) = (sink.number as i64, sink.random.usize(..self.accounts));
        let (mut amount, at) = (sink.random.i64(-40_000..60_000), FIRST_TIME + id / 300);
        key.clear();
        write!(key, "acct-{account:08}").expect("a vector takes it");
        let (followed, mut unknown) = (sink.sample.follows(key), [0; 2]);
        let known = followed || payments.overflowing > 0.0;
        let [balance, count] = if known { self.totals.entry(account).or_default() } else { &mut unknown };

        let undecodable = sink.random.f64() < payments.undecodable;
        let overflows = sink.random.f64() < payments.overflowing && *balance != 0;
        if overflows {
            amount = if *balance > 0 { i64::MAX } else { i64::MIN };
        }
        if undecodable || overflows {
            sink.dead_letters += 1;
        } else {
            (*balance, *count) = (*balance + amount, *count + 1);
            sink.outputs += 1;
            if followed {
                value.clear();
                put_balance(value, key, [*balance, *count, id, at]);
                sink.expect(key, value, true);
            }
        }

        value.clear();
        put_frame(value, payments.schema);
        put_long(value, id);
        put_bytes(value, key);
        if !undecodable {
            put_long(value, amount);
            put_long(value, at);
            for field in 0..payments.texts {
                let text = if field == 0 { &self.memos[id as usize % self.memos.len()] } else { "EUR" };
                put_bytes(value, text.as_bytes());
            }
        }
        sink.send(0, key, value);
    }
}
