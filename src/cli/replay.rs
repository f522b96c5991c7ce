//! `flakerad replay`: runs one test once, with inputs held.

use super::Exit;
use super::args::{FormatArgs, RunArgs};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::investigate::Scope;
use crate::render::screen::Screen;
use crate::render::{self, github, stream};
use crate::replay::replay;
use crate::setting::Flags;
use crate::trial::{Expect, ProjectTrials};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/
    #[arg(allow_hyphen_values = true)]
    test: String,
    /// Which tests --in-order runs first [default: file, or suite where files share a process]
    #[arg(long)]
    scope: Option<Scope>,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    held: Flags,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let mut options = args.run.options()?;
    options.scope = args.scope.or(options.scope);
    let mut trials = ProjectTrials::open(&args.test, &options, host, Expect::One)?;
    let setting = args.held.setting(&trials.resolved.target.id.file).map_err(Error::new)?;
    let replay = replay(&mut trials, setting)?;
    if args.output.is_json() {
        stream::print_json(&replay)?;
    } else {
        stream::print(&github::inert(&render::replay::render(&replay, Screen::stdout())))?;
    }
    Ok(if replay.failure.is_some() { Exit::Found } else { Exit::Success })
}
