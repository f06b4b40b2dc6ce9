//! How a server reads its input: messages sent together, split, large or not text, and the end of it.

use std::time::Duration;

use serde_json::json;

use crate::{
    check::{
        evidence::{ANSWERED, NO_CRASH},
        run::Run,
        verdict::{Finding, Verdicts},
    },
    client::Outgoing,
};

const EXIT_PATIENCE: Duration = Duration::from_secs(3);
/// How long to wait for an answer that is not owed.
const SHRUG: Duration = Duration::from_millis(500);
/// Larger than a pipe's buffer, and than the default line limit of several runtimes.
const LARGE: usize = 200_000;

pub async fn judge(run: &Run<'_>, verdicts: &mut Verdicts) {
    let session = run.session();
    let control = run.line.ask(&session.fence()).await;
    if control.reply.is_err() {
        for check in ["stdio/messages-together", "stdio/split-message"] {
            verdicts.skip(check, format!("it depends on {ANSWERED}, which failed"));
        }
        return;
    }
    // These are sent past the line, so that a lost message is reported as a fault of framing alone.
    let hushed = |outgoing| Outgoing { patience: Some(session.options.timeout), ..outgoing };
    let second = hushed(session.fence());
    let together = run.line.alone(&second, async |session| {
        let [mut first, mut second] = session.start_together([&session.fence(), &second]);
        let (first, second) = tokio::join!(session.wait(&mut first, None), session.wait(&mut second, None));
        if first.reply.is_ok() { second } else { first }
    });
    let together = together.await;
    verdicts.expect_or("stdio/messages-together", &together, together.reply.is_ok(), || {
        Finding::unexpected("One of two requests sent in one write", &together, "an answer").rerun_by_check()
    });
    run.line.takes_turns.set(together.reply.is_err());

    // The cut falls inside a character, which also catches a server that decodes each read by itself.
    let mut split = hushed(session.fence());
    split.message["id"] = "split-é".into();
    split.split_at = split.message.to_string().find('é').map(|start| start + 1);
    let exchange = run.line.alone(&split, async |session| session.exchange(&split).await).await;
    let is_right = exchange.reply.is_ok() && (exchange.result().is_some() || exchange.code() == control.code());
    verdicts.expect_or("stdio/split-message", &exchange, is_right, || {
        Finding::unexpected("A request that arrived in two writes", &exchange, "its usual answer").rerun_by_check()
    });
}

/// Input that YAML cannot spell. The server may refuse it, but has to survive.
pub async fn judge_extremes(run: &Run<'_>, verdicts: &mut Verdicts) {
    let session = run.session();
    let nested = (0..100).fold(json!(0), |inner, _| json!([inner]));
    let patience = Some(SHRUG + run.latency() * 2);
    let padded = |padding| Outgoing { patience, ..session.fence().with_meta("dev.mcproof/padding", padding).faulty() };
    let not_text = Outgoing { repeatable: true, ..Outgoing::raw(run.revision, &b"{\"text\": \"\xff\xfe\"}"[..]) };
    for outgoing in [padded("x".repeat(LARGE).into()), padded(nested), not_text] {
        let exchange = match session.http() {
            None => run.line.provoke(&outgoing, Duration::ZERO).await,
            Some(_) => run.line.ask(&outgoing).await,
        };
        // The line reports a crash itself.
        if exchange.reply.is_ok() {
            verdicts.pass(NO_CRASH);
        }
    }
}

pub async fn judge_exit(run: &Run<'_>, verdicts: &mut Verdicts) {
    const CHECK: &str = "stdio/exit-on-eof";
    let session = run.session();
    for stream in run.streams.take() {
        session.cancel(stream).await;
    }
    let has_abandoned_calls = run.exercises.get().into_iter().flatten().any(|exercise| exercise.first.is_late());
    // A process that was slow to start, on a busy machine say, is as slow to end.
    let patience = EXIT_PATIENCE + session.hello.exchange.duration().unwrap_or_default() * 2;
    match session.stdio().filter(|_| session.ended().is_none()) {
        None => verdicts.skip(CHECK, "the server had already exited"),
        Some(process) if process.exits_on_eof(patience).await => verdicts.pass(CHECK),
        Some(_) if has_abandoned_calls => verdicts.skip(CHECK, "a slow tool may still have been running"),
        Some(_) => {
            let waited = patience.as_secs();
            verdicts.fail(
                CHECK,
                Finding::new(format!("The process was still running {waited}s after its input was closed.")),
            );
        }
    }
}
