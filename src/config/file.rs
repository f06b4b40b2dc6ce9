//! A file of servers: `mcproof.toml`, or the JSON that hosts use.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    time::Duration,
};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};

use super::{ConfigError, oauth::OAuthSettings, tls::TlsSettings};
use crate::{
    files,
    revision::Revision,
    text::{closest, excerpt, visible},
};

const KEYS: [&str; 18] = [
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "headers",
    "type",
    "disabled",
    "protocol",
    "timeout",
    "allow_call",
    "allow_tools",
    "ignore",
    "snapshot",
    "ca_cert",
    "client_cert",
    "client_key",
    "oauth",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub command: Option<String>,
    pub args: Vec<Scalar>,
    pub env: IndexMap<String, Scalar>,
    pub cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    pub headers: IndexMap<String, Scalar>,
    #[serde(skip)]
    pub settings: Settings,
}

/// What `mcproof.toml` adds to a host's entry.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(deserialize_with = "revision")]
    pub protocol: Option<Revision>,
    #[serde(deserialize_with = "timeout")]
    pub timeout: Option<Duration>,
    /// Globs of tools that checks may call although they are not marked read-only.
    pub allow_call: Vec<String>,
    /// Globs of the only tools that the server may offer.
    pub allow_tools: Option<Vec<String>>,
    /// Parts of the catalog that snapshots leave out.
    pub ignore: Vec<String>,
    pub snapshot: Option<PathBuf>,
    #[serde(flatten)]
    pub tls: TlsSettings,
    pub oauth: OAuthSettings,
}

/// Text, which people also write as a bare integer, boolean or date.
#[derive(Debug)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            // As a number, 3.10 would become 3.1.
            Value::Number(number) if number.is_f64() => Err(D::Error::custom("put this number in quotes")),
            bare @ (Value::Bool(_) | Value::Number(_)) => Ok(Self(bare.to_string())),
            other => match toml::value::Datetime::deserialize(other) {
                Ok(date) => Ok(Self(date.to_string())),
                Err(_) => Err(D::Error::custom("expected a string")),
            },
        }
    }
}

/// A duration such as `500ms` or `10s`. A bare number means seconds.
pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let sensible = |duration: &Duration| (Duration::from_millis(1)..=Duration::from_hours(24)).contains(duration);
    humantime::parse_duration(&with_unit)
        .ok()
        .filter(sensible)
        .ok_or("expected a duration from 1ms to 24h, such as 10s".into())
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    parse_timeout(value.as_str().unwrap_or(&value.to_string())).map(Some).map_err(D::Error::custom)
}

fn revision<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Revision>, D::Error> {
    Scalar::deserialize(deserializer)?.0.parse().map(Some).map_err(D::Error::custom)
}

/// What serde expected, without the value that it found, which may be a secret.
fn expectation(error: serde_json::Error) -> String {
    let text = error.to_string();
    match text.strip_prefix("invalid type").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, "a sequence")) => r#"expected a list, such as ["a", "b"]"#.into(),
        Some((_, "a map")) => "expected names with their values".into(),
        Some((_, expected)) => format!("expected {expected}"),
        None => text,
    }
}

/// Entries are checked when they are picked, so that one odd entry in a host's file does not block the others.
pub struct ServerFile {
    path: PathBuf,
    is_toml: bool,
    servers: Map<String, Value>,
}

impl ServerFile {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let error = |why: String| ConfigError(format!("{}: {}", visible(&path.to_string_lossy()), visible(&why)));
        let text = files::read_text(path).map_err(|why| error(why.to_string()))?;
        let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let mut root: Value = if is_toml {
            // The library's own rendering quotes the line, which may hold a secret.
            toml::from_str(&text).map_err(|why| {
                let before = why.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
                error(format!("{} on line {}", why.message(), before.matches('\n').count() + 1))
            })?
        } else {
            jsonc_parser::parse_to_serde_value(&text, &Default::default()).map_err(|why| error(why.to_string()))?
        };
        let mut keys = root.as_object().into_iter().flat_map(Map::keys);
        if let Some(key) = keys.find(|key| is_toml && *key != "servers") {
            return Err(error(format!("unknown key `{key}`; every setting belongs in a [servers.NAME] table")));
        }
        let place = ["/mcpServers", "/servers", "/mcp/servers"].into_iter().find(|place| root.pointer(place).is_some());
        match place.and_then(|place| root.pointer_mut(place)).map(Value::take) {
            Some(Value::Object(servers)) => Ok(Self { path: path.to_owned(), is_toml, servers }),
            _ if is_toml => Err(error("it has no [servers.NAME] table".into())),
            _ => Err(error("it has no \"mcpServers\" object".into())),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.servers.keys().map(String::as_str)
    }

    pub fn enabled_names(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| self.servers[*name]["disabled"] != true)
    }

    /// The folder against which `mcproof.toml` resolves paths. A host's file has none: hosts use their own.
    pub fn folder(&self) -> Option<&Path> {
        self.path.parent().filter(|folder| self.is_toml && !folder.as_os_str().is_empty())
    }

    pub fn error_in(&self, name: &str, why: impl Display) -> ConfigError {
        ConfigError(format!("{}: server `{}`: {why}", visible(&self.path.to_string_lossy()), excerpt(name)))
    }

    pub fn entry(&self, name: &str) -> Option<Result<Entry, ConfigError>> {
        Some(self.parse(self.servers.get(name)?).map_err(|why| self.error_in(name, visible(&why))))
    }

    fn parse(&self, value: &Value) -> Result<Entry, String> {
        let mut members = value.as_object().cloned().ok_or("expected an object with `command` or `url`")?;
        members.retain(|_, member| !member.is_null());
        for (key, member) in &members {
            // Hosts add keys of their own, but a known key in the wrong case would silently lose its setting.
            let is_miscased = KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
            if !KEYS.contains(&key.as_str()) && (self.is_toml || is_miscased) {
                let guess = closest(key, KEYS)
                    .map_or(format!("expected one of {}", KEYS.join(", ")), |key| format!("did you mean `{key}`?"));
                return Err(format!("unknown key `{key}`; {guess}"));
            }
            // Member by member, so that an error names its key.
            self.deserialize(&Value::from_iter([(key.clone(), member.clone())]))
                .map_err(|why| format!("`{key}`: {}", expectation(why)))?;
        }
        self.deserialize(&members.into()).map_err(expectation)
    }

    fn deserialize(&self, value: &Value) -> serde_json::Result<Entry> {
        // Hosts have a `timeout` too, each in its own unit.
        let settings = if self.is_toml { Settings::deserialize(value)? } else { Settings::default() };
        Ok(Entry { settings, ..Entry::deserialize(value)? })
    }
}
