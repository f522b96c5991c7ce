//! `flakerad report`: writes the history, or the results of CI runs, as one HTML page.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::Exit;
use super::args::{FormatArgs, current_folder};
use crate::jobs::merge::Merge;
use crate::jobs::team::Tally;
use crate::model::team::Team;
use crate::model::{Account, Context, Error, Result, count, one_line, secrets};
use crate::process::Host;
use crate::project::{self, Owners};
use crate::render::{ci, github, html, stream, team};
use crate::store::history::{History, HistoryRecord, Records};
use crate::store::quarantine::Quarantine;
use crate::store::{account, whole};

/// Read at once, so that a year of builds is never in memory together.
const FILES_AT_ONCE: usize = 32;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The JSON of `scan` or `ci`, or folders of it [default: the history]
    #[arg(value_name = "PATH")]
    results: Vec<PathBuf>,
    /// Where to write the page [default: .flakerad/report.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output: FormatArgs,
}

#[derive(Serialize)]
struct Results {
    #[serde(flatten)]
    merged: Account,
    /// For a folder, or for the files of several builds.
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<Team>,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let cwd = current_folder()?;
    let history = History::of(&cwd);
    let out = args.out.clone().unwrap_or_else(|| history.path().with_file_name("report.html"));
    let wrote = |tests: usize| format!("Wrote {} ({}).", one_line(&out.to_string_lossy()), count(tests, "test"));
    let save = |page: String| {
        let out = out.clone();
        host.cancel.wait_for(move || write(&out, &page))
    };
    if !args.results.is_empty() {
        let paths = args.results.clone();
        let results = host.cancel.wait_for(move || read(&paths, &cwd))?;
        if args.out.is_none() {
            history.make_folder().context(format_args!("cannot write {}", out.display()))?;
        }
        let Results { merged, team } = &results;
        let (page, text, summary, tests) = match team {
            Some(it) => (html::team_page(it), team::terminal(it), team::summary(it), it.flakes.len()),
            None => (page_of(merged)?, ci::terminal(merged), ci::summary(merged), merged.diagnoses.len()),
        };
        save(page)?;
        args.output.print(&results, |_, _| format!("{text}\n{}", wrote(tests)))?;
        github::append_summary(&summary);
        return Ok(Exit::Success);
    }
    if args.output.is_json() {
        return Err(Error::new("JSON is for merged results. For the history, use flakerad history --json."));
    }
    let text = history.read()?;
    let records = Records::parse(&text);
    records.warnings().iter().for_each(|warning| stream::tell(warning));
    let tests = records.by_test();
    if tests.is_empty() {
        return Err(Error::new("nothing has been diagnosed here yet. Run flakerad watch <test> or flakerad ci first."));
    }
    save(html::page(&tests, &[]))?;
    stream::print(&wrote(tests.len()))?;
    Ok(Exit::Success)
}

fn read(paths: &[PathBuf], cwd: &Path) -> Result<Results> {
    let files = paths.iter().map(|path| account::files_at(path)).collect::<Result<Vec<_>>>()?.concat();
    let (mut merge, mut tally) = (Merge::default(), Tally::default());
    for some in files.chunks(FILES_AT_ONCE) {
        for account in some.par_iter().map(|file| account::read(file)).collect::<Vec<_>>() {
            let account = account?;
            tally.add(&account);
            merge.add(account);
        }
    }
    let is_for_a_team = tally.builds() > 1 || paths.iter().any(|path| path.is_dir());
    let quarantine = is_for_a_team.then(|| Quarantine::read(cwd)).transpose()?;
    Ok(Results {
        merged: merge.finish(),
        team: quarantine.map(|it| tally.finish(&Owners::read(project::root(cwd)), &it)),
    })
}

fn page_of(account: &Account) -> Result<String> {
    let lines = account.diagnoses.iter().map(|it| secrets::json(&it.diagnosis).map(|json| json.to_string()));
    let lines = lines.collect::<serde_json::Result<Vec<_>>>().context("cannot write JSON")?;
    let records: Vec<HistoryRecord> = lines.iter().flat_map(|line| Records::parse(line).newest_first).collect();
    let alike =
        account.diagnoses.iter().filter_map(|it| Some(format!("{}: {}", it.diagnosis.test.id.name, ci::alike(it)?)));
    let undiagnosed = account.undiagnosed.iter().map(|it| format!("Not diagnosed: {}: {}", it.name, it.reason));
    let remarks =
        Vec::from_iter([ci::totals(account)].into_iter().chain(alike).chain(undiagnosed).chain(ci::tightest(account)));
    Ok(html::page(&Vec::from_iter(records.iter().map(|record| vec![record])), &remarks))
}

fn write(out: &Path, page: &str) -> Result<()> {
    let name = out.display();
    if out.is_dir() {
        return Err(Error::new(format!("{name} is a folder. Give --out a file, such as report.html.")));
    }
    let is_a_page = out.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"));
    if !is_a_page && out.metadata().is_ok_and(|file| file.len() > 0) {
        return Err(Error::new(format!(
            "{name} exists and is not an .html file, so it was kept. Choose another --out."
        )));
    }
    let folder = out.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| whole::replace(out, page)).context(format_args!("cannot write {name}"))
}
