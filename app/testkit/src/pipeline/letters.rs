//! A pipeline's dead letters.

use potok_core::format::letter::{DeadLetter, Origin};
use potok_core::plan::DEAD_LETTERS;

use super::Pipeline;
use crate::pattern::{Pattern, compare_records};
use crate::trouble::{Checked, Trouble, insist};
use crate::wire::{Wire, text};
use crate::{Rejected, TestRecord};

/// What a test says of a dead letter.
pub(crate) struct WantedLetter {
    pub(crate) record: TestRecord,
    pub(crate) node: Option<String>,
    /// Words of its cause.
    pub(crate) cause: Option<String>,
}

impl Pipeline {
    /// Takes the dead letters that were committed since they were last taken.
    #[track_caller]
    pub fn take_dead_letters(&mut self) -> Vec<Rejected> {
        insist(self.take_letters(|letter, _, parents| Rejected {
            node: letter.node.to_owned(),
            cause: letter.cause.to_owned(),
            key: letter.record.key.map(text),
            value: letter.record.value.map(Vec::from),
            parents,
        }))
    }

    /// Takes the dead letters, and asserts that they are these records, each with these words in its cause. A timer
    /// and a visit have only a key and a parent.
    #[track_caller]
    pub fn assert_dead_letters<'a>(&mut self, wanted: impl IntoIterator<Item = (TestRecord, &'a str)>) {
        let letter = |(record, cause): (_, &str)| WantedLetter { record, node: None, cause: Some(cause.to_owned()) };
        insist(self.check_dead_letters(&wanted.into_iter().map(letter).collect::<Vec<_>>()));
    }

    pub(crate) fn check_dead_letters(&mut self, wanted: &[WantedLetter]) -> Checked {
        let (mut wires, got): (Vec<_>, Vec<_>) = Vec::into_iter(self.take_letters(|letter, mut wire, parents| {
            let mut shown = wire.show(letter.record);
            (shown["node"], shown["cause"]) = (letter.node.into(), letter.cause.into());
            (shown["partition"], shown["parents"]) = (letter.partition.into(), parents.into());
            (wire, shown)
        })?)
        .unzip();
        let mut patterns = Vec::new();
        for (index, WantedLetter { record, node, cause }) in wanted.iter().enumerate() {
            // The format is known only from the letter that came, which may be of another stream than is wanted.
            let fitted = wires.get_mut(index).and_then(|wire| Pattern::new(record, wire).ok());
            let mut pattern = fitted.map_or_else(|| Pattern::new(record, &mut Wire::internal("dead letters")), Ok)?;
            let more = [("node", node), ("cause", cause)];
            pattern
                .stated
                .extend(more.into_iter().filter_map(|(name, text)| Some((name.into(), text.clone()?.into()))));
            patterns.push(pattern);
        }
        compare_records("the dead letters differ", &patterns, got.into_iter())
    }

    /// Passes each new letter to `read`, with its record's format and its parents.
    fn take_letters<R>(&mut self, read: impl Fn(&DeadLetter<'_>, Wire, Vec<String>) -> R) -> Checked<Vec<R>> {
        let (plan, topics) = (&self.cluster.plan, &mut self.cluster.log.topics);
        if plan.spec.dead_letters.is_none() {
            let mend = "add `dead_letters: true` to the spec, or expect the run to fail";
            return Err(Trouble::misuse("the pipeline has no dead letters", mend));
        }
        let end = topics[DEAD_LETTERS].records.len();
        let fresh = std::mem::replace(&mut topics[DEAD_LETTERS].taken, end)..end;
        let each = |index| {
            let letter = DeadLetter::decode(topics[DEAD_LETTERS].records.get(index));
            let letter = letter.ok().flatten().expect("the engine wrote the letter");
            let (stream, parents) = match letter.origin {
                Origin::Record { topic, position, .. } => {
                    let topic = plan.topics.iter().position(|each| *each.name == *topic).expect("the topic is planned");
                    (plan.topics[topic].stream.as_ref(), topics[topic].parents_at(letter.partition, position).to_vec())
                }
                Origin::Timer { name, .. } => (None, vec![format!("timer {name}")]),
                Origin::Visit { name } => {
                    (None, vec![format!("visit {}", name.rsplit_once('.').map_or(name, |(node, _)| node))])
                }
            };
            let wire = stream.map_or_else(|| Ok(Wire::internal("dead letters")), |stream| Wire::of(plan, stream))?;
            Ok(read(&letter, wire, parents))
        };
        fresh.map(each).collect()
    }
}
