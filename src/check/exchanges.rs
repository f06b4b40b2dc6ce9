//! Runs the plain exchanges of the records, and compares what came with what they expect.

use futures_util::future::join_all;

use super::{
    run::Run,
    step::Step,
    suite::Record,
    verdict::{Finding, Rerun, Verdicts},
};
use crate::{
    client::{Exchange, Outgoing},
    wire::SESSION_HEADER,
};

/// `faulty` picks the steps that may harm the server, which go last, or else the others.
pub async fn judge(run: &Run<'_>, records: &[&Record], faulty: bool) -> Verdicts {
    let mut verdicts = Verdicts::default();
    let mut due: Vec<(&Record, &Step)> = Vec::new();
    for (record, step) in records.iter().flat_map(|record| record.exchanges.iter().map(move |step| (*record, step))) {
        if step.is_faulty() == faulty && step.applies(run.revision) {
            match step.needs.iter().find_map(|fact| run.unmet(fact)) {
                Some(reason) => verdicts.skip(&record.id, reason),
                None => due.push((record, step)),
            }
        }
    }
    let mut distinct: Vec<&Step> = Vec::new();
    for (_, step) in &due {
        if !distinct.iter().any(|other| other.sends_same_as(step)) {
            distinct.push(step);
        }
    }
    let outgoing: Vec<Outgoing> =
        distinct.iter().map(|step| step.outgoing(&run.session(), run.ordinary_method())).collect();
    let exchanges = if faulty {
        run.line.provoke_all(&outgoing).await
    } else {
        let send = async |(step, outgoing): (&&Step, &Outgoing)| match step.opens_stream() {
            true => run.session().opened(&mut run.session().start(outgoing)).await,
            false => run.line.ask(outgoing).await,
        };
        join_all(distinct.iter().zip(&outgoing).map(send)).await
    };
    join_all(exchanges.iter().map(|exchange| close_stray_session(run, exchange))).await;
    for (record, step) in due {
        let index = distinct.iter().position(|other| other.sends_same_as(step)).expect("each step was sent");
        compare(run, &mut verdicts, record, step, &exchanges[index]);
    }
    verdicts
}

/// An `initialize` that should have been refused may have opened a session.
async fn close_stray_session(run: &Run<'_>, exchange: &Exchange) {
    let is_opening = exchange.sent.method() == Some("initialize") && exchange.result().is_some();
    if let Some(id) = exchange.sent.head().and_then(|head| head.header(SESSION_HEADER)).filter(|_| is_opening)
        && run.session().hello.exchange.sent.head().and_then(|head| head.header(SESSION_HEADER)).as_ref() != Some(&id)
    {
        run.session().exchange(&Outgoing::bodiless(reqwest::Method::DELETE).header(SESSION_HEADER, Some(&id))).await;
    }
}

fn compare(run: &Run, verdicts: &mut Verdicts, record: &Record, step: &Step, exchange: &Exchange) {
    let expected: Vec<_> = step
        .expect
        .iter()
        .filter(|expected| expected.is_possible(run.revision, exchange.sent.http.is_some()))
        .collect();
    let is_right = match expected.is_empty() {
        true => !exchange.is_fatal() && (step.is_faulty() || exchange.reply.is_ok()),
        false => expected.iter().any(|expected| expected.holds(exchange)),
    };
    let wanted = expected.iter().map(|expected| expected.describe()).collect::<Vec<_>>().join(" or ");
    let wanted = if wanted.is_empty() { "an answer" } else { &wanted };
    verdicts.expect_or(&record.id, exchange, is_right, || {
        let finding = Finding::unexpected(&step.about, exchange, wanted);
        if step.is_plain() { finding } else { Finding { rerun: Rerun::Check, ..finding } }
    });
}
