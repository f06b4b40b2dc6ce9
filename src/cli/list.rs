//! `mcproof list`.

use futures_util::future::try_join_all;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    arguments::refuse_extra,
    common::{Common, Format},
    outcome::{Error, Outcome, print, print_json},
};
use crate::{catalog::Section, client::Session, report};

#[derive(clap::Args)]
#[command(
    override_usage = "mcproof list [OPTIONS] TARGET\n       mcproof list [OPTIONS] -- COMMAND...",
    after_help = examples!["list reference", "list --format json -- python3 server.py"]
)]
pub struct Args {
    /// A URL, a configured name, or `reference`
    #[arg(value_name = "TARGET")]
    words: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub async fn run(args: Args) -> Result<Outcome, Error> {
    let (target, rest) = args.common.target(&args.words)?;
    refuse_extra(rest)?;
    let session = args.common.connect(&target).await?;
    match args.common.format {
        Format::Json => print_json(&exact_catalog(&session).await?)?,
        Format::Human => print(&report::catalog::render(&target.label, &session.catalog().await?))?,
    }
    Ok(Outcome::Done)
}

#[derive(Serialize)]
#[serde(untagged)]
enum Member {
    Parsed(Value),
    Verbatim(Vec<Box<RawValue>>),
}

/// The catalog with each item in the server's own spelling, which keeps numbers of any size.
async fn exact_catalog(session: &Session) -> Result<IndexMap<String, Member>, Error> {
    let Value::Object(bare) = json!(session.bare_catalog()) else { unreachable!("a catalog is an object") };
    let mut catalog: IndexMap<_, _> = bare.into_iter().map(|(name, value)| (name, Member::Parsed(value))).collect();
    for listing in try_join_all(Section::ALL.map(|section| session.whole_listing(section))).await?.into_iter().flatten()
    {
        let items = listing
            .verbatim_items()
            .map_or_else(|| Member::Parsed(listing.items().cloned().collect()), Member::Verbatim);
        catalog.insert(listing.section.spelling().member.into(), items);
    }
    Ok(catalog)
}
