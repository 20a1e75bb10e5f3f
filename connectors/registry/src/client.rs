//! The registry's HTTP calls.

use std::collections::HashSet;

use potok_config::RegistrySpec;
use potok_schemas::{Registry, RegistryError, inline_references};
use schema_registry_converter::blocking::schema_registry::{get_all_versions, perform_sr_call};
use schema_registry_converter::schema_registry_common::{RawRegisteredSchema, SrCall};
use serde_json::{Value, json};

use crate::connection::Connection;

/// The most schemas that one may refer to, directly or not.
const MOST_REFERENCES: usize = 1_000;

/// A schema registry reached over HTTP. Calls block, so make them from plain threads, not from async tasks.
pub struct HttpRegistry {
    connection: Connection,
    may_register: bool,
}

impl HttpRegistry {
    /// Checks the URL, which may have a path and `user:password@`, and the certificates. Makes no network call.
    pub fn new(spec: &RegistrySpec) -> Result<HttpRegistry, String> {
        Ok(HttpRegistry { connection: Connection::new(spec)?, may_register: spec.register })
    }

    fn call(&self, call: SrCall<'_>) -> Result<RawRegisteredSchema, RegistryError> {
        perform_sr_call(&self.connection.settings, call).map_err(|error| self.connection.classify(error))
    }

    fn needed<T>(&self, found: Option<T>, what: &str) -> Result<T, RegistryError> {
        let address = &self.connection.address;
        found.ok_or_else(|| RegistryError::Unavailable(format!("the schema registry at {address} gave no {what}")))
    }

    /// The schema, with those that it refers to written into it.
    fn whole(&self, root: RawRegisteredSchema) -> Result<String, RegistryError> {
        let refused = |cause: String| RegistryError::Refused(self.connection.quote(&cause));
        if let Some(kind) = root.schema_type.filter(|kind| kind != "AVRO") {
            return Err(refused(format!("it is {kind}, not Avro")));
        }
        let (text, mut pending) = (self.needed(root.schema, "schema")?, root.references.unwrap_or_default());
        let (mut seen, mut referenced) = (HashSet::new(), Vec::new());
        // Depth first and in order, as the writer went: of two versions of one type, it took the first that it met.
        pending.reverse();
        while let Some(reference) = pending.pop() {
            if !seen.insert(reference.name) {
                continue;
            } else if seen.len() > MOST_REFERENCES {
                return Err(refused(format!("it refers to more than {MOST_REFERENCES} schemas")));
            }
            let schema = self.call(SrCall::GetBySubjectAndVersion(&reference.subject, reference.version))?;
            pending.extend(schema.references.into_iter().flatten().rev());
            referenced.push(self.needed(schema.schema, "schema")?);
        }
        if referenced.is_empty() { Ok(text) } else { inline_references(&text, &referenced).map_err(refused) }
    }

    /// The client library asks only in the newer way, and drops the registry's reasons.
    fn compatibility(&self, subject: &str, which: &str, schema: &str) -> Result<(u16, Value), RegistryError> {
        let request = self.connection.post(&format!("compatibility/subjects/{subject}/{which}?verbose=true"));
        let answer = request.body(body(schema)).send().map_err(|error| self.connection.unavailable(&error))?;
        Ok((answer.status().as_u16(), answer.json().unwrap_or_default()))
    }
}

fn body(schema: &str) -> String {
    json!({ "schema": schema }).to_string()
}

fn unless_absent<T>(answer: Result<T, RegistryError>) -> Result<Option<T>, RegistryError> {
    if let Err(RegistryError::NotFound(_)) = answer { Ok(None) } else { answer.map(Some) }
}

impl Registry for HttpRegistry {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        self.whole(self.call(SrCall::GetById(id))?)
    }

    fn schema_by_guid(&self, guid: &str) -> Result<String, RegistryError> {
        self.whole(self.call(SrCall::GetByGuid(guid))?)
    }

    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError> {
        self.needed(self.call(SrCall::PostNew(subject, &body(schema)))?.id, "id")
    }

    fn may_register(&self) -> bool {
        self.may_register
    }

    fn look_up(&self, subject: &str, schema: &str) -> Result<Option<u32>, RegistryError> {
        let found = unless_absent(self.call(SrCall::PostForVersion(subject, &body(schema))))?;
        found.map(|found| self.needed(found.id, "id")).transpose()
    }

    fn versions(&self, subject: &str) -> Result<Vec<u32>, RegistryError> {
        let versions = get_all_versions(&self.connection.settings, subject.to_owned());
        unless_absent(versions.map_err(|error| self.connection.classify(error))).map(Option::unwrap_or_default)
    }

    fn version(&self, subject: &str, version: u32) -> Result<(u32, String), RegistryError> {
        let found = self.call(SrCall::GetBySubjectAndVersion(subject, version))?;
        Ok((self.needed(found.id, "id")?, self.whole(found)?))
    }

    fn objection(&self, subject: &str, schema: &str) -> Result<Option<String>, RegistryError> {
        let (status, answer) = match self.compatibility(subject, "versions", schema)? {
            // An older registry can compare with only one version.
            (404 | 405, _) => self.compatibility(subject, "versions/latest", schema)?,
            answered => answered,
        };
        if status != 200 {
            return match self.connection.answered(status, answer["message"].as_str().unwrap_or_default()) {
                RegistryError::NotFound(_) => Ok(None),
                RegistryError::Refused(cause) => Ok(Some(cause)),
                unavailable => Err(unavailable),
            };
        }
        let reasons: Vec<_> = answer["messages"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        Ok((!self.needed(answer["is_compatible"].as_bool(), "verdict")?).then(|| match &reasons[..] {
            [] => "it breaks the subject's compatibility rule".to_owned(),
            reasons => self.connection.quote(&reasons.join("; ")),
        }))
    }
}
