//! A quick MCP server that writes a great deal, for testing mcproof's limits and timing it. See `--help`.

mod server;
mod transport;

use clap::Parser;

fn main() -> std::io::Result<()> {
    let server = server::Server::new(server::Args::parse());
    if server.args.http {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        println!("http://{}/mcp", listener.local_addr()?);
        transport::serve_http(&server, &listener)
    } else {
        transport::serve_stdio(&server)
    }
}
