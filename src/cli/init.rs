//! `mcproof init`.

use super::outcome::{Error, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Outcome, Error> {
    Err(Error::Usage("this command is not available".into()))
}
