//! The official SDKs' clients against the reference server.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use crate::{BINARY, Running, folder};

#[test]
fn the_official_clients_list_and_call_the_reference_server() {
    let mut server =
        Running(Command::new(BINARY).args(["serve", "--http", "0"]).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let field = folder("MCP_FIELD");
    let clients = [("py1/bin/python", "py"), ("py2/bin/python", "py"), ("node/bin/node", "mjs")];
    for (runtime, extension) in clients {
        for target in [&[url.as_str()][..], &[BINARY, "serve"]] {
            let script = format!("{}/tests/sdk/list_and_call.{extension}", env!("CARGO_MANIFEST_DIR"));
            let output =
                Command::new(field.join(runtime)).arg(script).args(target).env("SDK_DIR", &field).output().unwrap();
            assert!(output.status.success(), "{runtime} on {target:?}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
