//! Starts a companion, watches it, and starts it again.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use potok_core::engine::{FaultKind, printable_cause};
use tonic::Code;

use crate::Refusal;
use crate::launch::Launch;
use crate::link::{Link, Silence};
use crate::process::{Process, within};
use crate::protocol::{Description, Parameters, VERSION};

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// The pause before a restart doubles between these, unless the companion has lived for longer than the second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// At a clean stop, the time for its stop hooks, and then the time to exit.
const GRACE: Duration = Duration::from_secs(10);

/// Why work cannot be done, and what the engine is to do about that.
pub(crate) type Trouble = (FaultKind, String);

pub(crate) struct Companion {
    pub(crate) launch: Launch,
    pub(crate) description: Description,
    /// The number of its present life and the way to it, unless it is down.
    state: Mutex<Result<(u64, Link), Trouble>>,
    orders: Sender<Order>,
}

enum Order {
    /// Kill this life, for this cause.
    Replace(u64, String),
    Stop(Sender<()>),
}

impl Companion {
    pub(crate) fn start(launch: Launch) -> Result<Arc<Self>, Refusal> {
        let (process, link, description) = bring_up(&launch)?;
        let (orders, inbox) = mpsc::channel();
        let companion = Arc::new(Self { launch, description, state: Mutex::new(Ok((0, link))), orders });
        let watched = companion.clone();
        let watch = move || watched.watch(process, &inbox);
        thread::Builder::new().name("companion-watch".to_owned()).spawn(watch).expect("a thread starts");
        Ok(companion)
    }

    /// Its present life. This does not wait.
    pub(crate) fn link(&self) -> Result<(u64, Link), Trouble> {
        self.state.lock().clone()
    }

    /// What to make of a call to this life that got no answer.
    pub(crate) fn unanswered(&self, life: u64, silence: Silence) -> Trouble {
        let is_lost = match &silence {
            Silence::Failed(status) if status.code() == Code::OutOfRange => {
                return (FaultKind::BadRecord, format!("the companion's reply is too large: {}", status.message()));
            }
            Silence::Failed(status) => status.code() == Code::Unavailable,
            Silence::TimedOut => true,
        };
        let cause = explain(&silence, &format!("{} (`companion.timeout`)", self.launch.timeout));
        let trouble = (FaultKind::Retry, format!("the companion {cause}"));
        let mut state = self.state.lock();
        if is_lost && state.as_ref().is_ok_and(|(present, _)| *present == life) {
            // The other tasks need not wait for the timeout too.
            *state = Err(trouble.clone());
            drop(self.orders.send(Order::Replace(life, cause)));
        }
        trouble
    }

    /// Checks parameters. A change of them must not be missed because of a restart, so this waits one out.
    pub(crate) fn check(&self, parameters: &Parameters) -> Result<(), String> {
        let mut last = String::new();
        let verdict = within(self.launch.start_timeout.duration(), || {
            let limit = self.launch.timeout.duration();
            let ask = |(life, link): (u64, Link)| {
                link.check(parameters.clone(), limit).map_err(|silence| self.unanswered(life, silence))
            };
            match self.link().and_then(ask) {
                Ok(verdict) => Some(Ok(verdict.refusal)),
                // It lives, so it would say the same again.
                Err((kind, cause)) if kind == FaultKind::Stop || self.link().is_ok() && last == cause => {
                    Some(Err(cause))
                }
                Err((_, cause)) => {
                    last = cause;
                    thread::sleep(2 * LOOK_EVERY);
                    None
                }
            }
        });
        match verdict.unwrap_or(Err(last)) {
            Ok(refusal) if refusal.is_empty() => Ok(()),
            Ok(refusal) => Err(printable_cause(&refusal)),
            Err(cause) => Err(format!("they cannot be checked: {}", printable_cause(&cause))),
        }
    }

    pub(crate) fn stop(&self) {
        let state =
            std::mem::replace(&mut *self.state.lock(), Err((FaultKind::Stop, "the companion was stopped".to_owned())));
        let (done, ended) = mpsc::channel();
        state.iter().for_each(|(_, link)| _ = within(GRACE, || link.is_idle().then_some(())));
        // One that is starting is killed when this process ends.
        if self.orders.send(Order::Stop(done)).is_ok() && state.is_ok() {
            _ = ended.recv_timeout(2 * GRACE);
        }
    }

