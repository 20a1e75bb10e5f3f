//! Whom to trust at the collector, and the certificate to show it.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use opentelemetry_otlp::tonic_types::transport::{self, ClientTlsConfig};
use reqwest::blocking::Client;
use reqwest::{Certificate, Identity};

use super::Signal;
use crate::variables::Variables;

const MOST_BYTES: u64 = 4 << 20;

/// The texts of PEM files.
pub(crate) struct Tls {
    /// In place of the system's.
    authorities: Option<String>,
    /// A certificate and its key.
    identity: Option<(String, String)>,
}

impl Tls {
    pub(super) fn read(signal: Signal, variables: &Variables) -> Result<Self, String> {
        let file = |setting, label| {
            let variable = signal.variable(setting, variables);
            let read = |path| read_pem(path, label).map_err(|cause| format!("{variable}: the file {path:?} {cause}"));
            variables.get(&variable).map(read).transpose()
        };
        let identity = match (file("CLIENT_CERTIFICATE", "CERTIFICATE")?, file("CLIENT_KEY", "PRIVATE KEY")?) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => {
                return Err(
                    "set both OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY".to_owned()
                );
            }
        };
        Ok(Self { authorities: file("CERTIFICATE", "CERTIFICATE")?, identity })
    }

    pub(crate) fn for_grpc(&self) -> ClientTlsConfig {
        let trusting = match &self.authorities {
            Some(pem) => ClientTlsConfig::new().ca_certificate(transport::Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        self.identity.iter().fold(trusting, |tls, (own, key)| tls.identity(transport::Identity::from_pem(own, key)))
    }

    pub(crate) fn http_client(&self, timeout: Duration) -> Result<Client, String> {
        let build = || {
            let mut client = Client::builder().timeout(timeout);
            if let Some(pem) = &self.authorities {
                client = client.tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes())?);
            }
            if let Some((own, key)) = &self.identity {
                client = client.identity(Identity::from_pkcs8_pem(own.as_bytes(), key.as_bytes())?);
            }
            client.build()
        };
        build().map_err(|error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            format!("the certificates in OTEL_EXPORTER_OTLP_* cannot be used: {cause}; check that the files are whole")
        })
    }
}

/// The file from its first block with this label on, with plain line ends and no blank lines.
fn read_pem(path: &str, label: &str) -> Result<String, String> {
    let (mut bytes, begin) = (Vec::new(), format!("-----BEGIN {label}-----"));
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot be read: {error}"))? as u64 > MOST_BYTES {
        return Err("is larger than 4 MiB".to_owned());
    }
    let text = String::from_utf8_lossy(&bytes);
    let form = if label == "PRIVATE KEY" { "an unencrypted PKCS #8 key in PEM" } else { "PEM" };
    let start = text.find(&begin).ok_or_else(|| format!("has no line `{begin}`; save it as {form}, in UTF-8"))?;
    let lines = text[start..].split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.flat_map(|line| [line, "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_people_save_it_gives_the_clean_text_or_the_cause() {
        let (file, clean) = (tempfile::NamedTempFile::new().unwrap(), "-----BEGIN X-----\nAAAA\n-----END X-----\n");
        let read = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            read_pem(file.path().to_str().unwrap(), "X")
        };
        let saved = [format!("\u{feff}{clean}"), clean.replace('\n', " \r\n\r\n"), clean.replace('\n', "\r")];
        for text in saved.iter().map(String::as_str).chain([clean.trim()]) {
            assert_eq!(read(text.as_bytes()).as_deref(), Ok(clean));
        }
        let wide: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(read(&wide).unwrap_err().contains("in UTF-8"));
        assert!(read(&vec![b' '; 5 << 20]).unwrap_err().contains("larger than"));
    }
}
