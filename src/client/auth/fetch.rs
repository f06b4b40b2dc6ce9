//! OAuth's own HTTP requests. The server names their addresses, so each is vetted first.

use std::{sync::Mutex, time::Duration};

use oauth2::{HttpRequest, HttpResponse};
use reqwest::{
    Method, Request,
    header::{AUTHORIZATION, HeaderMap},
    redirect::Policy,
};
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRedirectPolicy, OAuthHttpRequest,
};
use url::Url;

use super::identifier;
use crate::{
    client::Options,
    text::excerpt,
    wire::{Failure, Tls, http_client, is_loopback},
};

const BODY_LIMIT: usize = 1 << 20;

/// Whether what is sent to `url` is safe from onlookers.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// Whether the server at `server` may send this client to `url`.
///
/// Elsewhere than its own origin that takes https, so that a name which resolves to a private service gets no further
/// than the handshake. Only a server on this machine may name this machine.
pub fn may_fetch(server: &Url, url: &Url) -> bool {
    let is_in_bounds = match is_loopback(url) {
        true => is_loopback(server),
        false => OAuthAddressPolicy::new(server).allowing_private_addresses().allows_url(url),
    };
    url.origin() == server.origin() || (is_secure(url) && is_in_bounds)
}

pub struct Fetcher {
    server: Url,
    /// The user's headers and client certificate go to the server's own origin only.
    headers: HeaderMap,
    tls: Tls,
    timeout: Duration,
    /// rmcp's errors drop their causes.
    last_failure: Mutex<Option<String>>,
}

impl Fetcher {
    pub fn new(server: &Url, headers: &HeaderMap, options: &Options) -> Self {
        let mut headers = headers.clone();
        headers.remove(AUTHORIZATION);
        let (tls, timeout) = (options.tls.clone(), options.timeout);
        Self { server: server.clone(), headers, tls, timeout, last_failure: Mutex::default() }
    }

    /// Why the latest request got no response, if it got none.
    pub(super) fn last_failure(&self) -> Option<String> {
        self.last_failure.lock().expect("no holder panics").clone()
    }

    /// Sends a request with no body, and follows a 307 or 308 within its origin.
    pub async fn ask(&self, method: Method, url: &Url) -> Result<HttpResponse, Failure> {
        self.send(Request::new(method, url.clone()), OAuthHttpRedirectPolicy::Follow).await
    }

    async fn send(&self, mut request: Request, redirects: OAuthHttpRedirectPolicy) -> Result<HttpResponse, Failure> {
        let url = request.url().clone();
        let shown = excerpt(identifier(&url));
        let has_content = request.body().and_then(|body| body.as_bytes()).is_some_and(|bytes| !bytes.is_empty());
        if !is_secure(&url) && (has_content || url.origin() != self.server.origin()) {
            return Err(Failure::NotSent(format!("the server names {shown} for OAuth, which is not https")));
        } else if !may_fetch(&self.server, &url) {
            return Err(Failure::NotSent(format!("the server names {shown} for OAuth, which is a local address")));
        }
        let mut tls = self.tls.clone();
        if url.origin() == self.server.origin() {
            let own = std::mem::replace(request.headers_mut(), self.headers.clone());
            request.headers_mut().extend(own);
        } else {
            tls.identity = None;
        }
        let builder = http_client(&url, &tls).timeout(self.timeout);
        let builder =
            if redirects == OAuthHttpRedirectPolicy::Stop { builder.redirect(Policy::none()) } else { builder };
        let failure = |error: reqwest::Error| match error.is_timeout() {
            true => Failure::TimedOut { method: format!("a request for {shown}"), after: self.timeout },
            false => Failure::of_request(&url, error),
        };
        let mut response = builder.build().map_err(failure)?.execute(request).await.map_err(failure)?;
        let mut whole = HttpResponse::new(Vec::new());
        (*whole.status_mut(), *whole.headers_mut()) = (response.status(), response.headers().clone());
        // rmcp also asks the MCP endpoint for its challenge, and an event stream there would never end.
        let is_stream =
            whole.headers().get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/event"));
        while !is_stream && let Some(chunk) = response.chunk().await.map_err(failure)? {
            whole.body_mut().extend_from_slice(&chunk);
            if whole.body().len() > BODY_LIMIT {
                return Err(Failure::Limit(format!("the answer of {shown} is larger than {} MiB", BODY_LIMIT >> 20)));
            }
        }
        Ok(whole)
    }

    async fn relay(&self, request: HttpRequest, redirects: OAuthHttpRedirectPolicy) -> Result<HttpResponse, Failure> {
        let invalid = |_| Failure::NotSent("the server names an address for OAuth that is not a URL".into());
        self.send(request.try_into().map_err(invalid)?, redirects).await
    }
}

impl OAuthHttpClient for Fetcher {
    fn execute(&self, operation: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let response = self.relay(operation.request, operation.redirect_policy).await;
            *self.last_failure.lock().expect("no holder panics") = response.as_ref().err().map(Failure::to_string);
            Ok(response?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_may_name_its_origin_and_secure_addresses_beyond_this_machine() {
        let may = |server: &str, url: &str| may_fetch(&server.parse().unwrap(), &url.parse().unwrap());
        assert!(may("http://mcp.example/mcp", "http://mcp.example/metadata"));
        assert!(may("https://mcp.example/mcp", "https://sso.example/metadata"));
        assert!(may("http://127.0.0.1:1/mcp", "http://localhost:2/metadata"));
        for url in ["http://sso.example/", "https://localhost/", "https://[::1]/", "https://[fe80::1]/", "file:///x"] {
            assert!(!may("https://mcp.example/mcp", url), "{url}");
        }
        assert!(!may("http://127.0.0.1:1/mcp", "http://sso.example/"));
    }
}
