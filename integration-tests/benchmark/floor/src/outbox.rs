/// Records waiting to be sent, laid end to end. An empty key stands for none.
#[derive(Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    /// Partition, end of key, end of value.
    records: Vec<(i32, usize, usize)>,
}

impl Outbox {
    /// Adds a record whose value `value` appends.
    pub fn push(&mut self, partition: i32, key: &[u8], value: impl FnOnce(&mut Vec<u8>)) {
        self.bytes.extend_from_slice(key);
        let key_end = self.bytes.len();
        value(&mut self.bytes);
        self.records.push((partition, key_end, self.bytes.len()));
    }

    /// How many records there are.
    pub fn count(&self) -> usize {
        self.records.len()
    }

    /// The bytes of all keys and values.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (i32, &[u8], &[u8])> {
        self.records.iter().scan(0, |start, &(partition, key_end, end)| {
            let key = &self.bytes[std::mem::replace(start, end)..key_end];
            Some((partition, key, &self.bytes[key_end..end]))
        })
    }
}
