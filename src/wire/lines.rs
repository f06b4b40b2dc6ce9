//! Turns the lines of a server's stdout into frames.

use bytes::{Bytes, BytesMut};

use super::{Failure, Frame, MESSAGE_LIMIT};

/// Puts a pretty-printed message together again, so that the fault is reported as itself and not as a timeout.
#[derive(Default)]
pub struct Assembler {
    held: BytesMut,
}

impl Assembler {
    pub fn push(&mut self, line: Bytes) -> Result<Vec<Frame>, Failure> {
        if line.trim_ascii().is_empty() {
            return Ok(Vec::new());
        }
        let frame = Frame::received(line.slice(..line.trim_ascii_end().len()))?;
        if frame.is_protocol() || (self.held.is_empty() && frame.bytes != "{") {
            return Ok(self.finish()?.into_iter().chain([frame]).collect());
        }
        self.held.extend_from_slice(&frame.bytes);
        self.held.extend_from_slice(b"\n");
        if self.held.len() > MESSAGE_LIMIT {
            return Err(Failure::too_large());
        }
        Ok(if frame.bytes == "}" { Vec::from_iter(self.finish()?) } else { Vec::new() })
    }

    /// Whatever is still held, as one frame.
    pub fn finish(&mut self) -> Result<Option<Frame>, Failure> {
        let held = self.held.split().freeze();
        (!held.is_empty()).then(|| Frame::received(held.slice(..held.len() - 1))).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(text: &'static str) -> Vec<(String, bool)> {
        let mut assembler = Assembler::default();
        let frames = text.split('\n').flat_map(|line| assembler.push(line.into()).unwrap());
        frames.map(|frame| (frame.text().into_owned(), frame.is_protocol())).collect()
    }

    #[test]
    fn a_pretty_message_is_one_frame() {
        assert_eq!(frames("{\r\n \"jsonrpc\": \"2.0\"\r\n}\r\n"), [("{\n \"jsonrpc\": \"2.0\"\n}".into(), true)]);
    }

    #[test]
    fn a_stray_brace_swallows_no_message() {
        assert_eq!(frames("{\n{\"jsonrpc\":\"2.0\"}"), [("{".into(), false), ("{\"jsonrpc\":\"2.0\"}".into(), true)]);
    }
}
