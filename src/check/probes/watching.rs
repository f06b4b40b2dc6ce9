//! Listens for changes from the start of a run, and lists again after the calls to see whether there were any.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::lists::{difference, judge_order};
use crate::{
    catalog::Section,
    check::{
        run::Run,
        verdict::{Evidence, Finding, Verdicts},
    },
    client::{Exchange, GRACE, Listing, Outgoing, code, meta},
    wire::{Direction, Frame},
};

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// What the start of a run leaves for its end.
#[derive(Default)]
pub struct Watching {
    /// The lists that were the same twice in a row, so that a later change means something.
    pub steady: Vec<Section>,
    /// A subscribed resource, and the read that showed its first content.
    subscribed: Option<(String, Exchange)>,
    /// Whether the server has a way to reach this client unasked.
    is_listening: bool,
}

pub async fn listen(run: &Run<'_>, verdicts: &mut Verdicts) {
    let session = run.session();
    let uri = run
        .catalog()
        .named(Section::Resources)
        .next()
        .map(|(uri, _)| uri)
        .filter(|_| run.declares("resources/subscribe"));
    let mut is_listening = true;
    if run.revision.is_modern() {
        // Two filters, so that a server that ignores them shows it.
        let mut others = json!({"promptsListChanged": true, "resourcesListChanged": true});
        if let Some(uri) = uri {
            others["resourceSubscriptions"] = json!([uri]);
        }
        is_listening =
            subscribe(run, json!({"toolsListChanged": true}), verdicts).await && subscribe(run, others, verdicts).await;
        if is_listening {
            let malformed = open(run, &json!("everything")).await;
            verdicts.expect_error(
                "jsonrpc/invalid-params",
                &malformed,
                code::INVALID_PARAMS,
                "subscriptions/listen with a string for a filter",
            );
        }
    } else if session.http().is_some() {
        let mut stream = session.start(&Outgoing::bodiless(Method::GET));
        let get = session.opened(&mut stream).await;
        is_listening = get.opened_stream();
        let is_right = is_listening || get.status() == Some(405);
        verdicts.expect_or("http/get-stream-or-405", &get, is_right, || {
            Finding::unexpected("A GET", &get, "an event stream or HTTP 405").rerun_by_check()
        });
        run.streams.borrow_mut().push(stream);
    }
    run.watching.borrow_mut().is_listening = is_listening;
    let Some(uri) = uri else {
        return verdicts.skip("resources/subscribe-answered", "the server has no resource to subscribe to");
    };
    if !run.revision.is_modern() {
        for method in ["resources/subscribe", "resources/unsubscribe", "resources/subscribe"] {
            let exchange = run.ask(method, json!({"uri": uri})).await;
            let about = format!("The server declares subscribe, but {method}");
            verdicts.expect("resources/subscribe-answered", &exchange, exchange.result().is_some(), &about, "a result");
        }
    }
    let read = run.ask("resources/read", json!({"uri": uri})).await;
    run.watching.borrow_mut().subscribed = Some((uri.to_owned(), read));
}

/// Sends `subscriptions/listen`, and takes the first message for it as the reply.
async fn open(run: &Run<'_>, filter: &Value) -> Exchange {
    let request = run.session().request("subscriptions/listen", json!({"notifications": filter}));
    run.line
        .alone(&request, async |session| {
            let mut stream = session.start(&request);
            let sent = stream.sent.clone();
            let belongs = |frame: &Frame| match &frame.carrier {
                Some(carrier) => std::sync::Arc::ptr_eq(carrier, &sent),
                None => {
                    frame.method() == Some(ACKNOWLEDGED)
                        || frame.params()["_meta"][meta::SUBSCRIPTION] == sent.message()["id"]
                }
            };
            let is_first = |frame: &Frame| {
                frame.direction == Direction::Received
                    && frame.at >= sent.at
                    && frame.method().is_some()
                    && belongs(frame)
            };
            let exchange = tokio::select! {
                biased;
                frame = session.sighted(is_first) => Exchange { sent: sent.clone(), reply: Ok(frame) },
                exchange = session.wait(&mut stream, None) => exchange,
            };
            run.streams.borrow_mut().push(stream);
            exchange
        })
        .await
}

