//! Reading resources that are listed, missing or malformed.

use futures_util::future::join_all;
use serde_json::json;

use super::{NO_SUCH_NAME, SAMPLE};
use crate::{
    catalog::Section,
    check::{run::Run, verdict::Verdicts},
    client::code,
};

pub async fn judge(run: &Run<'_>, verdicts: &mut Verdicts) {
    const READ_ANSWERED: &str = "resources/read-answered";
    let checks = ["resources/not-found", "resources/uri-validated", "resources/listed-readable", READ_ANSWERED];
    if let Some(reason) = run.unmet("resources") {
        return checks.into_iter().for_each(|check| verdicts.skip(check, &reason));
    }
    let read = async |uri: &str| run.ask("resources/read", json!({"uri": uri})).await;
    let catalog = run.catalog();
    // A client fetches an https resource itself.
    let listed = catalog.named(Section::Resources).map(|(uri, _)| uri).filter(|uri| !uri.starts_with("https://"));
    let listed: Vec<_> = listed.collect();
    if listed.len() > SAMPLE {
        run.coverage.borrow_mut().notes.push(format!("Read the first {SAMPLE} of {} resources.", listed.len()));
    }
    let missing_uri = format!("mcproof-test://{NO_SUCH_NAME}").replace('_', "-");
    let (reads, missing, malformed) = tokio::join!(
        join_all(listed.iter().take(SAMPLE).map(|uri| read(uri))),
        read(&missing_uri),
        read("::not a uri::")
    );

    let is_absent = |exchange: &crate::client::Exchange| exchange.code() == Some(code::METHOD_NOT_FOUND);
    if let Some(first) = reads.first() {
        verdicts.expect(
            READ_ANSWERED,
            first,
            !reads.iter().all(is_absent),
            "The server lists resources, but resources/read",
            "a result",
        );
    }
    for (uri, exchange) in listed.iter().zip(&reads) {
        verdicts.expect_of(
            "resources/listed-readable",
            uri,
            exchange,
            exchange.result().is_some(),
            "Reading it",
            "its contents",
        );
    }
    verdicts.skip("resources/listed-readable", "the server lists no resource");
    let matches_anything = catalog.named(Section::Templates).any(|(template, _)| template.starts_with('{'));
    if matches_anything && missing.result().is_some() {
        return checks[..2]
            .iter()
            .for_each(|check| verdicts.skip(check, "one of the server's templates matches any URI"));
    }
    verdicts.expect_error(
        "resources/not-found",
        &missing,
        run.revision.traits().resource_not_found,
        "Reading a resource that does not exist",
    );
    verdicts.expect(
        "resources/uri-validated",
        &malformed,
        malformed.is_refusal(),
        "Reading a malformed URI",
        "an error",
    );
}
