//! `flakerad verify`: checks that a flaky test is fixed.

use super::Exit;
use super::args::DiagnosisArgs;
use crate::jobs::verify::verify;
use crate::model::{Conclusion, Result};
use crate::process::Host;
use crate::render::diagnosis::Live;
use crate::render::viewport::Viewport;
use crate::render::{self, github, stream};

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
    let request = args.options.request_for(&args.pattern)?;
    let live = Live::start();
    let verification = verify(&args.pattern, &request, host, &|progress| live.show(progress))?;
    drop(live);
    if args.options.output.is_json() {
        stream::print_json(&verification)?;
    } else {
        stream::print(&github::inert(&render::replay::verification(&verification, Viewport::stdout())))?;
    }
    Ok(match verification.conclusion {
        Conclusion::Passes => Exit::Success,
        Conclusion::StillFails => Exit::Found,
        Conclusion::Unfinished => Exit::Fault,
    })
}
