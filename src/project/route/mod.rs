//! Finds the launch that runs a test file as its project does, by running the project's script up to the runner.

mod choice;
mod plain;
mod subject;
mod whole;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Launch, Selection, Wait, capture, compiled, files, launch};
use crate::model::{Context, Error, Result, one_line, secrets};
use crate::process::Started;
use crate::runners::{Isolation, LAUNCH_VARIABLE, Origin};
use choice::Choice;
use subject::Subject;

pub use plain::detect_runner;
pub use whole::{TestCommand, test_command, unsupported_in_test_script};

/// Trying more of a project's commands than this costs more than asking the user.
const MAX_ROUTES: usize = 3;

/// One way to run a test file.
#[derive(Clone, Debug)]
pub struct Route {
    pub launch: Launch,
    /// The file that runs: the one asked about, or its compiled output.
    pub file: String,
    /// False when the project's commands leave the file out, so that it may be no test file at all.
    pub is_selected: bool,
    pub notes: Vec<String>,
}

/// The ways to run a file that are yet to be tried, likeliest first. A script is run only when its turn comes.
#[derive(Debug)]
pub struct Routes {
    subject: Subject,
    choices: VecDeque<Choice>,
    /// How many runners of the first choice have been looked at.
    seen: usize,
    ready: VecDeque<Route>,
    given: usize,
}

impl Routes {
    pub fn of(file: &str, selection: &Selection) -> Result<Self> {
        let subject = Subject::read(file, &selection.folders().1, selection.runner)?;
        let choices = choice::choices(&subject, selection)?.into();
        Ok(Self { subject, choices, seen: 0, ready: VecDeque::new(), given: 0 })
    }

    /// Whether a script may select the file, going by its text.
    pub fn is_selected(&self) -> bool {
        self.choices.front().is_some_and(|choice| choice.is_selected)
    }

    /// Whether the likeliest is `test` or the user's command, rather than another script.
    pub fn is_main(&self) -> bool {
        self.choices.front().is_some_and(|choice| choice.is_main)
    }

    pub fn folder(&self) -> &Path {
        self.choices.front().map_or(&self.subject.path, |choice| &choice.folder)
    }

    pub fn of_this_script(mut self) -> Self {
        self.choices.truncate(1);
        self
    }

    /// The first is an error rather than None.
    pub fn next(&mut self, selection: &Selection, wait: Wait) -> Result<Option<Route>> {
        if let Some(file) = std::env::var_os(LAUNCH_VARIABLE).filter(|_| self.given == 0) {
            let attempt = format!("cannot read {LAUNCH_VARIABLE}");
            let launch = serde_json::from_slice(&std::fs::read(file).context(&attempt)?).context(&attempt)?;
            self.ready.push_back(Route {
                launch,
                file: self.subject.file.clone(),
                is_selected: true,
                notes: Vec::new(),
            });
            self.choices.clear();
        }
        let mut last_resort = None;
        while self.ready.is_empty() && self.given < MAX_ROUTES {
            let Some(choice) = self.choices.front().filter(|choice| choice.is_selected || self.given == 0) else {
                break;
            };
            if self.seen < choice.most_starts {
                self.seen += 1;
                self.look_at_next_runner(selection, wait, &mut last_resort)?;
            } else {
                (_, self.seen) = (self.choices.pop_front(), 0);
            }
            // Another script is not run for a file that none selects.
            if matches!(last_resort, Some(Ok(_))) && !self.is_selected() {
                break;
            }
        }
        self.given += 1;
        match (self.ready.pop_front(), last_resort) {
            (None, Some(last_resort)) if self.given == 1 => last_resort.map(Some),
            (route, _) => Ok(route),
        }
    }

