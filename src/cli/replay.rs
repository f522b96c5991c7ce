//! `flakerad replay`: runs one test once, with inputs held.

use super::Exit;
use super::args::{FormatArgs, RunArgs};
use crate::jobs::replay::{Viewing, replay};
use crate::model::{Flags, Options, Result, Scope, secrets, shell};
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
    // It is allowed one run that reaches outside, which is no leave for hundreds.
    let options = Options { allow_side_effects: false, ..options };
    let verify = ["verify", &replay.test.id.name, "--file", &replay.test.id.file].map(String::from);
    let verify = shell::flakerad(secrets::mask_replay(&[&verify[..], &options.diagnosis_flags()].concat()));
    args.output.print(&replay, |it, viewport| {
        render::replay::render(it, viewport) + &render::agent::ending(Some(verify.clone()))
    })?;
    Ok(if replay.failure.is_some() { Exit::Found } else { Exit::Success })
}
