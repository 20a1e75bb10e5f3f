//! Made-up words, and lines of them to count.

use std::collections::HashSet;

use fastrand::Rng;

use crate::expected::Sample;
use crate::load::{Sink, Workload};

const WORDS_IN_A_LINE: u64 = 10;

/// Distinct words of 2 to 9 letters, not all of them ASCII.
fn vocabulary(size: usize, random: &mut Rng) -> Vec<String> {
    let letters: Vec<char> = "etaoinshrdlcumwfgypbvkETAé'я".chars().collect();
    let word = || (0..random.usize(2..=9)).map(|_| letters[random.usize(..letters.len())]).collect::<String>();
    let mut known = HashSet::new();
    std::iter::repeat_with(word).filter(|word| known.insert(word.clone())).take(size).collect()
}

/// Texts of `length` words each, from a vocabulary of `distinct`.
pub(crate) fn texts(count: usize, length: usize, distinct: usize, random: &mut Rng) -> Vec<String> {
    let words = vocabulary(distinct, random);
    let mut text = || (0..length).map(|_| words[random.usize(..distinct)].as_str()).collect::<Vec<_>>().join(" ");
    (0..count).map(|_| text()).collect()
}

/// Lines without a key, whose words follow Zipf's law.
pub(crate) struct WordCount {
    /// Each word, with its count if it is followed.
    words: Vec<(String, Option<u64>)>,
    cumulative_weights: Vec<f64>,
    line: Vec<u8>,
}

impl WordCount {
    pub(crate) fn new(distinct: usize, sample: Sample, random: &mut Rng) -> Self {
        let counted = |word: String| (word.clone(), sample.follows(word.as_bytes()).then_some(0));
        let weights = (1..=distinct).scan(0.0, |sum, rank| {
            *sum += 1.0 / rank as f64;
            Some(*sum)
        });
        let words = vocabulary(distinct, random).into_iter().map(counted).collect();
        Self { words, cumulative_weights: weights.collect(), line: Vec::new() }
    }
}

impl Workload for WordCount {
    fn step(&mut self, sink: &mut Sink) {
        let gap = [" ", " ", " ", "  ", "\t"][sink.random.usize(..5)];
        self.line.clear();
        for _ in 0..WORDS_IN_A_LINE {
            let point = sink.random.f64() * self.cumulative_weights[self.words.len() - 1];
            let (word, count) = &mut self.words[self.cumulative_weights.partition_point(|weight| *weight < point)];
            self.line.extend(gap.bytes().chain(word.bytes()));
            if let Some(count) = count {
                *count += 1;
                sink.expect(word.as_bytes(), count.to_string().as_bytes(), true);
            }
        }
        sink.outputs += WORDS_IN_A_LINE;
        sink.send(0, &[], &self.line[gap.len()..]);
    }
}
