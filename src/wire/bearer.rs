//! Where an HTTP link gets its access token.

use async_trait::async_trait;
use reqwest::header::HeaderValue;

use super::{Failure, Head};

#[async_trait]
pub trait Bearer: Send + Sync {
    /// The `Authorization` header for the next request, if there is a token.
    async fn authorization(&self) -> Result<Option<HeaderValue>, Failure>;

    /// Takes the 401 or 403 for a request that carried `sent`. With `Ok`, there is a better token to send it again with.
    /// The error says what the user can do.
    async fn refused(&self, head: &Head, sent: Option<&HeaderValue>) -> Result<(), String>;
}
