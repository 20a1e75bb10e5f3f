//! The program's parts, and which of them the user has replaced.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use potok_config::{Spec, StreamSpec};
use potok_core::Shared;
use potok_core::log::Log;
use potok_core::plan::{Plan, TASKS};
use potok_core::store::Stores;
use potok_kafka::KafkaLog;
use potok_registry::HttpRegistry;
use potok_schemas::{Codec, MemoryRegistry, Registry};
use potok_server::Operator;

use crate::cli::{self, Exit};

/// The command line, with parts of your own. [`main`](crate::main) is `App::new().main()`.
#[derive(Default)]
#[must_use]
pub struct App {
    pub(crate) services: BTreeMap<String, Shared>,
    pub(crate) stores: Option<Arc<dyn Stores>>,
    log: Option<Arc<dyn Log>>,
    registry: Option<Arc<dyn Registry>>,
}

/// What a plan is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Kafka,
    Files,
    /// No record is read or written.
    Checking,
    /// Nor is anything else.
    Validating,
}

impl App {
    /// The default parts: Kafka, redb, the registry in the spec, and the services that the spec declares.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this service in place of the spec's of that name.
    pub fn service<S: ?Sized + Send + Sync + 'static>(mut self, name: &str, service: Arc<S>) -> Self {
        self.services.insert(name.to_owned(), Shared::new(service));
        self
    }

    /// Uses this log in place of Kafka.
    pub fn log(self, log: Arc<dyn Log>) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Uses these stores in place of redb files.
    pub fn stores(self, stores: Arc<dyn Stores>) -> Self {
        Self { stores: Some(stores), ..self }
    }

    /// Uses this schema registry in place of the spec's.
    pub fn registry(self, registry: Arc<dyn Registry>) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Runs the command that the program's arguments name.
    pub fn main(self) -> ExitCode {
        let status = self.run(std::env::args_os());
        potok_companion::stop_all();
        status
    }

    /// Runs the command that these arguments name. The first is the program's name.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
        cli::main(self, arguments)
    }

    pub(crate) fn plan(&self, spec: Spec, purpose: Purpose) -> Result<Arc<Plan>, Exit> {
        potok_kafka::check_properties(&spec)?;
        #[cfg(feature = "mimalloc")]
        potok_kafka::tune_allocator(spec.memory);
        let avro = spec.streams.values().find_map(StreamSpec::avro);
        let registry = match avro.filter(|_| purpose == Purpose::Kafka) {
            Some(avro) => self.registry_of(&spec)?.ok_or_else(|| {
                spec.error(avro.place, "Avro needs a schema registry", "set `registry: { url: ... }` or POTOK_REGISTRY")
            })?,
            None => self.registry.clone().unwrap_or_else(|| Arc::new(MemoryRegistry::default())),
        };
        let codec = if purpose == Purpose::Files { Codec::for_files } else { Codec::of };
        let codec = |stream: &StreamSpec| codec(stream, &registry);
        let guests = match purpose {
            Purpose::Validating => potok_companion::functions_to_check(&spec)?,
            _ => potok_companion::functions(&spec)?,
        };
        Ok(Arc::new(Plan::with_guests(spec, &codec, &self.services, &guests)?))
    }

    /// The program's registry, or the spec's.
    pub(crate) fn registry_of(&self, spec: &Spec) -> Result<Option<Arc<dyn Registry>>, Exit> {
        match (&self.registry, &spec.registry) {
            (None, Some(settings)) => Ok(Some(Arc::new(HttpRegistry::new(settings).map_err(Exit::Usage)?))),
            (own, _) => Ok(own.clone()),
        }
    }

    /// The operator of a spec's pipeline, which has asked nothing yet.
    pub(crate) fn operator(&self, spec: Spec, purpose: Purpose) -> Result<Operator, Exit> {
        let plan = self.plan(spec, purpose)?;
        Ok(Operator::new(plan.clone(), self.connect(&plan)?))
    }

    pub(crate) fn connect(&self, plan: &Plan) -> Result<Arc<dyn Log>, Exit> {
        match &self.log {
            Some(log) => Ok(log.clone()),
            None => Ok(Arc::new(
                KafkaLog::new(&plan.spec, plan.topics[TASKS].name.clone())
                    .map_err(|refused| Exit::Usage(refused.to_string()))?,
            )),
        }
    }
}
