//! What the tasks have not read yet, and whether it would reach the right state.

use std::ops::Range;

use potok_core::format::pack::{self, Item};
use potok_core::format::partition_of;
use potok_core::plan::{InputPlan, Timing};
use potok_core::{Failure, Position, Record};

use super::{Edit, Tools, patiently};
use crate::scan::scan;
use crate::start;

impl Edit<'_> {
    /// Where a task will go on in an input; `None` for the oldest record.
    pub(super) fn position(&self, input: &InputPlan, task: u32) -> Option<Position> {
        let stored = self.progress[task as usize].inputs.get(&input.id).and_then(|input| input.next);
        let pins = if self.pins.contains_key(&input.id) { &self.pins } else { &self.control.starts };
        stored.or_else(|| start::pinned(&self.layout, pins, input, task).map(Position::at))
    }
}

impl Tools {
    /// Visits a partition's records from `next` to its present end, and returns those offsets.
    pub(super) fn unread(
        &self,
        (topic, partition): (&str, u32),
        next: Option<Position>,
        mut visit: impl FnMut(i64, Record<'_>),
    ) -> Result<Range<i64>, Failure> {
        let only = partition..partition + 1;
        let (oldest, end) =
            patiently(|| Ok((self.log.starts(topic, only.clone())?[0], self.log.ends(topic, only.clone())?[0])))?;
        let first = next.map_or(oldest, |next| next.offset.max(oldest));
        let mut reached = first;
        patiently(|| {
            reached = scan(&self.consumer, (topic, partition), reached..end, |offset, record| {
                visit(offset, record);
                Ok::<_, Failure>(())
            })?;
            if reached < end {
                Err(Failure::Retry(format!("a transaction is open in topic {topic}")))
            } else {
                Ok(first..end)
            }
        })
    }

    /// For each partition of an input, the offset of the last unread record whose key belongs in another.
    pub(super) fn misplaced(&self, edit: &Edit<'_>, input: &InputPlan) -> Result<Vec<Option<i64>>, Failure> {
        let (present, width) = (
            edit.snapshot.found[input.topic].as_ref().map_or(0, |info| info.partitions),
            edit.layout.topics[input.topic].partitions,
        );
        let find = |task: u32| {
            let mut last = None;
            self.unread((&input.topic_name, task), edit.position(input, task), |offset, record| {
                if record.key.is_some_and(|key| partition_of(key, width) != task) {
                    last = Some(offset);
                }
            })?;
            Ok(last)
        };
        (0..present).map(find).collect()
    }

    /// The first partition that has such a record, and that offset.
    pub(super) fn first_misplaced(&self, edit: &Edit<'_>, input: &InputPlan) -> Result<Option<(u32, i64)>, Failure> {
        Ok((0..).zip(self.misplaced(edit, input)?).find_map(|(partition, last)| Some((partition, last?))))
    }

    /// Whether a partition of a repartition topic has messages from `next` on, and its end.
    fn unread_packs(&self, place: (&str, u32), next: Option<Position>) -> Result<(bool, i64), Failure> {
        let mut any = false;
        let offsets = self.unread(place, next, |offset, record| {
            let mut at = Position::at(offset);
            let unpacked = pack::unpack(record.value.unwrap_or_default(), |_, item| {
                if let Item::Message(..) = item {
                    any |= Some(at) >= next;
                    at.index += 1;
                }
            });
            any |= unpacked.is_err();
        })?;
        Ok((any, offsets.end))
    }

    /// Refuses a repartition topic in which messages wait. Returns its ends.
    pub(super) fn check_drained(&self, edit: &Edit<'_>, input: &InputPlan, mend: &str) -> Result<Vec<i64>, Failure> {
        let found = edit.snapshot.found[input.topic].as_ref().filter(|_| input.timing == Timing::Packs);
        let check = |task: u32| match self.unread_packs((&input.topic_name, task), edit.position(input, task))? {
            (true, _) => Err(Failure::Stop(format!(
                "messages are waiting in topic {} partition {task}; {mend}",
                input.topic_name
            ))),
            (false, end) => Ok(end),
        };
        (0..found.map_or(0, |info| info.partitions)).map(check).collect()
    }

    /// Refuses to go on while messages wait in a repartition topic that the plan no longer reads.
    pub(super) fn check_abandoned_packs(&self, edit: &Edit<'_>) -> Result<(), Failure> {
        let prefix = format!("{}.repartition.", self.plan.spec.name);
        for (task, progress) in (0..).zip(&edit.progress) {
            for (id, input) in &progress.inputs {
                let topic = id.split_once('/').map_or("", |(_, topic)| topic);
                if topic.starts_with(&prefix)
                    && self.plan.topics.iter().all(|each| *each.name != *topic)
                    && patiently(|| self.log.describe(topic))?.is_some_and(|info| info.id == input.topic_id)
                    && self.unread_packs((topic, task), input.next)?.0
                {
                    return Err(Failure::Stop(format!(
                        "messages are waiting in topic {topic}, which this spec does not read. Run the spec from before and \
                         `drain` it; or delete the topic, to do without them"
                    )));
                }
            }
        }
        Ok(())
    }
}
