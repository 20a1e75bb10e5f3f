//! The registry's HTTP calls, and what each failure means.

use std::collections::HashSet;
use std::error::Error;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use potok_config::RegistrySpec;
use potok_schemas::{Registry, RegistryError};
use schema_registry_converter::blocking::schema_registry::{
    SrSettings, get_referenced_schema, get_schema_by_id, perform_sr_call,
};
use schema_registry_converter::error::SRCError;
use schema_registry_converter::schema_registry_common::{SchemaType, SrCall};
use url::Url;

use crate::references;

const TIMEOUT: Duration = Duration::from_secs(3);

/// A schema registry reached over HTTP. Calls block, so make them from plain threads, not from async tasks.
pub struct HttpRegistry {
    settings: SrSettings,
    /// The URL without its user and password.
    address: String,
}

impl HttpRegistry {
    /// Checks the URL, which may have a path and `user:password@`. Makes no network call.
    pub fn new(spec: &RegistrySpec) -> Result<HttpRegistry, String> {
        // A URL that does not parse is not repeated: there is no telling which part of it is the password.
        let invalid = |cause: &dyn std::fmt::Display| {
            format!("the schema registry's URL is not valid ({cause}); it looks like http://localhost:8081")
        };
        let mut url = Url::parse(spec.url.expose()).map_err(|error| invalid(&error))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid(&"it must start with http:// or https://"));
        }
        if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
            return Err(invalid(&"percent-encode any `/`, `?` or `#` in a password, and give no query"));
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (decode(url.username()), url.password().map(decode));
        url.set_username("").and(url.set_password(None)).map_err(|()| invalid(&"it has no host"))?;
        let address = url.as_str().trim_end_matches('/').to_owned();

        let mut builder = SrSettings::new_builder(address.clone());
        if !user.is_empty() || password.is_some() {
            builder.set_basic_authorization(&user, password.as_deref());
        }
        let settings = builder.set_timeout(TIMEOUT).build();
        let settings =
            settings.map_err(|error| format!("cannot make a client for {address}: {}", root_cause(&error)))?;
        Ok(HttpRegistry { settings, address })
    }

    fn classify(&self, error: SRCError) -> RegistryError {
        let (address, cause) = (&self.address, root_cause(&error));
        // The client library gives the HTTP status only as part of its message.
        let Some((_, status)) = error.error.split_once("failed with status ") else {
            return RegistryError::Unavailable(format!("the schema registry at {address} is unavailable: {cause}"));
        };
        let mut message = format!("the schema registry at {address} answered {status}");
        if !cause.contains("couldn't parse schema registry error json") {
            message = format!("{message}: {cause}");
        }
        match status.get(..3) {
            Some("404") => RegistryError::NotFound(message),
            Some("409" | "422") => RegistryError::Refused(message),
            _ => RegistryError::Unavailable(message),
        }
    }
}

impl Registry for HttpRegistry {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        let root = get_schema_by_id(id, &self.settings).map_err(|error| self.classify(error))?;
        let refused = |cause| RegistryError::Refused(format!("schema {id} at {} {cause}", self.address));
        if root.schema_type != SchemaType::Avro {
            return Err(refused(format!("is {:?}, not Avro", root.schema_type)));
        }
        if root.references.is_empty() {
            return Ok(root.schema);
        }
        let (mut pending, mut seen, mut referenced) = (root.references, HashSet::new(), Vec::new());
        while let Some(reference) = pending.pop() {
            if seen.insert((reference.subject.clone(), reference.version)) {
                let schema = get_referenced_schema(&self.settings, &reference).map_err(|error| self.classify(error))?;
                pending.extend(schema.references);
                referenced.push(schema.schema);
            }
        }
        references::inline(&root.schema, &referenced).map_err(|error| refused(format!("is not JSON: {error}")))
    }

    fn register(&self, subject: &str, schema: &str) -> Result<u32, RegistryError> {
        let body = serde_json::json!({ "schema": schema }).to_string();
        let answer = perform_sr_call(&self.settings, SrCall::PostNew(subject, &body));
        let no_id = || RegistryError::Unavailable(format!("the schema registry at {} gave no id", self.address));
        answer.map_err(|error| self.classify(error))?.id.ok_or_else(no_id)
    }
}

/// The outer errors only say that a request failed; the innermost says why.
fn root_cause(error: &SRCError) -> String {
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| error.error.clone(), ToString::to_string)
}
