//! A server's catalog beside its snapshot, and the write that accepts it.

use std::path::{Path, PathBuf};

use crate::{
    client::{Options, Session},
    config::Target,
    drift::{Snapshot, compare, ignored, replaceable},
    files, report,
    tui::view::{Document, Tone},
};

pub struct Review {
    path: PathBuf,
    approved: Option<Snapshot>,
    live: Snapshot,
    pub changes: usize,
}

/// `path` from the working folder, if it lies within.
pub fn shown(path: &Path) -> String {
    let relative = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    relative.unwrap_or(path).display().to_string()
}

fn load(path: &Path) -> Result<Option<Snapshot>, String> {
    replaceable(path).map_err(|why| format!("{}: {why}", shown(path)))
}

impl Review {
    /// It lists on a connection of its own, as the snapshot was taken: the inspector's declares more capabilities,
    /// on which a catalog may depend.
    pub async fn new(path: PathBuf, target: &Target, options: &Options) -> Result<(Self, Document), String> {
        let approved = load(&path)?;
        let recorded = approved.as_ref().map(|approved| approved.recorded.clone()).unwrap_or_default();
        let configured = ignored(&[], Some(target)).map_err(|why| why.to_string())?;
        let ignore = if configured.is_empty() { &recorded.ignore } else { &configured };
        let fetch = async {
            Snapshot::fetch(&Session::connect(&target.endpoint, &recorded.repeated_in(options)).await?, ignore).await
        };
        let live = fetch.await.map_err(|why| why.to_string())?;
        let changes = approved.as_ref().map(|approved| compare(approved, &live)).unwrap_or_default();
        let (review, mut document) = (Self { path, approved, live, changes: changes.len() }, Document::default());
        if !review.replaces() {
            document.line(&[(Tone::Strong, "There is no snapshot yet.")]);
            document.line(&[(Tone::Plain, "Press a to save the catalog as the one that later changes are held to.")]);
        } else if changes.is_empty() {
            document.line(&[(Tone::Good, "✓ The catalog matches its snapshot.")]);
        } else {
            document.report(&report::changes::human(&changes));
        }
        for pattern in recorded.ignore.iter().chain(&configured).collect::<indexmap::IndexSet<_>>() {
            document.line(&[(Tone::Faint, "Not compared: "), (Tone::Faint, pattern)]);
        }
        Ok((review, document))
    }

    pub fn replaces(&self) -> bool {
        self.approved.is_some()
    }

    pub fn would_write(&self) -> bool {
        self.approved.as_ref().map(Snapshot::text) != Some(self.live.text())
    }

    /// Writes the catalog that was shown, and only over the file that it was compared with.
    pub fn accept(&self) -> Result<String, String> {
        let path = shown(&self.path);
        if load(&self.path)?.as_ref().map(Snapshot::text) != self.approved.as_ref().map(Snapshot::text) {
            return Err(format!("{path} has changed since the comparison, and was left alone."));
        }
        files::replace(&self.path, self.live.text().as_bytes()).map_err(|why| format!("Cannot write {path}: {why}"))?;
        Ok(format!("Wrote {path}"))
    }
}
