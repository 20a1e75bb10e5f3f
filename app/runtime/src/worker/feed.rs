//! One stage's inputs in one task: reading them, and telling when they are idle or far ahead.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use potok_config::OnLostInput;
use potok_core::engine::{Inbox, Stage};
use potok_core::log::{Consumer, Fetched, Reader};
use potok_core::plan::{Plan, Timing};
use potok_core::system::Instant;
use potok_core::{Failure, Position, Records};

use crate::backoff::Backoff;
use crate::control::RunState;
use crate::session::Session;
use crate::watch::Directions;

/// A partition with more than this many records to read has a backlog.
const BACKLOG: i64 = 5_000;
/// A pack holds thousands of messages, so a few make a batch.
const PACKS_AT_ONCE: usize = 4;
/// A source that feeds a repartition pauses this many records ahead of the slowest partition's event time, since what
/// it sends waits downstream for the watermark. The trail that measures this has a mark at each stride.
const MOST_AHEAD: i64 = 2_000_000;
const STRIDE: i64 = 50_000;

struct Input {
    /// Which of the worker's consumers reads it.
    consumer: usize,
    reader: Option<Box<dyn Reader>>,
    heard_at: Instant,
    idle: bool,
    /// Where a finite run ends.
    end: Option<i64>,
}

pub(super) struct Feed {
    inputs: Vec<Input>,
    fetched: Records<Position>,
    /// The stage's event time, by the number of records read.
    trail: VecDeque<(i64, i64)>,
    /// After a fault, the stage waits for this.
    pub(super) backoff: Backoff,
}

/// An input whose next record is no longer in its partition.
pub(super) struct Gap(pub(super) usize);

impl Feed {
    pub(super) fn new(plan: &Plan, stage: &Stage) -> Self {
        let inputs = stage
            .inboxes()
            .iter()
            .map(|inbox| Input {
                consumer: plan.earlier_readers(inbox.plan()),
                reader: None,
                heard_at: Instant::now(),
                idle: false,
                end: None,
            })
            .collect();
        Self { inputs, fetched: Records::default(), trail: VecDeque::new(), backoff: Backoff::default() }
    }

