//! `flakerad scan`: provokes flakes before they have ever failed.

use std::path::PathBuf;
use std::time::Duration;

use super::Exit;
use super::args::{DiagnosisArgs, duration};
use super::publish::{SaveArgs, publish};
use crate::jobs::scan::{DEFAULT_BUDGET, Request, scan};
use crate::model::{Account, Error, Progress, Result, Shard};
use crate::process::Host;
use crate::render::diagnosis::{Live, terminal};
use crate::render::stream;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Test files, or folders of them [default: those that the test script runs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the tests that this branch's changes reach, and only the flakes that it brought
    #[arg(long, value_name = "BASE")]
    changed: Option<Option<String>>,
    /// Only this part of the files, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How long the whole scan may take [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    budget: Option<Duration>,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    flags: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.flags.run.start_log();
    let (mut options, output) = (args.flags.options()?, &args.flags.output);
    if args.flags.failure.is_some() || options.selection.occurrence.is_some() {
        return Err(Error::new(
            "--occurrence and --failure are about one test. Use flakerad watch, or leave them out.",
        ));
    }
    let request = Request {
        paths: args.paths.iter().cloned().chain(options.selection.file.take()).collect(),
        changed: args.changed.clone(),
        shard: args.shard,
        budget: args.budget.unwrap_or(DEFAULT_BUDGET),
    };
    let live = Live::saying("Finding the tests…");
    let account = scan(&request, &options, host, &|progress| match &progress {
        Progress::Finding { diagnosis } if !output.is_json() => {
            live.clear();
            let _ = output.print(&**diagnosis, terminal::render).and_then(|()| stream::print(""));
        }
        _ => live.show(progress),
    })?;
    drop(live);
    publish(&account, output, &args.save)?;
    Ok(exit(&account, args.changed.is_some()))
}

/// A gate has not tried an undiagnosed failure on the base, and so cannot blame the branch for it.
fn exit(account: &Account, is_gate: bool) -> Exit {
    match account.undiagnosed.len() {
        _ if !account.diagnoses.is_empty() || !is_gate && account.failed() > 0 => Exit::Found,
        0 => Exit::Success,
        _ => Exit::Fault,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::ci::tests::account;

    #[test]
    fn any_finding_is_red_and_an_unreached_test_is_never_green() {
        let exits = [
            &[][..],
            &[("latent", false)],
            &[("missing", false)],
            &[("missing", true)],
            &[("latent", false), ("missing", false)],
        ];
        assert_eq!(exits.map(|cases| exit(&account(cases), false) as u8), [0, 1, 2, 1, 1]);
        assert_eq!(exits.map(|cases| exit(&account(cases), true) as u8), [0, 1, 2, 2, 1]);
    }
}
