//! `mcproof completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{
    Cli,
    outcome::{Error, Outcome, print},
};

#[derive(clap::Args)]
#[command(after_help = examples![
    "completions zsh > _mcproof  # for a folder in $fpath",
    "completions bash > mcproof.bash  # to source from ~/.bashrc",
])]
pub struct Args {
    /// The shell that will read them
    shell: Shell,
}

pub fn run(args: Args) -> Result<Outcome, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Done)
}
