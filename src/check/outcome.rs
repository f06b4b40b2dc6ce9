//! The results of one run, in the order and shape in which they are reported.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use wildmatch::WildMatch;

use super::{
    baseline::{Listed, Reach},
    own,
    plan::Server,
    prose::{credential, redacted},
    suite::{Level, Record},
    verdict::{Evidence, Finding, Rerun, Verdicts},
};
use crate::{located::Line, revision::Revision, secrets, text::clipped, wire::Transport};

const EVIDENCE_CHARACTERS: usize = 300;
const EVIDENCE_ITEMS: usize = 8;
const EVIDENCE_DEPTH: usize = 7;
/// A longer command is of no use to a reader, and `check --only` stands in for it.
const LONGEST_COMMAND: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Fail,
    Warn,
    /// A finding that the baseline lists.
    Known,
    Pass,
    Skip,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckResult {
    pub id: &'static str,
    pub level: Level,
    pub status: Status,
    pub subject: Option<String>,
    pub message: String,
    pub spec: String,
    #[serde(flatten)]
    pub proof: Option<Proof>,
    #[serde(flatten)]
    pub listed: Option<Listed>,
}

/// What only findings carry.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub requirement: &'static str,
    pub fix: &'static str,
    pub evidence: Vec<Evidence>,
    pub reproduce: String,
    /// The line of the user's suite or baseline that is concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Line>,
}

/// How far the checks got into the tools.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub tools: usize,
    pub tools_exercised: usize,
    /// Tools that the safety rules keep the checks from calling.
    pub tools_not_allowed: usize,
    /// Whatever else was left out, as sentences.
    pub notes: Vec<String>,
    /// The server went away or turned the client away, so that passing would prove little.
    pub cut_short: bool,
    #[serde(skip)]
    pub reach: Reach,
}

#[derive(Debug, Serialize)]
pub struct RunReport {
    pub server: String,
    pub transport: Transport,
    pub revision: Revision,
    pub coverage: Coverage,
    pub results: Vec<CheckResult>,
}

impl RunReport {
    pub(super) fn new(
        server: &Server,
        revision: Revision,
        records: &[&'static Record],
        verdicts: Verdicts,
        coverage: Coverage,
    ) -> Self {
        let known =
            |id: &str| super::suite::records().chain(server.policy.own.iter().copied()).any(|record| record.id == id);
        debug_assert_eq!(
            verdicts.checks().find(|id| !known(id)),
            None,
            "a judge reported on a check that has no record"
        );
        let results = results(server, revision, records, &verdicts);
        Self { server: server.target.label.clone(), transport: server.transport(), revision, coverage, results }
    }

    pub fn has_failed(&self) -> bool {
        self.results.iter().any(|result| result.status == Status::Fail)
    }
}

fn results(server: &Server, revision: Revision, records: &[&'static Record], verdicts: &Verdicts) -> Vec<CheckResult> {
    let level = |record: &Record| {
        let chosen = server.policy.levels.iter().rfind(|(glob, _)| glob.matches(&record.id));
        chosen.map(|(_, level)| *level).or(record.level(revision))
    };
    let levels = records.iter().filter_map(|record| Some((record.id.as_str(), level(record)?))).collect();
    let results = Results { server, revision, verdicts, levels };
    records.iter().flat_map(|record| results.of(record)).collect()
}

/// The results of the checks that `verdicts` has a word on.
pub(super) fn so_far(server: &Server, revision: Revision, verdicts: &Verdicts) -> Vec<CheckResult> {
    let judged: Vec<_> = server.reported(revision).filter(|record| verdicts.get(&record.id).is_some()).collect();
    results(server, revision, &judged, verdicts)
}

struct Results<'a> {
    server: &'a Server<'a>,
    revision: Revision,
    verdicts: &'a Verdicts,
    /// Of the checks that are reported.
    levels: BTreeMap<&'static str, Level>,
}

impl Results<'_> {
    fn of(&self, record: &'static Record) -> Vec<CheckResult> {
        let level = self.levels[record.id.as_str()];
        let result = |status, message: &str| CheckResult {
            id: &record.id,
            level,
            status,
            subject: None,
            message: redacted(message),
            spec: record.link(self.revision),
            proof: None,
            listed: None,
        };
        let Some(tally) = self.verdicts.get(&record.id) else {
            return vec![result(Status::Skip, "nothing in this run gave it something to judge")];
        };
        let (mut results, mut cause) = (Vec::new(), None);
        for finding in tally.findings.values() {
            if let Some(earlier) = self.explanation(record, finding) {
                cause = Some(format!("it depends on {earlier}, which failed"));
                continue;
            }
            let evidence = finding.evidence.iter().map(cut_down).collect();
            results.push(CheckResult {
                subject: finding.subject.as_deref().map(subject_shown),
                proof: Some(Proof {
                    requirement: &record.summary,
                    fix: &record.fix,
                    evidence,
                    reproduce: self.command(record, &finding.rerun),
                    location: finding.location.clone(),
                }),
                ..result(
                    if level <= self.server.policy.fail_on { Status::Fail } else { Status::Warn },
                    &finding.message,
                )
            });
        }
        if results.is_empty() {
            results.push(match cause.as_ref().or(tally.skipped.as_ref().filter(|_| !tally.passed)) {
                Some(reason) => result(Status::Skip, reason),
                None => CheckResult { message: record.summary.clone(), ..result(Status::Pass, "") },
            });
        }
        results
    }

