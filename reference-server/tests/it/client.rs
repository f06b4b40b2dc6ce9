//! A server process, and the smallest client that can talk to it over stdio.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

pub const MODERN: &str = "2026-07-28";
pub const REVISIONS: [&str; 3] = ["2025-06-18", "2025-11-25", MODERN];

/// Ends the server when a test is over, however it went.
pub struct Process(pub Child);

impl Process {
    pub fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reference-server"));
        Self(
            command
                .args(arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}

pub fn hello(revision: &str, capabilities: Value) -> Value {
    let client = json!({ "name": "test", "version": "1" });
    json!({ "protocolVersion": revision, "capabilities": capabilities, "clientInfo": client })
}

pub fn with_meta(mut params: Value, revision: &str, capabilities: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(revision);
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities;
    params
}

/// A call that keeps reporting progress for three seconds, unless it is stopped.
pub fn slow_audit() -> Value {
    let arguments = json!({ "shelves": 100, "ms_per_shelf": 30 });
    json!({ "name": "audit_stock", "arguments": arguments, "_meta": { "progressToken": 1 } })
}

pub struct Client {
    process: Process,
    lines: Lines<BufReader<ChildStdout>>,
    /// The capabilities that go with each request, in the modern era.
    modern: Option<Value>,
}

impl Client {
    /// Starts a server and says nothing to it.
    pub fn start(arguments: &[&str]) -> Self {
        let mut process = Process::start(arguments);
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        Self { process, lines, modern: None }
    }

    pub fn connect(revision: &str) -> Self {
        Self::start(&[]).speaking(revision, json!({}))
    }

    pub fn speaking(mut self, revision: &str, capabilities: Value) -> Self {
        if revision == MODERN {
            self.modern = Some(capabilities);
        } else {
            assert_eq!(self.ask("initialize", hello(revision, capabilities))["result"]["protocolVersion"], revision);
            self.send(notification("notifications/initialized", json!({})));
        }
        self
    }

    pub fn send_bytes(&mut self, line: &[u8]) {
        self.process.0.stdin.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, message: Value) {
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().expect("a message").unwrap()).unwrap()
    }

    pub fn begin(&mut self, id: u64, method: &str, mut params: Value) {
        if let Some(capabilities) = self.modern.clone() {
            params = with_meta(params, MODERN, capabilities);
        }
        self.send(request(id, method, params));
    }

    /// Sends a request and returns the next message.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.begin(1, method, params);
        self.receive()
    }

    pub fn error_code(&mut self, method: &str, params: Value) -> Value {
        self.ask(method, params)["error"]["code"].take()
    }

    /// Calls a tool and returns its envelope.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        envelope(self.ask("tools/call", json!({ "name": name, "arguments": arguments })))
    }

    /// Follows the cursors of `tools/list`.
    pub fn tool_pages(&mut self) -> Vec<Vec<Value>> {
        let (mut pages, mut params) = (Vec::new(), Some(json!({})));
        while let Some(next) = params {
            let result = self.ask("tools/list", next)["result"].take();
            pages.push(result["tools"].as_array().unwrap().clone());
            params = result.get("nextCursor").map(|cursor| json!({ "cursor": cursor }));
        }
        pages
    }

    /// Closes stdin, and returns what the server wrote before its clean exit.
    pub fn finish(mut self) -> Vec<Value> {
        drop(self.process.0.stdin.take());
        let rest = self.lines.by_ref().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert!(self.process.0.wait().unwrap().success());
        rest
    }
}

/// The structured content of an answer, once the rest of the result is seen to agree with it.
pub fn envelope(answer: Value) -> Value {
    let (result, envelope) = (&answer["result"], &answer["result"]["structuredContent"]);
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {answer}"));
    assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), envelope);
    assert_eq!(envelope["success"], envelope["error"].is_null());
    assert_eq!(result["isError"], envelope["error"].is_string());
    envelope.clone()
}