    /// Gives each empty inbox what has arrived.
    pub(super) fn fill(
        &mut self,
        stage: &mut Stage,
        partition: u32,
        consumers: &[Arc<dyn Consumer>],
    ) -> Result<Option<Gap>, Failure> {
        let batch = stage.batch_size().max(1_000);
        for (index, (inbox, input)) in stage.inboxes_mut().iter_mut().zip(&mut self.inputs).enumerate() {
            // Packs with only a watermark leave an inbox empty.
            while inbox.wants_records() {
                let reader = match &mut input.reader {
                    Some(reader) => reader,
                    closed => closed.insert(consumers[input.consumer].clone().open(
                        &inbox.plan().topic_name,
                        partition,
                        inbox.position().map(|next| next.offset),
                    )?),
                };
                let most = if inbox.plan().timing == Timing::Packs { PACKS_AT_ONCE } else { batch };
                let fetched = reader.fetch(&mut self.fetched, most)?;
                let count = self.fetched.len();
                if count > 0 {
                    (input.heard_at, input.idle) = (Instant::now(), false);
                }
                inbox.accept(&mut self.fetched, fetched);
                if count == 0 && fetched == Fetched::OutOfRange {
                    input.reader = None;
                    return Ok(Some(Gap(index)));
                }
                if count < most {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Passes the directions on to the inboxes. Returns whether an input has become idle.
    pub(super) fn steer(
        &mut self,
        stage: &mut Stage,
        partition: u32,
        session: &Session,
        directions: &Directions,
    ) -> bool {
        let (group, draining) = (stage.plan().time_group, directions.state == RunState::Draining);
        stage.allow_upkeep(!draining);
        let mut news = false;
        for (inbox, input) in stage.inboxes_mut().iter_mut().zip(&mut self.inputs) {
            let held = inbox.plan().ticks.is_some() && session.runtime.signals.ticks_held.load(Ordering::SeqCst);
            inbox.pause(held || (draining && inbox.plan().upstream.is_none()));
            let end = directions.ends.get(&inbox.plan().id).map(|ends| ends[partition as usize]);
            // The inbox has dropped what the reader fetched past the old end.
            if std::mem::replace(&mut input.end, end).is_some_and(|old| Some(old) != end) {
                input.reader = None;
            }
            inbox.end_at(end);
            let Some((view, group)) = directions.time.as_ref().zip(group).filter(|_| !draining) else { continue };
            let Some(ends) = view.ends.get(&inbox.plan().id) else { continue };
            let silent =
                view.at.saturating_duration_since(input.heard_at) >= session.plan().spec.time.idle_after.duration();
            let caught_up =
                inbox.is_empty() && inbox.position().is_some_and(|next| next.offset >= ends[partition as usize]);
            news |= silent && caught_up && !input.idle;
            input.idle = silent && caught_up;
            if let Some((event_time, system_time)) = view.idle.get(&group).filter(|_| input.idle) {
                inbox.raise(event_time.saturating_sub(inbox.plan().disorder), *system_time);
            }
        }
        news
    }

    pub(super) fn is_idle(&self, input: usize) -> bool {
        self.inputs[input].idle
    }

    /// Whether the stage should wait for the other partitions' event time.
    pub(super) fn is_far_ahead(&mut self, stage: &Stage, directions: &Directions) -> bool {
        let is_source = |inbox: &Inbox| inbox.plan().timing != Timing::Packs;
        let Some(group) =
            stage.plan().time_group.filter(|_| stage.plan().repartitions() && stage.inboxes().iter().all(is_source))
        else {
            return false;
        };
        let read = stage.inboxes().iter().filter_map(|inbox| Some(inbox.position()?.offset)).sum();
        if self.trail.back().is_none_or(|(before, _)| read >= before + STRIDE) {
            let time =
                stage.inboxes().iter().map(|inbox| inbox.watermark().saturating_add(inbox.plan().disorder)).min();
            self.trail.extend(time.filter(|time| *time > i64::MIN / 2).map(|time| (read, time)));
        }
        // A finite run's slowest partition may never get further, and a drain has to empty the inboxes.
        let waits = directions.ends.is_empty() && directions.state == RunState::Running;
        let slowest = directions
            .time
            .as_ref()
            .filter(|_| waits)
            .and_then(|view| view.slowest.get(&group).copied())
            .unwrap_or(i64::MAX);
        while self.trail.len() > 1 && self.trail[0].1 <= slowest {
            self.trail.pop_front();
        }
        self.trail.front().is_some_and(|(before, time)| *time > slowest && read - before > MOST_AHEAD)
    }

    /// Whether more is on its way, so that an empty inbox is no reason to commit.
    pub(super) fn is_behind(&self, stage: &Stage) -> bool {
        self.inputs.iter().zip(stage.inboxes()).any(|(input, inbox)| {
            let end = input.reader.as_ref().and_then(|reader| reader.known_end());
            inbox.wants_records() && end.zip(inbox.position()).is_some_and(|(end, next)| end - next.offset > BACKLOG)
        })
    }
}

/// Goes on after a gap if the stream allows that; otherwise says what is lost.
pub(super) fn bridge(session: &Session, inbox: &mut Inbox, partition: u32) -> Result<(), Failure> {
    let Some(next) = inbox.position().map(|next| next.offset) else { return Ok(()) };
    let (log, topic) = (&session.runtime.log, inbox.plan().topic_name.clone());
    let (start, end) =
        (log.starts(&topic, partition..partition + 1)?[0], log.ends(&topic, partition..partition + 1)?[0]);
    let lost = match next {
        _ if next < start => format!(
            "topic {topic} partition {partition} has lost offsets {next} to {} before they were read",
            start - 1
        ),
        _ if next > end => format!(
            "topic {topic} partition {partition} has lost offsets {end} to {}, which were read, from its end",
            next - 1
        ),
        _ => return Ok(()),
    };
    if inbox.plan().on_lost == OnLostInput::Stop {
        return Err(Failure::Stop(format!("{lost}. To go on without them, set `on_lost_input: skip` on its stream")));
    }
    tracing::error!("{lost}; going on without them");
    inbox.skip_to(next.clamp(start, end));
    Ok(())
}
