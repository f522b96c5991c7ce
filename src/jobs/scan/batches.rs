//! Which files a scan takes, in what order, and which of them share a round.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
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
/// The files beyond this many, counted from the nearest, get no more time each than those of a whole project.
const MOST_THOROUGH: usize = 10;

pub const NAME_THE_REST: &str =
    "\nTo gate only the other tests, name their folders: flakerad scan <folder>... --changed";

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

#[derive(Default)]
pub struct Work {
    pub batches: Vec<Batch>,
    /// For each file that runs, the one that the user has. They differ where it is compiled.
    pub sources: HashMap<String, String>,
}

/// Adds to `account` what is left out.
pub fn of(
    request: &Request,
    changes: Option<&Changes>,
    selection: &Selection,
    wait: Wait,
    account: &mut Account,
) -> Result<Work> {
    account.notes.extend(changes.and_then(|changes| changes.note.clone()));
    if changes.is_some_and(Changes::is_empty) {
        account.notes.push("Nothing has changed.".to_owned());
        return Ok(Work::default());
    }
    let behind =
        "this submodule is not at the commit that the branch gives it. Run: git submodule update --init --recursive";
    let submodules = changes.iter().flat_map(|it| &it.stale_submodules);
    account.undiagnosed.extend(submodules.map(|folder| Undiagnosed::of_file(folder.clone(), behind)));
    let distance = |source: &str| changes.map_or(Some(1), |changes| changes.distance(source));
    let Inventory { mut files, mut refused, named, unselected } =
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
    account_for_unselected(unselected.iter().filter(|it| is_chosen(it)), selection, account);
    // A gate that could run none of what the branch reaches has checked nothing.
    let has_only_refusals = changes.is_some() && files.is_empty();
    if let Some(shard) = request.shard {
        (files, refused) = (shard.of(files), shard.of(refused));
    }
    let root = project::root(&selection.cwd);
    let (chosen, unasked): (Vec<_>, Vec<_>) = refused.into_iter().partition(|(source, reason)| {
        let is_in_the_suite =
            || project::unsupported_in_test_script(source, root).iter().any(|name| reason.contains(name));
        is_chosen(source) || has_only_refusals || changes.is_some() && is_in_the_suite()
    });
    let way_out = if changes.is_some() { NAME_THE_REST } else { "" };
    account
        .undiagnosed
        .extend(chosen.into_iter().map(|(source, reason)| Undiagnosed::of_file(source, &(reason + way_out))));
    account.notes.extend(
        unasked.first().map(|(_, reason)| format!("Left out: {}. For one, {reason}", count(unasked.len(), "file"))),
    );
    files.sort_by_key(|it| distance(&it.source));
    if files.is_empty() && changes.is_some() && request.shard.is_none() && account.undiagnosed.is_empty() {
        account.notes.push("The changes reach no test.".to_owned());
    }
    let (mut launched, mut sources) = (Vec::new(), HashMap::new());
    for (place, file) in files.into_iter().enumerate() {
        let (source, is_named) = (file.source.clone(), named.contains(&file.source));
        let depth = match changes {
            Some(_) if place < MOST_THOROUGH && is_chosen(&source) => Depth::Thorough,
            Some(_) if place < MOST_THOROUGH => Depth::Near,
            None if is_named && named.len() <= MOST_THOROUGH => Depth::Thorough,
            _ => Depth::Brief,
        };
        let routes = routes_of(file, is_named, selection, wait).and_then(|routes| {
            let stale = routes.iter().find_map(|route| changes?.stale_build(&source, &route.file));
            stale.map_or(Ok(routes), |reason| Err(Error::new(reason)))
        });
        match routes {
            Ok(routes) if routes.is_empty() && is_chosen(&source) => {
                account_for_unselected([&source], selection, account)
            }
            Ok(routes) => {
                let is_named = is_named && routes.len() == 1;
                for Route { launch, file, .. } in routes {
                    sources.insert(file.clone(), source.clone());
                    launched.push(Launched { launch, file, depth, is_named });
                }
            }
            Err(error) => account.undiagnosed.push(Undiagnosed::of_file(source, &error.to_string())),
        }
    }
    Ok(Work { batches: batches(launched), sources })
}

/// For edited files that no script takes. One may only be waiting for a build.
fn account_for_unselected<'a>(
    files: impl IntoIterator<Item = &'a String>,
    selection: &Selection,
    account: &mut Account,
) {
    for file in files {
        if project::may_need_a_build(file, project::root(&selection.cwd)) {
            let reason = "the test script runs compiled output, and has none of this file. Build the project first.";
            account.undiagnosed.push(Undiagnosed::of_file(file.clone(), reason));
        } else if project::is_named_like_a_test(file) {
            account.notes.push(format!("Left out: {file}, which no test script runs."));
        }
    }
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
    loop {
        let route = match routes.next(selection, wait) {
            Ok(Some(route)) => route,
            // A later step of the script may need what this file does not.
            Err(Error::Failed(_)) if !found.is_empty() => return Ok(found),
            end => return end.map(|_| found),
        };
        let Launch { runner, specs, args, cwd, .. } = &route.launch;
        // A runner that chooses by its own configuration will leave the rest out.
        let is_asked_for = is_placed || !specs.is_empty() || runner.profile().isolation.is_warm();
        let is_new = found
            .iter()
            .all(|known| (&known.launch.args, &known.launch.cwd) != (args, cwd) || known.file != route.file);
        found.extend((is_new && (is_named || route.is_selected && is_asked_for)).then_some(route));
        routes = routes.of_this_script();
    }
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
