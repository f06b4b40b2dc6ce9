//! One server: how to reach it, what to call it, and how to name it again on a command line.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{
    ConfigError, Entry, Settings,
    variables::{expand, host_environment, remember_variable},
};
use crate::{
    secrets::{self, MASK},
    text::{excerpt, shell_word, visible},
    wire::{Endpoint, Launch},
};

/// Headers whose values are ordinary words, which would mask innocent text.
const PLAIN_HEADERS: [&str; 6] =
    ["accept", "accept-language", "content-type", "host", "mcp-protocol-version", "origin"];

/// The options of the command line that shape every target.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub config: Option<PathBuf>,
    /// Each as `Name: value`.
    pub headers: Vec<String>,
    /// Each as `NAME=VALUE`.
    pub env: Vec<String>,
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Target {
    /// None for a URL or a `-- COMMAND`.
    pub name: Option<String>,
    /// The name, URL or command, with secrets masked.
    pub label: String,
    pub endpoint: Endpoint,
    pub settings: Settings,
    /// The options and the `-- COMMAND` that reach this server again, with secrets masked.
    options: Vec<String>,
    command: Vec<String>,
    /// What the paths in `settings` are relative to.
    pub(super) folder: PathBuf,
}

impl Target {
    pub(super) fn url(url: &str, overrides: &Overrides) -> Result<Self, ConfigError> {
        let (url, label) = parse_url(url)?;
        Self::new(None, label, Endpoint::Http { url, headers: HeaderMap::new() }, Settings::default(), overrides)
    }

    pub(super) fn command(words: &[String], overrides: &Overrides) -> Result<Self, ConfigError> {
        let (program, args) = words.split_first().ok_or(ConfigError("`--` needs a command after it".into()))?;
        let launch =
            Launch { program: program.into(), args: args.into(), env: std::env::vars_os().collect(), cwd: None };
        let command = masked_arguments(words);
        let target = Self::new(None, command.join(" "), Endpoint::Stdio(launch), Settings::default(), overrides)?;
        Ok(Self { command, ..target })
    }

    pub(super) fn bundled(name: &str, settings: Settings, overrides: &Overrides) -> Result<Self, ConfigError> {
        Self::new(Some(name), name.into(), super::bundled::endpoint(name)?, settings, overrides)
    }

    pub(super) fn configured(
        name: &str,
        entry: Entry,
        folder: Option<&Path>,
        overrides: &Overrides,
    ) -> Result<Self, ConfigError> {
        let within = |path: &Path| folder.unwrap_or(Path::new("")).join(path);
        let endpoint = match (entry.command, entry.url) {
            (Some(program), None) => {
                let args = entry.args.iter().map(|arg| expand(&arg.0)).collect::<Result<Vec<_>, _>>()?;
                masked_arguments(&args);
                let cwd = entry
                    .cwd
                    .as_deref()
                    .map(expand)
                    .transpose()?
                    .map(|cwd| within(cwd.as_ref()))
                    .or(folder.map(Into::into));
                let mut launch = Launch { program: expand(&program)?.into(), args, env: host_environment(), cwd };
                for (name, value) in &entry.env {
                    launch.env.push(variable(name, &expand(&value.0)?));
                }
                Endpoint::Stdio(launch)
            }
            (None, Some(url)) => {
                let headers = entry.headers.iter().map(|(name, value)| header(name, &expand(&value.0)?));
                Endpoint::Http { url: parse_url(&expand(&url)?)?.0, headers: headers.collect::<Result<_, _>>()? }
            }
            (Some(_), Some(_)) => return Err(ConfigError("it has both `command` and `url`; keep one".into())),
            (None, None) => return Err(ConfigError("it needs either `command` or `url`".into())),
        };
        let target = Self::new(Some(name), name.into(), endpoint, entry.settings, overrides)?;
        Ok(Self { folder: folder.map(Into::into).unwrap_or_default(), ..target })
    }

