//! Why a batch was taken back, and who is to blame.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::engine::stamp::Origin;
use crate::engine::{Context, Fault, FaultKind, Stamp};
use crate::{Error, Result};

pub(super) enum Setback {
    /// This many of its inputs may succeed. If it failed, a bad one is among the first `suspects`.
    Shorten { inputs: usize, suspects: Option<usize> },
    /// It has no input to spare.
    Failed {
        fault: Box<Fault>,
        /// The index of the origin to blame, if the batch has any.
        origin: Option<usize>,
        /// Whether that is a guess, since the function did not say and had timers or visits to handle too.
        guessed: bool,
    },
}

/// A bound on a batch's timers and visits, by which the one that fails is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) struct Narrowing {
    /// The most of them, in all nodes together.
    pub(super) most: usize,
    /// The nodes before this one have none.
    pub(super) from_node: usize,
}

impl Narrowing {
    pub(super) const NONE: Self = Self { most: 0, from_node: usize::MAX };

    /// What to try after a failure that has several origins, if that can be narrowed.
    pub(super) fn next(cx: &Context) -> Option<Self> {
        let (wakes, least) = (cx.origins.len() - cx.inputs, usize::from(cx.inputs == 0));
        let now = cx.narrowing.unwrap_or(Self { most: wakes, from_node: 0 });
        if now.most > least {
            return Some(Self { most: (now.most.min(wakes) / 2).max(least), ..now });
        }
        // A timer cannot wait while a message from an earlier node would overtake it, so that node has to wait.
        match cx.origins.last()? {
            Origin::Wake(wake) if wake.node as usize > now.from_node => {
                Some(Self { from_node: wake.node as usize, ..now })
            }
            _ => None,
        }
    }

    /// How many the running node may have. A batch with no input has one at least.
    pub(super) fn allowance(self, cx: &Context) -> usize {
        let most = if cx.node < self.from_node { 0 } else { self.most.max(usize::from(cx.inputs == 0)) };
        most.saturating_sub(cx.origins.len() - cx.inputs)
    }
}

impl Setback {
    pub(super) fn of(cx: &Context, node: &str, error: Error, default: FaultKind) -> Self {
        let (kind, culprit) = (error.0.kind.unwrap_or(default), error.0.culprit.or(cx.handling));
        let (inputs, suspects) = match culprit {
            // Timers of the last step fire after the last input, so that input has to go for them not to fire.
            Some(stamp) => {
                let before = cx.inputs_before(&stamp).min(cx.inputs.saturating_sub(1));
                (before, before + 1)
            }
            None if kind == FaultKind::BadRecord => (cx.inputs / 2, cx.inputs),
            None => (0, 0),
        };
        if inputs > 0 {
            return Self::Shorten { inputs, suspects: Some(suspects) };
        }
        let own = |origin: &Origin| matches!(origin, Origin::Wake(wake) if wake.node as usize == cx.node);
        let guess = match cx.inputs {
            0 if kind == FaultKind::BadRecord => cx.origins.iter().position(own).or(cx.origins.first().map(|_| 0)),
            inputs => (inputs == 1).then_some(0),
        };
        let blamed = culprit.or(guess.map(|origin| cx.stamp_of(origin)));
        Self::Failed {
            fault: Box::new(cx.fault(node, kind, error.0.message, blamed.as_ref())),
            origin: blamed.map(|stamp| stamp.origin as usize).filter(|origin| *origin < cx.origins.len()),
            guessed: culprit.is_none() && cx.origins.len() > 1,
        }
    }
}

thread_local! {
    /// Whether this thread runs users' code, and where that last panicked.
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static PLACE: Cell<String> = const { Cell::new(String::new()) };
}

/// Runs users' code, and turns a panic into a bad record. The panic is not printed: there can be one for each record,
/// and its text can quote the record.
pub(super) fn guarded(work: impl FnOnce() -> Result) -> Result {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location().filter(|_| GUARDED.get()) {
            Some(place) => PLACE.set(format!(" (at {}:{})", place.file(), place.line())),
            None => print(panic),
        }));
    });
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    outcome.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::bad_record(format_args!("panicked: {}{}", text.unwrap_or("no message"), PLACE.take())))
    })
}

impl Context {
    /// A stamp that stands for an origin in a fault.
    fn stamp_of(&self, origin: usize) -> Stamp {
        let slot = match self.origins[origin] {
            Origin::Wake(wake) => wake.slot,
            Origin::Record { .. } => crate::engine::NO_SLOT,
        };
        Stamp { origin: origin as u32, ..self.upkeep_turn(slot).stamp }
    }
}
