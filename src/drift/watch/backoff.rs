//! Pauses that double, with jitter so that many watchers do not return at once.

use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(250);
pub const LONGEST: Duration = Duration::from_secs(60);

pub struct Backoff {
    pause: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self { pause: SHORTEST, longest: longest.clamp(SHORTEST, LONGEST) }
    }

    pub fn next(&mut self) -> Duration {
        let pause = self.pause;
        self.pause = self.longest.min(pause * 2);
        pause.mul_f64(0.5 + fastrand::f64() / 2.0)
    }

    pub fn reset(&mut self) {
        self.pause = SHORTEST;
    }

    /// Starts over if things were calm for longer than the next pause would last.
    pub fn reset_after(&mut self, calm: Duration) {
        if calm > self.pause {
            self.reset();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_the_limit_and_start_over_after_calm() {
        let mut backoff = Backoff::up_to(Duration::from_secs(1));
        for most in [250, 500, 1000, 1000] {
            backoff.reset_after(Duration::from_millis(10));
            assert!((most / 2..=most).contains(&backoff.next().as_millis()));
        }
        backoff.reset_after(Duration::from_secs(2));
        assert!(backoff.next() <= SHORTEST);
    }
}
