//! From a pattern to one test, loading as few files as possible.

use std::path::Path;
use std::time::{Duration, Instant};

use super::catalogue::{Catalogue, Certainty};
use super::locate::without_position;
use super::pattern::{Pattern, project_in};
use super::search::{self, Clue, RankedFile};
use super::{Launch, Lister, Selection, Wait, explain, files, literals, locate};
use crate::model::{Error, ListedTest, Result, TestId, one_line};

const EVERY_TEST: &str = "/./";
const MAX_PATTERN_BYTES: usize = 20_000;
/// Files to a runner's start.
const BATCH: usize = 20;
/// Files that are loaded on a thin clue, or only to suggest names.
const FEW: usize = 3;
/// A smaller share of a name, in percent, is in most files by chance.
const TELLING_SHARE: usize = 33;
const MOST_SHARE: usize = 50;
/// How long files are loaded in the hope that one generates the name.
const PATIENCE: Duration = Duration::from_secs(30);

/// The one test that a pattern names.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub launch: Launch,
    pub target: ListedTest,
    /// Every test in the target's file, the target included, in declared order.
    pub file_tests: Vec<ListedTest>,
    /// What the user should know, such as that the tests are compiled output.
    pub notes: Vec<String>,
}

/// Finds the one test that `text` names, and how its project runs it.
pub fn resolve(text: &str, selection: &Selection, wait: Wait, lister: &mut dyn Lister) -> Result<Resolved> {
    resolve_within(PATIENCE, text, selection, wait, lister)
}

pub(super) fn resolve_within(
    patience: Duration,
    text: &str,
    selection: &Selection,
    wait: Wait,
    lister: &mut dyn Lister,
) -> Result<Resolved> {
    if text.len() > MAX_PATTERN_BYTES {
        return Err(Error::new(format!("the pattern is over {MAX_PATTERN_BYTES} bytes. Give only the test's name.")));
    }
    let selection = &Selection { project: project_in(text).or(selection.project.clone()), ..selection.clone() };
    let (cwd, root) = selection.folders();
    let named_file = named_file(text, selection);
    let pattern = Pattern::new(if named_file.is_some() { EVERY_TEST } else { text });
    if pattern.readings.is_empty() {
        return Err(Error::new("the pattern is empty. Give a test's name, a part of one, or a /regex/."));
    }
    let mut catalogue = Catalogue::new(&pattern, selection, wait, lister);
    let mut unloaded = 0;
    let mut notes = Vec::new();
    if let Some(file) = selection.file.as_deref().or(named_file) {
        load_file(&mut catalogue, file, selection)?;
    } else {
        let candidates = search::candidates(&pattern, &root, &cwd)?;
        if candidates.is_empty() {
            return Err(explain::no_test_files(&root));
        }
        let deadline = Instant::now() + patience;
        let mut search =
            Search { catalogue: &mut catalogue, candidates: &candidates, pattern: &pattern, wait, deadline };
        unloaded = search.run(&root, &cwd)?;
        let rivals = candidates.iter().filter(|found| found.clue == Clue::Titles && is_test(found));
        notes.extend(
            rivals
                .filter(|found| catalogue.problems.contains_key(&found.file))
                .map(|found| format!("{} may have a test of this name too, but gave no tests.", one_line(&found.file))),
        );
    }
    let mut resolved = pick(&catalogue, &pattern, selection, unloaded)?;
    resolved.notes.extend(notes);
    Ok(resolved)
}

/// The tests of the file that can run.
pub fn tests_in(file: &Path, selection: &Selection, wait: Wait, lister: &mut dyn Lister) -> Result<Vec<TestId>> {
    let pattern = Pattern::new(EVERY_TEST);
    let mut catalogue = Catalogue::new(&pattern, selection, wait, lister);
    load_file(&mut catalogue, file, selection)?;
    Ok(catalogue.tests.into_iter().filter(|test| !test.skipped).map(|test| test.id).collect())
}

