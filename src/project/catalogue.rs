//! The tests of the files loaded so far, and what kept other files from loading.

use std::collections::{HashMap, HashSet};

use super::pattern::Pattern;
use super::{Lister, Listing, Route, Routes, Selection, Wait, explain, files, source};
use crate::model::{Error, ListedTest, Result, one_line};

/// Whether a file's tests may be run to see their subtests.
#[derive(Clone, Copy, PartialEq)]
pub enum Certainty {
    Likely,
    Guess,
}

pub struct Catalogue<'a> {
    pattern: &'a Pattern,
    selection: &'a Selection,
    wait: Wait<'a>,
    lister: &'a mut dyn Lister,
    asked: HashSet<String>,
    pub tests: Vec<ListedTest>,
    /// How each file with tests runs.
    pub routes: HashMap<String, Route>,
    /// Why a file that was asked for gave no tests.
    pub problems: HashMap<String, String>,
}

/// A file that was asked for, the way to run it that is tried next, and the others.
struct Pending {
    file: String,
    route: Route,
    others: Routes,
}

impl<'a> Catalogue<'a> {
    pub fn new(pattern: &'a Pattern, selection: &'a Selection, wait: Wait<'a>, lister: &'a mut dyn Lister) -> Self {
        let (asked, tests, routes, problems) = Default::default();
        Self { pattern, selection, wait, lister, asked, tests, routes, problems }
    }

    pub fn has_tried(&self, file: &str) -> bool {
        self.asked.contains(file)
    }

    /// The tests that the pattern names best.
    pub fn matches(&self) -> Vec<&ListedTest> {
        self.pattern.select(&self.tests, |test| (&test.id.name, &test.id.file))
    }

    pub fn has_whole_match(&self) -> bool {
        self.tests.iter().any(|test| self.is_whole_match(test))
    }

    fn is_whole_match(&self, test: &ListedTest) -> bool {
        self.pattern.names(&test.id.name, &test.id.file)
    }

    /// Starts each runner once for all the files that it runs alike.
    pub fn load(&mut self, files: &[String], certainty: Certainty) -> Result<()> {
        let mut pending = Vec::new();
        for file in Vec::from_iter(files.iter().filter(|file| self.asked.insert(file.to_string()))) {
            match Routes::of(file, self.selection) {
                Ok(routes) if certainty == Certainty::Guess && !routes.is_selected() => {}
                Ok(routes) => pending.extend(self.next_route(file, routes)?),
                Err(error) => drop(self.problems.insert(file.to_owned(), error.to_string())),
            }
        }
        pending.retain(|entry| entry.route.is_selected || certainty == Certainty::Likely);
        // Compiled output is best described by way of its source.
        pending.sort_by_key(|entry| entry.file == entry.route.file);
        while let Some(launch) = pending.first().map(|first| first.route.launch.clone()) {
            // A source and its compiled output are one file.
            pending.retain(|entry| !self.routes.contains_key(&entry.route.file));
            let group: Vec<_> = pending.extract_if(.., |entry| entry.route.launch == launch).collect();
            let listing = self.list(&group, certainty)?;
            for entry in group {
                pending.extend(self.record(entry, &listing)?);
            }
            self.load(&listing.indexes, certainty)?;
        }
        Ok(())
    }

    fn next_route(&mut self, file: &str, mut others: Routes) -> Result<Option<Pending>> {
        match others.next(self.selection, self.wait) {
            Err(Error::Failed(problem) | Error::Refused(problem)) => {
                _ = self.problems.entry(file.to_owned()).or_insert(problem)
            }
            route => return Ok(route?.map(|route| Pending { file: file.to_owned(), route, others })),
        }
        Ok(None)
    }

    fn list(&mut self, group: &[Pending], certainty: Certainty) -> Result<Listing> {
        let Some(launch) = group.first().map(|first| &first.route.launch) else { return Ok(Listing::default()) };
        let mut names: Vec<_> = group.iter().map(|entry| entry.route.file.clone()).collect();
        names.sort();
        names.dedup();
        let mut listing = match self.lister.list(launch, &names) {
            // One workspace's broken runner must not hide a test in another.
            Err(Error::Failed(message) | Error::Refused(message)) => {
                let unloadable = names.into_iter().map(|file| (file, message.clone())).collect();
                return Ok(Listing { unloadable, ..Listing::default() });
            }
            other => other?,
        };
        if launch.runner.profile().has_subtests && certainty == Certainty::Likely {
            names.retain(|file| source::has_subtests(&files::read_text(&launch.root.join(file)).unwrap_or_default()));
            if !names.is_empty() && !listing.tests.iter().any(|test| self.is_whole_match(test)) {
                listing.tests.retain(|test| !names.contains(&test.id.file));
                listing.tests.extend(self.lister.list_by_running(launch, &names)?.tests);
            }
        }
        Ok(listing)
    }

    /// Returns the file if the runner passed it over and there is another way to run it.
    fn record(&mut self, Pending { file, route, others }: Pending, listing: &Listing) -> Result<Option<Pending>> {
        let mut tests = listing.tests.iter().filter(|test| test.id.file == route.file).peekable();
        if tests.peek().is_some() {
            self.problems.remove(&file);
            if !self.routes.contains_key(&route.file) {
                self.tests.extend(tests.cloned());
                self.routes.insert(route.file.clone(), route);
            }
            return Ok(None);
        }
        if let Some((_, reason)) = listing.unsupported.iter().find(|(file, _)| *file == route.file) {
            self.problems.insert(file.clone(), format!("{} {reason}", one_line(&route.file)));
        }
        let error = listing.unloadable.iter().find(|(file, _)| *file == route.file).map(|(_, error)| &**error);
        self.problems.entry(file.clone()).or_insert_with(|| explain::no_tests_in(&route, error));
        // Another script might load a broken file only because it lacks this one's variables.
        self.next_route(&file, if error.is_some() { others.of_this_script() } else { others })
    }
}