/// Opens one subscription, and tells whether the server took it.
async fn subscribe(run: &Run<'_>, filter: Value, verdicts: &mut Verdicts) -> bool {
    const FIRST: &str = "subscriptions/ack-first";
    let opening = open(run, &filter).await;
    let is_promised = !run.session().change_filter().is_empty() || run.declares("resources/subscribe");
    if opening.error().is_some() && (!is_promised || opening.code() != Some(code::METHOD_NOT_FOUND)) {
        verdicts.skip(FIRST, format!("the server declined to listen: {}", opening.failure().cause()));
        return false;
    }
    let first = opening.reply.as_ref().ok().filter(|frame| frame.method().is_some());
    let acknowledgement = first.filter(|frame| frame.method() == Some(ACKNOWLEDGED));
    verdicts.expect_or(FIRST, &opening, acknowledgement.is_some(), || match first {
        Some(_) => Finding::of(&opening, "The subscription began with another notification than its acknowledgement."),
        None => Finding::unexpected("subscriptions/listen", &opening, "an acknowledgement"),
    });
    let Some(agreed) = acknowledgement.and_then(|frame| frame.params()["notifications"].as_object()) else {
        return false;
    };
    let is_excess = |(kind, value): &(&String, &Value)| match value {
        Value::Array(uris) => uris.iter().any(|uri| !filter[*kind].as_array().is_some_and(|asked| asked.contains(uri))),
        value => **value == true && filter[*kind] != true,
    };
    let finding = agreed.iter().find(is_excess).map(|(kind, _)| {
        Finding::of(
            &opening,
            format!("The acknowledgement holds `{}`, which was not asked for.", crate::text::excerpt(kind)),
        )
    });
    verdicts.judge("subscriptions/ack-subset", finding);
    true
}

/// Whether the server has sent `method`, or does so shortly.
async fn has_announced(run: &Run<'_>, method: &str) -> bool {
    let session = run.session();
    let sighted = session.sighted(|frame| frame.direction == Direction::Received && frame.method() == Some(method));
    timeout(GRACE * 10, sighted).await.is_ok()
}

pub async fn relist(run: &Run<'_>, verdicts: &mut Verdicts) {
    let Watching { steady, subscribed, is_listening } = run.watching.take();
    // A relaunched server has lost its subscriptions.
    let is_listening = is_listening && run.line.sessions().len() == 1;
    for later in futures_util::future::join_all(steady.into_iter().map(|section| run.list(section))).await {
        if later.stop.is_none() {
            judge_change(run, &later, is_listening, verdicts).await;
        }
    }
    let Some((uri, first)) = subscribed.filter(|_| is_listening) else { return };
    let later = run.ask("resources/read", json!({"uri": uri})).await;
    match first.result().zip(later.result()) {
        Some((first, now)) if first["contents"] != now["contents"] => {
            let finding =
                Finding::of(&later, "The resource changed during the run, and its subscriber was not told.").about(uri);
            let is_announced = has_announced(run, "notifications/resources/updated").await;
            verdicts.judge("resources/updated-sent", (!is_announced).then(|| finding.rerun_by_check()));
        }
        _ => verdicts.skip("resources/updated-sent", "the subscribed resource did not change"),
    }
}

async fn judge_change(run: &Run<'_>, later: &Listing, is_listening: bool, verdicts: &mut Verdicts) {
    let (section, first) = (later.section, run.listing(later.section));
    let capability = section.spelling().capability;
    let (independent, sent) =
        (format!("{capability}/list-connection-independent"), format!("{capability}/list-changed-sent"));
    let Some(change) = difference(section, first.items(), later.items()) else {
        judge_order(first, later, verdicts);
        [&independent, "catalog/unchanged-by-calls"].into_iter().for_each(|check| verdicts.pass(check));
        return verdicts.skip(&sent, "the list did not change");
    };
    let finding = |ending: &str| {
        let finding = Finding::new(format!("After the run's requests, {change}{ending}"));
        finding.showing(Evidence::sent(&later.pages[0].sent))
    };
    let can_announce = is_listening && run.declares(&format!("{capability}/listChanged"));
    let is_announced = can_announce && has_announced(run, &format!("notifications/{capability}/list_changed")).await;
    if can_announce {
        verdicts.judge(&sent, (!is_announced).then(|| finding(", and no notification said so.")));
    }
    // Resources come and go by nature. The other lists are what a user approved.
    let is_volatile = capability == "resources";
    if !is_volatile {
        verdicts.fail("catalog/unchanged-by-calls", finding("."));
    }
    if !run.revision.is_modern() {
        return;
    }
    // A list may change with time, but then a new connection sees the change too.
    let fresh = match run.server.start(run.revision).await {
        Ok(session) => {
            if is_announced && !is_volatile {
                run.let_age().await;
            }
            session.list(section).await.ok()
        }
        Err(_) => None,
    };
    let is_own_process = run.session().stdio().is_some();
    match fresh.map(|fresh| difference(section, first.items(), &fresh).is_none()) {
        Some(true) if !(is_own_process && is_announced && is_volatile) => {
            verdicts.fail(&independent, finding(", though a new connection still gets the first list."));
        }
        Some(false) if !is_own_process && !is_announced && !is_volatile => {
            verdicts.fail(&independent, finding(". The list was steady until then, and no change was announced."));
        }
        _ => verdicts.skip(&independent, "the list may have changed with time"),
    }
}