/// The path that `text` is, if it is one. A runner in a workspace prints it from its own package.
pub fn named_file<'a>(text: &'a str, selection: &Selection) -> Option<&'a Path> {
    let path = without_position(text.trim());
    let (cwd, root) = selection.folders();
    let is_plain_path = || !path.contains(char::is_whitespace) && path.contains(['/', '\\']);
    let is_file = || [&cwd, &root].iter().any(|base| base.join(path).is_file());
    let looks_like_one = files::is_script(Path::new(path)) && files::is_named_like_a_test(path);
    (selection.file.is_none() && looks_like_one && (is_plain_path() || is_file())).then_some(Path::new(path))
}

fn load_file(catalogue: &mut Catalogue, file: &Path, selection: &Selection) -> Result<()> {
    let file = locate(selection, file)?;
    catalogue.load(std::slice::from_ref(&file), Certainty::Likely)?;
    catalogue.problems.remove(&file).map_or(Ok(()), |problem| Err(Error::new(problem)))
}

fn is_test(candidate: &RankedFile) -> bool {
    files::is_named_like_a_test(&candidate.file)
}

struct Search<'a, 'b> {
    catalogue: &'a mut Catalogue<'b>,
    candidates: &'a [RankedFile],
    pattern: &'a Pattern,
    wait: Wait<'a>,
    deadline: Instant,
}

impl<'a> Search<'a, '_> {
    /// Loads files until the pattern matches. Returns how many files that might match were left unloaded.
    fn run(&mut self, root: &Path, cwd: &Path) -> Result<usize> {
        for clue in [Clue::Titles, Clue::Strings] {
            let stage: Vec<_> = self.candidates.iter().filter(|found| found.clue == clue).collect();
            // Someone in a package's folder means that package's test.
            let (near, far): (Vec<_>, Vec<_>) = stage.iter().partition(|found| root.join(&found.file).starts_with(cwd));
            for group in [near, far] {
                let unloaded = self.load_likely(&group, root)?;
                let is_enough = clue == Clue::Strings && !self.catalogue.matches().is_empty();
                if is_enough || self.catalogue.has_whole_match() {
                    return Ok(unloaded);
                }
            }
            // Any other match would be the wrong test.
            self.fail_for(stage.into_iter().filter(|found| clue == Clue::Titles && is_test(found)))?;
        }

        self.run_on_guesses(root)
    }

    /// Looks for a name that no file spells out: it is generated, or misspelt.
    fn run_on_guesses(&mut self, root: &Path) -> Result<usize> {
        let all = self.candidates;
        let mostly = all.iter().filter(|found| found.clue == Clue::Fragments && found.share >= MOST_SHARE);
        let mut best: Vec<_> = mostly.collect();
        best.truncate(best.iter().take_while(|found| found.share == best[0].share).count());
        if best.len() <= FEW {
            self.load(&best, Certainty::Likely)?;
        }
        let (likely, unlikely): (Vec<_>, Vec<_>) =
            search::generators(all, root).into_iter().partition(|found| found.share >= TELLING_SHARE);
        self.guess(&likely)?;
        if self.catalogue.matches().is_empty() {
            let spelt_out = |found: &&RankedFile| found.clue <= Clue::Strings && found.share == 100;
            self.fail_for(all.iter().filter(spelt_out))?;
            let mut near = search::lookalikes(self.pattern, all, root);
            near.retain(|found| found.is_placed_like_a_test);
            near.truncate(FEW);
            self.load(&near, Certainty::Guess)?;
            if explain::looks_misspelt(self.pattern, &self.catalogue.tests) {
                best.clear();
            } else {
                self.guess(&unlikely)?;
            }
        }
        if !self.catalogue.matches().is_empty() {
            return Ok(0);
        }
        let is_all_broken = self.catalogue.tests.is_empty();
        self.fail_for(best.into_iter().chain(all.iter().filter(|_| is_all_broken)).filter(|found| is_test(found)))?;
        Ok(likely.iter().chain(&unlikely).filter(|found| !self.catalogue.has_tried(&found.file)).count())
    }

    /// Loads files until the pattern is seen to be ambiguous, and returns how many were left.
    fn load_likely(&mut self, files: &[&RankedFile], root: &Path) -> Result<usize> {
        for (index, batch) in files.chunks(BATCH).enumerate() {
            let matches = self.catalogue.matches().len();
            if index > 0 && matches > 1 {
                return Ok(files.len() - index * BATCH);
            }
            self.load(batch, Certainty::Likely)?;
        }
        if !self.catalogue.has_whole_match() {
            let empty =
                files.iter().map(|found| &*found.file).filter(|file| !self.catalogue.routes.contains_key(*file));
            let importers = search::importers(&empty.collect::<Vec<_>>(), self.candidates, root);
            self.load(&importers[..importers.len().min(BATCH)], Certainty::Likely)?;
        }
        Ok(0)
    }

    /// Loads files, a few at first, until one has a match or patience runs out.
    fn guess(&mut self, mut files: &[&RankedFile]) -> Result<()> {
        let mut size = FEW;
        while !files.is_empty() && self.catalogue.matches().is_empty() && Instant::now() < self.deadline {
            // Files with the same claim go together, or the first of two namesakes would pass for the only one.
            let last = files[size.min(files.len()) - 1];
            let tied = files.iter().take_while(|found| found.share >= last.share.max(1)).count();
            let batch;
            (batch, files) = files.split_at(tied.max(size).min(BATCH).min(files.len()));
            self.load(batch, Certainty::Guess)?;
            size = BATCH;
        }
        Ok(())
    }

    fn load(&mut self, files: &[&RankedFile], certainty: Certainty) -> Result<()> {
        if self.wait.host.cancel.is_requested() {
            return Err(Error::Interrupted);
        }
        // Loading a file runs it, and a string alone does not make a program a test.
        let is_safe = |found: &&&RankedFile| found.is_placed_like_a_test || found.clue == Clue::Titles;
        let (safe, doubtful): (Vec<_>, Vec<_>) = files.iter().partition(is_safe);
        let names = |files: Vec<&&RankedFile>| files.into_iter().map(|found| found.file.clone()).collect::<Vec<_>>();
        self.catalogue.load(&names(safe), certainty)?;
        self.catalogue.load(&names(doubtful), Certainty::Guess)
    }

    /// Fails with the first problem that one of the files had.
    fn fail_for(&self, mut files: impl Iterator<Item = &'a RankedFile>) -> Result<()> {
        files
            .find_map(|found| self.catalogue.problems.get(&found.file))
            .map_or(Ok(()), |problem| Err(Error::new(problem)))
    }
}

