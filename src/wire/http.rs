//! A server at a URL: each sent frame is one HTTP request, answered by a body or an event stream.

use std::{
    error::Error,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use reqwest::{
    Client, ClientBuilder, Method, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, HeaderMap, HeaderValue},
    redirect::Policy,
};
use tokio_util::{sync::DropGuard, task::AbortOnDropHandle};
use url::{Host, Url};

use super::{Failure, Frame, Head, HttpRequest, JANITORS, MESSAGE_LIMIT, Receiver, SHUTDOWN, sse};
use crate::text::clipped;

pub const SESSION_HEADER: &str = "mcp-session-id";
pub const VERSION_HEADER: &str = "mcp-protocol-version";
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);
/// The wait before resuming a stream whose server named none.
const DEFAULT_RETRY_MS: u64 = 100;
/// A stream may stay open for days, so its log is bounded.
const EVENT_IDS_KEPT: usize = 4096;

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// A client for `url` alone: it follows no redirect to another origin, where secrets must not go.
pub fn http_client(url: &Url) -> ClientBuilder {
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if keeps_body && attempt.url().origin() == origin && attempt.previous().len() <= 5 {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder = Client::builder().redirect(redirects).user_agent(concat!("mcproof/", env!("CARGO_PKG_VERSION")));
    // Loading the system's root certificates would take longer than a whole local call.
    let builder = if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) };
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

struct Remote {
    url: Url,
    user_headers: HeaderMap,
    client: Client,
    /// The headers that name the session and its revision, once agreed.
    agreed: Mutex<HeaderMap>,
    lower_case_client: OnceLock<Client>,
}

/// Dropping the link closes its session.
pub struct HttpLink {
    remote: Arc<Remote>,
    receiver: Arc<dyn Receiver>,
    _stop: DropGuard,
}

impl HttpLink {
    pub fn new(url: &Url, headers: &HeaderMap, receiver: Arc<dyn Receiver>) -> Result<Self, Failure> {
        let client = http_client(url).http1_title_case_headers().build().map_err(|error| unreachable(url, &error))?;
        let (agreed, lower_case_client) = Default::default();
        let remote =
            Arc::new(Remote { url: url.clone(), user_headers: headers.clone(), client, agreed, lower_case_client });
        let stop = SHUTDOWN.child_token();
        let (janitor, stopped) = (remote.clone(), stop.clone());
        JANITORS.spawn(async move {
            stopped.cancelled().await;
            let agreed = janitor.agreed();
            if agreed.contains_key(SESSION_HEADER) {
                let _ = janitor.request(&janitor.client, Method::DELETE, agreed).timeout(FAREWELL_TIMEOUT).send().await;
            }
        });
        Ok(Self { remote, receiver, _stop: stop.drop_guard() })
    }

    pub fn agreed(&self) -> HeaderMap {
        self.remote.agreed()
    }

    pub fn agree(&self, header: &'static str, value: HeaderValue) {
        self.remote.agreed.lock().expect("no holder panics").insert(header, value);
    }

    /// Dropping the handle hangs up.
    pub fn send(&self, sent: Arc<Frame>) -> AbortOnDropHandle<()> {
        let (remote, receiver) = (self.remote.clone(), self.receiver.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            let http = sent.http.as_ref().expect("frames for an HTTP link carry a request");
            let (Ok(why) | Err(why)) = Reading { remote: &remote, sent: &sent, http, receiver: &*receiver }.run().await;
            receiver.end(Some(&sent), why);
        }))
    }
}

impl Remote {
    fn agreed(&self) -> HeaderMap {
        self.agreed.lock().expect("no holder panics").clone()
    }

    fn request(&self, client: &Client, method: Method, headers: HeaderMap) -> RequestBuilder {
        client.request(method, self.url.clone()).headers(self.user_headers.clone()).headers(headers)
    }

    fn failure(&self, error: reqwest::Error) -> Failure {
        if error.is_connect() { unreachable(&self.url, &error) } else { Failure::Dropped(root_cause(&error)) }
    }
}

