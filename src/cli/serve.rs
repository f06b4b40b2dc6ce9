//! `mcproof serve`.

use std::{net::Ipv4Addr, path::PathBuf};

use reference_server::{Products, Release, Token};
use tokio::net::TcpListener;

use super::outcome::{Error, Outcome, print};
use crate::files;

#[derive(clap::Args)]
#[command(after_help = examples!["serve --http 8080"])]
pub struct Args {
    /// Serve Streamable HTTP on this port of 127.0.0.1, not stdio; 0 picks a free port
    #[arg(long, value_name = "PORT")]
    http: Option<u16>,
    /// Demand the bearer token that this environment variable holds
    #[arg(long, value_name = "VARIABLE", requires = "http")]
    token_env: Option<String>,
    /// Take the products from this CSV file, with the columns id,title,price,available
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// Serve the careless next release, to try `diff` on
    #[arg(long)]
    next: bool,
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let products = match &args.catalog {
        Some(path) => {
            let text = files::read_text(path).map_err(|why| Error::in_file(path, why))?;
            Products::from_csv(text.as_bytes()).map_err(|why| Error::in_file(path, why))?
        }
        None => Products::embedded(),
    };
    let release = if args.next { Release::Next } else { Release::Current };
    let token =
        args.token_env.as_deref().map(Token::from_variable).transpose().map_err(|why| Error::Usage(why.into()))?;
    let served = match args.http {
        Some(port) => {
            let cannot_listen = |why| Error::CouldNotRun(format!("cannot listen on port {port}: {why}"));
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
            print(&format!("http://{}/mcp", listener.local_addr().map_err(cannot_listen)?))?;
            reference_server::serve_http(products, release, token, listener).await
        }
        None => reference_server::serve_stdio(products, release).await,
    };
    served.map(|()| Outcome::Done).map_err(|why| Error::CouldNotRun(format!("the reference server stopped: {why}")))
}
