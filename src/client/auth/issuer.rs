//! The authorization server that a resource names: finding it, and refreshing tokens with it.

use std::{error::Error, iter::successors, sync::Arc};

use oauth2::{AccessToken, RefreshToken, basic::BasicTokenType};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
};
use url::Url;

use super::{
    Fetcher, LoginError, identifier,
    resource::Resource,
    store::{Login, Tokens},
};
use crate::{
    config::ConfigError,
    text::{clipped, excerpt, visible},
};

pub struct Issuer {
    /// Its identifier or, where it has no metadata, its token endpoint.
    pub name: String,
    pub metadata: AuthorizationMetadata,
    /// If not, its endpoints are the defaults of 2025-03-26.
    pub is_published: bool,
    pub manager: AuthorizationManager,
    pub fetcher: Arc<Fetcher>,
}

impl Fetcher {
    /// `error` in words, with the network's own if that is what failed.
    pub(super) fn explain(&self, error: AuthError) -> LoginError {
        let causes = successors(Some(&error as &dyn Error), |error| Error::source(*error));
        let text = visible(&clipped(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), 400));
        LoginError::Failed(self.last_failure().unwrap_or_else(|| match error {
            AuthError::AuthorizationServersUnavailable { authorization_servers, .. } => format!(
                "the server names {} for logins, where no OAuth metadata could be found\n  \
                 If you have a token, name its variable with --token-env VARIABLE.",
                excerpt(authorization_servers.join(", "))
            ),
            _ => text,
        }))
    }
}

impl Issuer {
    pub async fn discover(resource: &Resource, challenge: Option<&str>) -> Result<Self, LoginError> {
        let fetcher = Arc::new(Fetcher::new(&resource.url, &resource.headers, &resource.options));
        let found = async {
            let mut manager =
                AuthorizationManager::new_with_oauth_http_client(identifier(&resource.url), fetcher.clone()).await?;
            if let Some(issuer) = &resource.settings.issuer {
                manager.set_expected_issuer(issuer)?;
            }
            let found = manager.resolve_metadata_from_challenge(challenge).await?;
            manager.set_metadata(found.metadata.clone());
            Ok((manager, found))
        };
        let (manager, found) = found.await.map_err(|error| fetcher.explain(error))?;
        let name = found.metadata.issuer.clone().unwrap_or_else(|| found.metadata.token_endpoint.clone());
        Ok(Self { name, metadata: found.metadata, is_published: found.source.is_discovered(), manager, fetcher })
    }

    /// Whether its metadata sets `flag`.
    pub fn declares(&self, flag: &str) -> bool {
        self.metadata.additional_fields.get(flag).is_some_and(|value| value == true)
    }

    /// The resource as its own metadata spells it. rmcp tells this only inside an authorization URL.
    pub async fn resource_indicator(&mut self) -> Result<String, AuthError> {
        // An issuer for machines need not offer what a browser's login takes.
        let mut lenient = self.metadata.clone();
        (lenient.response_types_supported, lenient.code_challenge_methods_supported) = (None, None);
        self.manager.set_metadata(lenient);
        self.manager.configure_client_id("unused")?;
        let url = Url::parse(&self.manager.get_authorization_url(&[]).await?)?;
        Ok(url.query_pairs().filter(|(name, _)| name == "resource").last().unwrap_or_default().1.into())
    }

    /// A client belongs to the issuer that registered it, and its secret must reach no other.
    pub fn require_same(&self, resource: &Resource, earlier: &Login) -> Result<(), LoginError> {
        if self.name == earlier.issuer {
            return Ok(());
        }
        Err(LoginError::Failed(format!(
            "the server now names {} for logins, not {}\n  If that is right, first run: {}",
            excerpt(&self.name),
            excerpt(&earlier.issuer),
            resource.logout_command()
        )))
    }

    /// None if the refresh token is no longer good.
    async fn refresh(mut self, login: &Login, token: &str) -> Result<Option<Tokens>, LoginError> {
        let access = AccessToken::new(login.tokens.access.clone());
        let mut last = OAuthTokenResponse::new(access, BasicTokenType::Bearer, Default::default());
        last.set_refresh_token(Some(RefreshToken::new(token.into())));
        let credentials = StoredCredentials::new(login.client.id.clone(), Some(last), Vec::new(), None);
        // rmcp wants a redirect URI, although a refresh sends none.
        let mut client = OAuthClientConfig::new(&login.client.id, "http://127.0.0.1/");
        client.client_secret = login.client.secret.clone();
        let refreshed = async {
            let store = InMemoryCredentialStore::new();
            store.save(credentials.with_issuer(Some(login.issuer.clone()))).await?;
            self.manager.set_credential_store(store);
            self.manager.configure_client(client)?;
            self.manager.refresh_token().await
        };
        match refreshed.await {
            Ok(response) => Ok(Some(Tokens::of(&response))),
            Err(AuthError::TokenRefreshRejected(_)) => Ok(None),
            Err(error) => Err(self.fetcher.explain(error)),
        }
    }
}

impl Resource {
    /// None too if it is with another issuer or client than the user names.
    pub fn stored_login(&self) -> Result<Option<Login>, ConfigError> {
        let fits = |named: &Option<String>, stored: &str| {
            named.as_ref().is_none_or(|named| named.trim_end_matches('/') == stored.trim_end_matches('/'))
        };
        let login = self.file.login(|| self.login_command(&self.settings.scopes))?;
        Ok(login
            .filter(|own| fits(&self.settings.issuer, &own.issuer) && fits(&self.settings.client_id, &own.client.id)))
    }

    /// A successor to the access token `stale`: the one that another process has stored meanwhile, or else a new one.
    pub async fn refresh(&self, stale: &str) -> Result<Login, LoginError> {
        let ended = || LoginError::Failed("the login has expired or was ended".into());
        let held = self.file.hold().await?;
        let mut login = self.stored_login()?.ok_or_else(ended)?;
        if login.tokens.access != stale && !login.tokens.are_due() {
            return Ok(login);
        }
        let token = login.tokens.refresh.take().ok_or_else(ended)?;
        let issuer = Issuer::discover(self, login.challenge.as_deref()).await?;
        issuer.require_same(self, &login)?;
        let Some(tokens) = issuer.refresh(&login, &token).await? else {
            // Without the spent token, but with the client for the next login.
            held.write(&login)?;
            return Err(ended());
        };
        login.tokens = tokens;
        held.write(&login)?;
        Ok(login)
    }
}
