//! A certificate authority that lasts for one test.

use std::fs;
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair};
use tempfile::TempDir;

use crate::unique_name;

/// An authority, and a folder for its PEM files.
pub struct Certificates {
    issuer: CertifiedIssuer<'static, KeyPair>,
    folder: TempDir,
}

impl Certificates {
    /// Makes an authority that nobody trusts yet.
    pub fn generate() -> Self {
        let mut parameters = named(&unique_name(), &[]);
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
        let certificates = Self { issuer, folder: TempDir::new().unwrap() };
        fs::write(certificates.authority(), certificates.issuer.pem()).unwrap();
        certificates
    }

    /// The file with the authority's certificate.
    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("authority.pem")
    }

    /// Issues a certificate for the host `name` and for 127.0.0.1. Gives the files with its key and with the certificate.
    pub fn issue(&self, name: &str) -> (PathBuf, PathBuf) {
        let key = KeyPair::generate().unwrap();
        let certificate = named(name, &["127.0.0.1", name].map(str::to_owned)).signed_by(&key, &self.issuer).unwrap();
        let stem = self.folder.path().join(unique_name());
        let files = (stem.with_extension("key"), stem.with_extension("pem"));
        fs::write(&files.0, key.serialize_pem()).unwrap();
        fs::write(&files.1, certificate.pem()).unwrap();
        files
    }
}

fn named(name: &str, hosts: &[String]) -> CertificateParams {
    let mut parameters = CertificateParams::new(hosts).unwrap();
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters
}
