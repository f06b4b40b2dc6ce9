//! What `check` says about several servers as a whole: their rows, and their warnings.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    check::{is_advice, listed, worst_results},
    style::{CAUTION, FAINT, NAME},
};
use crate::{
    check::outcome::{RunReport, Status},
    text::excerpt,
};

/// The titles of `cells`.
pub const COLUMNS: [&str; 7] = ["failed", "known", "warnings", "advice", "passed", "tools called", "revisions"];
const SERVERS_NAMED: usize = 8;

/// A server's row. A check counts once, by its worst result in any revision.
pub fn cells(runs: &[RunReport]) -> Vec<String> {
    let Some(coverage) = runs.iter().map(|run| &run.coverage).max_by_key(|coverage| coverage.tools_exercised) else {
        return vec!["none of the chosen checks applies".into()];
    };
    let worst = worst_results(runs);
    let count = |status| worst.iter().filter(|result| result.status == status).count();
    let advice = worst.iter().filter(|result| is_advice(result)).count();
    let counts = [count(Status::Fail), count(Status::Known), count(Status::Warn) - advice, advice, count(Status::Pass)];
    let tools = format!("{} of {}", coverage.tools_exercised, coverage.tools);
    counts.iter().map(usize::to_string).chain([tools, listed(runs.iter().map(|run| run.revision))]).collect()
}

/// Servers on one SDK share most of their warnings, so each check has one line, with the servers that it warns of.
#[derive(Default)]
pub struct Warnings(BTreeMap<&'static str, Vec<String>>);

impl Warnings {
    pub fn add(&mut self, server: &str, runs: &[RunReport]) {
        for result in
            worst_results(runs).into_iter().filter(|result| result.status == Status::Warn && !is_advice(result))
        {
            self.0.entry(result.id).or_default().push(excerpt(server));
        }
    }

    /// The most common first.
    pub fn render(&self, fleet_size: usize) -> String {
        let Some(width) = self.0.keys().map(|id| id.len()).max() else { return String::new() };
        let mut checks: Vec<_> = self.0.iter().collect();
        checks.sort_by_key(|(_, servers)| Reverse(servers.len()));
        let line = |(id, servers): (&&str, &Vec<String>)| {
            let servers = match servers.len() {
                count if count == fleet_size => "every server".into(),
                ..=SERVERS_NAMED => listed(servers),
                count => format!("{} and {} more", listed(&servers[..SERVERS_NAMED - 1]), count + 1 - SERVERS_NAMED),
            };
            format!("{CAUTION}WARN{CAUTION:#}  {id:width$}  {FAINT}{servers}{FAINT:#}\n")
        };
        let lines: String = checks.into_iter().map(line).collect();
        format!("{NAME}Warnings{NAME:#} {FAINT}(--verbose, or checking one server, unfolds them){FAINT:#}\n{lines}\n")
    }
}
