//! Which files a scan takes, in what order, and which of them share a round.

use std::sync::Arc;

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexSet;

use crate::diagnose::sift::Depth;
use crate::model::{Account, Error, Result, Selection, Shard, Undiagnosed, count};
use crate::project::{self, Changes, Inventory, Route, TestFile, Wait};
use crate::runners::{Isolation, Launch};

/// For a runner whose files share a process. More would put off the first finding, and lose more to an interruption.
const FILES_A_BATCH: usize = 50;
/// That one runner is started with. Their paths must fit a command line.
const FILES_A_RUNNER: usize = 150;
/// A branch that edits more files than this gets no more time for each than a whole project does.
const MOST_THOROUGH: usize = 10;

#[derive(Debug)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// With the base, if one was given.
    pub changed: Option<Option<String>>,
    pub shard: Option<Shard>,
    pub budget: Duration,
}

#[derive(Clone)]
pub struct Batch {
    pub launch: Arc<Launch>,
    pub files: Vec<String>,
    /// With these, the files that the same runner is given next.
    pub coming: Arc<[String]>,
    pub depth: Depth,
    /// The user named it, so that it is a fault for it to have no tests.
    pub is_named: bool,
}

/// Adds to `account` what is left out.
pub fn of(
    request: &Request,
    changes: Option<&Changes>,
    selection: &Selection,
    wait: Wait,
    account: &mut Account,
) -> Result<Vec<Batch>> {
    account.notes.extend(changes.and_then(|changes| changes.note.clone()));
    if changes.is_some_and(Changes::is_empty) {
        account.notes.push("Nothing has changed.".to_owned());
        return Ok(Vec::new());
    }
    let distance = |source: &str| changes.map_or(Some(1), |changes| changes.distance(source));
    let Inventory { mut files, mut refused, named } =
        project::inventory(&request.paths, selection, |it| distance(it).is_some())?;
    let is_chosen = |source: &String| named.contains(source) || distance(source) == Some(0);
    if files.is_empty() && changes.is_none() {
        let none =
            || "found no test files here. Name a file or a folder, or give the test command after --.".to_owned();
        return Err(Error::new(refused.into_iter().next().map_or_else(none, |(_, reason)| reason)));
    }
    let all = files.len();
    if request.paths.is_empty() && (changes.is_some() || files.iter().any(|it| it.routes.is_main())) {
        // Another script's tests may need a service, or take far longer.
        files.retain(|it| {
            it.routes.is_main()
                || is_chosen(&it.source)
                || changes.is_some() && !project::has_test_script(it.routes.folder())
        });
    }
    if files.len() < all {
        let left = count(all - files.len(), "file");
        account.notes.push(format!("Left out: {left} of other scripts than `test`. Name their folder to scan them."));
    }
    if let Some(shard) = request.shard {
        (files, refused) = (shard.of(files), shard.of(refused));
    }
    let (chosen, unasked): (Vec<_>, Vec<_>) = refused.into_iter().partition(|(source, _)| named.contains(source));
    account.undiagnosed.extend(chosen.into_iter().map(|(source, reason)| Undiagnosed::of_file(source, &reason)));
    account.notes.extend(
        unasked.first().map(|(_, reason)| format!("Left out: {}. For one, {reason}", count(unasked.len(), "file"))),
    );
    files.sort_by_key(|it| distance(&it.source));
    let has_few = files.iter().filter(|it| is_chosen(&it.source)).count() <= MOST_THOROUGH;
    if files.is_empty() && changes.is_some() && request.shard.is_none() {
        account.notes.push(
            "No test was edited, and none imports what changed. A set-up file or a configuration is not followed."
                .to_owned(),
        );
    }
    let mut launched = Vec::new();
    for file in files {
        let (source, is_named) = (file.source.clone(), named.contains(&file.source));
        let depth = if has_few && is_chosen(&source) { Depth::Thorough } else { Depth::Brief };
        match routes_of(file, is_named, selection, wait) {
            Ok(routes) => {
                let is_named = is_named && routes.len() == 1;
                launched.extend(routes.into_iter().map(|Route { launch, file, .. }| Launched {
                    launch,
                    file,
                    depth,
                    is_named,
                }));
            }
            Err(error) => account.undiagnosed.push(Undiagnosed::of_file(source, &error.to_string())),
        }
    }
    Ok(batches(launched))
}

struct Launched {
    launch: Launch,
    file: String,
    depth: Depth,
    is_named: bool,
}

/// Each runner of its script that may take the file, since only the runner knows what its configuration leaves out.
fn routes_of(
    TestFile { mut routes, is_placed, .. }: TestFile,
    is_named: bool,
    selection: &Selection,
    wait: Wait,
) -> Result<Vec<Route>> {
    let mut found = Vec::<Route>::new();
    while let Some(route) = routes.next(selection, wait)? {
        let Launch { runner, specs, args, cwd, .. } = &route.launch;
        // A runner that chooses by its own configuration will leave the rest out.
        let is_asked_for = is_placed || !specs.is_empty() || runner.profile().isolation.is_warm();
        let is_new = found
            .iter()
            .all(|known| (&known.launch.args, &known.launch.cwd) != (args, cwd) || known.file != route.file);
        found.extend((is_new && (is_named || route.is_selected && is_asked_for)).then_some(route));
        routes = routes.of_this_script();
    }
    Ok(found)
}

fn batches(mut files: Vec<Launched>) -> Vec<Batch> {
    files.sort_by_key(|it| it.depth);
    let mut batches = Vec::new();
    while let Some(first) = files.first() {
        let (launch, depth) = (Arc::new(first.launch.clone()), first.depth);
        let alike = Vec::from_iter(files.extract_if(.., |it| it.depth == depth && it.launch == *launch));
        let size = if launch.runner.profile().isolation == Isolation::SuiteProcess { FILES_A_BATCH } else { 1 };
        // A source and its compiled output are one file.
        let names = Vec::from_iter(IndexSet::<String>::from_iter(alike.iter().map(|it| it.file.clone())));
        for coming in names.chunks(FILES_A_RUNNER).map(Arc::<[String]>::from) {
            let batch = |files: &[String]| Batch {
                launch: launch.clone(),
                files: files.to_vec(),
                coming: coming.clone(),
                depth,
                is_named: files.iter().all(|file| alike.iter().any(|it| it.is_named && it.file == *file)),
            };
            batches.extend(coming.chunks(size).map(batch));
        }
    }
    batches
}
