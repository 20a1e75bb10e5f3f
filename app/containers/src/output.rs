//! Comparing a topic with what it should hold.

use std::collections::BTreeMap;

use crate::{Kafka, Record};

/// Each key's values as text, in order. Kafka keeps no order between keys.
#[derive(Debug, Default)]
pub struct Output(BTreeMap<String, Vec<String>>);

impl Output {
    /// Expects one more record.
    pub fn push(&mut self, key: &str, value: impl ToString) {
        self.0.entry(key.to_owned()).or_default().push(value.to_string());
    }

    /// A key's values so far.
    pub fn values(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// Waits until `topic` has enough committed records, and checks that they are exactly these.
    #[track_caller]
    pub fn await_in(&self, kafka: &Kafka, topic: &str) {
        let records = kafka.read_at_least(topic, self.0.values().map(Vec::len).sum());
        let actual: Self = records.iter().collect();
        for key in self.0.keys().chain(actual.0.keys()) {
            let (expected, actual) = (self.values(key), actual.values(key));
            let same = expected.iter().zip(actual).take_while(|(expected, actual)| expected == actual).count();
            assert!(
                expected == actual,
                "in {topic}, key {key:?} has {} values, and should have {}; value {same} is {:?}, and should be {:?}",
                actual.len(),
                expected.len(),
                actual.get(same),
                expected.get(same),
            );
        }
    }

    /// As [`Self::await_in`], once the writers have stopped and no open transaction can hide a surplus.
    #[track_caller]
    pub fn assert_final_in(&self, kafka: &Kafka, topic: &str) {
        kafka.await_stable(topic);
        self.await_in(kafka, topic);
    }
}

impl<'a> FromIterator<&'a Record> for Output {
    fn from_iter<I: IntoIterator<Item = &'a Record>>(records: I) -> Self {
        let mut output = Self::default();
        for record in records {
            output.push(&record.key_text(), record.value_text());
        }
        output
    }
}
