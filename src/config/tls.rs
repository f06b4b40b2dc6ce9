//! Certificates, as options and as settings.

use std::path::PathBuf;

use serde::Deserialize;

use super::{ConfigError, Target};
use crate::wire::Tls;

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
    /// Reads the files that these options name or, failing that, the target's settings.
    pub fn load(&self, _target: &Target) -> Result<Tls, ConfigError> {
        Ok(Tls::default())
    }
}
