//! Giving up on bad inputs, and taking them in again.

use std::sync::Arc;

use super::Stage;
use crate::engine::outbox::Outbox;
use crate::engine::stamp::{Origin, Wake};
use crate::engine::{Fault, FaultKind, Inbox};
use crate::format::letter::{self, DeadLetter};
use crate::plan::{DEAD_LETTERS, Target};
use crate::{Measurement, Record};

/// Which bad inputs become dead letters. At any other the stage waits.
pub(super) struct Policy {
    pub(super) pipeline: String,
    pub(super) all: bool,
    /// Those that an operator has named.
    pub(super) set_aside: Arc<[String]>,
}

/// A timer or a visit that has failed. The batch is run again, and passes over it.
pub(in crate::engine) struct Verdict {
    pub(in crate::engine) wake: Wake,
    /// Whether the batch has come to it.
    pub(in crate::engine) reached: bool,
    fault: Fault,
}

impl Stage {
    /// Gives up on the origin of a fault, if the policy allows that.
    pub(super) fn give_up(&mut self, origin: Origin, fault: Fault, outbox: &mut Outbox) -> Result<(), Fault> {
        let replayed = matches!(origin, Origin::Record { input, .. } if self.cx.inboxes[input as usize].is_stand_in());
        let named = |name: &str| self.policy.all || replayed || self.policy.set_aside.iter().any(|each| each == name);
        if fault.kind != FaultKind::BadRecord || !fault.name.as_deref().is_some_and(named) {
            return Err(fault);
        }
        self.pace.note_bad();
        match origin {
            Origin::Record { input, .. } => {
                // A record that decodes moves time on, or results would depend on whether the batch before saw it coming.
                self.decode(0);
                self.edges.0[input as usize].clear(true);
                let inbox = &self.cx.inboxes[input as usize];
                self.post(
                    inbox.origin(inbox.cursor),
                    inbox.partition(self.cx.partition),
                    inbox.original(inbox.cursor),
                    &fault,
                    outbox,
                );
                if let Some(journeys) = self.meter.as_mut().and_then(|meter| meter.journeys.as_mut()) {
                    journeys.reject(&self.cx, input as usize, &fault.node);
                }
                self.cx.inboxes[input as usize].pass_over();
                // Whatever failed after it may not fail without it.
                self.cx.verdicts.clear();
                self.note_letter();
            }
            Origin::Wake(wake) => {
                self.cx.verdicts.retain(|verdict| verdict.wake.when <= wake.when);
                self.cx.verdicts.push(Verdict { wake, reached: false, fault });
            }
        }
        Ok(())
    }

    /// Writes a letter for each timer and visit that the kept batch has passed over.
    pub(super) fn post_verdicts(&mut self, outbox: &mut Outbox) {
        for Verdict { wake, fault, .. } in std::mem::take(&mut self.cx.verdicts).iter().filter(|each| each.reached) {
            let record = Record { key: Some(self.cx.keys.get(wake.slot)), ..Record::default() };
            self.cx.with_origin(wake, |origin| self.post(origin, self.cx.partition, record, fault, outbox));
            self.note_letter();
        }
    }

    fn post(&self, origin: letter::Origin<'_>, partition: u32, record: Record<'_>, fault: &Fault, outbox: &mut Outbox) {
        let letter = DeadLetter {
            pipeline: &self.policy.pipeline,
            node: &fault.node,
            cause: fault.short_cause(),
            partition,
            // A record that was replayed in another task is placed by its key the next time too.
            partitions: if partition == self.cx.partition { outbox.layout.widths[self.plan.index] } else { 0 },
            origin,
            record,
            cut_from: None,
        };
        let partition = self.cx.partition % outbox.layout.topics[DEAD_LETTERS].partitions;
        letter.encode(outbox.room(DEAD_LETTERS), self.cx.now, partition, &mut outbox.topics[DEAD_LETTERS]);
    }

    fn note_letter(&mut self) {
        self.letters.note_kept(Measurement::Count(1));
        self.worked = true;
    }

    /// Handles a dead letter's record, or sets its timer again. Returns false if it has to be offered again.
    ///
    /// The record comes between two of the inputs' own. It moves neither their positions nor their time.
    pub(in crate::engine) fn replay(
        &mut self,
        target: Target,
        letter: &DeadLetter<'_>,
        now: i64,
        outbox: &mut Outbox,
    ) -> Result<bool, Fault> {
        self.rewind();
        let stand_ins = self.cx.inboxes.iter().map(|inbox| inbox.stand_in(letter.partition)).collect();
        let inboxes = std::mem::replace(&mut self.cx.inboxes, stand_ins);
        match (target, letter.origin) {
            (Target::Input(input), letter::Origin::Record { position, id, .. }) => {
                self.cx.inboxes[input].take_in(position, letter.record, id);
            }
            (Target::Timer { node, port }, letter::Origin::Timer { due, .. }) => {
                let slot = self.cx.keys.slot(letter.record.key.unwrap_or_default(), self.cx.batch);
                self.cx.rearm = Some(Wake { node, port, when: due, slot });
            }
            _ => unreachable!("the plan finds a target of the letter's kind"),
        }
        let outcome = self.run(now, outbox);
        let done = self.cx.rearm.take().is_none() && self.cx.inboxes.iter().all(Inbox::is_empty);
        self.rewind();
        self.cx.inboxes = inboxes;
        if done { Ok(true) } else { outcome.map(|_| false) }
    }
}
