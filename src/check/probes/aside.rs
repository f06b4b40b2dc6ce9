//! A probe that has to be the first message on a connection.

use std::sync::Arc;

use crate::{
    check::{
        evidence::{ANSWERED, NO_CRASH, describe},
        run::Run,
        verdict::{Finding, Verdicts},
    },
    client::{Connection, Exchange, Outgoing},
};

/// A fresh connection, whose traffic the run will judge.
pub fn open(run: &Run) -> Result<Arc<Connection>, String> {
    if run.server.serves_one_client.get() {
        return Err("the server does not serve a second client beside the first".into());
    }
    let connection = run.server.open().map_err(|failure| failure.cause())?;
    run.asides.borrow_mut().push(connection.clone());
    Ok(connection)
}

/// Sends `outgoing` first on `connection`. An error is the reason to skip whatever needed the answer.
pub async fn first_words(
    run: &Run<'_>,
    connection: &Connection,
    outgoing: &Outgoing,
    verdicts: &mut Verdicts,
) -> Result<Exchange, String> {
    let exchange = connection.exchange(outgoing).await;
    if !exchange.is_fatal() && !exchange.is_late() {
        return Ok(exchange);
    }
    // The message is to blame only if a second process can run at all.
    if let Some(process) = connection.stdio() {
        process.close().await;
    }
    run.server
        .start(run.revision)
        .await
        .map_err(|failure| format!("a second connection failed: {}", failure.cause()))?;
    let check = if exchange.is_fatal() { NO_CRASH } else { ANSWERED };
    let finding =
        Finding::of(&exchange, format!("As the first message on a connection, this got {}.", describe(&exchange)));
    verdicts.fail(check, Finding { yields_to: None, ..finding.rerun_by_check() });
    Err(format!("it depends on {check}, which failed"))
}
