//! Environment variables: expansion in configuration files, and what a server inherits.

use std::{env, ffi::OsString};

use super::ConfigError;
use crate::{secrets, text::excerpt};

/// What hosts pass on to a configured server, on Unix and on Windows.
const INHERITED: [&str; 23] = [
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

pub fn host_environment() -> Vec<(OsString, OsString)> {
    INHERITED.into_iter().filter_map(|name| Some((name.into(), env::var_os(name)?))).collect()
}

/// Remembers the value if the name suggests a secret, and the password of any URL in it.
pub fn remember_variable(name: &str, value: &str) {
    if secrets::is_secret_name(name) {
        secrets::remember(value);
    }
    if let Some(password) =
        value.contains('@').then(|| url::Url::parse(value).ok()).flatten().as_ref().and_then(|url| url.password())
    {
        secrets::remember(password);
    }
}

/// A server that inherits this process's environment may echo it.
pub fn remember_secret_variables() {
    for (name, value) in env::vars_os() {
        remember_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
}

/// Replaces `${NAME}`, `${env:NAME}` and `${NAME:-default}`. The values count as secrets.
pub fn expand(text: &str) -> Result<String, ConfigError> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, (inner, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        let inner = inner.strip_prefix("env:").unwrap_or(inner);
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        let value = env::var(name).ok().filter(|value| default.is_none() || !value.is_empty());
        let value = value.inspect(|value| secrets::remember(value)).or(default.map(str::to_owned));
        expanded += before;
        expanded += &value.ok_or_else(|| {
            ConfigError(format!("it uses ${{{}}}, which is not set in the environment", excerpt(name)))
        })?;
        rest = after;
    }
    Ok(expanded + rest)
}
