//! Many ways to give a key's count so far, once for each message.

use potok::prelude::*;
use serde::Deserialize;

fn add_one(total: &mut State<u64>, at: At) -> u64 {
    let total = total.entry(at);
    *total += 1;
    *total
}

#[function]
struct CountEach {
    total: State<u64>,
    out: Output<u64>,
}

impl Process for CountEach {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        self.out.emit(at, add_one(&mut self.total, at));
        Ok(())
    }
}

#[function]
struct CountByKey {
    total: State<u64>,
    out: Output<u64>,
}

impl ProcessKey for CountByKey {
    type Input = String;

    fn process_key(&mut self, inputs: Batch<String>, _all: At) -> Result {
        inputs.for_each(|(_, at)| self.out.emit(at, add_one(&mut self.total, at)));
        Ok(())
    }
}

#[function]
struct CountByBatch {
    total: State<u64>,
    out: Output<u64>,
}

impl ProcessBatch for CountByBatch {
    type Input = String;

    async fn process_batch(&mut self, batch: Batch<'_, String>) -> Result {
        batch.for_each(|(_, at)| self.out.emit(at, add_one(&mut self.total, at)));
        Ok(())
    }
}

/// Adds an entry to the key's map, and reads an old one.
#[function]
struct FillMap {
    total: State<u64>,
    entries: MapState<u64, String>,
    out: Output<u64>,
}

impl Process for FillMap {
    type Input = String;

    fn process(&mut self, value: String, at: At) -> Result {
        let total = add_one(&mut self.total, at);
        self.entries.insert(at, &total, value);
        self.entries.get(at, &total.div_ceil(2)).ok_or_else(|| at.reject("an entry is gone"))?;
        self.out.emit(at, total);
        Ok(())
    }
}

/// Adds an item to the key's list, and reads an old one.
#[function]
struct FillList {
    items: ListState<String>,
    out: Output<u64>,
}

impl Process for FillList {
    type Input = String;

    fn process(&mut self, value: String, at: At) -> Result {
        self.items.push(at, value);
        let length = self.items.len(at);
        self.items.get(at, length / 2).ok_or_else(|| at.reject("an item is gone"))?;
        self.out.emit(at, length as u64);
        Ok(())
    }
}

#[derive(Input)]
enum Visited {
    Message(String),
    Visit(Visit),
}

/// Gives the count when the key is visited, and forgets the key.
#[function]
struct CountOnVisit {
    total: State<u64>,
    out: Output<u64>,
}

impl Process for CountOnVisit {
    type Input = Visited;

    fn process(&mut self, input: Visited, at: At) -> Result {
        match input {
            Visited::Message(_) => *self.total.entry(at) += 1,
            Visited::Visit(_) => self.total.take(at).into_iter().for_each(|total| self.out.emit(at, total)),
        }
        Ok(())
    }
}

#[derive(Input)]
enum Timed {
    Message(String),
    Due(Fired),
}

/// Gives the count when a timer fires, a second after the message, and forgets the key.
#[function]
struct CountOnTimer {
    total: State<u64>,
    due: Timer,
    out: Output<u64>,
}

impl Process for CountOnTimer {
    type Input = Timed;

    fn process(&mut self, input: Timed, at: At) -> Result {
        match input {
            Timed::Message(_) => {
                *self.total.entry(at) += 1;
                self.due.set(at, at.time() + Span::from_secs(1));
            }
            Timed::Due(_) => self.total.take(at).into_iter().for_each(|total| self.out.emit(at, total)),
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Rekeying {
    suffix: String,
}

/// Gives the key with another suffix, for a stream that is keyed by its values.
#[function]
struct Rekey {
    params: Params<Rekeying>,
    out: Output<String>,
}

impl Process for Rekey {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let stem = at.key_text().and_then(|key| key.split('/').next()).unwrap_or_default();
        self.out.emit(at, [stem, &self.params.suffix].concat());
        Ok(())
    }
}
