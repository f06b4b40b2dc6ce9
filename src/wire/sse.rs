//! Server-sent events, as the HTML standard parses them.

use super::{Failure, MESSAGE_LIMIT};

#[derive(Debug, Default, PartialEq)]
pub struct Event {
    /// Empty for the default type, `message`.
    pub kind: String,
    pub id: Option<String>,
    pub retry_ms: Option<u64>,
    pub data: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Parser {
    line: Vec<u8>,
    after_carriage_return: bool,
    event: Event,
}

impl Parser {
    /// The events that `chunk` completes.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<Event>, Failure> {
        let mut events = Vec::new();
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            if std::mem::replace(&mut self.after_carriage_return, piece.ends_with(b"\r")) && piece == b"\n" {
                continue;
            }
            self.line.extend_from_slice(piece);
            if self.line.len() + self.event.data.as_ref().map_or(0, Vec::len) > MESSAGE_LIMIT {
                return Err(Failure::too_large());
            }
            if self.line.pop_if(|last| matches!(last, b'\r' | b'\n')).is_some() {
                events.extend(self.end_line());
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Option<Event> {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.is_empty() {
            return Some(std::mem::take(&mut self.event)).filter(|event| *event != Event::default());
        }
        let mut halves = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (halves.next()?, halves.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match (field, &mut self.event.data) {
            (b"data", Some(data)) => data.extend([b"\n", value].concat()),
            (b"data", data) => *data = Some(value.to_vec()),
            (b"event", _) => self.event.kind = text(),
            (b"id", _) => self.event.id = Some(text()),
            (b"retry", _) => self.event.retry_ms = text().parse().ok(),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_chunking_and_line_end_gives_the_same_events() {
        let stream = b": hi\r\n\r\nid: 7\rdata:\r\rretry: 50\nevent: message\r\ndata: {\r\ndata:}\n\ndata: cut off";
        let expected = [
            Event { id: Some("7".into()), data: Some(vec![]), ..Event::default() },
            Event { kind: "message".into(), retry_ms: Some(50), data: Some(b"{\n}".into()), id: None },
        ];
        for size in 1..=stream.len() {
            let mut parser = Parser::default();
            let events: Vec<_> = stream.chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap()).collect();
            assert_eq!(events, expected, "in chunks of {size}");
        }
    }
}