    /// Sets the state, unless the companion is given up for good.
    fn publish(&self, new: Result<(u64, Link), Trouble>) {
        let mut state = self.state.lock();
        if !matches!(*state, Err((FaultKind::Stop, _))) {
            *state = new;
        }
    }

    fn watch(&self, mut process: Process, orders: &Receiver<Order>) {
        let mut pause = SHORTEST_PAUSE;
        for life in 0.. {
            let born = Instant::now();
            let Some(cause) = outlive(process, life, orders) else { return };
            if born.elapsed() > LONGEST_PAUSE {
                pause = SHORTEST_PAUSE;
            }
            let mut cause = format!("the companion {cause}");
            let (link, description);
            (process, link, description) = loop {
                tracing::warn!("{cause}; starting it again");
                self.publish(Err((FaultKind::Retry, cause)));
                thread::sleep(pause);
                pause = (2 * pause).min(LONGEST_PAUSE);
                if orders.try_iter().any(|order| matches!(order, Order::Stop(_))) {
                    return;
                }
                match bring_up(&self.launch) {
                    Ok(up) => break up,
                    Err(refusal) => cause = refusal.cause,
                }
            };
            if let Some(name) = changed(&self.description, &description) {
                let cause = format!("the companion came back with another function `{name}`; start the worker again");
                return self.publish(Err((FaultKind::Stop, cause)));
            }
            self.publish(Ok((life + 1, link)));
        }
    }
}

/// Waits until a life is over, and returns how it ended; or `None` if it was told to.
fn outlive(mut process: Process, life: u64, orders: &Receiver<Order>) -> Option<String> {
    loop {
        let order = orders.recv_timeout(LOOK_EVERY);
        match (order, process.status()) {
            (Ok(Order::Stop(_done)), _) => {
                if !process.dismiss(GRACE) {
                    tracing::warn!("the companion did not exit when its input ended; killing it");
                }
                process.kill();
                return None;
            }
            (Err(RecvTimeoutError::Disconnected), _) => return None,
            (_, Some(status)) => return Some(format!("has exited ({status})")),
            (Ok(Order::Replace(which, cause)), None) if which == life => return Some(cause),
            _ => {}
        }
    }
}

/// The first function that only one of two descriptions has, or that differs.
fn changed(old: &Description, new: &Description) -> Option<String> {
    let (old, new) = (&old.functions, &new.functions);
    let differs = old.iter().find(|each| !new.contains(each)).or_else(|| new.iter().find(|each| !old.contains(each)));
    differs.map(|function| printable_cause(&function.name))
}

/// The end of a sentence about the companion.
fn explain(silence: &Silence, limit: &str) -> String {
    match silence {
        Silence::TimedOut => format!("gave no answer within {limit}"),
        Silence::Failed(status) => {
            format!("failed a call ({:?}): {}", status.code(), printable_cause(status.message()))
        }
    }
}

fn bring_up(launch: &Launch) -> Result<(Process, Link, Description), Refusal> {
    let (mut process, began) = (Process::spawn(launch)?, Instant::now());
    let limit = format!("{} (`companion.start_timeout`)", launch.start_timeout);
    let left = || launch.start_timeout.duration().saturating_sub(began.elapsed());
    let greet = |process: &mut Process| {
        let port = within(left(), || process.logs.port().map(Ok).or_else(|| process.status().map(Err)));
        let port = port.ok_or_else(|| format!("did not name its port within {limit}"))?;
        let link = Link::new(port.map_err(|status| format!("exited as it started ({status})"))?, &process.token);
        let description = link.describe(left()).map_err(|silence| explain(&silence, &limit))?;
        let is_guarded =
            description.protocol != VERSION || link.is_guarded(left()).map_err(|silence| explain(&silence, &limit))?;
        Ok::<_, String>((link, description, is_guarded))
    };
    let (link, description, is_guarded) = greet(&mut process).map_err(|cause| {
        process.kill();
        let mend = "see that the command runs a companion, and what its log says";
        Refusal::new(format!("the companion {cause}{}", process.logs.last_words()), mend)
    })?;
    crate::catalog::check_version(&description)?;
    if !is_guarded {
        return Err(Refusal::new("the companion admits a caller without the worker's token", "mend its SDK"));
    }
    tracing::info!(pid = process.id(), sdk = %printable_cause(&description.sdk), "the companion has started");
    Ok((process, link, description))
}
