//! Stops a connection's clocks while a better token is found, which may take a person and a browser.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::header::HeaderValue;

use super::input::Pause;
use crate::wire::{Bearer, Failure, Head};

pub struct Unhurried {
    pub inner: Arc<dyn Bearer>,
    pub pause: Arc<Pause>,
}

#[async_trait]
impl Bearer for Unhurried {
    async fn authorization(&self) -> Result<Option<HeaderValue>, Failure> {
        self.inner.authorization().await
    }

    async fn refused(&self, head: &Head, sent: Option<&HeaderValue>) -> Result<(), String> {
        self.pause.during(self.inner.refused(head, sent)).await
    }
}
