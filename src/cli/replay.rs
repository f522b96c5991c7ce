//! `flakerad replay`: runs one test once, with inputs held.

use super::Exit;
use super::args::{FormatArgs, RunArgs};
use crate::jobs::replay::{Viewing, replay};
use crate::model::{Flags, Result, Scope};
use crate::process::Host;
use crate::render;
use crate::store::config::Config;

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
    #[command(flatten)]
    viewing: Viewing,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.run.start_log();
    let options = args.run.options(Config { scope: args.scope, ..Config::default() })?;
    let replay = replay(&args.test, &args.held, &args.viewing, &options, host)?;
    args.output.print(&replay, render::replay::render)?;
    Ok(if replay.failure.is_some() { Exit::Found } else { Exit::Success })
}
