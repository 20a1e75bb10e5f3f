//! Sales in JSON. They are up to 4 s out of order, so none is late.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::SystemTime;

use crate::load::{Sink, Workload};

const WINDOW_MS: i64 = 10_000;
const DISORDER_MS: i64 = 4_000;
/// How many sales a store has in a window, on average.
const SALES_IN_A_WINDOW: u64 = 10;

pub(crate) struct WindowedSum {
    start: i64,
    stores: Vec<String>,
    /// For each window by its start, the sum of each store that has a paid sale in it.
    sums: BTreeMap<i64, Vec<Option<i64>>>,
    value: Vec<u8>,
}

impl WindowedSum {
    pub(crate) fn new(stores: usize) -> Self {
        let a_day_ago = SystemTime::UNIX_EPOCH.elapsed().expect("it is after 1970").as_millis() as i64 - 86_400_000;
        let stores = (0..stores).map(|store| format!("store-{store}")).collect();
        Self { start: a_day_ago, stores, sums: BTreeMap::new(), value: Vec::new() }
    }

    fn now(&self, sink: &Sink) -> i64 {
        self.start + (sink.number * WINDOW_MS as u64 / (SALES_IN_A_WINDOW * self.stores.len() as u64)) as i64
    }
}

impl Workload for WindowedSum {
    fn step(&mut self, sink: &mut Sink) {
        let (now, id, random) = (self.now(sink), sink.number, &mut sink.random);
        let (store, at) = (random.usize(..self.stores.len()), now - random.i64(0..DISORDER_MS));
        let (quantity, price, discount) = (random.i64(0..20), random.i64(100..10_000), random.i64(0..100));
        let (key, status, product) =
            (&self.stores[store], if random.u8(..10) == 0 { "void" } else { "paid" }, random.u32(..100_000));
        self.value.clear();
        write!(
            self.value,
            r#"{{"id":{id},"store":"{key}","product":"sku-{product}","status":"{status}","quantity":{quantity},"price":{price},"discount":{discount},"at":{at}}}"#
        )
        .expect("a vector takes every write");
        sink.send(0, key.as_bytes(), &self.value);
        if status == "paid" && quantity > 0 {
            let window = self.sums.entry(at - at % WINDOW_MS).or_insert_with(|| vec![None; self.stores.len()]);
            *window[store].get_or_insert(0) += quantity * price - discount;
        }
    }

    /// Time stands still when the input ends, so the last windows may stay open.
    fn finish(&mut self, sink: &mut Sink) {
        let surely_closed = self.now(sink) - WINDOW_MS - 10_000;
        for (from, sums) in &self.sums {
            for (store, cents) in self.stores.iter().zip(sums).filter_map(|(store, cents)| Some((store, (*cents)?))) {
                *(if *from < surely_closed { &mut sink.outputs } else { &mut sink.optional }) += 1;
                if sink.sample.follows(store.as_bytes()) {
                    let sum = format!(r#"{{"store":"{store}","from":{from},"cents":{cents}}}"#);
                    sink.expect(store.as_bytes(), sum.as_bytes(), *from < surely_closed);
                }
            }
        }
    }
}
