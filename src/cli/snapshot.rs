//! `mcproof snapshot`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Map, Value};

use super::{
    arguments::refuse_extra,
    common::{Common, Format},
    diff::{Ignore, connect, warn_of_unshared_patterns},
    outcome::{Error, Outcome, note, print, print_json},
};
use crate::{
    catalog::Section,
    drift::{Snapshot, compare_aside, replaceable},
    files,
    report::changes,
    text::{counted, visible},
};

#[derive(clap::Args)]
pub struct Args {
    /// A URL, a configured name, or `reference`
    target: Option<String>,
    /// Where to write it; `-` is stdout [default: snapshots/NAME.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What the client declares, such as '{"roots": {}}' [default: as before, or none]
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    client_capabilities: Option<Map<String, Value>>,
    #[command(flatten)]
    ignore: Ignore,
    #[command(flatten)]
    common: Common,
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let (target, rest) = args.common.target(args.target.as_slice())?;
    refuse_extra(rest)?;
    let nameless = || Error::Usage("this target has no name, so say where its snapshot goes: -o FILE".into());
    let path = args.output.or_else(|| target.snapshot_path()).ok_or_else(nameless)?;
    let to_stdout = path == Path::new("-");
    let previous = if to_stdout { None } else { replaceable(&path).map_err(|why| Error::in_file(&path, why))? };

    let mut recorded = previous.as_ref().map(|previous| previous.recorded.clone()).unwrap_or_default();
    recorded.client_capabilities = args.client_capabilities.map(Value::Object).or(recorded.client_capabilities);
    let given = args.ignore.patterns(Some(&target))?;
    let ignore = if given.is_empty() { &recorded.ignore } else { &given };
    let session = connect(&target, &args.common.one_shot_options(&target)?, &recorded).await?;
    let snapshot = Arc::new(Snapshot::fetch(&session, ignore).await?);
    drop(session);
    if to_stdout {
        return print(snapshot.text()).map(|()| Outcome::Done);
    }

    let is_same = previous.as_ref().is_some_and(|previous| previous.text() == snapshot.text());
    if !is_same {
        files::replace(&path, snapshot.text().as_bytes()).map_err(|why| Error::in_file(&path, why))?;
    }
    let found = match previous {
        Some(previous) => {
            warn_of_unshared_patterns(&previous, &snapshot);
            compare_aside(Arc::new(previous), snapshot.clone()).await
        }
        None => Vec::new(),
    };
    match args.common.format {
        Format::Json => print_json(&changes::json(&found))?,
        Format::Human if found.is_empty() => {}
        Format::Human => print(&changes::human(&found))?,
    }
    let counts = Section::ALL.map(|it| counted(snapshot.items(it).map_or(0, |items| items.len()), it.spelling().noun));
    let (verb, path) = (if is_same { "Kept" } else { "Wrote" }, visible(&path.to_string_lossy()));
    note(format_args!("{verb} {path}: {}.", counts.join(", ")));
    Ok(Outcome::Done)
}
