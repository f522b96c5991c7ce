//! `flakerad replay`: runs one test once, with inputs held.

use super::Exit;
use super::args::{FormatArgs, RunArgs};
use crate::jobs::replay::replay;
use crate::model::{Flags, Result, Scope};
use crate::process::Host;
use crate::render::viewport::Viewport;
use crate::render::{self, github, stream};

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
    let _log = args.run.start_log();
    let mut options = args.run.options()?;
    options.scope = args.scope.or(options.scope);
    let replay = replay(&args.test, &args.held, &options, host)?;
    if args.output.is_json() {
        stream::print_json(&replay)?;
    } else {
        stream::print(&github::inert(&render::replay::render(&replay, Viewport::stdout())))?;
    }
    Ok(if replay.failure.is_some() { Exit::Found } else { Exit::Success })
}
