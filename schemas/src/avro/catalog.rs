//! What the clones of one Avro codec share: their schema, and all that the registry has told them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::subjects::{Declared, Subject, Subjects};
use super::{Plan, Types};
use crate::framing::SchemaId;
use crate::review::Part;
use crate::{CodecError, Registry, RegistryError};

/// How long a registry's failure answers for it, so that it is not asked again for each record.
const FAILURE_LIFE: Duration = Duration::from_secs(1);

pub(super) struct Catalog {
    pub(super) registry: Arc<dyn Registry>,
    pub(super) part: Part,
    own: Option<(Types, Subjects)>,
    failed_registration: Mutex<Option<Failure>>,
    /// By the writer's id. An error here is final.
    plans: Mutex<HashMap<SchemaId, Result<Arc<Plan>, CodecError>>>,
    /// Held during a look-up, so that tasks that meet a new id together make one call. Known ids do not wait for it.
    failed_look_ups: Mutex<HashMap<SchemaId, Failure>>,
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
    pub(super) fn new(declared: Declared<'_>, registry: Arc<dyn Registry>) -> Result<Catalog, String> {
        let own = |text: String| Ok::<_, String>((Types::parse(&text)?, declared.subjects(text)?));
        Ok(Catalog {
            registry,
            part: declared.part,
            own: declared.text()?.map(own).transpose()?,
            failed_registration: Mutex::default(),
            plans: Mutex::default(),
            failed_look_ups: Mutex::default(),
        })
    }

    #[inline]
    pub(super) fn own(&self) -> Option<&(Types, Subjects)> {
        self.own.as_ref()
    }

    #[inline]
    pub(super) fn types(&self) -> Option<&Types> {
        self.own().map(|(types, _)| types)
    }

    pub(super) fn register(&self) -> Result<(), RegistryError> {
        let mut subjects = self.own.iter().flat_map(|(_, subjects)| subjects.all());
        subjects.try_for_each(|subject| subject.register(&*self.registry).map(drop))
    }

    /// The id to write in records.
    #[inline]
    pub(super) fn id_in(&self, subject: &Subject) -> Result<u32, CodecError> {
        subject.id.get().map_or_else(|| self.register_late(subject), |&id| Ok(id))
    }

    /// Even a refusal is a `Retry`: it is no fault of the record at hand, which must not become a dead letter.
    #[cold]
    fn register_late(&self, subject: &Subject) -> Result<u32, CodecError> {
        let mut failure = self.failed_registration.lock();
        if let Some(failure) = failure.as_ref().filter(|failure| failure.is_fresh()) {
            return Err(failure.error.clone());
        }
        subject.register(&*self.registry).map_err(|error| {
            failure.insert(Failure::new(format!("cannot register `{}`: {error}", subject.name))).error.clone()
        })
    }

    /// How to read records written with schema `id`.
    pub(super) fn plan(&self, id: SchemaId) -> Result<Arc<Plan>, CodecError> {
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
        let text = match id {
            SchemaId::Number(number) => self.registry.schema(number),
            SchemaId::Guid(_) => self.registry.schema_by_guid(&id.to_string()),
        };
        let writer = match text {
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
