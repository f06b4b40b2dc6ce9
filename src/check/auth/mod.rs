//! The server's side of authorization. Most of it shows to a client that has no token.

mod gate;
mod metadata;
pub mod scopes;
mod tokens;

use gate::Gate;
use metadata::Published;
use serde_json::Value;

use super::{
    outcome::{Coverage, RunReport},
    plan::Server,
    run::Run,
    suite::{Record, records},
    verdict::{Evidence, Finding, Verdicts},
};
use crate::{
    client::{Exchange, auth::challenge_of},
    revision::Revision,
    text::excerpt,
    wire::Failure,
};

const FOLLOWS_SPEC: &str = "auth/follows-spec";

fn is_own(record: &Record) -> bool {
    record.judge.as_deref() == Some("auth")
}

/// Gives the reason for every check that is left without a verdict or a reason of its own.
fn skip_rest(verdicts: &mut Verdicts, reason: &str) {
    records().filter(|record| is_own(record)).for_each(|record| verdicts.skip(&record.id, reason));
}

/// A finding that shows an exchange with its challenge. `send` could not repeat it, since that adds the user's token.
fn finding(exchange: &Exchange, message: impl Into<String>) -> Finding {
    let mut finding = Finding { yields_to: None, ..Finding::of(exchange, message).rerun_by_check() };
    if let Some(challenge) = exchange.sent.head().and_then(challenge_of)
        && let Some(Evidence { http: Some(status), .. }) = finding.evidence.get_mut(1)
    {
        *status += &format!("; www-authenticate: {challenge}");
    }
    finding
}

fn advice_lines(advice: &str) -> impl Iterator<Item = String> {
    advice.lines().map(|line| line.trim().to_owned())
}

async fn audit(gate: &Gate<'_>, published: &Published, verdicts: &mut Verdicts) {
    if !published.shows_oauth() {
        if let Some(trouble) = &published.trouble {
            return skip_rest(verdicts, trouble);
        }
        let message = "The server restricts access, but publishes no OAuth metadata, so no host can log in by itself.";
        verdicts.fail(FOLLOWS_SPEC, finding(&gate.refusal, message));
        return skip_rest(verdicts, "the server restricts access by other means than OAuth");
    }
    verdicts.pass(FOLLOWS_SPEC);
    published.judge(gate, verdicts);
    tokens::judge(gate, verdicts).await;
}

pub async fn judge(run: &Run<'_>, verdicts: &mut Verdicts) {
    let frames = run.line.sessions().into_iter().flat_map(|session| session.transcript().frames);
    let refused: Vec<_> = frames.filter(|sent| scopes::is_refusal(sent)).collect();
    if let Some(advice) =
        refused.iter().find_map(|sent| sent.http.as_ref()?.advice.get().filter(|text| !text.is_empty()))
    {
        run.coverage.borrow_mut().notes.extend(advice_lines(advice));
    }
    let (method, params) = if gate::has_credentials(run.server).await {
        (run.ordinary_method(), Value::Null)
    } else if let Some(sent) = refused.iter().find(|sent| sent.head().is_some_and(|head| head.status == 401)) {
        (sent.method().unwrap_or_default(), sent.params().clone())
    } else {
        return skip_rest(verdicts, "the server asked for no credentials");
    };
    let gate = match Gate::find(run.server, run.revision, method, params.clone()).await {
        Ok(gate) => gate,
        Err(reason) => return skip_rest(verdicts, &reason),
    };
    // Another status than 401 is about credentials only if the same request works with them.
    if gate.refusal.status() != Some(401) && !(params.is_null() && run.ask(method, params).await.result().is_some()) {
        return skip_rest(verdicts, &format!("{} fails with or without credentials", excerpt(method)));
    }
    let published = Published::fetch(&gate, run.revision).await;
    audit(&gate, &published, verdicts).await;
    if published.shows_oauth() {
        tokens::judge_session(run, &gate, verdicts).await;
    }
}

/// What can be said of a server that would not let the client in, or else `failure` again.
pub(super) async fn locked_out(server: &Server<'_>, failure: Failure) -> Result<RunReport, Failure> {
    let Failure::Http { status, advice, .. } = &failure else { return Err(failure) };
    if !matches!(status.as_u16(), 401 | 403) {
        return Err(failure);
    }
    let assumed = server.options.revision.unwrap_or(Revision::NEWEST_LEGACY);
    let Ok(gate) = Gate::find(server, assumed, "tools/list", Value::Null).await else { return Err(failure) };
    let published = Published::fetch(&gate, assumed).await;
    // A 403 may as well come from a firewall.
    let is_about_tokens = match gate.refusal.status() {
        Some(401) => true,
        status => status == Some(403) && published.shows_oauth(),
    };
    // A server that does things the way of 2025-03-26 must not be failed by rules that it may never have claimed.
    let revision =
        server.options.revision.unwrap_or(if published.is_of_march() { Revision::V2025_03_26 } else { assumed });
    if !is_about_tokens || !server.reported(revision).any(is_own) {
        return Err(failure);
    }
    let mut verdicts = Verdicts::default();
    audit(&gate, &published, &mut verdicts).await;
    server.place_own_checks(&[revision]);
    let reported: Vec<_> = server.reported(revision).collect();
    for record in &reported {
        verdicts.skip(&record.id, "not checked, since the server did not let the client in");
    }
    let mut notes = vec![format!("Only authorization was checked: {}.", failure.cause().trim_end_matches('.'))];
    if server.options.revision.is_none() {
        notes.push(format!("The server's revision is unknown. It was judged by {revision}; --protocol picks another."));
    }
    notes.extend(advice.iter().flat_map(|advice| advice_lines(advice)));
    let coverage = Coverage { notes, cut_short: true, ..Coverage::default() };
    Ok(RunReport::new(server, revision, &reported, verdicts, coverage))
}
