//! Times the engine and the store on one thread, with no broker. Arguments pick the cases whose names contain them, and
//! `POTOK_BENCH_SCALE` multiplies the work.

mod engine;
mod store;

use std::time::{Duration, Instant};

const ROUNDS: usize = 3;

struct Bench {
    filters: Vec<String>,
    operations: usize,
}

impl Bench {
    /// Prints the median time for each operation. `round` does that many, and returns the time that they took.
    fn case(&self, name: &str, mut round: impl FnMut(usize) -> potok::Result<Duration>) -> potok::Result {
        if self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter)) {
            let mut times = (0..ROUNDS).map(|_| round(self.operations)).collect::<Result<Vec<_>, _>>()?;
            times.sort();
            println!("{name:<44}{:>8.0} ns", times[ROUNDS / 2].as_secs_f64() * 1e9 / self.operations as f64);
        }
        Ok(())
    }
}

fn time(work: impl FnOnce() -> potok::Result) -> potok::Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

fn main() -> potok::Result {
    let scale: f64 = std::env::var("POTOK_BENCH_SCALE").map_or(Ok(1.0), |scale| scale.parse())?;
    let filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let bench = Bench { filters, operations: (200_000.0 * scale).max(100.0) as usize };
    engine::run(&bench)?;
    store::run(&bench)
}
