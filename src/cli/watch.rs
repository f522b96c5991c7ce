//! `flakerad watch`: diagnoses one test.

use super::Exit;
use super::args::DiagnosisArgs;
use crate::jobs::watch::watch;
use crate::model::{Diagnosis, Result};
use crate::process::Host;
use crate::render::diagnosis::{Live, terminal};
use crate::render::viewport::Viewport;
use crate::render::{github, stream};
use crate::store::config::Request;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/
    pattern: String,
    #[command(flatten)]
    options: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.options.run.start_log();
    let diagnosis = watch_live(&args.pattern, &args.options.request_for(&args.pattern)?, host)?;
    if args.options.output.is_json() { stream::print_json(&diagnosis) } else { print_verdict(&diagnosis) }?;
    Ok(Exit::Success)
}

/// A whole diagnosis, with its progress on stderr.
pub fn watch_live(pattern: &str, request: &Request, host: &Host) -> Result<Diagnosis> {
    let live = Live::start();
    watch(pattern, request, host, &|progress| live.show(progress))
}

pub fn print_verdict(diagnosis: &Diagnosis) -> Result<()> {
    stream::print(&github::inert(&terminal::render(diagnosis, Viewport::stdout())))
}
