//! The loop between the terminal and the app. It draws after input or news, and otherwise sleeps.

use std::{io, time::Duration};

use tokio::time::{Instant, sleep_until, timeout_at};

use super::{App, Screen, kit::Effect};
use crate::{secrets, text::counted};

/// News that comes faster than this shares a frame.
const NEWS_INTERVAL: Duration = Duration::from_millis(33);
const ANIMATION_INTERVAL: Duration = Duration::from_millis(100);
/// Inputs that come this soon after a frame share the next, as those of a spinning wheel do.
const BURST: Duration = Duration::from_millis(3);

impl App {
    /// Starts the server, and runs until the user quits.
    pub async fn run(mut self, screen: &mut Screen) -> io::Result<()> {
        self.connect();
        let wake = self.cx.wake.clone();
        loop {
            self.settle(screen).await?;
            screen.draw(|frame| self.draw(frame))?;
            let (drawn, is_animated) = (Instant::now(), self.cx.is_animated.take());
            let news = async {
                wake.notified().await;
                sleep_until(drawn + NEWS_INTERVAL).await;
            };
            let mut next = tokio::select! {
                biased;
                input = screen.next() => input?,
                () = news => None,
                () = sleep_until(drawn + ANIMATION_INTERVAL), if is_animated => None,
            };
            while let Some(input) = next.take() {
                self.handle(&input);
                if self.has_quit {
                    return Ok(());
                }
                self.settle(screen).await?;
                if drawn.elapsed() < BURST {
                    next = timeout_at(drawn + BURST, screen.next()).await.unwrap_or(Ok(None))?;
                }
            }
        }
    }

    /// Updates the app, and does what it needs the terminal for.
    async fn settle(&mut self, screen: &mut Screen) -> io::Result<()> {
        self.update();
        if self.wants_mouse != screen.has_mouse() {
            screen.set_mouse(self.wants_mouse)?;
        }
        while let Some(effect) = self.for_terminal.pop_front() {
            match effect {
                Effect::Copy(text) => {
                    let text = secrets::mask(&text);
                    screen.copy(&text)?;
                    self.cx.say(format!("Copied {} through the terminal.", counted(text.chars().count(), "character")));
                }
                Effect::Edit { text, extension, edited } => match screen.edit(&text, extension).await? {
                    Ok(text) => edited.send(text),
                    Err(why) => self.cx.complain(why),
                },
                _ => {}
            }
            self.update();
        }
        Ok(())
    }
}
