//! Arguments and exit codes, a file per command.

mod args;
mod ci;
mod exit;
mod history;
mod hunt;
mod init;
mod publish;
mod quarantine;
mod replay;
mod report;
mod scan;
mod verify;
mod watch;

use clap::{Parser, Subcommand};
use indexmap::IndexSet;

use crate::model::{Result, printable, secrets};
use crate::process::Host;
use crate::render::{github, stream};
pub use exit::Exit;

/// Finds why a test is flaky, and proves it.
#[derive(Parser)]
#[command(name = "flakerad", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find why one test is flaky
    Watch(watch::Args),
    /// Run one test once, with a fixed seed, clock, timing or order
    Replay(Box<replay::Args>),
    /// Check that a flaky test is fixed
    Verify(verify::Args),
    /// Diagnose a build's failures, with annotations on GitHub Actions
    Ci(ci::Args),
    /// Look for flaky tests in a project, or in what a branch changed
    Scan(scan::Args),
    /// Excuse a test's known failure in `ci --quarantine`
    #[command(subcommand)]
    Quarantine(quarantine::Action),
    /// List or export past diagnoses
    History(history::Args),
    /// Write past diagnoses, or the saved results of CI runs, as one HTML page
    Report(report::Args),
    /// Write a .flakeradrc.json for this project, a CI workflow, or a skill for coding agents
    Init(init::Args),
    Hunt(hunt::Args),
}

/// Runs a program. `argv` starts with its name.
pub fn run(typed: &[String], host: &Host) -> Exit {
    std::env::current_dir().iter().for_each(|folder| crate::project::learn_dot_envs(folder));
    let argv = &with_secrets(typed);
    let parsed = match argv[0].as_str() {
        "flakehunter" => hunt::Args::try_parse_from(argv).map(Command::Hunt),
        _ => Cli::try_parse_from(argv).map(|cli| cli.command),
    };
    let command = match parsed {
        Ok(command) => command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { Exit::Fault } else { Exit::Success };
        }
    };
    dispatch(command, typed, host).unwrap_or_else(|error| {
        let error = host.cancel.explain(error);
        stream::tell(&github::inert(&printable(&format!("{}: {error}", argv[0]))));
        Exit::Fault
    })
}

/// A replay command has masks in place of its secrets.
fn with_secrets(argv: &[String]) -> Vec<String> {
    let (words, missing): (Vec<_>, Vec<_>) = argv.iter().map(|word| secrets::reveal(word)).unzip();
    for name in IndexSet::<String>::from_iter(missing.concat()) {
        stream::tell(&format!(
            "{name} is not set, so [masked:{name}] stays as it is. If the test needs that secret, set it."
        ));
    }
    words
}

fn dispatch(command: Command, typed: &[String], host: &Host) -> Result<Exit> {
    match command {
        Command::Watch(args) => watch::run(&args, host),
        Command::Replay(args) => replay::run(&args, host),
        Command::Verify(args) => verify::run(&args, &typed[1..], host),
        Command::Ci(args) => ci::run(&args, host),
        Command::Scan(args) => scan::run(&args, host),
        Command::Quarantine(action) => quarantine::run(action, host),
        Command::History(args) => history::run(&args),
        Command::Report(args) => report::run(&args, host),
        Command::Init(args) => init::run(&args, host),
        Command::Hunt(args) => hunt::run(args, host),
    }
}
