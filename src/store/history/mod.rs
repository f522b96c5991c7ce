//! Every diagnosis made in a repository: `.flakerad/history.jsonl`, a line each. `docs/history.md` has the format.

mod records;

use std::fs::{self, OpenOptions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use records::{HistoryRecord, Records};

use crate::model::{Context, Diagnosis, Result, TestId, secrets};
use crate::project;

pub struct History {
    folder: PathBuf,
}

impl History {
    /// The history of the repository that `cwd` is in.
    pub fn of(cwd: &Path) -> Self {
        Self { folder: project::root(cwd).join(".flakerad") }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("history.jsonl")
    }

    pub fn append(&self, diagnosis: &Diagnosis) -> Result<()> {
        self.try_append(diagnosis).context(format_args!("cannot write {}", self.path().display()))
    }

    /// Our own folder, which git is told to ignore.
    pub fn make_folder(&self) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            super::whole::replace(&ignore, "*\n")?;
        }
        Ok(self.folder.clone())
    }

    /// Its name comes from its text, so that a later one never takes its place.
    pub fn save_patch(&self, patch: &str) -> Result<PathBuf> {
        let name = format!("fix-{:08x}.patch", BuildHasherDefault::<DefaultHasher>::default().hash_one(patch) as u32);
        let save = |folder: PathBuf| super::whole::replace(&folder.join(&name), patch).map(|()| folder.join(&name));
        self.make_folder().and_then(save).context(format_args!("cannot write .flakerad/{name}"))
    }

    fn try_append(&self, diagnosis: &Diagnosis) -> io::Result<()> {
        self.make_folder()?;
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(self.path())?;
        // Some network file systems have no locks, and one appending write is nearly as safe.
        let _ = file.lock();
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let end_of_torn_record = if last == *b"\n" { "" } else { "\n" };
        file.write_all(format!("{end_of_torn_record}{}\n", secrets::json(diagnosis)?).as_bytes())
    }

    /// The file's text, for [`Records::parse`]. Empty when nothing has been diagnosed.
    pub fn read(&self) -> Result<String> {
        let bytes = match fs::read(self.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.context(format_args!("cannot read {}", self.path().display()))?,
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // Earlier releases masked less, and the file is only ever added to.
        let lines: Vec<_> = text.par_split('\n').map(secrets::stored_json).collect();
        Ok(lines.join("\n"))
    }

    /// The test's latest diagnosis that has a witness pair.
    pub fn latest_witnessed(&self, test: &TestId) -> Result<Option<Diagnosis>> {
        self.latest(test, |diagnosis| diagnosis.witness.is_some())
    }

    pub fn latest(&self, test: &TestId, is_wanted: impl Fn(&Diagnosis) -> bool) -> Result<Option<Diagnosis>> {
        let text = self.read()?;
        let records = Records::parse(&text).newest_first;
        let stored = TestId { name: secrets::mask(&test.name).into_owned(), ..test.clone() };
        let of_test = records.iter().filter(|record| record.test.id == stored);
        Ok(of_test.filter_map(HistoryRecord::diagnosis).find(is_wanted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples;

    fn runs(history: &History) -> (Vec<u32>, Vec<usize>) {
        let text = history.read().unwrap();
        let records = Records::parse(&text);
        (records.newest_first.iter().map(|record| record.total_runs).collect(), records.damaged_lines)
    }

    fn with_runs(total_runs: u32) -> Diagnosis {
        Diagnosis { total_runs, ..samples::random() }
    }

    #[test]
    fn writers_at_once_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let history = &History::of(folder.path());
        std::thread::scope(|threads| {
            for writer in 0..8 {
                threads.spawn(move || (0..25).for_each(|n| history.append(&with_runs(writer * 25 + n)).unwrap()));
            }
        });
        let (mut found, damaged) = runs(history);
        found.sort_unstable();
        assert_eq!((found, damaged), ((0..200).collect(), vec![]));
        assert_eq!(fs::read_to_string(folder.path().join(".flakerad/.gitignore")).unwrap(), "*\n");
    }

    #[test]
    fn a_record_torn_at_any_byte_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::of(folder.path());
        history.append(&with_runs(1)).unwrap();
        let whole = fs::read(history.path()).unwrap();
        for torn_at in 1..whole.len() - 1 {
            fs::write(history.path(), [&whole, &whole[..torn_at]].concat()).unwrap();
            history.append(&with_runs(3)).unwrap();
            assert_eq!(runs(&history), (vec![3, 1], vec![2]));
        }
    }

    #[test]
    fn the_latest_witness_outlives_a_later_abstention() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::of(folder.path());
        let test = samples::random().test;
        assert_eq!(history.latest_witnessed(&test.id).unwrap(), None);
        let abstention = Diagnosis { test: test.clone(), ..samples::not_reproduced() };
        for diagnosis in [with_runs(1), with_runs(2), abstention, samples::polluter()] {
            history.append(&diagnosis).unwrap();
        }
        assert_eq!(history.latest_witnessed(&test.id).unwrap(), Some(with_runs(2)));
    }
}