    /// `last_resort` gets a route that does not select the file, or else the reason that there is none.
    fn look_at_next_runner(
        &mut self,
        selection: &Selection,
        wait: Wait,
        last_resort: &mut Option<Result<Route>>,
    ) -> Result<()> {
        let (choice, subject, root) = (&self.choices[0], &self.subject, selection.folders().1);
        choice.check(subject)?;
        let starts = match capture::starts(&choice.script, self.seen, wait)? {
            Ok(starts) => starts,
            // Another script might lack the variables that this one would have set.
            Err(ending) if !ending.status.is_some_and(|it| it.success()) => {
                return Err(capture::ended_early(&choice.script, &ending));
            }
            Err(ending) => {
                last_resort.get_or_insert(Err(capture::ended_early(&choice.script, &ending)));
                self.seen = choice.most_starts;
                return Ok(());
            }
        };
        let started = &starts[self.seen - 1];
        let runner = match launch::runner_of(started, &root) {
            Err(error) if self.seen == choice.most_starts => return Err(error),
            runner => {
                runner.ok().filter(|it| choice.required.is_none_or(|runner| runner == *it) && subject.may_be_for(*it))
            }
        };
        let launch = runner.map(|runner| launch::outline(runner, started, &root));
        let route = |launch: &Launch, path: &Path, is_selected| {
            let route =
                Route { launch: launch.clone(), file: files::relative(path, &root), is_selected, notes: Vec::new() };
            complete(route, choice, &starts, subject, selection, wait)
        };
        let taken: Vec<PathBuf> = launch.iter().flat_map(|launch| subject.taken_by(launch, &choice.sketch)).collect();
        for (launch, path) in launch.iter().cycle().zip(&taken) {
            self.ready.push_back(route(launch, path, true)?);
        }
        match launch {
            _ if !taken.is_empty() || matches!(last_resort, Some(Ok(_))) => {}
            // What a hidden command would go on to start is not known, and that may be what runs the file.
            Some(launch) if choice.has_its_runner(subject) => {
                let doubt = choice.rival.as_ref().map(|script| Err(choice::in_doubt(script, subject)));
                *last_resort = Some(doubt.unwrap_or_else(|| route(&launch, &subject.path, false)));
            }
            _ => _ = last_resort.get_or_insert(Err(not_taken(choice, subject))),
        }
        Ok(())
    }
}

fn complete(
    mut route: Route,
    choice: &Choice,
    starts: &[Started],
    subject: &Subject,
    selection: &Selection,
    wait: Wait,
) -> Result<Route> {
    let (launch, source) = (&mut route.launch, &subject.file);
    let (started, path) = (&starts[starts.len() - 1], launch.root.join(&route.file));
    let mut notes = choice.notes.clone();
    notes.extend(launch::complete(launch, started, &wait.host.node, selection.project.as_deref())?);
    notes.extend((!route.is_selected).then(|| {
        format!("No test script selects this file, so it runs as those of `{}` do.", capture::shown(&choice.script))
    }));
    // Such a runner stops if its usual folder has no tests.
    if !route.is_selected && launch.specs.is_empty() && launch.runner.profile().isolation == Isolation::SuiteProcess {
        launch.specs.push(files::relative(&path, &launch.cwd));
    }
    if route.file != *source || compiled::is_output(&path, &launch.cwd, &files::read_text(&path).unwrap_or_default()) {
        notes.push(compiled::note(&route.file, (route.file != *source).then_some(source), &launch.root));
    }
    let (earlier, later): (Vec<_>, Vec<_>) =
        choice.sketch.steps.iter().partition(|(runners, _)| *runners < starts.len());
    launch.origin = Some(Arc::new(Origin {
        script: choice.script.clone(),
        starts: starts.to_vec(),
        has_earlier_steps: !earlier.is_empty(),
        later_step: later.first().map(|(_, step)| secrets::mask_message(step)),
    }));
    Ok(Route { notes: notes.iter().map(|note| one_line(note)).collect(), ..route })
}

fn not_taken(choice: &Choice, subject: &Subject) -> Error {
    let (command, file) = (capture::shown(&choice.script), one_line(&subject.file));
    Error::new(format!("the runner that `{command}` starts does not take {file}. {}", capture::WAY_OUT))
}
