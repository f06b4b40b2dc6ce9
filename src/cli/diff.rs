//! `mcproof diff`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    common::{Common, Format},
    outcome::{Error, Outcome, note, print, print_json, warn},
};
use crate::{
    client::{Options, Session},
    config::{Config, Target},
    drift::{Recorded, Severity, Snapshot, approved, compare_aside, ignored},
    report::changes,
    text::visible,
    wire::Failure,
};

#[derive(clap::Args)]
pub struct Args {
    /// A snapshot, a saved list, or a target. Alone, a target is compared with its snapshot
    old: Option<String>,
    /// A snapshot, a saved list, or a target
    new: Option<String>,
    /// The mildest change that exits 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = Severity::Compatible)]
    fail_on: Severity,
    #[command(flatten)]
    ignore: Ignore,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Ignore {
    /// Leave out a part of the catalog, such as `resources` or `tools/debug_*`
    #[arg(long = "ignore", value_name = "PATTERN")]
    pub patterns: Vec<String>,
}

impl Ignore {
    /// The patterns of the command line and of the target's configuration.
    pub fn patterns(&self, target: Option<&Target>) -> Result<Vec<String>, Error> {
        Ok(ignored(&self.patterns, target)?)
    }
}

enum Side {
    File(PathBuf),
    Live(Box<Target>),
}

impl Side {
    fn named(word: &str, config: &Config) -> Result<Self, Error> {
        let is_file = !config.is_target(word) && (word.contains(['/', '.', '\\']) || Path::new(word).exists());
        Ok(if is_file { Self::File(word.into()) } else { Self::Live(config.target(word)?.into()) })
    }

    fn load(&self) -> Result<Option<Snapshot>, Error> {
        let Self::File(path) = self else { return Ok(None) };
        Snapshot::load(path).map(Some).map_err(|why| why.in_file(path).into())
    }
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let Args { common, ignore, .. } = &args;
    let config = common.config()?;
    let named = args.old.iter().chain(&args.new).map(|word| Side::named(word, &config));
    let mut sides = named.collect::<Result<Vec<_>, _>>()?;
    if !common.command.is_empty() {
        sides.push(Side::Live(config.command(&common.command)?.into()));
    }
    let [old, new] = match sides.as_slice() {
        [Side::Live(target)] => {
            let (_, approved) = approved(target, None, "compare with a file: mcproof diff FILE TARGET")?;
            let live = fetch(&args, target, &approved.recorded).await?;
            [approved, live]
        }
        [old, new] => both(&args, [old, new]).await?,
        _ => {
            return Err(Error::Usage(
                "give two sides, each a file or a target, or one target that has a snapshot".into(),
            ));
        }
    };

    let (old_parts, new_parts) = (old.parts(), new.parts());
    let shared: Vec<_> = old_parts.iter().copied().filter(|part| new_parts.contains(part)).collect();
    if shared.is_empty() {
        let (old, new) = (old_parts.join(", "), new_parts.join(", "));
        return Err(Error::Usage(format!("there is nothing to compare: one side has {old}, and the other {new}")));
    } else if old_parts != new_parts && common.format == Format::Human {
        note(format_args!("Only what both sides have is compared: {}.", shared.join(", ")));
    }
    if let Some((before, after)) = old.recorded.revision.zip(new.recorded.revision).filter(|(a, b)| a != b) {
        warn(format_args!("the sides speak {before} and {after}, and a catalog may depend on the revision"));
    }
    let mut new = new;
    new.recorded.ignore.extend(ignore.patterns(None)?);

    let found = compare_aside(Arc::new(old), Arc::new(new)).await;
    match common.format {
        Format::Json => print_json(&changes::json(&found))?,
        Format::Human => print(&changes::human(&found))?,
    }
    Ok(Outcome::findings_if(found.iter().any(|change| change.severity >= args.fail_on)))
}

/// Files come first, because a live side has to be fetched the way that the other one was.
async fn both(args: &Args, [old, new]: [&Side; 2]) -> Result<[Snapshot; 2], Error> {
    let (before, after) = std::thread::scope(|scope| {
        let before = scope.spawn(|| old.load());
        let after = new.load();
        (before.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), after)
    });
    let mut loaded = [before?, after?];
    if let [Some(before), Some(after)] = &loaded {
        warn_of_unshared_patterns(before, after);
    }
    for (index, side) in [old, new].into_iter().enumerate() {
        if let Side::Live(target) = side {
            let recorded = loaded[1 - index].as_ref().map(|other| other.recorded.clone()).unwrap_or_default();
            loaded[index] = Some(fetch(args, target, &recorded).await?);
        }
    }
    Ok(loaded.map(|side| side.expect("a side is a file or a target")))
}

/// A pattern hides its part on both sides, so one that came or went would otherwise read as "No changes".
pub fn warn_of_unshared_patterns(old: &Snapshot, new: &Snapshot) {
    for (side, this, other) in [("old", old, new), ("new", new, old)] {
        for pattern in this.recorded.ignore.iter().filter(|pattern| !other.recorded.ignore.contains(pattern)) {
            warn(format_args!("`{}` is not compared, because the {side} snapshot ignores it", visible(pattern)));
        }
    }
}

async fn fetch(args: &Args, target: &Target, recorded: &Recorded) -> Result<Snapshot, Error> {
    let ignore = args.ignore.patterns(Some(target))?;
    let options = comparing_options(&args.common, target, recorded)?;
    Ok(Snapshot::fetch(&connect(target, &options, recorded).await?, &ignore).await?)
}

/// Options in which only the command line outranks a recorded revision.
pub fn comparing_options(common: &Common, target: &Target, recorded: &Recorded) -> Result<Options, Error> {
    let mut options = common.one_shot_options(target)?;
    options.revision.take_if(|_| common.protocol.is_none() && recorded.revision.is_some());
    Ok(options)
}

pub async fn connect(target: &Target, options: &Options, recorded: &Recorded) -> Result<Session, Error> {
    Session::connect(&target.endpoint, &recorded.repeated_in(options)).await.map_err(|failure| {
        match (&failure, options.revision, recorded.revision) {
            (Failure::NoCommonRevision(_), None, Some(revision)) => Error::CouldNotRun(format!(
                "{}\n  The catalog to compare with is in {revision}. Name another revision with --protocol.",
                failure.cause()
            )),
            _ => failure.into(),
        }
    })
}
