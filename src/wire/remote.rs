//! Makes HTTP requests to one server, with the user's headers and token.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use reqwest::{
    Client, Method, Response, StatusCode,
    header::{AUTHORIZATION, HeaderMap},
};
use url::Url;

use super::{Allowance, Bearer, Failure, Head, HttpRequest, Tls, buffer::Buffer, http_client};

/// How often one request is sent again with a better token.
const MOST_CHALLENGES: usize = 4;

pub struct Remote {
    pub(super) url: Url,
    user_headers: HeaderMap,
    tls: Tls,
    bearer: Option<Arc<dyn Bearer>>,
    client: Client,
    lower_case_client: OnceLock<Client>,
}

impl Remote {
    pub fn new(url: &Url, headers: &HeaderMap, tls: &Tls, bearer: Option<Arc<dyn Bearer>>) -> Result<Self, Failure> {
        let client = http_client(url, tls).http1_title_case_headers().build();
        let has_credentials =
            headers.contains_key(AUTHORIZATION) || !url.username().is_empty() || url.password().is_some();
        Ok(Self {
            url: url.clone(),
            user_headers: headers.clone(),
            tls: tls.clone(),
            bearer: bearer.filter(|_| !has_credentials),
            client: client.map_err(|error| Failure::of_request(url, error))?,
            lower_case_client: OnceLock::new(),
        })
    }

    /// Sends `http` to `url`, which is in the server's origin, and notes the head of the response in it.
    ///
    /// A request that was refused for its token has not run, so any kind may be sent again with a better one.
    pub(super) async fn send(&self, url: &Url, http: &HttpRequest, body: &Bytes) -> Result<Response, Failure> {
        let bearer = self.bearer.as_ref().filter(|_| !http.headers.contains_key(AUTHORIZATION));
        let mut challenges = 0;
        loop {
            let token = match bearer {
                Some(bearer) => bearer.authorization().await?,
                None => None,
            };
            let mut headers = http.headers.clone();
            headers.extend(token.clone().map(|token| (AUTHORIZATION, token)));
            let request = self.client(http).request(http.method.clone(), url.clone());
            let request = request.headers(self.user_headers.clone()).headers(headers);
            let request = if http.method == Method::POST { request.body(body.clone()) } else { request };
            let response = request.send().await.map_err(|error| self.failure(error))?;
            let head = Head { status: response.status(), headers: detached(response.headers()) };
            let is_challenge = matches!(head.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
            if let Some(bearer) = bearer.filter(|_| is_challenge && http.heeds_challenge) {
                let improved = match challenges {
                    MOST_CHALLENGES => Err(format!("The server refused {MOST_CHALLENGES} new tokens in a row.")),
                    _ => bearer.refused(&head, token.as_ref()).await,
                };
                challenges += 1;
                let Err(advice) = improved else { continue };
                if !advice.is_empty() {
                    http.advice.get_or_init(|| advice);
                }
            }
            http.head.get_or_init(|| head);
            return Ok(response);
        }
    }

    fn client(&self, http: &HttpRequest) -> &Client {
        let plain = || http_client(&self.url, &self.tls).build().unwrap_or_else(|_| self.client.clone());
        if http.lower_case { self.lower_case_client.get_or_init(plain) } else { &self.client }
    }

    pub(super) async fn body(&self, mut response: Response, allowance: &Allowance) -> Result<Vec<u8>, Failure> {
        let mut body = Buffer::new(allowance);
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))? {
            body.extend(&chunk)?;
        }
        Ok(body.take())
    }

    pub(super) fn failure(&self, error: reqwest::Error) -> Failure {
        Failure::of_request(&self.url, error)
    }
}

/// A plain clone would keep the connection's whole read buffer alive.
fn detached(headers: &HeaderMap) -> HeaderMap {
    headers.iter().filter_map(|(name, value)| Some((name.clone(), value.as_bytes().try_into().ok()?))).collect()
}
