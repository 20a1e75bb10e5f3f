//! Copies a topic.

use potok::prelude::*;

/// An output inherits its parent's key, time and headers, and `None` is a tombstone.
#[function]
struct Copy {
    copies: Output<Option<Bytes>>,
}

impl Process for Copy {
    type Input = Option<Bytes>;

    fn process(&mut self, value: Option<Bytes>, at: At) -> Result {
        self.copies.emit(at, value);
        Ok(())
    }
}
