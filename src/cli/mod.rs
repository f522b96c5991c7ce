//! Arguments and exit codes, a file per command.

pub mod args;
mod watch;

use clap::{Parser, Subcommand};

use crate::error::Result;
use crate::host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A test failed, or a flake was found.
    Found = 1,
    /// The job could not be done.
    Fault = 2,
}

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
}

/// Runs a program. `argv` starts with its name.
pub fn run(argv: &[String], host: &Host) -> Exit {
    let cli = match Cli::try_parse_from(argv) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { Exit::Fault } else { Exit::Success };
        }
    };
    dispatch(cli.command, host).unwrap_or_else(|error| {
        eprintln!("{}: {error}", argv[0]);
        Exit::Fault
    })
}

fn dispatch(command: Command, host: &Host) -> Result<Exit> {
    match command {
        Command::Watch(args) => watch::run(&args, host),
    }
}
