//! `mcproof check`.

use std::{path::PathBuf, time::Duration};

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    common::{Common, Format, Protocol},
    diff::Ignore,
    outcome::{Error, Outcome, complain, note, print, print_json},
};
use crate::{
    check::{self, Choices, Event, Policy, outcome::RunReport, suite::Level},
    config::Target,
    report,
    text::visible,
};

const SERVERS_AT_ONCE: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// URLs, configured names, or `reference`
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Check every server of mcproof.toml or --config
    #[arg(long)]
    all: bool,
    /// Report only the checks whose ids match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the checks whose ids match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    skip: Vec<String>,
    /// The lowest level at which a finding is a failure; the rest are warnings [default: must]
    #[arg(long, value_enum, value_name = "LEVEL")]
    fail_on: Option<Level>,
    /// Also call these tools, with good and bad arguments, although they are not marked read-only
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    allow_call: Vec<String>,
    /// Fail on any tool whose name matches none of these
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    allow_tool: Vec<String>,
    /// Fail on any drift from this snapshot [default: snapshots/NAME.json, if it exists]
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Also run the checks in this YAML file
    #[arg(long, value_name = "FILE")]
    suite: Vec<PathBuf>,
    #[command(flatten)]
    ignore: Ignore,
    /// Unfold advice, and say why checks were skipped
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Report {
    format: u32,
    runs: Vec<RunReport>,
    /// The servers that could not be checked.
    errors: Vec<Value>,
}

impl Args {
    fn policy(&self, target: &Target) -> Result<Policy, Error> {
        let choices = Choices {
            only: self.only.clone(),
            skip: self.skip.clone(),
            fail_on: self.fail_on,
            allow_call: self.allow_call.clone(),
            allow_tools: self.allow_tool.clone(),
            snapshot: self.snapshot.clone(),
            suites: self.suite.clone(),
            ignore: self.ignore.patterns.clone(),
            every_revision: self.common.protocol == Some(Protocol::All),
        };
        Ok(Policy::new(target, &choices)?)
    }
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let targets = args.common.targets(&args.targets, args.all)?;
    if args.snapshot.is_some() && targets.len() > 1 {
        return Err(Error::Usage("--snapshot takes one target; for several, set `snapshot` in mcproof.toml".into()));
    }
    let prepare = |target| Ok((target, args.common.options(target)?, args.policy(target)?));
    let prepared = targets.iter().map(prepare).collect::<Result<Vec<_>, Error>>()?;
    let bar = progress_bar();
    let on_event = |event: Event| match event {
        Event::Started { steps, .. } => bar.inc_length(steps as u64),
        Event::Finished { revision, step, .. } => {
            bar.set_message(format!("{revision} {step}"));
            bar.inc(1);
        }
    };
    let check =
        async |(target, options, policy)| (target, check::check_server(target, options, &policy, &on_event).await);
    let mut checked = stream::iter(prepared).map(check).buffered(SERVERS_AT_ONCE);
    let mut report = Report { format: 1, runs: Vec::new(), errors: Vec::new() };
    while let Some((target, runs)) = checked.next().await {
        match runs {
            Ok(runs) if runs.iter().all(|run| run.results.is_empty()) => {
                bar.suspend(|| note(format_args!("{}: nothing to check", visible(&target.label))))
            }
            Ok(runs) => {
                if args.common.format == Format::Human {
                    let gap = if report.runs.is_empty() { "" } else { "\n" };
                    bar.suspend(|| print(&format!("{gap}{}", report::check::render(target, &runs, args.verbose))))?;
                }
                report.runs.extend(runs);
            }
            Err(failure) => {
                bar.suspend(|| complain(format_args!("{}: {failure}", visible(&target.label))));
                report.errors.push(json!({"server": target.label, "message": failure.cause()}));
            }
        }
    }
    bar.finish_and_clear();
    if report.runs.is_empty() && report.errors.is_empty() {
        return Err(Error::Usage("none of the chosen checks applies to this transport and revision".into()));
    }
    if args.common.format == Format::Json {
        print_json(&report)?;
    }
    let has_failed = report.runs.iter().any(RunReport::has_failed);
    let is_unproven = !has_failed && report.runs.iter().any(|run| run.coverage.cut_short);
    Ok(if is_unproven || !report.errors.is_empty() { Outcome::CouldNotRun } else { Outcome::findings_if(has_failed) })
}

/// It draws only on a terminal, and not for someone who has asked for plain output.
fn progress_bar() -> ProgressBar {
    if anstream::stderr().current_choice() == anstream::ColorChoice::Never {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} checking {bar:24} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear).with_message("connecting");
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
