//! A plain exchange as a record writes it: send this, expect that.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::suite::Revisions;
use crate::{
    client::{Exchange, Outgoing, Session, code},
    revision::Revision,
    wire::{Failure, Intent},
};

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Names what is sent, as the start of a sentence.
    pub about: String,
    pub revisions: Option<Revisions>,
    /// Facts that have to hold, such as a capability. `no FACT` denies one.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Members of a request. The rest is filled in correctly; without `method`, it is an ordinary harmless request.
    #[serde(default)]
    send: Map<String, Value>,
    /// Members of a notification.
    notify: Option<Map<String, Value>>,
    /// Text to send as it is.
    raw: Option<String>,
    /// `GET` or `DELETE`, in place of a message.
    http: Option<Bodiless>,
    /// JSON pointers to members that are taken out again.
    #[serde(default)]
    without: Vec<String>,
    /// Null takes a header out.
    #[serde(default)]
    headers: IndexMap<String, Option<String>>,
    /// The server may answer without an id, or over stdio not at all.
    #[serde(default)]
    malformed: bool,
    /// Any one will do. With none, the server only has to survive and, if the request is valid, to answer.
    #[serde(default)]
    pub expect: Vec<Expected>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Bodiless {
    Get,
    Delete,
}

/// One acceptable outcome. Each member that is given has to hold.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    answer: Option<Answer>,
    error: Option<i64>,
    /// Holds only over HTTP.
    status: Option<u16>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Answer {
    Result,
    /// A result with nothing in it but `_meta`.
    EmptyResult,
    /// Any JSON-RPC error, a result with `isError`, or an HTTP 4xx.
    Refusal,
    /// No JSON-RPC response, or an HTTP refusal.
    Silence,
}

impl Step {
    pub fn applies(&self, revision: Revision) -> bool {
        self.revisions.is_none_or(|range| range.contains(revision))
    }

    pub fn is_faulty(&self) -> bool {
        self.malformed || self.raw.is_some() || self.notify.is_some() || !self.without.is_empty()
    }

    /// Whether the message alone, as `send` takes it, reproduces this step.
    pub fn is_plain(&self) -> bool {
        self.headers.is_empty() && self.http.is_none() && !self.send.contains_key("id")
    }

    pub fn opens_stream(&self) -> bool {
        self.http == Some(Bodiless::Get)
    }

    /// Two checks that judge the same exchange share it.
    pub fn sends_same_as(&self, other: &Self) -> bool {
        (&self.send, &self.notify, &self.raw, self.http, &self.without, &self.headers, self.malformed)
            == (&other.send, &other.notify, &other.raw, other.http, &other.without, &other.headers, other.malformed)
    }

    /// `ordinary` is the method of a harmless request that this server answers.
    pub fn outgoing(&self, session: &Session, ordinary: &str) -> Outgoing {
        let members = self.notify.as_ref().unwrap_or(&self.send);
        let method = members.get("method").and_then(Value::as_str).unwrap_or(ordinary);
        let params = members.get("params").cloned().unwrap_or_default();
        let mut outgoing = match (&self.raw, self.http) {
            (Some(text), _) => Outgoing::raw(session.revision, text.clone()),
            (_, Some(Bodiless::Get)) => Outgoing::bodiless(reqwest::Method::GET),
            (_, Some(Bodiless::Delete)) => Outgoing::bodiless(reqwest::Method::DELETE),
            _ if self.notify.is_some() => Outgoing::notification(session.revision, method, params),
            _ => session.request(method, params),
        };
        for (name, value) in members.iter().filter(|(name, _)| *name != "params") {
            outgoing.message[name] = value.clone();
        }
        for (parent, name) in self.without.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
            if let Some(Value::Object(members)) = outgoing.message.pointer_mut(parent) {
                members.shift_remove(&name.replace("~1", "/"));
            }
        }
        outgoing = self.headers.iter().fold(outgoing, |sum, (name, value)| sum.header(name, value.as_deref()));
        Outgoing { repeatable: true, intent: if self.is_faulty() { Intent::Faulty } else { Intent::Valid }, ..outgoing }
    }
}

pub fn is_empty_result(exchange: &Exchange) -> bool {
    exchange.result().and_then(Value::as_object).is_some_and(|members| members.keys().all(|name| name == "_meta"))
}

impl Expected {
    pub fn is_possible(&self, revision: Revision, over_http: bool) -> bool {
        (over_http || self.status.is_none()) && (revision.is_modern() || self.error != Some(code::HEADER_MISMATCH))
    }

    pub fn holds(&self, exchange: &Exchange) -> bool {
        let answer = |answer| match answer {
            Answer::Result => exchange.result().is_some(),
            Answer::EmptyResult => is_empty_result(exchange),
            Answer::Refusal => exchange.is_refusal(),
            Answer::Silence => {
                matches!(exchange.reply, Err(Failure::TimedOut { .. } | Failure::Http { .. }))
                    || exchange.status().is_some_and(|status| status >= 400)
            }
        };
        self.answer.is_none_or(answer)
            && self.error.is_none_or(|code| exchange.code() == Some(code))
            && self.status.is_none_or(|status| exchange.status() == Some(status))
    }

    pub fn describe(&self) -> String {
        let answer = self.answer.map(|answer| match answer {
            Answer::Result => "a result",
            Answer::EmptyResult => "an empty result",
            Answer::Refusal => "a refusal",
            Answer::Silence => "no response",
        });
        let parts = [
            self.status.map(|status| format!("HTTP {status}")),
            self.error.map(|code| format!("error {code}")),
            answer.map(Into::into),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" with ")
    }
}