fn unreachable(url: &Url, error: &reqwest::Error) -> Failure {
    Failure::Unreachable {
        url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
        cause: root_cause(error),
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// One request and the reading of its response.
struct Reading<'a> {
    remote: &'a Remote,
    sent: &'a Arc<Frame>,
    http: &'a HttpRequest,
    receiver: &'a dyn Receiver,
}

impl Reading<'_> {
    /// Either way, gives the reason to report if no answer was among the frames.
    async fn run(&self) -> Result<Failure, Failure> {
        let Self { remote, sent, http, .. } = self;
        let plain = || http_client(&remote.url).build().expect("the same client was built before");
        let client = if http.lower_case { remote.lower_case_client.get_or_init(plain) } else { &remote.client };
        let mut request = remote.request(client, http.method.clone(), http.headers.clone());
        if http.method == Method::POST {
            request = request.body(sent.bytes.clone());
        }
        let response = request.send().await.map_err(|error| remote.failure(error))?;
        let head = http.head.get_or_init(|| Head { status: response.status(), headers: response.headers().clone() });
        self.receiver.stir();
        let mut body =
            if head.is_stream() { self.follow_stream(response).await? } else { self.read_body(response).await? };
        if head.status.is_redirection() {
            body = head.header("location").unwrap_or(body);
        }
        http.stream.lock().expect("no holder panics").ended = true;
        Ok(Failure::Http { status: head.status, media_type: head.media_type(), body })
    }

    fn deliver(&self, bytes: Vec<u8>) -> Result<(), Failure> {
        let frame = Frame { carrier: Some(self.sent.clone()), ..Frame::received(bytes.into())? };
        self.http.stream.lock().expect("no holder panics").answered |= frame.is_response();
        self.receiver.receive(frame);
        Ok(())
    }

    async fn read_body(&self, mut response: Response) -> Result<String, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.remote.failure(error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MESSAGE_LIMIT {
                return Err(Failure::too_large());
            }
        }
        let start = clipped(&String::from_utf8_lossy(&body), 1000);
        if !body.is_empty() {
            self.deliver(body)?;
        }
        Ok(start)
    }

    /// Reads the stream and, for as long as the server closes it before the answer, resumes it.
    async fn follow_stream(&self, mut response: Response) -> Result<String, Failure> {
        let mut last_id = None;
        loop {
            let mut parser = sse::Parser::default();
            // A broken stream is as good as a closed one: both may be resumed.
            while let Ok(Some(chunk)) = response.chunk().await {
                for event in parser.feed(&chunk)? {
                    last_id = event.id.clone().or(last_id);
                    self.take_event(event)?;
                }
            }
            let retry_ms = {
                let mut log = self.http.stream.lock().expect("no holder panics");
                log.closed_early |= !log.answered;
                (self.http.resumes && !log.answered).then_some(log.retry_ms.unwrap_or(DEFAULT_RETRY_MS))
            };
            let Some((retry_ms, id)) = retry_ms.zip(last_id.as_deref()) else { return Ok(String::new()) };
            tokio::time::sleep(Duration::from_millis(retry_ms)).await;
            let resume = self.remote.request(&self.remote.client, Method::GET, self.remote.agreed());
            match resume.header(ACCEPT, "text/event-stream").header("last-event-id", id).send().await {
                Ok(resumed) if resumed.status().is_success() => response = resumed,
                _ => return Ok(String::new()),
            }
        }
    }

    fn take_event(&self, event: sse::Event) -> Result<(), Failure> {
        let has_content = event.data.is_some() || event.id.is_some();
        let data = event.data.unwrap_or_default();
        let is_empty = data.trim_ascii().is_empty();
        {
            let mut log = self.http.stream.lock().expect("no holder panics");
            log.retry_ms = event.retry_ms.or(log.retry_ms);
            if has_content {
                log.primed.get_or_insert(is_empty && event.id.is_some());
            }
            if let Some(id) = event.id.filter(|id| !id.is_empty() && log.ids.len() < EVENT_IDS_KEPT) {
                let mut hasher = DefaultHasher::new();
                data.hash(&mut hasher);
                log.ids.push((id, hasher.finish()));
            }
        }
        self.receiver.stir();
        if is_empty || !matches!(event.kind.as_str(), "" | "message") { Ok(()) } else { self.deliver(data) }
    }
}
