//! `flakerad watch`: diagnoses one test.

use super::Exit;
use super::args::DiagnosisArgs;
use crate::diagnosis::Diagnosis;
use crate::error::Result;
use crate::examine::{Request, examine};
use crate::host::Host;
use crate::render::diagnosis::{Live, terminal};
use crate::render::screen::Screen;
use crate::render::{github, stream};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/
    pattern: String,
    #[command(flatten)]
    options: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let diagnosis = examine_live(&args.pattern, &args.options.request_for(&args.pattern)?, host)?;
    if args.options.output.is_json() { stream::print_json(&diagnosis) } else { print_verdict(&diagnosis) }?;
    Ok(Exit::Success)
}

/// A whole diagnosis, with its progress on stderr.
pub fn examine_live(pattern: &str, request: &Request, host: &Host) -> Result<Diagnosis> {
    let live = Live::start();
    examine(pattern, request, host, &|progress| live.show(progress))
}

pub fn print_verdict(diagnosis: &Diagnosis) -> Result<()> {
    stream::print(&github::inert(&terminal::render(diagnosis, Screen::stdout())))
}
