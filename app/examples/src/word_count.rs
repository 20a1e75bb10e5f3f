//! Counts words. The key changes between the two functions, so the words pass through a repartition topic.

use potok::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Splitting {
    /// Words with fewer characters are dropped.
    #[serde(default)]
    min_length: usize,
}

#[function]
struct SplitWords {
    params: Params<Splitting>,
    words: Output<String>,
}

impl Process for SplitWords {
    type Input = String;

    fn process(&mut self, line: String, at: At) -> Result {
        let least = self.params.min_length.max(1);
        for word in line.split(is_space).filter(|word| word.chars().take(least).count() == least) {
            self.words.emit(at, word.to_owned());
        }
        Ok(())
    }
}

/// White space as `tr` knows it. A no-break space is part of a word.
fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r')
}

#[function]
struct CountWords {
    total: State<u64>,
    counts: Output<u64>,
}

impl Process for CountWords {
    type Input = String;

    fn process(&mut self, _word: String, at: At) -> Result {
        let total = self.total.entry(at);
        *total += 1;
        self.counts.emit(at, *total);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use potok::testing::{Harness, secs};

    use super::*;

    #[test]
    fn short_words_are_dropped() -> Result {
        let mut split = Harness::<SplitWords>::new("params: { min_length: 3 }")?;
        split.send("", secs(0), "to be,\tor  né".to_owned());
        split.run()?;
        assert_eq!(split.take(|f| &f.words), ["be,"]);
        Ok(())
    }

    #[test]
    fn counts_go_on_after_a_restart() -> Result {
        let mut count = Harness::<CountWords>::new("")?;
        count.send("be", secs(0), "be".to_owned());
        count.run()?;
        count.restart()?;
        count.send("be", secs(1), "be".to_owned());
        count.run()?;
        assert_eq!(count.take(|f| &f.counts), [1, 2]);
        assert_eq!(count.state(|f| &mut f.total, "be"), Some(2));
        Ok(())
    }
}
