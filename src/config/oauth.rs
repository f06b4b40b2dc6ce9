//! OAuth, as options and as the `oauth` table of a server's settings.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthSettings {
    /// The id of a client that is registered with the authorization server
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
}
