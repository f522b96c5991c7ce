//! `flakerad verify`: checks that a flaky test is fixed.

use std::path::PathBuf;

use super::Exit;
use super::args::{DiagnosisArgs, current_folder};
use crate::jobs::verify::{Request, given, verify};
use crate::model::{Conclusion, Result, secrets, shell};
use crate::process::Host;
use crate::render::diagnosis::Live;
use crate::{project, render};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The test's full name, a part of it, or a /regex/ [default: the one test in --witness]
    #[arg(required_unless_present = "witness")]
    pattern: Option<String>,
    /// A diagnosis's JSON to check against, in place of the history; - is the standard input
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
    /// Exit with 2 unless there is a witness to replay
    #[arg(long)]
    require_witness: bool,
    #[command(flatten)]
    flags: DiagnosisArgs,
}

pub fn run(Args { pattern, witness, require_witness, flags }: &Args, words: &[String], host: &Host) -> Result<Exit> {
    let _log = flags.run.start_log();
    let cwd = current_folder()?;
    let read = |path: &PathBuf| {
        given::read(path, pattern.as_deref(), flags.run.file.as_deref(), project::root(&cwd), &host.cancel)
    };
    let given = witness.as_ref().map(read).transpose()?;
    let pattern = given.as_ref().map(|it| it.test.id.name.clone()).or(pattern.clone()).unwrap_or_default();
    let options = flags.options_for(&pattern, host)?;
    let needs_witness = *require_witness || given.as_ref().is_some_and(|it| it.witness.is_some());
    let live = Live::start();
    let verification =
        verify(&Request { pattern, given, needs_witness }, &options, host, &|progress| live.show(progress))?;
    drop(live);
    let again = shell::flakerad(secrets::mask_replay(words));
    flags.output.print(&verification, |it, viewport| render::verification::render(it, &again, viewport))?;
    Ok(match verification.conclusion {
        Conclusion::Passes => Exit::Success,
        Conclusion::StillFails | Conclusion::Weakened => Exit::Found,
        Conclusion::Unfinished => Exit::Fault,
    })
}
