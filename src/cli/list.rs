//! `mcproof list`.

use super::{
    arguments::refuse_extra,
    common::{Common, Format},
    outcome::{Error, Outcome, print, print_json},
};
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A URL, a configured name, or `reference`
    target: Option<String>,
    #[command(flatten)]
    common: Common,
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let (target, rest) = args.common.target(args.target.as_slice())?;
    refuse_extra(rest)?;
    let catalog = args.common.connect(&target).await?.catalog().await?;
    match args.common.format {
        Format::Json => print_json(&catalog)?,
        Format::Human => print(&report::catalog::render(&target.label, &catalog))?,
    }
    Ok(Outcome::Done)
}