fn pick(catalogue: &Catalogue, pattern: &Pattern, selection: &Selection, unloaded: usize) -> Result<Resolved> {
    let mut found = catalogue.matches();
    if found.is_empty() {
        return Err(explain::no_match(pattern, &catalogue.tests, selection, unloaded));
    }
    if let Some(wanted) = selection.occurrence {
        if !found.iter().any(|test| test.id.occurrence == wanted) {
            return Err(explain::no_occurrence(wanted, &found, &catalogue.tests, selection));
        }
        found.retain(|test| test.id.occurrence == wanted);
    }
    if found.iter().any(|test| !test.skipped) {
        found.retain(|test| !test.skipped);
    }
    let [target] = found[..] else { return Err(explain::several(&found, &catalogue.tests, selection, unloaded)) };
    if target.skipped {
        return Err(explain::skipped(target));
    }
    let route = &catalogue.routes[&target.id.file];
    let file_tests: Vec<_> = catalogue.tests.iter().filter(|test| test.id.file == target.id.file).cloned().collect();
    let mut target = target.clone();
    let text = || files::read_text(&route.launch.root.join(&route.file));
    target.line = target.line.or_else(|| literals::line_of(&text()?, &target, &file_tests));
    Ok(Resolved { launch: route.launch.clone(), target, file_tests, notes: route.notes.clone() })
}
