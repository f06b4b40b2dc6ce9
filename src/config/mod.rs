//! From what the user typed, `mcproof.toml` and hosts' server files to targets.

mod bundled;
mod file;
pub mod oauth;
mod target;
pub mod tls;
mod variables;

use std::path::{Path, PathBuf};

use file::ServerFile;
pub use file::{Entry, Settings, parse_timeout};
pub use target::{Overrides, Target};
pub use variables::remember_secret_variables;

use crate::text::{closest, excerpt};

const PROJECT_FILE: &str = "mcproof.toml";

/// Something that the user typed or wrote is wrong. The text names the cause, and is safe to print.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

pub struct Config {
    file: Option<ServerFile>,
    overrides: Overrides,
}

impl Config {
    /// Reads the file that `overrides` names or, failing that, the current folder's `mcproof.toml` if there is one.
    pub fn load(overrides: Overrides) -> Result<Self, ConfigError> {
        let project = || Path::new(PROJECT_FILE).exists().then(|| PathBuf::from(PROJECT_FILE));
        let file = overrides.config.clone().or_else(project).map(|path| ServerFile::read(&path)).transpose()?;
        Ok(Self { file, overrides })
    }

    fn configured_names(&self) -> impl Iterator<Item = &str> {
        self.file.iter().flat_map(ServerFile::names)
    }

    /// Whether `word` is a URL or a known name.
    pub fn is_target(&self, word: &str) -> bool {
        word.contains("://") || self.configured_names().chain(bundled::NAMES).any(|name| name == word)
    }

    pub fn target(&self, word: &str) -> Result<Target, ConfigError> {
        if let Some(file) = &self.file
            && let Some(entry) = file.entry(word)
        {
            let entry = entry?;
            let target = if bundled::NAMES.contains(&word) && entry.command.is_none() && entry.url.is_none() {
                Target::bundled(word, entry.settings, &self.overrides)
            } else {
                Target::configured(word, entry, file.folder(), &self.overrides)
            };
            return target.map_err(|error| file.error_in(word, error));
        } else if bundled::NAMES.contains(&word) {
            return Target::bundled(word, Settings::default(), &self.overrides);
        } else if word.contains("://") {
            return Target::url(word, &self.overrides);
        }
        let names: Vec<_> = self.configured_names().chain(bundled::NAMES).collect();
        let guess = closest(word, names.iter().copied()).map(|name| format!(" Did you mean `{}`?", excerpt(name)));
        Err(ConfigError(format!(
            "no server is named `{}`.{}\n  A target is an http(s) URL or one of: {}.\n  For a program, end the line with: -- COMMAND ARGS",
            excerpt(word),
            guess.unwrap_or_default(),
            excerpt(names.join(", ")),
        )))
    }

    /// The target of `-- COMMAND ARGS`.
    pub fn command(&self, words: &[String]) -> Result<Target, ConfigError> {
        Target::command(words, &self.overrides)
    }

    /// Every server of the configuration file that is not marked `disabled`.
    pub fn all(&self) -> Result<Vec<Target>, ConfigError> {
        let names: Vec<_> = self.file.iter().flat_map(ServerFile::enabled_names).collect();
        if names.is_empty() {
            return Err(ConfigError(format!(
                "--all found no servers: name them in {PROJECT_FILE}, or give --config FILE"
            )));
        }
        names.into_iter().map(|name| self.target(name)).collect()
    }
}
