//! The outputs that a sample of the keys must have: each once, in order, in the partition that Java would pick.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use potok_floor::avro::{FRAME, put_bytes, put_long, take_bytes, take_long};
use potok_floor::client::partition;

/// Which keys are followed: one in 16 of the first partitions.
#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Sample {
    #[arg(long, default_value_t = 4)]
    pub(crate) partitions: i32,
    /// How many of the partitions have followed keys.
    #[arg(long, default_value_t = 1)]
    pub(crate) watched: i32,
}

impl Sample {
    pub(crate) fn follows(self, key: &[u8]) -> bool {
        partition(key, 16 * self.partitions) < self.watched
    }
}

/// Adds a key's next output to a file's content. One that is not `required` may stay away.
pub(crate) fn append(file: &mut Vec<u8>, key: &[u8], value: &[u8], required: bool) {
    put_bytes(file, key);
    put_bytes(file, value);
    put_long(file, required.into());
}

pub(crate) struct Expected<'a> {
    outputs: HashMap<&'a [u8], VecDeque<(&'a [u8], bool)>>,
    sample: Sample,
    framed: bool,
    seen: usize,
    schemas: BTreeSet<u32>,
}

impl<'a> Expected<'a> {
    pub(crate) fn parse(mut file: &'a [u8], sample: Sample, framed: bool) -> Self {
        let mut outputs = HashMap::<_, VecDeque<_>>::default();
        while !file.is_empty() {
            let (key, value, required) = (take_bytes(&mut file), take_bytes(&mut file), take_long(&mut file));
            outputs.entry(key).or_default().push_back((value, required != 0));
        }
        Self { outputs, sample, framed, seen: 0, schemas: BTreeSet::new() }
    }

    pub(crate) fn judge(&mut self, found_in: i32, key: &[u8], mut value: &[u8]) -> Result<(), String> {
        let (name, proper) = (key.escape_ascii(), partition(key, self.sample.partitions));
        if found_in != proper {
            return Err(format!("key `{name}` is in partition {found_in}; Java's producer picks {proper}"));
        }
        if !self.sample.follows(key) {
            return Ok(());
        }
        if self.framed {
            let Some(&[0, a, b, c, d]) = value.split_off(..FRAME) else {
                return Err(format!("an output of key `{name}` lacks Confluent's framing"));
            };
            self.schemas.insert(u32::from_be_bytes([a, b, c, d]));
        }
        let show = |value: &[u8]| format!("`{}`", value[..value.len().min(200)].escape_ascii());
        let wanted = self.outputs.get_mut(key).and_then(VecDeque::pop_front).map(|(wanted, _)| wanted);
        if wanted != Some(value) {
            let wanted = wanted.map_or("none".to_owned(), show);
            return Err(format!("an output of key `{name}` is {}; expected {wanted}", show(value)));
        }
        self.seen += 1;
        Ok(())
    }

    pub(crate) fn summary(&self) -> String {
        let missing = self.outputs.values().flatten().filter(|(_, required)| *required).count();
        let schemas = Vec::from_iter(&self.schemas);
        format!(r#"{{"seen": {}, "missing": {missing}, "schemas": {schemas:?}}}"#, self.seen)
    }
}
