//! A task's part in replaying dead letters: it reads the ordered ranges, and takes in the letters that are its own.
//!
//! How far it has come is part of its progress, so each letter is taken in once.

use std::sync::Arc;

use potok_core::engine::{FaultKind, Task};
use potok_core::format::letter::DeadLetter;
use potok_core::format::progress::Replayed;
use potok_core::log::{Consumer, Fetched, Reader};
use potok_core::plan::DEAD_LETTERS;
use potok_core::{Failure, Position, Record, Records};

use crate::RunError;
use crate::backoff::Backoff;
use crate::control::Replay;
use crate::session::Session;

/// The most letters that are looked at in one turn.
const AT_ONCE: usize = 256;

#[derive(Default)]
pub(super) struct Replayer {
    reader: Option<Box<dyn Reader>>,
    letters: Records<Position>,
    backoff: Backoff,
}

impl Replayer {
    /// Whether it has a reader, of which a consumer has one for each partition.
    pub(super) fn is_reading(&self) -> bool {
        self.reader.is_some()
    }

    /// Goes on with an order, which is the task's next. Returns whether it has come further.
    pub(super) fn turn(
        &mut self,
        session: &Session,
        (task, partition): (&mut Task, u32),
        order: &Replay,
        consumer: &Arc<dyn Consumer>,
    ) -> Result<bool, RunError> {
        let before = task.replayed();
        let mut next = before.offset.max(order.from);
        if order.topic_id != session.layout.topics[DEAD_LETTERS].id || partition >= order.tasks {
            next = order.to;
        } else if self.letters.iter().next_back().is_none_or(|(last, _)| last.offset < next) {
            next = self.fetch(session, order, next, consumer)?;
        }
        for (place, record) in self.letters.iter() {
            if self.backoff.remaining().is_some() {
                break;
            } else if (next..order.to).contains(&place.offset) {
                match take_in(session, task, partition, record) {
                    Ok(true) => self.backoff.reset(),
                    Ok(false) => break,
                    Err(RunError::Fault(fault)) if fault.kind != FaultKind::Stop => {
                        self.backoff.fail(&fault);
                        break;
                    }
                    Err(error) => return Err(error),
                }
            }
            next = next.max(place.offset + 1);
        }
        if next >= order.to {
            *self = Self::default();
            task.set_replayed(Replayed { orders: before.orders + 1, offset: 0 });
        } else if next > order.from {
            task.set_replayed(Replayed { offset: next, ..before });
        }
        Ok(task.replayed() != before)
    }

    /// Returns the offset to go on from.
    fn fetch(
        &mut self,
        session: &Session,
        order: &Replay,
        next: i64,
        consumer: &Arc<dyn Consumer>,
    ) -> Result<i64, Failure> {
        let (topic, partition) = (&session.plan().topics[DEAD_LETTERS].name, order.partition);
        let reader = match &mut self.reader {
            Some(reader) => reader,
            closed => closed.insert(consumer.clone().open(topic, partition, Some(next))?),
        };
        self.letters.clear();
        Ok(match reader.fetch(&mut self.letters, AT_ONCE)? {
            Fetched::CaughtUp(end) if self.letters.is_empty() => end.max(next),
            Fetched::OutOfRange if self.letters.is_empty() => {
                self.reader = None;
                let start = session.runtime.log.starts(topic, partition..partition + 1)?[0];
                tracing::error!(
                    topic = &**topic,
                    partition,
                    from = next,
                    "dead letters were deleted before their replay"
                );
                if start > next { start } else { order.to }
            }
            _ => next,
        })
    }
}

/// Returns false if the letter has to be offered again.
fn take_in(session: &Session, task: &mut Task, partition: u32, record: Record<'_>) -> Result<bool, RunError> {
    let plan = session.plan();
    let letter = DeadLetter::decode(record).map_err(Failure::Stop)?;
    let Some(letter) = letter.filter(|letter| letter.pipeline == plan.spec.name) else { return Ok(true) };
    // The command has checked each letter against its own spec, which may be newer than this copy's.
    let target = plan.replay_target(&letter).map_err(|cause| {
        Failure::Stop(format!(
            "a dead letter cannot be replayed: {cause}; first run the spec that the replay was ordered with"
        ))
    })?;
    if plan.replay_task(&session.layout, target.0, &letter) != partition {
        return Ok(true);
    }
    Ok(task.replay(target, &letter, potok_core::system::now())?)
}
