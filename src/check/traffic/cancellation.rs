//! What follows a cancellation, from either side.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use super::Traffic;
use crate::{
    check::{
        probes::answers::words_of,
        verdict::{Evidence, Finding, Verdicts},
    },
    client::{meta, mirror},
    text::excerpt,
    wire::{Direction, Frame},
};

/// How long after a server has read a cancellation its work may take to stop.
const WINDING_DOWN: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Memory {
    /// The ids of the requests that the server may cancel: subscriptions, or in the legacy era its own.
    cancellable: HashSet<String>,
}

pub fn judge(traffic: &Traffic, memory: &mut Memory, verdicts: &mut Verdicts) {
    let Memory { cancellable } = memory;
    let mut open: HashMap<String, &Arc<Frame>> = HashMap::new();
    for (frame, message) in traffic.messages() {
        let cancelled = message["params"].get("requestId").filter(|_| message["method"] == "notifications/cancelled");
        let is_cancellable = match traffic.revision.is_modern() {
            true => frame.method() == Some("subscriptions/listen"),
            false => frame.direction == Direction::Received && frame.method().is_some(),
        };
        cancellable.extend(message.get("id").filter(|_| is_cancellable).map(ToString::to_string));
        match (frame.direction, cancelled) {
            (Direction::Sent, Some(id)) => {
                if let Some(call) = open.get(&id.to_string()).filter(|request| request.method() == Some("tools/call")) {
                    judge_aftermath(traffic, call, frame, verdicts);
                }
            }
            (Direction::Sent, None) if frame.method().is_some() => drop(open.insert(message["id"].to_string(), frame)),
            (Direction::Received, Some(id)) => {
                let is_own = cancellable.contains(&id.to_string());
                verdicts.require("cancel/server-sent-target", is_own, frame, || {
                    format!("The server cancelled the request {}, which is not its to cancel.", excerpt(id))
                });
            }
            (Direction::Received, None) if frame.method().is_none() => drop(open.remove(&message["id"].to_string())),
            _ => {}
        }
    }
}

/// An answer may cross a cancellation, so only what comes after the server has answered a later request counts.
fn judge_aftermath(traffic: &Traffic, call: &Arc<Frame>, cancellation: &Frame, verdicts: &mut Verdicts) {
    let after = || traffic.received().map(|(frame, _)| frame).filter(|frame| frame.at > cancellation.at);
    let token = call.params()["_meta"].get(meta::PROGRESS_TOKEN);
    let concerns_call = |frame: &&Arc<Frame>| {
        frame.answers.as_ref().is_some_and(|sent| Arc::ptr_eq(sent, call))
            || (token.is_some() && frame.params().get(meta::PROGRESS_TOKEN) == token)
    };
    let finding = |frame: &Frame, message| {
        let finding =
            Finding::after(call, message).showing(Evidence::sent(cancellation)).showing(Evidence::received(frame));
        Finding { subject: mirror::subject_of(call.message()).map(Into::into), ..finding.rerun_by_check() }
    };
    let Some(read_by) = after().find(|frame| frame.answers.as_ref().is_some_and(|sent| sent.at > cancellation.at))
    else {
        return;
    };
    // An answer that speaks of the cancellation shows that it took effect.
    let admission = after().filter(concerns_call).find(|frame| {
        frame.message()["error"].is_object() && words_of(frame.message()).to_lowercase().contains("cancel")
    });
    verdicts.judge(
        "cancel/nothing-further",
        admission.map(|frame| finding(frame, "The server answered a request that it had cancelled.")),
    );
    let straggler = after().filter(concerns_call).find(|frame| frame.at > read_by.at + WINDING_DOWN).or(admission);
    let has_watched = after().any(|frame| frame.at > read_by.at + WINDING_DOWN);
    if straggler.is_some() || has_watched {
        verdicts.judge(
            "cancel/stops-work",
            straggler.map(|frame| finding(frame, "The server still wrote about a call after its cancellation.")),
        );
    }
}
