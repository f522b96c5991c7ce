//! Where the result of `ci` or `scan` goes.

use std::path::PathBuf;

use super::args::FormatArgs;
use crate::model::{Account, Result};
use crate::render::{agent, ci, github, stream};
use crate::store::account;

#[derive(Debug, clap::Args)]
pub struct SaveArgs {
    /// Also add the result to this folder, as a new JSON file for `flakerad report`
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

/// To the log and, on GitHub Actions, to annotations and the job summary.
pub fn publish(account: &Account, output: &FormatArgs, SaveArgs { save }: &SaveArgs) -> Result<()> {
    output.print(account, |account, _| ci::terminal(account) + &agent::ending(ci::next(account)))?;
    if github::is_active() {
        for annotation in ci::annotations(account) {
            // The runner reads both streams.
            if output.is_json() { stream::tell(&annotation) } else { stream::print(&annotation)? }
        }
    }
    github::append_summary(&ci::summary(account));
    // Most builds are green, and would crowd out the others.
    let has_news = account.scanned.is_some() || account.failed() + account.latent() + account.quarantined.len() > 0;
    save.iter().filter(|_| has_news).try_for_each(|folder| account::save(account, folder))
}
