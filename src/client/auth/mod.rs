//! OAuth: logging in, and keeping tokens fresh.

use std::sync::Arc;

use crate::{
    config::{ConfigError, Target, oauth::OAuthSettings},
    wire::{Bearer, Tls},
};

/// Where requests to `target` get their token. `options` outrank the target's settings.
pub fn bearer(_target: &Target, _options: &OAuthSettings, _tls: &Tls) -> Result<Option<Arc<dyn Bearer>>, ConfigError> {
    Ok(None)
}
