//! Certificates, as options and as settings.

use std::{
    error::Error,
    fmt::Display,
    path::{Path, PathBuf},
};

use reqwest::{Certificate, Client, ClientBuilder, Identity};
use serde::Deserialize;

use super::{ConfigError, Target};
use crate::{files, text::visible, wire::Tls};

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default)]
pub struct TlsSettings {
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    pub ca_cert: Option<PathBuf>,
    /// Show this PEM certificate to the server
    #[arg(long, value_name = "FILE")]
    pub client_cert: Option<PathBuf>,
    /// The private key of --client-cert, if it is in a file of its own
    #[arg(long, value_name = "FILE")]
    pub client_key: Option<PathBuf>,
}

impl TlsSettings {
    /// For a host that is no target, and so is not shown the client's certificate.
    pub fn without_identity(&self) -> Result<Tls, ConfigError> {
        Ok(Tls { roots: self.ca_cert.as_deref().map(roots).transpose()?.unwrap_or_default(), identity: None })
    }

    /// Reads the files that these options name or, failing that, the target's settings.
    pub fn load(&self, target: &Target) -> Result<Tls, ConfigError> {
        let pick = |key, option: &Option<PathBuf>, setting: &Option<PathBuf>| match (option, setting) {
            (None, Some(path)) => Ok(Some(target.path_of(target.expand(&[key], &path.to_string_lossy())?))),
            _ => Ok::<_, ConfigError>(option.clone()),
        };
        let settings = &target.settings.tls;
        // The configured key belongs to the configured certificate.
        let configured_key = settings.client_key.clone().filter(|_| self.client_cert.is_none());
        let key = pick("client_key", &self.client_key, &configured_key)?;
        let identity = match pick("client_cert", &self.client_cert, &settings.client_cert)? {
            Some(certificate) => Some(identity(&certificate, key.as_deref().unwrap_or(&certificate))?),
            None if key.is_some() => {
                return Err(ConfigError("a client key needs its certificate: give --client-cert FILE".into()));
            }
            None => None,
        };
        let roots = pick("ca_cert", &self.ca_cert, &settings.ca_cert)?.as_deref().map(roots).transpose()?;
        Ok(Tls { roots: roots.unwrap_or_default(), identity })
    }
}

fn error_in(path: &Path, why: impl Display) -> ConfigError {
    ConfigError(visible(&format!("{}: {why}", path.display())))
}

/// The PEM sections of a file whose label ends in `label`, without the spaces that editors and pasting leave.
fn sections(path: &Path, label: &str) -> Result<String, ConfigError> {
    let text = files::read_text(path).map_err(|why| match why.kind() {
        std::io::ErrorKind::Other => error_in(path, format!("{why}. It has to be PEM, not DER or PKCS #12")),
        _ => error_in(path, why),
    })?;
    let (mut found, mut is_inside) = (String::new(), false);
    for line in text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()) {
        is_inside |= line.starts_with("-----BEGIN ") && line.trim_end_matches('-').ends_with(label);
        if is_inside {
            found.extend([line, "\n"]);
        }
        is_inside &= !line.starts_with("-----END ");
    }
    if found.is_empty() {
        return Err(error_in(path, format!("it has no PEM section that begins with -----BEGIN {label}-----")));
    }
    Ok(found)
}

/// The library looks inside certificates and keys only when it builds a client.
fn try_out(builder: ClientBuilder) -> reqwest::Result<()> {
    builder.tls_certs_only([]).no_proxy().build().map(drop)
}

fn roots(path: &Path) -> Result<Vec<Certificate>, ConfigError> {
    Certificate::from_pem_bundle(sections(path, "CERTIFICATE")?.as_bytes())
        .and_then(|roots| try_out(Client::builder().tls_certs_merge(roots.clone())).map(|()| roots))
        .map_err(|_| error_in(path, "a certificate in it is damaged"))
}

fn identity(certificate: &Path, key: &Path) -> Result<Identity, ConfigError> {
    let (chain, secret) = (sections(certificate, "CERTIFICATE")?, sections(key, "PRIVATE KEY"));
    let secret = secret.map_err(|why| match key == certificate {
        true => ConfigError(format!("{why}\n  Give the key with --client-key FILE.")),
        false => why,
    })?;
    if secret.contains("ENCRYPTED PRIVATE KEY") || secret.contains("Proc-Type:") {
        return Err(error_in(key, "the key is encrypted; `openssl pkey -in FILE` gives it without its passphrase"));
    }
    Identity::from_pem((chain + &secret).as_bytes())
        .and_then(|identity| try_out(Client::builder().identity(identity.clone())).map(|()| identity))
        .map_err(|why| match why.source().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InconsistentKeys(_)) => {
                error_in(key, format!("this is not the key of the certificate in {}", certificate.display()))
            }
            Some(rustls::Error::InvalidCertificate(why)) => {
                error_in(certificate, format!("the certificate cannot be used ({why})"))
            }
            _ => error_in(key, "the key or its certificate is damaged, or is not RSA, ECDSA or Ed25519"),
        })
}
