//! Exchanges that take more than one message.

use std::time::Duration;

use serde_json::Value;

use super::{Exchange, Outgoing, Pending, Session};
use crate::wire::Failure;

/// How long after the fence a reply may still come, at the least.
pub const GRACE: Duration = Duration::from_millis(100);
const MOST_ROUNDS: usize = 10;

impl Session {
    /// The cheapest request that every server of this era answers.
    pub fn fence_method(&self) -> &'static str {
        if self.revision.is_modern() { "server/discover" } else { "ping" }
    }

    pub fn fence(&self) -> Outgoing {
        self.request(self.fence_method(), Value::Null)
    }

    /// Waits until a GET has ended, or has turned out to be an event stream.
    pub async fn opened(&self, pending: &mut Pending) -> Exchange {
        let sent = pending.sent.clone();
        tokio::select! {
            exchange = self.wait(pending, None) => exchange,
            () = self.until(|| sent.head().filter(|head| head.is_stream()).map(drop)) => pending.unanswered(Duration::ZERO),
        }
    }

    /// Sends something that the server may pass over in silence, and proves the silence with a fence.
    ///
    /// After the fence, a reply gets `grace` to come. With none, the caller has to allow for late replies.
    pub async fn provoke(&self, outgoing: &Outgoing, grace: Duration) -> Exchange {
        if outgoing.is_request() || self.http().is_some() {
            return self.exchange(outgoing).await;
        }
        let mut pending = self.start(outgoing);
        let fence = self.exchange(&self.fence()).await;
        let latency = fence.sent.at.elapsed();
        if let Err(failure @ Failure::TimedOut { .. }) = fence.reply {
            return Exchange { sent: pending.sent.clone(), reply: Err(Failure::Stuck(Box::new(failure))) };
        }
        if !grace.is_zero() {
            return pending.within(grace.max(latency * 2)).await;
        }
        // A second fence lets a reply that the first overtook catch up. On a slow server it is not worth its time.
        if latency < GRACE && pending.within(Duration::ZERO).await.is_late() {
            self.exchange(&self.fence()).await;
        }
        pending.within(Duration::ZERO).await
    }

    /// Repeats a request for as long as the server only asks to get its state back. `spell` finishes each round's request.
    pub async fn complete(&self, mut request: Outgoing, spell: impl Fn(Outgoing) -> Outgoing) -> Exchange {
        let mut rounds = 1;
        loop {
            let exchange = self.exchange(&spell(request.clone())).await;
            let result = exchange.result().unwrap_or(&Value::Null);
            let asks_nothing = result["inputRequests"].as_object().is_none_or(|requests| requests.is_empty());
            if !exchange.needs_input() || !asks_nothing || !result["requestState"].is_string() || rounds == MOST_ROUNDS
            {
                return exchange;
            }
            request = request.anew();
            request.message["params"]["requestState"] = result["requestState"].clone();
            rounds += 1;
        }
    }
}
