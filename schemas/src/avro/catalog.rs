//! What the clones of one Avro codec share: their schema, and all that the registry has told them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Plan, Types};
use crate::{CodecError, Registry, RegistryError};

/// How long a registry's failure answers for it, so that it is not asked again for each record.
const FAILURE_LIFE: Duration = Duration::from_secs(1);

pub(super) struct Catalog {
    registry: Arc<dyn Registry>,
    subject: String,
    schema: Option<(String, Types)>,
    own_id: OnceLock<u32>,
    failed_registration: Mutex<Option<Failure>>,
    /// By the writer's id. An error here is final.
    plans: Mutex<HashMap<u32, Result<Arc<Plan>, CodecError>>>,
    /// Held during a look-up, so that tasks that meet a new id together make one call. Known ids do not wait for it.
    failed_look_ups: Mutex<HashMap<u32, Failure>>,
}

struct Failure {
    at: Instant,
    error: CodecError,
}

impl Failure {
    fn new(message: String) -> Failure {
        Failure { at: Instant::now(), error: CodecError::Retry(message) }
    }

    fn is_fresh(&self) -> bool {
        self.at.elapsed() < FAILURE_LIFE
    }
}

impl Catalog {
    pub(super) fn new(schema: Option<&str>, topic: &str, registry: Arc<dyn Registry>) -> Result<Catalog, String> {
        Ok(Catalog {
            registry,
            subject: format!("{topic}-value"),
            schema: schema.map(|text| Types::parse(text).map(|types| (text.to_owned(), types))).transpose()?,
            own_id: OnceLock::new(),
            failed_registration: Mutex::default(),
            plans: Mutex::default(),
            failed_look_ups: Mutex::default(),
        })
    }

    #[inline]
    pub(super) fn types(&self) -> Option<&Types> {
        self.schema.as_ref().map(|(_, types)| types)
    }

    pub(super) fn register(&self) -> Result<(), RegistryError> {
        if let (Some((text, _)), None) = (&self.schema, self.own_id.get()) {
            let id = self.registry.register(&self.subject, text)?;
            self.own_id.get_or_init(|| id);
        }
        Ok(())
    }

    /// The id to write in records.
    #[inline]
    pub(super) fn own_id(&self) -> Result<u32, CodecError> {
        self.own_id.get().map_or_else(|| self.register_late(), |&id| Ok(id))
    }

    /// Even a refusal is a `Retry`: it is no fault of the record at hand, which must not become a dead letter.
    #[cold]
    fn register_late(&self) -> Result<u32, CodecError> {
        let mut failure = self.failed_registration.lock();
        if !failure.as_ref().is_some_and(Failure::is_fresh) {
            let describe = |error| Failure::new(format!("cannot register `{}`: {error}", self.subject));
            *failure = self.register().err().map(describe);
        }
        match (self.own_id.get(), &*failure) {
            (Some(&id), _) => Ok(id),
            (None, Some(failure)) => Err(failure.error.clone()),
            (None, None) => Err(CodecError::bad("there is no Avro schema to register")),
        }
    }

    /// How to read records written with schema `id`.
    pub(super) fn plan(&self, id: u32) -> Result<Arc<Plan>, CodecError> {
        let known = || self.plans.lock().get(&id).cloned();
        if let Some(plan) = known() {
            return plan;
        }
        let mut failures = self.failed_look_ups.lock();
        if let Some(plan) = known() {
            return plan;
        }
        if let Some(failure) = failures.get(&id).filter(|failure| failure.is_fresh()) {
            return Err(failure.error.clone());
        }
        failures.retain(|_, failure| failure.is_fresh());
        let writer = match self.registry.schema(id) {
            Ok(text) => Types::parse_writer(&text),
            Err(RegistryError::Refused(cause)) => Err(cause),
            Err(error) => {
                let failure = Failure::new(format!("cannot fetch schema {id}: {error}"));
                return Err(failures.entry(id).or_insert(failure).error.clone());
            }
        };
        let plan = writer
            .map(|writer| Arc::new(Plan::new(&writer, self.types().unwrap_or(&writer))))
            .map_err(|cause| CodecError::Bad(format!("the record's schema, {id}, cannot be used: {cause}")));
        self.plans.lock().insert(id, plan.clone());
        plan
    }
}
