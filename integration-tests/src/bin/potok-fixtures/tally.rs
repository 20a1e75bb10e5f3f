//! State and timers on both sides of a repartition, for the tests of failing clusters. Its state is bounded.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

const WINDOW: i64 = 1_000;

#[derive(Clone, Serialize, Deserialize)]
struct Reading {
    to: String,
    at: Timestamp,
    round: u64,
    #[serde(default)]
    seen: u64,
}

/// Notes in each reading how many its key has had.
#[function]
struct Relay {
    seen: State<u64>,
    relayed: Output<Reading>,
}

impl Process for Relay {
    type Input = Reading;

    fn process(&mut self, reading: Reading, at: At) -> Result {
        let seen = self.seen.entry(at);
        *seen += 1;
        self.relayed.emit(at, Reading { seen: *seen, ..reading });
        Ok(())
    }
}

#[derive(Input)]
enum TallyInput {
    Reading(Reading),
    Close(Fired),
}

/// Answers each reading with the sum of its key's rounds so far, and each window with the rounds that fell in it.
#[function]
struct Tally {
    sum: State<u64>,
    open: MapState<i64, Vec<u64>>,
    close: Timer,
    sums: Output<String>,
    windows: Output<String>,
}

impl Process for Tally {
    type Input = TallyInput;

    fn process(&mut self, input: TallyInput, at: At) -> Result {
        match input {
            TallyInput::Reading(Reading { round, seen, .. }) => {
                let (sum, end) = (self.sum.entry(at), (at.time().millis() / WINDOW + 1) * WINDOW);
                *sum += round;
                self.sums.emit(at, format!("{round} {seen} {sum}"));
                self.open.entry(at, &end).push(round);
                self.close.set(at, Timestamp::from_millis(end));
            }
            TallyInput::Close(Fired { due }) => {
                self.windows.emit(at, format!("{:?}", self.open.remove(at, &due.millis()).unwrap_or_default()));
            }
        }
        Ok(())
    }
}
