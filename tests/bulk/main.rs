//! A quick MCP server that writes a great deal, for testing mcproof's limits and timing it. See `--help`.

mod server;
mod transport;

use clap::Parser;

fn main() -> std::io::Result<()> {
    transport::serve(server::Args::parse())
}
