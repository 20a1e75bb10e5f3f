//! What functions share in one process: tokio, their services and their metrics.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use potok_core::plan::Plan;
use potok_core::system::{Instant, Mutex};
use potok_core::{Error, Host, Measurement, Provision, Result, Shared};

use crate::status::Board;

/// The counters that are worth a warning.
const WARNINGS: [(&str, &str); 2] = [
    (potok_core::LATE_MESSAGES, "messages came after the watermark had passed them"),
    (potok_core::DEAD_LETTER_COUNT, "bad inputs went to the dead letters; see `dead-letters list`"),
];
/// The least time between two warnings of one kind.
const WARN_EVERY: Duration = Duration::from_secs(30);

/// The engine's [`Host`].
pub struct Services {
    providers: BTreeMap<String, Arc<dyn Provision>>,
    given: BTreeMap<String, Shared>,
    /// In the order in which they were built.
    built: Mutex<Vec<(String, Shared)>>,
    pub(crate) board: Arc<Board>,
    warned: Mutex<BTreeMap<&'static str, Instant>>,
    /// Started when a function first needs it.
    tokio: OnceLock<tokio::runtime::Runtime>,
}

impl Services {
    /// The plan's services, none of them built. Those that are `given` take the place of the spec's, and are not closed.
    pub fn new(plan: &Plan, given: BTreeMap<String, Shared>) -> Self {
        let providers = plan.services.clone();
        Self {
            providers,
            given,
            built: Mutex::default(),
            board: Arc::default(),
            warned: Mutex::default(),
            tokio: OnceLock::new(),
        }
    }

    /// Closes the services, the last built first.
    pub fn close(&self) {
        for (name, service) in std::mem::take(&mut *self.built.lock()).into_iter().rev() {
            self.block_on(self.providers[&name].close(service).as_mut());
        }
    }

    /// A counter's sum or a gauge's last level, over this process's committed work.
    pub fn metric(&self, owner: &str, name: &str) -> Option<Measurement> {
        self.board.measured(owner, name)
    }
}

impl Host for Services {
    fn block_on(&self, future: Pin<&mut dyn Future<Output = ()>>) {
        let start = || {
            tokio::runtime::Builder::new_multi_thread().thread_name("tokio").enable_all().build().expect("tokio starts")
        };
        self.tokio.get_or_init(start).block_on(future);
    }

    fn service(&self, name: &str) -> Result<Shared> {
        let mut built = self.built.lock();
        if let Some(service) =
            self.given.get(name).or(built.iter().find(|(each, _)| each == name).map(|(_, service)| service))
        {
            return Ok(service.clone());
        }
        let provider = self.providers.get(name).ok_or_else(|| Error::retry("it is not declared"))?;
        let service = (self as &dyn Host).wait(provider.build())?;
        built.push((name.to_owned(), service.clone()));
        Ok(service)
    }

    fn measure(&self, owner: &str, name: &str, measurement: Measurement) {
        let total = self.board.measure(owner, name, measurement);
        if let (Some((name, warning)), Measurement::Count(total)) =
            (WARNINGS.iter().find(|(each, _)| *each == name), total)
        {
            let mut warned = self.warned.lock();
            if warned.get(name).is_none_or(|warned| warned.elapsed() > WARN_EVERY) {
                tracing::warn!(input = owner, total, "{warning}");
                warned.insert(name, Instant::now());
            }
        }
    }
}
