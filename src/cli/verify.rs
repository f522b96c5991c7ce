//! `flakerad verify`: checks that a flaky test is fixed.

use super::Exit;
use super::args::DiagnosisArgs;
use crate::error::Result;
use crate::host::Host;
use crate::render::diagnosis::Live;
use crate::render::screen::Screen;
use crate::render::{self, github, stream};
use crate::verify::{Conclusion, verify};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/
    pattern: String,
    #[command(flatten)]
    options: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let request = args.options.request_for(&args.pattern)?;
    let live = Live::start();
    let verification = verify(&args.pattern, &request, host, &|progress| live.show(progress))?;
    drop(live);
    if args.options.output.is_json() {
        stream::print_json(&verification)?;
    } else {
        stream::print(&github::inert(&render::replay::verification(&verification, Screen::stdout())))?;
    }
    Ok(match verification.conclusion {
        Conclusion::Passes => Exit::Success,
        Conclusion::StillFails => Exit::Found,
        Conclusion::Unfinished => Exit::Fault,
    })
}
