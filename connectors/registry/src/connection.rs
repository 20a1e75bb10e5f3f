//! The registry's address, whom to trust there, and how to log in.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use potok_config::{RegistryLogin, RegistrySpec};
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::{Certificate, Identity};
use schema_registry_converter::blocking::schema_registry::SrSettings;
use url::Url;

use crate::failure::root_cause;

const TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Connection {
    pub(crate) settings: SrSettings,
    /// The URL without its user and password.
    pub(crate) address: String,
    pub(crate) login: Option<RegistryLogin>,
    /// For the call that the client library cannot make.
    http: Client,
}

impl Connection {
    pub(crate) fn new(spec: &RegistrySpec) -> Result<Connection, String> {
        let (address, in_url) = split(spec.url.expose())?;
        let login = spec.login.clone().or(in_url);
        let mut builder = SrSettings::new_builder(address.clone());
        match &login {
            Some(RegistryLogin::Basic { user, password }) => {
                builder.set_basic_authorization(user.expose(), Some(password.expose()))
            }
            Some(RegistryLogin::Token(token)) => builder.set_token_authorization(token.expose()),
            None => &mut builder,
        };
        let failed = |cause| format!("cannot make a client for {address}: {cause}");
        let settings =
            builder.set_timeout(TIMEOUT).build_with(tls(spec)?).map_err(|error| failed(root_cause(&error)))?;
        let http = tls(spec)?.timeout(TIMEOUT).build().map_err(|error| failed(root_cause(&error)))?;
        Ok(Connection { settings, address, login, http })
    }

    pub(crate) fn post(&self, path: &str) -> RequestBuilder {
        let request = self.http.post(format!("{}/{path}", self.address));
        let request = request.header("content-type", "application/vnd.schemaregistry.v1+json");
        match &self.login {
            Some(RegistryLogin::Basic { user, password }) => request.basic_auth(user.expose(), Some(password.expose())),
            Some(RegistryLogin::Token(token)) => request.bearer_auth(token.expose()),
            None => request,
        }
    }
}

/// Takes the user and password out of a URL.
fn split(url: &str) -> Result<(String, Option<RegistryLogin>), String> {
    // A URL that does not parse is not repeated: there is no telling which part of it is the password.
    let invalid = |cause: &dyn std::fmt::Display| {
        format!("the schema registry's URL is not valid ({cause}); it looks like http://localhost:8081")
    };
    let mut url = Url::parse(url).map_err(|error| invalid(&error))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(&"it must start with http:// or https://"));
    }
    if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
        return Err(invalid(&"percent-encode any `/`, `?` or `#` in a password, and give no query"));
    }
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned().into();
    let login = (!url.username().is_empty() || url.password().is_some()).then(|| RegistryLogin::Basic {
        user: decode(url.username()),
        password: decode(url.password().unwrap_or_default()),
    });
    url.set_username("").and(url.set_password(None)).map_err(|()| invalid(&"it has no host"))?;
    Ok((url.as_str().trim_end_matches('/').to_owned(), login))
}

fn tls(spec: &RegistrySpec) -> Result<ClientBuilder, String> {
    let mut client = Client::builder();
    if let Some(ca) = &spec.ca {
        let authorities = Certificate::from_pem_bundle(ca.expose().as_bytes());
        client = client.tls_certs_only(authorities.map_err(|error| unusable("`registry.ca`", &error))?);
    }
    if let Some((certificate, key)) = &spec.identity {
        let identity = Identity::from_pkcs8_pem(certificate.expose().as_bytes(), key.expose().as_bytes());
        client = client.identity(identity.map_err(|error| unusable("`registry.certificate` or its key", &error))?);
    }
    Ok(client)
}

fn unusable(what: &str, error: &reqwest::Error) -> String {
    format!("{what} cannot be used: {}; check that the file is whole", root_cause(error))
}