    /// A reported check, at least as strict, that has the same fault as a finding of its own.
    fn explanation<'a>(&self, record: &'a Record, finding: &Finding) -> Option<&'a str> {
        let is_reported = |id: &&str| {
            *id != record.id && self.levels.get(id).is_some_and(|level| *level <= self.levels[record.id.as_str()])
        };
        let shares_subject = |id: &&str| {
            let findings = self.verdicts.get(id).map(|tally| &tally.findings);
            findings.is_some_and(|found| found.contains_key(&None) || found.contains_key(&finding.subject))
        };
        let earlier = record.after.iter().map(String::as_str).filter(shares_subject);
        finding.yields_to.filter(|id| self.verdicts.failed(id)).into_iter().chain(earlier).find(is_reported)
    }

    fn command(&self, record: &Record, rerun: &Rerun) -> String {
        let line = |verb, mut words: Vec<String>| {
            words.extend(["--protocol".into(), self.revision.to_string()]);
            self.server.target.command_line(verb, &words)
        };
        let own = match rerun {
            Rerun::Check => None,
            Rerun::Diff(snapshot) => {
                Some(self.server.target.command_line_after(&["diff", &snapshot.to_string_lossy()], &[]))
            }
            Rerun::Raw(text) => Some(line("send", vec!["--raw".into(), text.clone()])),
            Rerun::Request { method, params } => Some(match call_words(method, params) {
                Some(words) => line("call", words),
                None if params.as_object().is_none_or(|members| members.is_empty()) => {
                    line("send", vec![method.clone()])
                }
                None => line("send", vec![method.clone(), params.to_string()]),
            }),
        };
        own.filter(|command| command.len() <= LONGEST_COMMAND && credential(command).is_none()).unwrap_or_else(|| {
            let policy = self.server.policy;
            let repeated = |option: &'static str| move |glob: &WildMatch| [option.into(), glob.to_string()];
            let calls = policy.allow_call.iter().flat_map(repeated("--allow-call"));
            let allowed = calls.chain(policy.allow_tools.iter().flatten().flat_map(repeated("--allow-tool")));
            let suite =
                record.origin.iter().flat_map(|origin| ["--suite".into(), origin.file.to_string_lossy().into()]);
            let only = ["--only".into(), own::with_prerequisites(&record.id, &policy.own), "--verbose".into()];
            line("check", suite.chain(only).chain(allowed).collect())
        })
    }
}

/// The words for `mcproof call`, if it would send exactly these params.
fn call_words(method: &str, params: &Value) -> Option<Vec<String>> {
    let (name, arguments) = (params["name"].as_str()?, params.get("arguments")?);
    if method != "tools/call" || params.as_object()?.len() != 2 || name.starts_with('-') {
        return None;
    }
    let is_word = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let words = match arguments.as_object().filter(|members| members.keys().all(is_word)) {
        Some(members) => members.iter().map(|(name, value)| format!("{name}:={value}")).collect(),
        None => vec!["--args".into(), arguments.to_string()],
    };
    Some([vec![name.into()], words].concat())
}

/// Reports get published, and any finding may quote a credential that the server let slip.
fn shown(text: &str, most: usize) -> String {
    clipped(&redacted(text), most)
}

pub(super) fn subject_shown(subject: &str) -> String {
    shown(subject, 2000)
}

fn cut_down(evidence: &Evidence) -> Evidence {
    let short = |text: &String| shown(text, EVIDENCE_CHARACTERS);
    let (http, pointer) = (evidence.http.as_ref().map(short), evidence.pointer.as_ref().map(short));
    Evidence { direction: evidence.direction, http, pointer, value: pruned(&evidence.value, EVIDENCE_DEPTH) }
}

/// Whether only its name gives `member` away, as in `{"password": "…"}`.
fn is_named_credential(name: &str, member: &Value) -> bool {
    member.as_str().is_some_and(|text| credential(text).is_none() && credential(&format!("{name}={text}")).is_some())
}

/// `value` with secrets masked, and with "…" for whatever is too long or too deep.
fn pruned(value: &Value, depth: usize) -> Value {
    let more = |count: usize| (count > EVIDENCE_ITEMS).then(|| format!("… {} more", count - EVIDENCE_ITEMS));
    match value {
        Value::String(text) => shown(text, EVIDENCE_CHARACTERS).into(),
        Value::Array(_) | Value::Object(_) if depth == 0 => "…".into(),
        Value::Array(items) => items
            .iter()
            .take(EVIDENCE_ITEMS)
            .map(|item| pruned(item, depth - 1))
            .chain(more(items.len()).map(Value::from))
            .collect(),
        Value::Object(members) => {
            let kept = members.iter().take(EVIDENCE_ITEMS).map(|(name, member)| {
                let value =
                    if is_named_credential(name, member) { secrets::MASK.into() } else { pruned(member, depth - 1) };
                (shown(name, 80), value)
            });
            kept.chain(more(members.len()).map(|name| (name, "…".into()))).collect()
        }
        scalar => scalar.clone(),
    }
}
