//! The rules of Streamable HTTP.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Lines, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use crate::{client::*, protocol::malformed};

const VERSION: &str = "mcp-protocol-version";
const SESSION: &str = "mcp-session-id";

struct Server {
    _process: Process,
    address: String,
}

struct Reply {
    status: u16,
    headers: HashMap<String, String>,
    body: Lines<BufReader<TcpStream>>,
}

impl Server {
    fn start() -> Self {
        let mut process = Process::start(&["--http", "0"]);
        let url = BufReader::new(process.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { _process: process, address: url.split('/').nth(2).unwrap().into() }
    }

    /// Speaks HTTP/1.0, in which a body is not chunked and ends with the connection.
    fn send(&self, method: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let usual = [("host", &*self.address), ("accept", "application/json, text/event-stream")];
        let headers: HashMap<_, _> = usual.iter().chain(headers).copied().collect();
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("{method} /mcp HTTP/1.0\r\ncontent-type: application/json\r\n{headers}");
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(&[format!("{head}content-length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()).unwrap();

        let mut body = BufReader::new(socket).lines();
        let status = body.next().unwrap().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into()));
        Reply { status, headers: body.by_ref().map_while(|line| header(line.unwrap())).collect(), body }
    }

    fn post(&self, headers: &[(&str, &str)], message: Value) -> Reply {
        self.send("POST", headers, message.to_string().as_bytes())
    }

    fn open_session(&self, revision: &str) -> String {
        let mut reply = self.post(&[], request(0, "initialize", hello(revision, json!({ "elicitation": {} }))));
        assert_eq!(reply.message().unwrap()["result"]["protocolVersion"], revision);
        let session = reply.headers.remove(SESSION).unwrap();
        assert_eq!(self.post(&[(SESSION, &session)], notification("notifications/initialized", json!({}))).status, 202);
        session
    }
}

impl Reply {
    /// The next JSON-RPC message, whether the body is JSON or a stream.
    fn message(&mut self) -> Option<Value> {
        self.body.find_map(|line| serde_json::from_str(line.unwrap().trim_start_matches("data:")).ok())
    }

    fn status_and_code(mut self) -> (u16, Option<i64>) {
        (self.status, self.message().and_then(|message| message["error"]["code"].as_i64()))
    }
}

fn ping() -> Value {
    request(1, "ping", json!({}))
}

#[test]
fn a_foreign_origin_or_host_is_forbidden_whatever_it_sends() {
    let server = Server::start();
    let initialize = request(1, "initialize", hello("2025-11-25", json!({})));
    for foreign in [("origin", "http://example.com"), ("origin", "null"), ("host", "example.com")] {
        assert_eq!(server.post(&[foreign], initialize.clone()).status, 403);
        for method in ["POST", "GET", "DELETE"] {
            assert_eq!(server.send(method, &[foreign], b"{").status, 403);
        }
    }
    assert_eq!(server.post(&[("origin", "http://localhost:6274")], initialize).status, 200);
}

#[test]
fn malformed_input_gets_its_code_and_spares_the_session() {
    let server = Server::start();
    let session = [(SESSION, &*server.open_session("2025-11-25"))];
    for (input, code, _) in malformed() {
        assert_eq!(server.send("POST", &session, input).status_and_code(), (400, Some(code.into())));
    }
    assert_eq!(
        server.post(&session, notification("notifications/cancelled", json!([]))).status_and_code(),
        (400, None)
    );
    assert_eq!(server.post(&session, ping()).message().unwrap()["result"], json!({}));
}

#[test]
fn a_session_is_required_checked_and_ended() {
    let server = Server::start();
    let session = (SESSION, &*server.open_session("2025-11-25"));
    assert_eq!(server.post(&[], ping()).status, 400);
    assert_eq!(server.post(&[(SESSION, "invented")], ping()).status, 404);
    for unsupported in ["2025-03-26", "1999-01-01"] {
        assert_eq!(server.post(&[session, (VERSION, unsupported)], ping()).status, 400);
    }
    assert_eq!(server.send("GET", &[session], b"").status, 405);
    assert_eq!(server.send("DELETE", &[session], b"").status, 204);
    assert_eq!(server.post(&[session], ping()).status, 404);
    assert_eq!(server.send("GET", &[session], b"").status, 404);
}

#[test]
fn only_the_revision_that_knows_priming_events_gets_them() {
    let server = Server::start();
    for (revision, primed) in [("2025-06-18", false), ("2025-11-25", true)] {
        let opening = server.post(&[], request(0, "initialize", hello(revision, json!({}))));
        let later = server.post(&[(SESSION, &opening.headers[SESSION]), (VERSION, revision)], ping());
        for mut reply in [opening, later] {
            assert_eq!(reply.headers["x-accel-buffering"], "no");
            assert_eq!(reply.body.next().unwrap().unwrap() == "data: ", primed, "{revision}");
        }
    }
}

#[test]
fn a_question_travels_on_the_calls_stream_and_the_change_is_seen_by_all() {
    let server = Server::start();
    let [first, second] = [(); 2].map(|()| server.open_session("2025-11-25"));
    let reserve = request(1, "tools/call", json!({ "name": "reserve_product", "arguments": { "product_id": 1 } }));
    let mut call = server.post(&[(SESSION, &first)], reserve.clone());
    let yes = json!({ "action": "accept", "content": { "confirm": true } });
    let answer = json!({ "jsonrpc": "2.0", "id": call.message().unwrap()["id"], "result": yes });
    assert_eq!(server.post(&[(SESSION, &first)], answer).status, 202);
    assert_eq!(envelope(call.message().unwrap())["success"], true);
    assert_eq!(envelope(server.post(&[(SESSION, &second)], reserve).message().unwrap())["error"], "out_of_stock");
}

#[test]
fn a_cancelled_calls_stream_ends_with_no_answer() {
    let server = Server::start();
    let session = [(SESSION, &*server.open_session("2025-11-25"))];
    let mut call = server.post(&session, request(1, "tools/call", slow_audit()));
    assert_eq!(call.message().unwrap()["method"], "notifications/progress");
    assert_eq!(server.post(&session, notification("notifications/cancelled", json!({ "requestId": 1 }))).status, 202);
    assert!(std::iter::from_fn(|| call.message()).all(|message| message.get("id").is_none()));
}

#[test]
fn modern_headers_must_agree_with_the_body() {
    let server = Server::start();
    let post = |method, tool, revision, changed: &[(&str, &str)]| {
        let params = with_meta(json!({ "name": tool, "arguments": { "product_id": 1 } }), revision, json!({}));
        let headers = [&[(VERSION, revision), ("mcp-method", method), ("mcp-name", tool)], changed].concat();
        server.post(&headers, request(1, method, params)).status_and_code()
    };
    assert_eq!(post("tools/call", "check_inventory", MODERN, &[]), (200, None));
    for wrong in [(VERSION, "2025-11-25"), ("mcp-method", "Tools/Call"), ("mcp-name", "audit_stock")] {
        assert_eq!(post("tools/call", "check_inventory", MODERN, &[wrong]), (400, Some(-32020)));
    }
    assert_eq!(post("tools/call", "check_inventory", "2030-01-01", &[]), (400, Some(-32022)));
    assert_eq!(post("tools/call", "reserve_product", MODERN, &[]), (400, Some(-32021)));
    assert_eq!(post("nothing", "check_inventory", MODERN, &[]), (404, Some(-32601)));
    let bare = server.post(&[(VERSION, MODERN), ("mcp-method", "tools/list")], request(1, "tools/list", json!({})));
    assert_eq!(bare.status_and_code(), (400, Some(-32602)));
}
