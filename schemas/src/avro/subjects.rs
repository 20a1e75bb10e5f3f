//! The subjects that a stream's own schema belongs to, and its id in each.

use std::sync::OnceLock;

use potok_config::SubjectStrategy;
use serde_json::Value;

use super::types::plain_json;
use crate::references::{defined_name, inline_files, inline_references};
use crate::review::{Part, Standing};
use crate::{Registry, RegistryError};

/// The schema of a stream's keys or values, and what its subject is named after.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub(crate) schema: Option<&'a str>,
    /// Schemas that define the types that it names.
    pub(crate) references: &'a [String],
    pub(crate) topic: &'a str,
    pub(crate) part: Part,
    pub(crate) strategy: SubjectStrategy,
}

/// A schema and the subject that it belongs to.
pub(super) struct Subject {
    pub(super) name: String,
    pub(super) schema: String,
    /// Whether it was put together from several, so that the registry may hold it as several too.
    is_assembled: bool,
    pub(super) id: OnceLock<u32>,
}

/// Where a stream's schema is registered.
pub(super) enum Subjects {
    One(Subject),
    /// A union whose subjects are named after records. Each record is written with the schema of its own branch.
    PerBranch(Vec<Subject>),
}

impl Declared<'_> {
    /// The schema, without comments, and with its references written into it.
    pub(super) fn text(&self) -> Result<Option<String>, String> {
        let whole = |text: &str| match self.references {
            [] => Ok(plain_json(text)),
            references => {
                inline_files(&plain_json(text), &references.iter().map(|text| plain_json(text)).collect::<Vec<_>>())
            }
        };
        self.schema.map(whole).transpose()
    }

    /// `text` is a valid schema.
    pub(super) fn subjects(&self, text: String) -> Result<Subjects, String> {
        if self.strategy != SubjectStrategy::TopicName
            && let Ok(Value::Array(branches)) = serde_json::from_str(&text)
        {
            let whole = [text];
            let subject = |branch: &Value| self.subject(inline_references(&branch.to_string(), &whole)?, true);
            return branches.iter().map(subject).collect::<Result<_, _>>().map(Subjects::PerBranch);
        }
        self.subject(text, !self.references.is_empty()).map(Subjects::One)
    }

    fn subject(&self, schema: String, is_assembled: bool) -> Result<Subject, String> {
        let Declared { topic, part, strategy, .. } = self;
        let record = || {
            serde_json::from_str(&schema).ok().and_then(|json| defined_name(&json, "")).ok_or_else(|| {
                format!(
                    "the subject strategy `{strategy}` needs the {part}'s schema to be a record, or a union of records"
                )
            })
        };
        let name = match strategy {
            SubjectStrategy::TopicName => format!("{topic}-{part}"),
            SubjectStrategy::RecordName => record()?,
            SubjectStrategy::TopicRecordName => format!("{topic}-{}", record()?),
        };
        Ok(Subject { name, schema, is_assembled, id: OnceLock::new() })
    }
}

impl Subjects {
    pub(super) fn all(&self) -> &[Subject] {
        match self {
            Subjects::One(subject) => std::slice::from_ref(subject),
            Subjects::PerBranch(subjects) => subjects,
        }
    }
}

impl Subject {
    /// Finds the schema's id or gets it one, unless it has one.
    pub(super) fn register(&self, registry: &dyn Registry) -> Result<u32, RegistryError> {
        if let Some(&id) = self.id.get() {
            return Ok(id);
        }
        let found = if self.needs_search(registry) { self.find(registry)? } else { None };
        let id = match found {
            Some(id) => id,
            None if registry.may_register() => registry.register(&self.name, &self.schema)?,
            None => return Err(RegistryError::Refused(self.missing())),
        };
        Ok(*self.id.get_or_init(|| id))
    }

    pub(super) fn standing(&self, registry: &dyn Registry) -> Result<Standing, RegistryError> {
        Ok(match self.find(registry)? {
            Some(id) => Standing::Registered(id),
            None if !registry.may_register() => Standing::Missing(self.missing()),
            None => registry.objection(&self.name, &self.schema)?.map_or(Standing::Accepted, Standing::Incompatible),
        })
    }

    fn needs_search(&self, registry: &dyn Registry) -> bool {
        self.is_assembled || !registry.may_register()
    }

    /// A registry does not take a schema with references for the same one written out, so then each version is compared.
    fn find(&self, registry: &dyn Registry) -> Result<Option<u32>, RegistryError> {
        let found = registry.look_up(&self.name, &self.schema)?;
        let (None, true, Some(own)) = (found, self.needs_search(registry), normalized(&self.schema)) else {
            return Ok(found);
        };
        for version in self.versions(registry)?.into_iter().rev() {
            match registry.version(&self.name, version) {
                Ok((id, text)) if normalized(&text).as_ref() == Some(&own) => return Ok(Some(id)),
                Ok(_) | Err(RegistryError::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Oldest first.
    pub(super) fn versions(&self, registry: &dyn Registry) -> Result<Vec<u32>, RegistryError> {
        let mut versions = registry.versions(&self.name)?;
        versions.sort_unstable();
        Ok(versions)
    }

    fn missing(&self) -> String {
        format!(
            "the subject `{}` does not have this schema, and `registry.register` is false; register it there, or use \
             the schema that the subject has",
            self.name
        )
    }
}

/// Evens out white space, the order of attributes, and the spelling of names.
fn normalized(schema: &str) -> Option<Value> {
    serde_json::to_value(apache_avro::Schema::parse_str(schema).ok()?).ok()
}
