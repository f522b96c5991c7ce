//! Runs a suite again and again, and reads what each run wrote.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::analysis::{Analysis, Run};
use super::command::{self, Exited};
use super::fresh::Snapshot;
use super::ledger::Ledger;
use crate::junit::{self, Detail, Report};
use crate::model::{Context, Error, Result, count};
use crate::process::Cancel;
use crate::runners::reports;

pub struct Hunt {
    /// At least one word.
    pub command: Vec<String>,
    /// The folder that the command writes its reports to, or its one report.
    pub reports: PathBuf,
    pub runs: u64,
    pub keep_going: bool,
}

/// What a hunt says while it runs.
pub enum Milestone<'a> {
    Started(u64),
    Finished(&'a Run, Duration),
    Note(&'a str),
}

/// Why a hunt ended early, and what the runs before that show.
pub struct Stopped {
    pub cause: Error,
    pub so_far: Option<Box<Analysis>>,
}

#[derive(Default)]
struct Gathered {
    ledger: Ledger,
    left_out: Vec<u64>,
    has_warned_of_cache: bool,
    last_output: String,
}

impl Hunt {
    pub fn run(&self, cancel: &Cancel, tell: &dyn Fn(Milestone)) -> std::result::Result<Analysis, Stopped> {
        let mut gathered = Gathered::default();
        self.check_cache("", &mut gathered, tell);
        let ended = (1..=self.runs).try_for_each(|number| self.run_once(number, &mut gathered, cancel, tell));

        let has_tests = !gathered.ledger.is_empty();
        let mut analysis = Analysis { left_out_runs: gathered.left_out, ..gathered.ledger.finish() };
        let cause = match ended {
            Ok(()) if has_tests => return Ok(analysis),
            Ok(()) if analysis.runs == 0 => Error::new("no run left a report that could be read."),
            Ok(()) => Error::new(format!("no run reported any test. {}", gathered.last_output)),
            Err(cause) => cause,
        };
        analysis.warnings.push(format!("The hunt stopped after {} of {}.", count(analysis.runs, "run"), self.runs));
        Err(Stopped { cause, so_far: has_tests.then(|| Box::new(analysis)) })
    }

    fn run_once(&self, number: u64, gathered: &mut Gathered, cancel: &Cancel, tell: &dyn Fn(Milestone)) -> Result<()> {
        let reports = self.prepare_folder()?;
        let before = Snapshot::take(&self.reports)?;
        tell(Milestone::Started(number));
        let start = Instant::now();
        let exited = command::run(&self.command, reports::environment(&reports), cancel)?;
        self.check_cache(&exited.output, gathered, tell);
        gathered.last_output = exited.last_lines();

        match self.read_reports(number, &before, &exited) {
            Ok(Report { results, warnings, .. }) => {
                let run = Run { run: number, results, exit_code: Some(exited.exit_code) };
                tell(Milestone::Finished(&run, start.elapsed()));
                if run.failed_without_a_test() {
                    tell(Milestone::Note(&gathered.last_output));
                }
                gathered.ledger.add(&run);
                warnings.into_iter().for_each(|warning| gathered.ledger.warn(number, warning));
            }
            Err(fault) if self.keep_going => {
                tell(Milestone::Note(&fault.to_string()));
                gathered.left_out.push(number);
            }
            Err(fault) if number == 1 => return Err(fault),
            Err(fault) => return Err(Error::new(format!("{fault}\n--keep-going leaves such a run out, and goes on."))),
        }
        Ok(())
    }

    /// node:test does not make its report's folder. Returns the absolute path of `reports`.
    fn prepare_folder(&self) -> Result<PathBuf> {
        let attempt = format!("cannot make the folder for --reports {}", self.reports.display());
        let reports = std::path::absolute(&self.reports).context(&attempt)?;
        let folder = reports.parent().filter(|_| reports::names_a_file(&reports)).unwrap_or(&reports);
        std::fs::create_dir_all(folder).context(&attempt)?;
        Ok(reports)
    }

    fn read_reports(&self, number: u64, before: &Snapshot, exited: &Exited) -> Result<Report> {
        let files = before.written_since(&self.reports)?;
        let cause = match junit::read_files(&files, Detail::Everything) {
            Ok(report) if !files.is_empty() => return Ok(report),
            Ok(_) => {
                let stale = if before.is_empty() { "" } else { " (what is there is from before)" };
                format!("it wrote no report to {}{stale}", self.reports.display())
            }
            Err(unreadable) => unreadable.to_string(),
        };
        Err(Error::new(format!(
            "run {number} ended with exit code {}, and {cause}.\n{}\nThe command must write JUnit XML on every run:\n{}",
            exited.exit_code,
            exited.last_lines(),
            reports::report_flags(&self.command.join(" "), &exited.output, &self.reports)
        )))
    }

    fn check_cache(&self, output: &str, gathered: &mut Gathered, tell: &dyn Fn(Milestone)) {
        let go_flags = std::env::var("GOFLAGS").unwrap_or_default();
        let warning = reports::cache_warning(&self.command.join(" "), &go_flags, output);
        if let Some(warning) = warning.filter(|_| !gathered.has_warned_of_cache) {
            gathered.has_warned_of_cache = true;
            tell(Milestone::Note(warning));
            gathered.ledger.warn(0, warning.to_owned());
        }
    }
}
