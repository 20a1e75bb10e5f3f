//! The time of the other source partitions, which an idle one takes and one that is far ahead waits for.

use std::collections::BTreeMap;

use potok_core::Failure;
use potok_core::plan::Timing;
use potok_core::system::Instant;

use super::Ends;
use crate::commit_record::{CommitRecord, IDLE};
use crate::session::Session;

/// Event time, before any allowance for disorder, and system time.
pub(crate) type Times = (i64, i64);

#[derive(Clone)]
pub(crate) struct TimeView {
    /// When the view was begun.
    pub(crate) at: Instant,
    /// The source partitions' ends. They were fetched after the times: a partition that has reached its end has missed
    /// nothing that was written before those.
    pub(crate) ends: Ends,
    /// For each time group, the times for an idle partition.
    pub(crate) idle: BTreeMap<usize, Times>,
    /// And the event time of the slowest partition that has records to read.
    pub(crate) slowest: BTreeMap<usize, i64>,
}

impl TimeView {
    pub(super) fn read(session: &Session) -> Result<Self, Failure> {
        let (log, now) = (&*session.runtime.log, crate::now());
        let mut view = Self { at: Instant::now(), ends: Ends::new(), idle: BTreeMap::new(), slowest: BTreeMap::new() };
        let records = CommitRecord::read_all(log, session.layout.tasks())?;
        let (mut least_active, mut most) = (BTreeMap::<usize, Times>::new(), BTreeMap::<usize, Times>::new());
        for (stage, input) in session.plan().inputs().filter(|(_, input)| input.timing != Timing::Packs) {
            let Some(group) = stage.time_group else { continue };
            let ends = input.ends(log, session.layout.widths[stage.index])?;
            for (end, record) in ends.iter().zip(&records) {
                let mark = record.as_ref().map(|record| record.get(&input.id)).unwrap_or_default();
                let times = (
                    mark.watermark.map_or(i64::MIN, |mark| mark.saturating_add(input.disorder)),
                    mark.system_time.unwrap_or(i64::MIN),
                );
                let caught_up = mark.offset.unwrap_or(0) >= *end;
                merge(&mut most, group, times, i64::max);
                if !caught_up || mark.flags & IDLE == 0 {
                    merge(&mut least_active, group, times, i64::min);
                }
                if !caught_up {
                    view.slowest.entry(group).and_modify(|slowest| *slowest = times.0.min(*slowest)).or_insert(times.0);
                }
            }
            view.ends.insert(input.id.clone(), ends);
        }
        if session.plan().spec.time.follow_clock {
            most.values_mut().for_each(|times| *times = (times.0.max(now), times.1.max(now)));
        }
        view.idle = most.into_iter().chain(least_active).collect();
        Ok(view)
    }
}

fn merge(groups: &mut BTreeMap<usize, Times>, group: usize, times: Times, pick: fn(i64, i64) -> i64) {
    groups.entry(group).and_modify(|known| *known = (pick(known.0, times.0), pick(known.1, times.1))).or_insert(times);
}
