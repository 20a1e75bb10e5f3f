//! How many inputs a function is given at once.
//!
//! A call costs about as much as a few hundred quick inputs, so batches are large. A slow function must not be taken for
//! a hung one, or keep its worker from committing, so they shrink to what it can do in a given time.

use std::time::Duration;

const FIRST: usize = 128;
/// No batch is larger, whatever the spec says.
const MOST: usize = 100_000;
/// What a row function's call should take at most. A batch function may take as long for one input as for many.
const ROW_CALL: Duration = Duration::from_secs(1);

pub(crate) struct Appetite {
    inputs: usize,
    /// What a call should take at most.
    target: Duration,
}

impl Appetite {
    pub(crate) fn new(timeout: Duration, per_message: bool) -> Self {
        let target = timeout / 4;
        Self { inputs: FIRST, target: if per_message { target.min(ROW_CALL) } else { target } }
    }

    pub(crate) fn inputs(&self) -> usize {
        self.inputs
    }

    /// Notes that a call with this many inputs has to be retried. The cause may be its size, as when a heap is too small.
    pub(crate) fn back_off(&mut self, inputs: usize) {
        self.inputs = self.inputs.min(inputs.div_ceil(2));
    }

    /// Notes how long a call with this many inputs took, whatever came of it.
    pub(crate) fn note(&mut self, inputs: usize, took: Duration, is_answered: bool) {
        if took > self.target {
            // One that was not answered might have taken much longer.
            let share = self.target.div_duration_f64(took) / if is_answered { 1.0 } else { 4.0 };
            self.inputs = ((inputs as f64 * share) as usize).max(1);
        } else if is_answered && took < self.target / 2 {
            self.inputs = self.inputs.max(2 * inputs).min(MOST);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size that calls settle at, if each takes a fixed time and some for each input.
    fn settled(per_message: bool, fixed_millis: u64, each_micros: u64) -> usize {
        let timeout = Duration::from_secs(30);
        let mut appetite = Appetite::new(timeout, per_message);
        for _ in 0..20 {
            let inputs = appetite.inputs().min(5_000);
            let took = Duration::from_millis(fixed_millis) + Duration::from_micros(each_micros * inputs as u64);
            appetite.note(inputs, took.min(timeout), took < timeout);
        }
        appetite.inputs().min(5_000)
    }

    #[test]
    fn only_a_function_that_is_slow_for_each_input_gets_short_batches() {
        assert_eq!(settled(true, 1, 1), 5_000);
        assert_eq!(settled(false, 2_000, 1), 5_000);
        assert!((50..=100).contains(&settled(true, 0, 10_000)));
        assert_eq!(settled(true, 0, 20_000_000), 1);
    }

    #[test]
    fn a_retry_halves_the_batch_down_to_one_input() {
        let mut appetite = Appetite::new(Duration::from_secs(30), true);
        for (sent, next) in [(100, 50), (3, 2), (1, 1)] {
            appetite.back_off(sent);
            assert_eq!(appetite.inputs(), next);
        }
    }
}
