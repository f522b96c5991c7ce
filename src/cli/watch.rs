//! `flakerad watch`: diagnoses one test.

use super::Exit;
use super::args::DiagnosisArgs;
use crate::jobs::watch::watch;
use crate::model::{Diagnosis, Options, Result};
use crate::process::Host;
use crate::render::diagnosis::{Live, terminal};

// `quarantine add` takes these too.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/
    pub pattern: String,
    #[command(flatten)]
    pub flags: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.flags.run.start_log();
    let diagnosis = watch_live(&args.pattern, &args.flags.options_for(&args.pattern, host)?, host)?;
    args.flags.output.print(&diagnosis, terminal::render)?;
    Ok(Exit::Success)
}

/// A whole diagnosis, with its progress on stderr.
pub fn watch_live(pattern: &str, options: &Options, host: &Host) -> Result<Diagnosis> {
    let live = Live::start();
    watch(pattern, options, host, &|progress| live.show(progress))
}
