//! Which certificates an HTTP client trusts, and which it shows.

use reqwest::{Certificate, Identity};

#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// Trusted beside the system's roots.
    pub roots: Vec<Certificate>,
    pub identity: Option<Identity>,
}
