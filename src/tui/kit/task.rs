//! Work in the background. Whatever it posts wakes the app, and its pane collects that in `update`.

use std::sync::Arc;

use tokio::sync::{Notify, mpsc};
use tokio_util::sync::{CancellationToken, DropGuard};

pub struct Post<T> {
    sender: mpsc::UnboundedSender<T>,
    wake: Arc<Notify>,
}

impl<T> Clone for Post<T> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), wake: self.wake.clone() }
    }
}

impl<T> Post<T> {
    /// What nobody waits for any more is dropped.
    pub fn send(&self, message: T) {
        let _ = self.sender.send(message);
        self.wake.notify_one();
    }
}

pub struct Inbox<T>(mpsc::UnboundedReceiver<T>);

impl<T> Inbox<T> {
    pub(super) fn new(wake: &Arc<Notify>) -> (Post<T>, Self) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Post { sender, wake: wake.clone() }, Self(receiver))
    }

    pub fn take(&mut self) -> Option<T> {
        self.0.try_recv().ok()
    }
}

/// One result to come. Dropping this ends the work. The default is a task that gives nothing.
pub struct Task<T> {
    work: Option<(Inbox<T>, DropGuard)>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self { work: None }
    }
}

impl<T> Task<T> {
    pub(super) fn new(wake: &Arc<Notify>) -> (Post<T>, CancellationToken, Self) {
        let ((post, inbox), dropped) = (Inbox::new(wake), CancellationToken::new());
        (post, dropped.clone(), Self { work: Some((inbox, dropped.drop_guard())) })
    }

    /// The result, once.
    pub fn take(&mut self) -> Option<T> {
        let result = self.work.as_mut()?.0.take()?;
        self.work = None;
        Some(result)
    }

    /// Whether a result is waiting or may still come.
    pub fn is_pending(&self) -> bool {
        self.work.as_ref().is_some_and(|(Inbox(receiver), _)| !receiver.is_closed() || !receiver.is_empty())
    }
}
