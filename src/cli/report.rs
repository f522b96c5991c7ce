//! `flakerad report`: writes the history as one HTML page.

use std::fs;
use std::path::{Path, PathBuf};

use super::Exit;
use super::args::current_folder;
use crate::model::{Context, Error, Result, count, one_line};
use crate::render::{html, stream};
use crate::store::history::{History, Records};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to write the page [default: .flakerad/report.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let history = History::of(&current_folder()?);
    let text = history.read()?;
    let records = Records::parse(&text);
    records.warnings().iter().for_each(|warning| stream::tell(warning));
    let tests = records.by_test();
    if tests.is_empty() {
        return Err(Error::new("nothing has been diagnosed here yet. Run flakerad watch <test> or flakerad ci first."));
    }
    let out = args.out.clone().unwrap_or_else(|| history.path().with_file_name("report.html"));
    write(&out, &html::page(&tests))?;
    stream::print(&format!("Wrote {} ({}).", one_line(&out.to_string_lossy()), count(tests.len(), "test")))?;
    Ok(Exit::Success)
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
    folder.and_then(|()| fs::write(out, page)).context(format_args!("cannot write {name}"))
}
