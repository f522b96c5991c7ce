//! `flakerad verify`: checks that a flaky test is fixed.

use super::Exit;
use super::watch::Args;
use crate::jobs::verify::verify;
use crate::model::{Conclusion, Result};
use crate::process::Host;
use crate::render;
use crate::render::diagnosis::Live;

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.flags.run.start_log();
    let options = args.flags.options_for(&args.pattern)?;
    let live = Live::start();
    let verification = verify(&args.pattern, &options, host, &|progress| live.show(progress))?;
    drop(live);
    args.flags.output.print(&verification, render::replay::verification)?;
    Ok(match verification.conclusion {
        Conclusion::Passes => Exit::Success,
        Conclusion::StillFails => Exit::Found,
        Conclusion::Unfinished => Exit::Fault,
    })
}
