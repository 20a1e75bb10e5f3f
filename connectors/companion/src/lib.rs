//! Runs Potok functions in a process beside the worker. `docs/companion-protocol.md` states the protocol.
//!
//! [`functions`] starts a spec's companion, and returns what it describes as functions that the planner can bind. Each
//! is one Rust type, whose fields are the engine's own state, timers and outputs. For a spec with no companion nothing
//! is started, not even a thread.

mod appetite;
mod batch;
mod catalog;
mod columns;
mod declared;
mod launch;
mod link;
mod logs;
mod node;
mod process;
mod reply;
mod supervisor;

/// The messages and the service of `schemas/proto/companion.proto`.
#[allow(missing_docs, clippy::large_enum_variant)]
pub mod protocol {
    tonic::include_proto!("potok.companion.v1");

    /// The version that this worker speaks.
    pub const VERSION: u32 = 1;
}

use std::sync::Arc;

use parking_lot::Mutex;
use potok_config::{Spec, SpecError};
use potok_core::Registration;
use prost::Message;

pub use launch::launcher_is_gone;

use self::catalog::Catalog;
use self::launch::Launch;
use self::supervisor::Companion;

/// The companions that this process has started. A plan borrows its functions for ever, so plans with one command share.
static STARTED: Mutex<Vec<(Arc<Companion>, Catalog)>> = Mutex::new(Vec::new());

/// The functions of the spec's companion, which is started unless it runs.
pub fn functions(spec: &Spec) -> Result<Vec<&'static Registration>, SpecError> {
    let Some(launch) = Launch::of(spec)? else { return Ok(Vec::new()) };
    let mut started = STARTED.lock();
    if let Some((_, catalog)) = started.iter().find(|(companion, _)| companion.launch == launch) {
        return catalog.register(spec);
    }
    let companion = Companion::start(launch).map_err(|refusal| refusal.in_spec(spec))?;
    let catalog = Catalog::new(&companion.description, Some(&companion)).inspect_err(|_| companion.stop());
    let (_, catalog) = started.push_mut((companion, catalog.map_err(|refusal| refusal.in_spec(spec))?));
    catalog.register(spec)
}

/// The same for a plan that is only checked. If a launcher has described the functions, nothing is started.
pub fn functions_to_check(spec: &Spec) -> Result<Vec<&'static Registration>, SpecError> {
    let Some(path) = launch::variable(launch::DESCRIPTION) else { return functions(spec) };
    let read =
        || -> Result<_, Box<dyn std::error::Error>> { Ok(protocol::Description::decode(&*std::fs::read(&path)?)?) };
    let description = read().map_err(|cause| {
        Refusal::new(format!("cannot read the file that {} names: {cause}", launch::DESCRIPTION), "unset the variable")
    });
    let catalog = description.and_then(|description| Catalog::new(&description, None));
    catalog.map_err(|refusal| refusal.in_spec(spec))?.register(spec)
}

/// The function of this name in a companion that has been started.
pub fn find(name: &str) -> Option<&'static Registration> {
    let started = STARTED.lock();
    let mut functions = started.iter().flat_map(|(_, catalog)| &catalog.functions);
    functions.find(|declared| declared.function.name == name).map(|declared| declared.registration())
}

/// Lets each companion end in good order. Without this, they are killed when the process ends.
pub fn stop_all() {
    std::mem::take(&mut *STARTED.lock()).iter().for_each(|(companion, _)| companion.stop());
}

/// Why a companion cannot be used.
struct Refusal {
    cause: String,
    mend: &'static str,
}

impl Refusal {
    fn new(cause: impl Into<String>, mend: &'static str) -> Self {
        Self { cause: cause.into(), mend }
    }

    fn in_spec(self, spec: &Spec) -> SpecError {
        spec.error(spec.companion.place, self.cause, self.mend)
    }
}
