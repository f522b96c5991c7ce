//! Runs a suite again and again, and reads what each run wrote.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::analysis::{Analysis, Run};
use super::command::{self, Finished};
use super::fresh::Snapshot;
use super::tally::Tally;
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
struct Findings {
    tally: Tally,
    left_out: Vec<u64>,
    has_warned_of_cache: bool,
    last_output: String,
}

impl Hunt {
    pub fn run(&self, cancel: &Cancel, tell: &dyn Fn(Milestone)) -> std::result::Result<Analysis, Stopped> {
        let mut findings = Findings::default();
        self.check_cache("", &mut findings, tell);
        let ended = (1..=self.runs).try_for_each(|number| self.run_once(number, &mut findings, cancel, tell));

        let has_tests = !findings.tally.is_empty();
        let mut analysis = Analysis { left_out_runs: findings.left_out, ..findings.tally.finish() };
        let cause = match ended {
            Ok(()) if has_tests => return Ok(analysis),
            Ok(()) if analysis.runs == 0 => Error::new("no run left a report that could be read."),
            Ok(()) => Error::new(format!("no run reported any test. {}", findings.last_output)),
            Err(cause) => cause,
        };
        analysis.warnings.push(format!("The hunt stopped after {} of {}.", count(analysis.runs, "run"), self.runs));
        Err(Stopped { cause, so_far: has_tests.then(|| Box::new(analysis)) })
    }

    fn run_once(&self, number: u64, findings: &mut Findings, cancel: &Cancel, tell: &dyn Fn(Milestone)) -> Result<()> {
        let reports = self.prepare_folder()?;
        let before = Snapshot::take(&self.reports)?;
        tell(Milestone::Started(number));
        let start = Instant::now();
        let finished = command::run(&self.command, reports::environment(&reports), cancel)?;
        self.check_cache(&finished.output, findings, tell);
        findings.last_output = finished.last_lines();

        match self.read_reports(number, &before, &finished) {
            Ok(Report { results, warnings, .. }) => {
                let run = Run { run: number, results, exit_code: Some(finished.exit_code) };
                tell(Milestone::Finished(&run, start.elapsed()));
                if run.failed_without_a_test() {
                    tell(Milestone::Note(&findings.last_output));
                }
                findings.tally.add(&run);
                warnings.into_iter().for_each(|warning| findings.tally.warn(number, warning));
            }
            Err(fault) if self.keep_going => {
                tell(Milestone::Note(&fault.to_string()));
                findings.left_out.push(number);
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

    fn read_reports(&self, number: u64, before: &Snapshot, finished: &Finished) -> Result<Report> {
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
            finished.exit_code,
            finished.last_lines(),
            reports::report_flags(&self.command.join(" "), &finished.output, &self.reports)
        )))
    }

    fn check_cache(&self, output: &str, findings: &mut Findings, tell: &dyn Fn(Milestone)) {
        let go_flags = std::env::var("GOFLAGS").unwrap_or_default();
        let warning = reports::cache_warning(&self.command.join(" "), &go_flags, output);
        if let Some(warning) = warning.filter(|_| !findings.has_warned_of_cache) {
            findings.has_warned_of_cache = true;
            tell(Milestone::Note(warning));
            findings.tally.warn(0, warning.to_owned());
        }
    }
}
