//! `mcproof login` and `logout`.

use super::outcome::{Error, Outcome};

#[derive(clap::Args)]
pub struct LoginArgs {}

pub async fn login(_: LoginArgs) -> Result<Outcome, Error> {
    Err(Error::Usage("this command is not available".into()))
}

#[derive(clap::Args)]
pub struct LogoutArgs {}

pub async fn logout(_: LogoutArgs) -> Result<Outcome, Error> {
    Err(Error::Usage("this command is not available".into()))
}
