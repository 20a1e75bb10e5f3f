//! Finding the copies, and asking them.

use std::io::Read;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use potok_core::engine::printable_cause;
use potok_runtime::Contact;
use potok_runtime::status::{Status, TaskPhase};
use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use super::Operator;
use crate::routes::{ApiError, PEER_STATUS};
use crate::{Advertise, Refusal};

const MOST_COPIES: usize = 256;
const MOST_ANSWER: u64 = 32 << 20;
const STATUS_WITHIN: Duration = Duration::from_secs(3);
/// Once every task's owner has answered, the rest get this long. Most of them have gone for good.
const GRACE: Duration = Duration::from_millis(300);

/// One copy of the pipeline.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Peer {
    /// Its name.
    pub instance: String,
    /// Where it listens.
    pub address: String,
    /// What it says of itself, if it answers. The `partitions` are left out.
    pub status: Option<Status>,
    /// Why it does not.
    pub error: Option<String>,
    /// How to ask it, unless it is this one.
    #[serde(skip)]
    pub(super) contact: Option<Contact>,
}

impl Peer {
    pub(super) fn new(contact: &Contact, answer: Result<Status, String>) -> Self {
        Self {
            instance: contact.instance.clone(),
            address: contact.address.clone(),
            error: answer.as_ref().err().cloned(),
            status: answer.ok(),
            contact: Some(contact.clone()),
        }
    }

    pub(super) fn owns(&self, task: u32) -> bool {
        let mut tasks = self.status.iter().flat_map(|status| &status.tasks);
        tasks.any(|each| each.task == task && each.phase != TaskPhase::Standby)
    }
}

/// How many tasks there are, as far as these copies know.
pub(super) fn task_count(copies: &[Peer]) -> u32 {
    copies.iter().filter_map(|copy| Some(copy.status.as_ref()?.pipeline_tasks)).max().unwrap_or(0)
}

/// The tasks that none of these copies has.
pub(super) fn unowned(copies: &[Peer]) -> impl Iterator<Item = u32> {
    let owned = copies.iter().flat_map(|copy| &copy.status).flat_map(|status| &status.tasks);
    let owned: std::collections::BTreeSet<_> =
        owned.filter(|task| task.phase != TaskPhase::Standby).map(|task| task.task).collect();
    (0..task_count(copies)).filter(move |task| !owned.contains(task))
}

/// Makes its connections, and their thread, when it is first used.
#[derive(Default)]
pub(super) struct Client(OnceLock<Result<reqwest::blocking::Client, String>>);

impl Client {
    fn get(&self) -> Result<reqwest::blocking::Client, String> {
        // A copy's key goes to that copy's address and nowhere else.
        let builder = || reqwest::blocking::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let build = || builder().tls_certs_only([]).pool_idle_timeout(Duration::from_secs(10)).build();
        self.0.get_or_init(|| build().map_err(|error| root_cause(&error))).clone()
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, copy: &Contact, path: &str, within: Duration) -> Result<T, String> {
        ask(&self.get()?, copy, path, within)
    }
}

fn ask<T: DeserializeOwned>(
    client: &reqwest::blocking::Client,
    copy: &Contact,
    path: &str,
    within: Duration,
) -> Result<T, String> {
    copy.address.parse::<Advertise>().map_err(|_| "its address is not HOST:PORT")?;
    let request = client.get(format!("http://{}{path}", copy.address)).bearer_auth(&copy.key).timeout(within);
    let response = request.send().map_err(|error| root_cause(&error))?;
    let (status, mut body) = (response.status(), Vec::new());
    response.take(MOST_ANSWER).read_to_end(&mut body).map_err(|error| root_cause(&error))?;
    match serde_json::from_slice::<ApiError>(&body) {
        _ if status.is_success() => serde_json::from_slice(&body).map_err(|_| "its answer cannot be read".to_owned()),
        Ok(refusal) => Err(printable_cause(&refusal.error)),
        Err(_) => Err(format!("it answers {status}")),
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    printable_cause(&root.to_string())
}

impl Operator {
    /// Every copy that has run lately, by name, with its status.
    pub(super) fn copies(&self) -> Result<Vec<Peer>, Refusal> {
        let read = || self.with_control(|control| Ok(control.contacts().cloned().collect::<Vec<_>>()));
        let (mut others, mut copies) = match &self.local {
            None => (read()?, Vec::new()),
            Some(local) => {
                let (status, mut others) = (local.monitor.status(), local.signals.directory.contacts());
                // A run follows the control topic only once it is under way.
                if others.is_empty() && status.kafka_up {
                    others = read().unwrap_or_default();
                }
                others.retain(|contact| contact.instance != local.contact.instance);
                (others, vec![Peer { contact: None, ..Peer::new(&local.contact, Ok(status)) }])
            }
        };
        others.sort_by_key(|contact| std::cmp::Reverse(contact.at));
        others.truncate(MOST_COPIES);

        let (answers, answered) = mpsc::channel();
        for contact in &others {
            let (client, contact, answers) = (self.peers.get(), contact.clone(), answers.clone());
            let status = move || {
                let answer = client.and_then(|client| ask(&client, &contact, PEER_STATUS, STATUS_WITHIN));
                drop(answers.send(Peer::new(&contact, answer)));
            };
            drop(thread::Builder::new().name("http-peer".to_owned()).spawn(status));
        }
        drop(answers);
        let mut deadline = Instant::now() + STATUS_WITHIN;
        loop {
            if task_count(&copies) > 0 && unowned(&copies).next().is_none() {
                deadline = deadline.min(Instant::now() + GRACE);
            }
            let Ok(copy) = answered.recv_timeout(deadline.saturating_duration_since(Instant::now())) else { break };
            copies.push(copy);
        }
        others.retain(|contact| copies.iter().all(|copy| copy.instance != contact.instance));
        copies.extend(others.iter().map(|contact| Peer::new(contact, Err("no answer in time".to_owned()))));
        copies.sort_by(|a, b| (a.instance.len(), &a.instance).cmp(&(b.instance.len(), &b.instance)));
        Ok(copies)
    }
}