    fn new(
        name: Option<&str>,
        label: String,
        mut endpoint: Endpoint,
        settings: Settings,
        overrides: &Overrides,
    ) -> Result<Self, ConfigError> {
        let mut options = Vec::new();
        let mut repeat = |option: &str, value: String| options.extend([option.to_owned(), value]);
        if let Some(config) = overrides.config.as_ref().filter(|_| name.is_some()) {
            repeat("--config", config.to_string_lossy().into());
        }
        match &mut endpoint {
            Endpoint::Http { headers, .. } => {
                for line in &overrides.headers {
                    let (name, value) = line.split_once(':').ok_or(ConfigError("-H takes 'Name: value'".into()))?;
                    let (key, value) = header(name, value)?;
                    repeat("-H", if value.is_sensitive() { format!("{name}: {MASK}") } else { line.clone() });
                    headers.insert(key, value);
                }
            }
            Endpoint::Stdio(launch) => {
                for line in &overrides.env {
                    let (name, value) = line.split_once('=').ok_or(ConfigError("-e takes NAME=VALUE".into()))?;
                    launch.env.push(variable(name, value));
                    repeat("-e", format!("{name}={}", if secrets::is_secret_name(name) { MASK } else { value }));
                }
                if let Some(cwd) = &overrides.cwd {
                    launch.cwd = Some(cwd.clone());
                    repeat("--cwd", cwd.to_string_lossy().into());
                }
                if let Some(cwd) = launch.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
                    return Err(ConfigError(format!(
                        "the working folder {} does not exist",
                        visible(&cwd.to_string_lossy())
                    )));
                }
            }
        }
        let label = secrets::mask(&label).into_owned();
        Ok(Self {
            name: name.map(Into::into),
            label,
            endpoint,
            settings,
            options,
            command: Vec::new(),
            folder: PathBuf::new(),
        })
    }

    /// Where the approved snapshot is kept. A target without a name has no such place.
    pub fn snapshot_path(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.settings.snapshot.clone().or_else(|| self.name.as_deref().map(default_snapshot))?))
    }

    /// A shell command that runs `verb` on this server, with `words` after the target.
    pub fn command_line(&self, verb: &str, words: &[String]) -> String {
        self.command_line_after(&[verb], words)
    }

    /// The same, with several words ahead of the target.
    pub fn command_line_after(&self, start: &[&str], words: &[String]) -> String {
        let (target, separator) =
            if self.command.is_empty() { (Some(self.label.as_str()), None) } else { (None, Some("--")) };
        let line = ["mcproof"]
            .iter()
            .chain(start)
            .copied()
            .chain(target)
            .chain(words.iter().chain(&self.options).map(String::as_str));
        line.chain(separator)
            .chain(self.command.iter().map(String::as_str))
            .map(shell_word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// A name may hold slashes, which must not lead out of the folder.
fn default_snapshot(name: &str) -> PathBuf {
    Path::new("snapshots").join(format!("{}.json", name.replace('%', "%25").replace('/', "%2F").replace('\\', "%5C")))
}

fn variable(name: &str, value: &str) -> (OsString, OsString) {
    remember_variable(name, value);
    (name.into(), value.into())
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), ConfigError> {
    let key = HeaderName::try_from(name.trim())
        .map_err(|_| ConfigError("a header's name is not valid; write 'Name: value'".into()))?;
    let text = value.trim();
    let mut value = HeaderValue::try_from(text)
        .map_err(|_| ConfigError(format!("the header `{key}` holds a control character")))?;
    if !PLAIN_HEADERS.contains(&key.as_str()) {
        value.set_sensitive(true);
        // A server may echo a token without its scheme, or one cookie of several.
        [text]
            .into_iter()
            .chain(text.split([' ', ';']).filter_map(|part| part.splitn(2, '=').last()))
            .for_each(secrets::remember);
    }
    Ok((key, value))
}

/// The URL, and its text with the credentials masked.
fn parse_url(text: &str) -> Result<(Url, String), ConfigError> {
    let url = Url::parse(text).map_err(|why| ConfigError(format!("the URL is not valid: {why}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(ConfigError(format!(
            "a URL has to begin with http:// or https://, not {}://",
            excerpt(url.scheme())
        )));
    }
    let decoded = |part: &str| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned();
    let hide = |secret: &str| {
        [secret, &decoded(secret)].into_iter().for_each(secrets::remember);
        MASK
    };
    let mut shown = format!("{}://", url.scheme());
    if !url.username().is_empty() || url.password().is_some() {
        let pair = format!("{}:{}", decoded(url.username()), decoded(url.password().unwrap_or_default()));
        secrets::remember(&BASE64_STANDARD.encode(pair));
        shown += &format!("{}@", hide(url.password().unwrap_or(url.username())));
    }
    shown += &url[url::Position::BeforeHost..url::Position::AfterPath];
    for (index, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
        shown.push(if index == 0 { '?' } else { '&' });
        shown += &match pair.split_once('=') {
            Some((name, value)) if secrets::is_secret_name(name) => format!("{name}={}", hide(value)),
            _ => pair.to_owned(),
        };
    }
    Ok((url, shown))
}

/// Remembers the values of options such as `--api-key`, and gives the words with those masked.
fn masked_arguments(words: &[String]) -> Vec<String> {
    let mut after_secret_option = false;
    let mask = |word: &String| {
        let is_value = std::mem::take(&mut after_secret_option) && !word.starts_with('-');
        let (name, value) = word.split_once('=').filter(|_| !is_value).unwrap_or(("", word));
        remember_variable(if is_value { "secret" } else { name }, value);
        after_secret_option = name.is_empty() && word.starts_with('-') && secrets::is_secret_name(word);
        match () {
            () if is_value => MASK.to_owned(),
            () if secrets::is_secret_name(name) && !name.contains(' ') => format!("{name}={MASK}"),
            () => word.clone(),
        }
    };
    words.iter().map(mask).collect()
}
