//! Tells what each key held before.

use potok::prelude::*;

#[function]
struct Latest {
    held: State<String>,
    previous: Output<String>,
}

impl Process for Latest {
    type Input = Option<String>;

    fn process(&mut self, value: Option<String>, at: At) -> Result {
        let previous = match value {
            Some(value) => self.held.set(at, value),
            None => self.held.take(at),
        };
        self.previous.emit(at, previous.unwrap_or_else(|| "none".to_owned()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use potok::testing::{Harness, secs};

    use super::*;

    #[test]
    fn a_tombstone_clears_the_key() -> Result {
        let mut latest = Harness::<Latest>::new("")?;
        for value in [Some("red"), None, Some("blue")] {
            latest.send("lamp", secs(1), value.map(str::to_owned));
        }
        latest.run()?;
        assert_eq!(latest.take(|f| &f.previous), ["none", "red", "none"]);
        Ok(())
    }
}
