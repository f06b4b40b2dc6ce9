//! `mcproof watch`.

use std::{path::PathBuf, time::Duration};

use bytes::Bytes;
use futures_util::future::{join, join_all};

use super::{
    common::{Common, Format},
    diff::{Ignore, comparing_options},
    outcome::{Error, Outcome, note, print, warn},
};
use crate::{
    config::parse_timeout,
    drift::{
        approved,
        watch::{Alert, Listener, Outbox, Sink, Watch},
    },
    report::changes,
    text::counted,
};

#[derive(clap::Args)]
pub struct Args {
    /// URLs, configured names, or `reference`
    targets: Vec<String>,
    /// Watch every server of the configuration file
    #[arg(long)]
    all: bool,
    /// How often to look, beside when a server announces a change
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_timeout)]
    every: Duration,
    /// The approved snapshot [default: snapshots/NAME.json]
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// POST each alert here as JSON, with a `text` member for chat
    #[arg(long, value_name = "URL")]
    webhook: Vec<String>,
    /// Run this shell command for each alert, with the JSON on its stdin
    #[arg(long, value_name = "COMMAND")]
    exec: Vec<String>,
    #[command(flatten)]
    ignore: Ignore,
    #[command(flatten)]
    common: Common,
}

struct Alarm {
    format: Format,
    outboxes: Vec<Outbox>,
}

impl Listener for Alarm {
    fn alert(&self, alert: &Alert) {
        let line = alert.json() + "\n";
        let printed = match self.format {
            Format::Json => print(&line),
            Format::Human => print(&changes::alert(alert)),
        };
        printed.unwrap_or_else(warn);
        let line = Bytes::from(line);
        self.outboxes.iter().for_each(|outbox| outbox.post(line.clone(), self));
    }

    fn progress(&self, line: &str) {
        note(line);
    }

    fn warning(&self, line: &str) {
        warn(line);
    }
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let webhooks = args.webhook.iter().map(|url| Sink::webhook(url).map_err(Error::Usage));
    let sinks = webhooks.chain(args.exec.iter().cloned().map(Sink::Command).map(Ok));
    let outboxes = sinks.map(|sink| sink.map(Outbox::new)).collect::<Result<_, _>>()?;
    let alarm = Alarm { format: args.common.format, outboxes };

    let watches = args.common.targets(&args.targets, args.all)?.into_iter().map(|target| {
        let (path, approved) = approved(&target, args.snapshot.clone(), "name one with --snapshot FILE")?;
        Ok(Watch {
            options: comparing_options(&args.common, &target, &approved.recorded)?,
            ignore: args.ignore.patterns(Some(&target))?,
            label: target.label,
            endpoint: target.endpoint,
            every: args.every,
            path,
            approved: approved.into(),
        })
    });
    let watches = watches.collect::<Result<Vec<_>, Error>>()?;
    note(format_args!(
        "Watching {} every {}.",
        counted(watches.len(), "server"),
        humantime::format_duration(args.every)
    ));
    let watching = join_all(watches.into_iter().map(|watch| watch.run(&alarm)));
    join(watching, join_all(alarm.outboxes.iter().map(|outbox| outbox.run(&alarm)))).await;
    Ok(Outcome::Done)
}
