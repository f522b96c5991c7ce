//! `flakerad ci`: diagnoses a build's failures, and turns one green only by the quarantine's rule.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Exit;
use super::args::{DiagnosisArgs, FormatArgs, duration};
use super::publish::{SaveArgs, publish};
use super::watch::watch_live;
use crate::jobs::ci::{self, Case, Diagnoser, Failures, Sorted};
use crate::jobs::log::{Log, MAX_FAILURES};
use crate::jobs::quarantine::Excuses;
use crate::jobs::stamp;
use crate::model::{Account, Diagnosis, Error, Options, Result, printable};
use crate::process::Host;
use crate::render::{self, github, stream};
use crate::store::quarantine::Quarantine;
use crate::{junit, runners};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Tests to diagnose [default: run the suite once, and take those that fail]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Diagnose the failures in this JUnit report, or folder of reports
    #[arg(long, value_name = "PATH", conflicts_with = "patterns")]
    from_junit: Option<PathBuf>,
    /// Diagnose the failures in this CI log, or in the standard input with -
    #[arg(long, value_name = "PATH", conflicts_with_all = ["patterns", "from_junit"])]
    from_log: Option<PathBuf>,
    /// Exit with 1 for a latent finding too
    #[arg(long)]
    strict: bool,
    /// Excuse the known failure of a quarantined test that still passes
    #[arg(long)]
    quarantine: bool,
    /// How long the whole job may take
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = duration)]
    budget: Duration,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    flags: DiagnosisArgs,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let _log = args.flags.run.start_log();
    let output = &args.flags.output;
    let (options, deadline) = (&args.flags.options()?, Instant::now() + args.budget);
    let run = Some(stamp::now(&options.selection.cwd));
    let quarantine = args.quarantine.then(|| Quarantine::read(&options.selection.cwd)).transpose()?;
    let excuses = quarantine.map(|quarantine| Excuses { quarantine, options, host, deadline });
    let mut build = Build { options, deadline, output, host };
    let (failures, mut excused) = (failures(args, &build)?, Account::default());
    let excuse = |cases: &mut Vec<Case>| excuses.iter().for_each(|excuses| excuses.of_cases(cases, &mut excused));
    let cases = ci::unexcused(failures, excuse, |gap| {
        stream::tell(&github::inert(&printable(&format!("Every failure is excused, but {gap}. Running the suite."))));
        run_suite(args, &build)
    })?;
    let mut account =
        Account { quarantined: excused.quarantined, notes: excused.notes, run, ..ci::run(&cases, &mut build) };
    excuses.iter().for_each(|excuses| excuses.of_diagnoses(&mut account, &cases));
    publish(&account, output, &args.save)?;
    Ok(exit(&account, args.strict))
}

fn failures(args: &Args, build: &Build) -> Result<Failures> {
    let selection = &build.options.selection;
    if !args.patterns.is_empty() {
        let named =
            |pattern: &String| Ok(ci::named_by(pattern, &args.flags.options_for(pattern, build.host)?, build.host));
        return Ok(Failures {
            cases: args.patterns.iter().map(named).collect::<Result<Vec<_>>>()?.concat(),
            gap: None,
        });
    }
    if args.flags.failure.is_some() || selection.file.is_some() || selection.occurrence.is_some() {
        return Err(Error::new(
            "--file, --occurrence and --failure are about a named test. Name one, or leave them out.",
        ));
    }
    let cases = match (&args.from_log, &args.from_junit) {
        (Some(path), _) => cases_in_log(path, build)?,
        (_, Some(path)) => cases_in_report(path, build)?,
        _ => return run_suite(args, build),
    };
    Ok(Failures { cases, gap: Some("a log or a report does not show that everything else ran".to_owned()) })
}

fn run_suite(args: &Args, build: &Build) -> Result<Failures> {
    let fence = github::is_active().then(github::stop_commands);
    fence.iter().for_each(|(stop, _)| stream::tell(stop));
    let failures = ci::failures_of_suite(build.options, args.quarantine, build.deadline, build.host);
    fence.iter().for_each(|(_, resume)| stream::tell(&format!("\n{resume}")));
    failures
}

fn cases_in_report(path: &Path, build: &Build) -> Result<Vec<Case>> {
    let owned = path.to_owned();
    let report = build.host.cancel.wait_for(move || junit::read_failures(&owned))?;
    report.warnings.iter().for_each(|warning| stream::tell(&github::inert(&printable(warning))));
    if report.results.is_empty() && report.passes.is_empty() {
        return Err(Error::new(format!("{} has no tests in it. Check that the suite ran.", path.display())));
    }
    Ok(ci::failures_in(&report.results, &build.options.selection))
}

fn cases_in_log(path: &Path, build: &Build) -> Result<Vec<Case>> {
    let log = Log::read(path, &build.host.cancel)?;
    if log.failures.is_empty() {
        return Err(Error::new(format!(
            "found no test failure in the log. It must contain what {} printed. If another step failed, such as a \
             build or a linter, there is nothing to diagnose.",
            runners::names("or")
        )));
    }
    if !log.circumstances.is_empty() {
        stream::tell(&format!("The run had {}.", Vec::from_iter(log.circumstances).join(", ")));
    }
    let mut cases = ci::cases_of(&log.failures, build.options, build.deadline, build.host);
    let obstacle = Some(format!("only the first {MAX_FAILURES} failures are taken."));
    cases.extend(log.is_cut.then(|| Case { obstacle, ..Case::named("the rest of the log") }));
    Ok(cases)
}

fn exit(account: &Account, strict: bool) -> Exit {
    if account.failed() > 0 || strict && account.latent() > 0 {
        Exit::Found
    } else if account.undiagnosed.is_empty() {
        Exit::Success
    } else {
        Exit::Fault
    }
}

struct Build<'a> {
    options: &'a Options,
    deadline: Instant,
    output: &'a FormatArgs,
    host: &'a Host,
}

impl Diagnoser for Build<'_> {
    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn sort(&mut self, case: &Case, share: Duration) -> Option<Sorted> {
        let options = Some(case.options(self.options, share)).filter(|_| !self.host.cancel.is_requested())?;
        let (test, triage) = ci::sort(case, &options, self.host)?;
        triage.iter().for_each(|&it| stream::tell(&github::inert(&render::ci::sorted(&test, it))));
        Some((test, triage))
    }

    fn diagnose(&mut self, case: &Case, share: Duration) -> Result<Diagnosis> {
        if self.host.cancel.is_requested() {
            return Err(Error::Interrupted);
        }
        let diagnosis = watch_live(&case.name, &case.options(self.options, share), self.host)?;
        if !self.output.is_json() {
            self.output.print(&diagnosis, render::diagnosis::terminal::render)?;
            stream::print("")?;
        }
        Ok(diagnosis)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::ci::tests::account;

    #[test]
    fn a_failure_is_never_green_and_a_latent_finding_is_red_only_when_strict() {
        let exits = |cases: &[(&str, bool)]| [false, true].map(|strict| exit(&account(cases), strict) as u8);
        assert_eq!(exits(&[]), [0, 0]);
        assert_eq!(exits(&[("stable", false)]), [0, 0]);
        assert_eq!(exits(&[("latent", false)]), [0, 1]);
        assert_eq!(exits(&[("random", false)]), [1, 1]);
        assert_eq!(exits(&[("stable", false), ("missing", false)]), [2, 2]);
        for name in ["stable", "latent", "missing"] {
            assert_eq!(exits(&[(name, true), ("missing", false)]), [1, 1]);
        }
    }
}
