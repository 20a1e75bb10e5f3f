//! What can go wrong, and the record of what did.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use potok_core::system::Instant;
use potok_memory::Request;

/// A session ends, and so does an open transaction, after a time in this range. They are shorter than on Kafka, where
/// nothing depends on their length.
pub(super) const TIMEOUT_MILLIS: std::ops::Range<u64> = 2_000..5_000;
/// How long compaction keeps a tombstone.
pub(super) const TOMBSTONES_KEPT: Duration = Duration::from_secs(7);

/// A kind of trouble that a [`Simulation`](crate::Simulation) causes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fault {
    /// A copy dies before or after a request or a write, and its disk keeps only what was durable.
    Crash,
    /// A copy dies, or is replaced while it is frozen, and its successor has an empty disk.
    LostDisk,
    /// A transaction fails before its commit.
    Abort,
    /// A commit is lost on its way, or its answer is.
    UnknownOutcome,
    /// A copy stops in good order, and comes back later.
    Rebalance,
    /// A copy stands still, or one of its threads does.
    Freeze,
    /// A copy cannot reach the log for a while, or one request or write fails.
    Outage,
    /// The topics that hold state are compacted, and lose their old tombstones.
    Compaction,
}

impl Fault {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::Crash,
        Self::LostDisk,
        Self::Abort,
        Self::UnknownOutcome,
        Self::Rebalance,
        Self::Freeze,
        Self::Outage,
        Self::Compaction,
    ];

    /// A way for it to strike a copy at some step, unless it comes from outside the copy.
    pub(super) fn trap(self) -> Option<Trap> {
        use Request::{Abort, Commit, Connect, Group, Offsets, Purge, Query, Records};
        let among = |requests: &[Request], disk: usize| requests.get(fastrand::usize(..requests.len() + disk)).copied();
        let any = among(&[Offsets, Offsets, Records, Records, Commit, Commit, Abort, Connect, Group, Query, Purge], 3);
        let (request, blow) = match self {
            Self::Crash => (any, Blow::Die),
            Self::LostDisk => (any, Blow::DieWithDisk),
            Self::Abort => (among(&[Offsets, Records], 0), Blow::Lose),
            Self::UnknownOutcome => (Some(Commit), Blow::Lose),
            Self::Freeze if fastrand::u8(..3) == 0 => (any, Blow::Stall(absence())),
            Self::Freeze => (any, Blow::Freeze(absence())),
            Self::Outage if fastrand::bool() => (any, Blow::CutOff(absence())),
            Self::Outage => (among(&[Abort, Connect, Query], 2), Blow::Lose),
            Self::Rebalance | Self::Compaction => return None,
        };
        Some(Trap { fault: self, step: Step { request, after: fastrand::bool() }, blow })
    }
}

/// How long something is gone: less than a session, more than one, or more than tombstones are kept.
pub(super) fn absence() -> Duration {
    let (session, tombstones) = (TIMEOUT_MILLIS.end, TOMBSTONES_KEPT.as_millis() as u64);
    let ranges = [0..300, 300..TIMEOUT_MILLIS.start, TIMEOUT_MILLIS.start..session + 2_000, tombstones..3 * tombstones];
    Duration::from_millis(fastrand::u64(ranges[fastrand::usize(..ranges.len())].clone()))
}

/// A fault that waits for a copy to reach a step.
pub(super) struct Trap {
    pub(super) fault: Fault,
    pub(super) step: Step,
    pub(super) blow: Blow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Step {
    /// `None` is a write to the disk.
    pub(super) request: Option<Request>,
    /// Whether it has taken effect.
    pub(super) after: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Blow {
    Die,
    DieWithDisk,
    /// The step fails.
    Lose,
    Freeze(Duration),
    Stall(Duration),
    CutOff(Duration),
}

impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.blow {
            Blow::Die => write!(out, "crashes"),
            Blow::DieWithDisk => write!(out, "crashes and loses its disk"),
            Blow::Lose => write!(out, "gets an error"),
            Blow::Freeze(time) => write!(out, "freezes for {time:.1?}"),
            Blow::Stall(time) => write!(out, "has a thread stand still for {time:.1?}"),
            Blow::CutOff(time) => write!(out, "is cut off for {time:.1?}"),
        }?;
        let step = match self.step.request {
            None => "writing a local store",
            Some(Request::Query) => "asking about topics or offsets",
            Some(Request::Change) => "changing a topic",
            Some(Request::Purge) => "purging a topic",
            Some(Request::Group) => "joining or leaving the group",
            Some(Request::Connect) => "starting a producer",
            Some(Request::Offsets) => "sending a transaction's offsets",
            Some(Request::Records) => "sending some of a transaction's records",
            Some(Request::Commit) => "a commit",
            Some(Request::Abort) => "an abort",
        };
        write!(out, " {} {step}", if self.step.after { "after" } else { "before" })
    }
}

/// What happened in one run.
pub(super) struct Journal {
    began: Instant,
    pub(super) events: Vec<String>,
    pub(super) faults: BTreeMap<Fault, u64>,
    pub(super) commits: u64,
}

impl Journal {
    pub(super) fn new() -> Self {
        Self { began: Instant::now(), events: Vec::new(), faults: BTreeMap::new(), commits: 0 }
    }

    pub(super) fn note(&mut self, fault: Option<Fault>, event: impl fmt::Display) {
        self.events.push(format!("{:7.3} s  {event}", self.began.elapsed().as_secs_f64()));
        fault.into_iter().for_each(|fault| *self.faults.entry(fault).or_default() += 1);
    }
}
