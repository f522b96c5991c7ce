//! `flakehunter`, which is also `flakerad hunt`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, value_parser};
use indicatif::{ProgressBar, ProgressStyle};

use super::Exit;
use super::args::FormatArgs;
use crate::hunt::{Analysis, Hunt, Milestone, Stopped, analyse_paths};
use crate::model::{Error, Result, printable};
use crate::process::Host;
use crate::render::{github, hunt as render, stream};

const EXAMPLES: &str = "Examples:
  flakehunter --runs 10 --reports test-results -- npm test
  flakehunter analyse runs/*";

/// Rerun a test suite in any language, read its JUnit XML, and say which tests are flaky
#[derive(Parser)]
#[command(name = "flakehunter", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    written: Option<Written>,
    /// The folder that the command writes JUnit XML to, or its one report
    #[arg(long, value_name = "DIR", required = true)]
    reports: Option<PathBuf>,
    /// How many times to run the command
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Leave out a run that writes no readable report, instead of stopping
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    gate: Gate,
    /// The test command. Put it in quotes if it needs a shell
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

#[derive(Subcommand)]
enum Written {
    /// Analyse reports that are already written
    #[command(alias = "analyze")]
    Analyse {
        /// A report, or a folder of reports, for each run
        #[arg(value_name = "RUN", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        gate: Gate,
    },
}

#[derive(clap::Args)]
struct Gate {
    /// Exit with 1 if a flaky test fails at least this percentage of runs, as 5 or 5%
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = percentage, allow_negative_numbers = true)]
    fail_at: f64,
    /// Exit with 1 if a test fails every run, too
    #[arg(long)]
    fail_on_broken: bool,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: Args, host: &Host) -> Result<Exit> {
    let Args { written, reports, runs, keep_going, gate, command } = args;
    if let Some(Written::Analyse { paths, gate }) = written {
        return gate.report(&analyse_paths(&paths, &host.cancel)?);
    }
    let hunt = Hunt { command, reports: reports.unwrap_or_default(), runs: runs.into(), keep_going };
    match run_with_progress(&hunt, host) {
        Ok(analysis) => gate.report(&analysis),
        Err(Stopped { cause, so_far }) => {
            so_far.map(|analysis| gate.report(&analysis)).transpose()?;
            Err(cause)
        }
    }
}

fn run_with_progress(hunt: &Hunt, host: &Host) -> std::result::Result<Analysis, Stopped> {
    let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style);
    let say = |text: &str| spinner.suspend(|| stream::tell(&github::inert(&printable(text))));
    let ended = hunt.run(&host.cancel, &|step| match step {
        Milestone::Started(number) => {
            spinner.set_message(format!("run {number}/{}", hunt.runs));
            spinner.reset_elapsed();
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Milestone::Finished(run, took) => say(&render::finished_run(run, hunt.runs, took)),
        Milestone::Note(text) => say(text),
    });
    spinner.finish_and_clear();
    ended
}

impl Gate {
    fn report(&self, analysis: &Analysis) -> Result<Exit> {
        self.output.print(analysis, render::terminal)?;
        if github::is_active() {
            github::append_summary(&render::summary(analysis));
        }
        let is_found = analysis.flakes.iter().any(|flake| flake.reaches(self.fail_at))
            || (self.fail_on_broken && !analysis.broken.is_empty());
        Ok(if is_found { Exit::Found } else { Exit::Success })
    }
}

fn percentage(text: &str) -> Result<f64> {
    let number = text.strip_suffix('%').unwrap_or(text).trim().parse().ok();
    let number = number.filter(|number| (0.0..=100.0).contains(number));
    number.ok_or_else(|| Error::new("give a percentage from 0 to 100, such as 5, 5% or 0.5"))
}
