//! The frames of one connection, in the order in which they were sent or read.

use std::sync::Arc;

use super::Frame;

/// Frames past this many bytes are counted, not kept.
const BYTE_LIMIT: usize = 256 << 20;
/// What a frame costs besides its bytes, so that a flood of tiny ones is bounded too.
const FRAME_OVERHEAD: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub frames: Vec<Arc<Frame>>,
    pub left_out: usize,
    bytes: usize,
}

impl Transcript {
    /// Once full it stays full: a gap would make later frames look stray.
    pub fn record(&mut self, frame: &Arc<Frame>) {
        self.bytes = self.bytes.saturating_add(frame.bytes.len() + FRAME_OVERHEAD);
        if self.bytes <= BYTE_LIMIT {
            self.frames.push(frame.clone());
        } else {
            self.left_out += 1;
        }
    }
}
