//! The `registry` section.

use std::path::Path;

use super::connection;
use super::section::Section;
use crate::error::Checked;
use crate::yaml::Entry;
use crate::{RegistryLogin, RegistrySpec, Secret};

const PEM_START: &str = "-----BEGIN ";

/// `url` is the override. A section without a URL is checked, and describes no registry until it is given one.
pub(super) fn registry(entry: Option<&Entry>, url: Option<Secret>, directory: &Path) -> Checked<Option<RegistrySpec>> {
    let Some(entry) = entry else { return Ok(url.map(|url| RegistrySpec::at(url.expose()))) };
    let section = Section::of::<RegistrySpec>(entry)?;
    let own_url = section.optional("url", |entry| {
        let url = connection::url(entry.secret(directory)?.expose());
        url.map_err(|mend| entry.problem("is not an http or https URL", mend))
    })?;
    let url = url.or(own_url);
    let is_plain = url.as_ref().and_then(|url| url.expose().get(..5)).is_some_and(|s| s.eq_ignore_ascii_case("http:"));
    if let Some(entry) = section.first_of(&["ca", "certificate"]).filter(|_| is_plain) {
        return Err(entry.misplaced("is for TLS, which the registry's URL does not use", "begin the URL with https://"));
    }
    let login = login(&section, directory)?;
    let ca = section.optional("ca", |entry| pem(entry, "CERTIFICATE", directory))?;
    let identity =
        section.first_of(&["certificate", "private_key"]).map(|_| identity(&section, directory)).transpose()?;
    let register = section.optional("register", Entry::boolean)?.unwrap_or(true);
    Ok(url.map(|url| RegistrySpec { url, login, ca, identity, register }))
}

fn login(section: &Section<'_>, directory: &Path) -> Checked<Option<RegistryLogin>> {
    let secret = |key| Ok(section.required(key, "${VARIABLE}")?.secret(directory)?.value);
    match (section.first_of(&["user", "password"]), section.get("token")) {
        (None, None) => Ok(None),
        (Some(_), None) => Ok(Some(RegistryLogin::Basic { user: secret("user")?, password: secret("password")? })),
        (Some(basic), Some(_)) => Err(basic.misplaced("does not go with `token`", "keep one way to log in")),
        (None, Some(entry)) => {
            let token = secret("token")?.expose().trim().to_owned();
            if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(entry.problem("is not one word of ASCII", "give the token alone, without `Bearer`"));
            }
            Ok(Some(RegistryLogin::Token(token.into())))
        }
    }
}

fn identity(section: &Section<'_>, directory: &Path) -> Checked<(Secret, Secret)> {
    let certificate = pem(section.required("certificate", "PATH")?, "CERTIFICATE", directory)?;
    Ok((certificate, pem(section.required("private_key", "PATH")?, "PRIVATE KEY", directory)?))
}

/// The blocks with this label, from PEM that is given in place, as a path, or as `{ file: PATH }`.
fn pem(entry: &Entry, label: &str, directory: &Path) -> Checked<Secret> {
    let text = match entry.secret(directory)?.expose() {
        text if entry.node.is_map() || text.contains(PEM_START) => text.to_owned(),
        // The path is not quoted, in case it is a key that has lost its first line.
        _ => entry.file(directory, &format!("the file of `{}`", entry.key))?,
    };
    let (begin, end) = (format!("{PEM_START}{label}-----"), format!("-----END {label}-----"));
    let block = |rest: &str| {
        let lines: Vec<_> = rest.split_once(&end)?.0.split_whitespace().collect();
        Some(format!("{begin}\n{}\n{end}\n", lines.join("\n")))
    };
    match text.split(&begin).skip(1).map(block).collect::<Option<String>>() {
        Some(blocks) if !blocks.is_empty() => Ok(blocks.into()),
        _ => Err(entry.problem(
            &format!("has no whole `{begin}` block"),
            match label {
                "CERTIFICATE" => "give it in PEM; `openssl x509 -inform der` converts one",
                _ => "give it in unencrypted PKCS #8; `openssl pkcs8 -topk8 -nocrypt` converts one",
            },
        )),
    }
}
