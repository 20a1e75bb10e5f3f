//! A worker's producer, on a thread of its own.

use std::sync::Arc;

use potok_core::Failure;
use potok_core::log::{Transaction, Writer};
use potok_core::plan::Timing;
use potok_core::system::Instant;

use crate::backoff::persist;
use crate::lane::{Lane, Ticket, collect};
use crate::session::{Outcome, Session};

/// How far a commit has taken each task's state topics.
pub(super) struct Report {
    pub(super) reached: Vec<(u32, Arc<str>, i64)>,
}

pub(super) struct Committer {
    session: Arc<Session>,
    name: String,
    lane: Lane<Option<Box<dyn Writer>>>,
    /// Whether there is a writer that can vouch for every transaction of its name.
    connected: bool,
    connecting: Option<Ticket<bool>>,
    committing: Option<Ticket<(Result<Report, Failure>, bool)>>,
}

impl Committer {
    pub(super) fn new(session: Arc<Session>, worker: usize) -> Self {
        let name = format!("{}.{}.{worker}", session.plan().spec.name, session.runtime.instance);
        Self {
            session,
            name,
            lane: Lane::new(format!("commit-{worker}")),
            connected: false,
            connecting: None,
            committing: None,
        }
    }

    /// Makes a writer if there is none. That ends any transaction that the last one, in any process, left open.
    pub(super) fn connect(&mut self) {
        self.connected |= collect(&mut self.connecting).unwrap_or(false);
        if self.connected || self.connecting.is_some() {
            return;
        }
        let (session, name) = (self.session.clone(), self.name.clone());
        self.connecting = Some(self.lane.run(move |writer| {
            *writer = None;
            let connect = || session.board().noted(session.runtime.log.writer(&name, session.budget.writer));
            match persist(|| session.is_ending(), connect) {
                Ok(made) => *writer = made,
                Err(failure) => session.fail(failure),
            }
            writer.is_some()
        }));
    }

    /// Whether no earlier transaction's outcome is in doubt.
    pub(super) fn is_settled(&self) -> bool {
        self.connected
    }

    pub(super) fn is_committing(&self) -> bool {
        self.committing.is_some()
    }

    pub(super) fn is_ready(&self) -> bool {
        self.connected && !self.is_committing()
    }

    pub(super) fn commit(&mut self, mut transaction: Transaction) {
        let session = self.session.clone();
        self.committing = Some(self.lane.run(move |writer| {
            let writer = writer.as_mut().expect("a commit needs a writer that is ready");
            let began = Instant::now();
            let report = check_partitions(&session).and_then(|()| writer.commit(&mut transaction)).map(|ends| {
                session.board().note_commit(began.elapsed());
                let shipments = transaction.shipments.iter().zip(ends);
                Report {
                    reached: shipments
                        .filter_map(|(shipment, end)| Some((shipment.state_of?, shipment.topic.clone(), end?)))
                        .collect(),
                }
            });
            (report, writer.is_spent())
        }));
    }

    /// The outcome of the commit, once.
    pub(super) fn poll(&mut self) -> Option<Result<Report, Failure>> {
        let (report, spent) = collect(&mut self.committing)?;
        self.connected = !spent;
        Some(report)
    }
}

/// Once an input has more partitions, producers move keys between them. Work on such a record must never be committed,
/// since it did not see the key's state.
fn check_partitions(session: &Session) -> Result<(), Failure> {
    for (stage, input) in
        session.plan().inputs().filter(|(stage, input)| stage.has_keyed_state() && input.timing != Timing::Packs)
    {
        if session.runtime.log.partitions(&input.topic_name)? > session.layout.widths[stage.index] {
            session.end(Outcome::TopicsChanged);
            return Err(Failure::Retry(format!("topic {} has more partitions now", input.topic_name)));
        }
    }
    Ok(())
}
