//! The process's seat in the group: it takes the tasks back from the workers at each rebalance, and deals them anew.
//!
//! The broker checks a commit's generation, not whose partition it is for; and librdkafka can miss that its member was
//! thrown out. So no work crosses a rebalance: each task goes back to its last commit, and runs again only once it has
//! seen, in the new generation, that this is still the last. Its cache stays, so that costs one request.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use potok_core::Failure;
use potok_core::log::Change;
use potok_core::system::thread::{self, Thread};

use crate::backoff::persist;
use crate::session::Session;
use crate::standby::Standby;
use crate::status::{Causes, Phase};
use crate::worker::{self, Lanes, Order, Owned};

pub(crate) fn run(session: &Arc<Session>) -> Result<(), Failure> {
    let start = |number: usize| {
        let (orders, inbox) = mpsc::channel();
        (orders, session.spawn(&format!("worker-{number}"), move |session| worker::run(session, number, inbox)))
    };
    let workers: Vec<(mpsc::Sender<Order>, Thread)> = (0..session.workers).map(start).collect();
    let tell = |worker: usize, order: Order| {
        drop(workers[worker].0.send(order));
        workers[worker].1.unpark();
    };
    let recall = |commit: bool, tasks: &mut BTreeMap<u32, Owned>| {
        let (reply, replies) = mpsc::channel();
        (0..workers.len()).for_each(|worker| tell(worker, Order::Yield { commit, reply: reply.clone() }));
        drop(reply);
        tasks.extend(std::iter::from_fn(|| thread::receive(&replies)).flatten().map(|task| (task.partition(), task)));
    };

    let (lanes, mut tasks) = (Arc::<Lanes>::default(), BTreeMap::new());
    let (board, mut causes) = (session.board(), Causes::new(session.board().has_joined()));
    if session.plan().spec.standby {
        board.set_phase(Phase::CatchingUp);
        let mut standby = Standby::new(session.clone(), lanes.clone());
        standby.catch_up()?;
        session.spawn("standby", move |_| standby.follow());
    }
    board.set_phase(Phase::Joining);
    let mut membership = None;
    while !session.is_ending() {
        let Some(member) = &mut membership else {
            membership = persist(|| session.is_ending(), || session.runtime.log.join(&session.runtime.instance))?;
            continue;
        };
        let change = match member.poll(Duration::from_millis(50)) {
            Ok(change) => change,
            Err(Failure::Retry(cause)) => {
                tracing::warn!("{cause}; joining again");
                board.note_error(&cause);
                membership = None;
                Some(Change::Revoked((0..session.layout.tasks()).collect()))
            }
            Err(stop) => {
                session.fail(stop);
                None
            }
        };
        let Some(change) = change else { continue };
        recall(false, &mut tasks);
        match change {
            Change::Revoked(revoked) => {
                if membership.as_ref().is_none_or(|member| member.has_lost_seat()) {
                    causes.lose_seat();
                    board.set_phase(Phase::Joining);
                }
                for task in revoked.iter().filter_map(|task| tasks.remove(task)) {
                    causes.lose(task.partition());
                    task.release();
                }
            }
            Change::Assigned(mut added, generation) => {
                added.retain(|task| *task < session.layout.tasks());
                for &task in &added {
                    tasks.entry(task).or_insert_with(|| Owned::new(session.clone(), task, lanes.of(task)));
                }
                board.note_rebalance(causes.conclude(added, crate::now()));
                *session.unheard.lock() = Some(tasks.keys().copied().collect());
                let mut hands: Vec<_> = workers.iter().map(|_| Vec::new()).collect();
                for (turn, task) in std::mem::take(&mut tasks).into_values().enumerate() {
                    hands[turn % workers.len()].push(task);
                }
                for (worker, tasks) in hands.into_iter().enumerate() {
                    tell(worker, Order::Run { generation: generation.clone(), tasks });
                }
            }
        }
    }
    board.set_phase(Phase::Stopping);
    recall(true, &mut tasks);
    tasks.into_values().for_each(Owned::release);
    session.end(crate::session::Outcome::Done);
    // The others need not wait for the last checkpoints.
    drop(membership);
    Ok(())
}
