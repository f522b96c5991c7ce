//! Package managers and task runners: commands that name a script rather than a program.

use std::path::Path;

use regex::Regex;

use super::{Environment, Field, Reader, leading_options};
use crate::model::is_listed;
use crate::project::files;
use crate::project::package::Package;

/// What a package manager was asked to run, and where.
#[derive(Default)]
struct Request {
    task: Field,
    extra: Vec<Field>,
    is_script: bool,
    is_program: bool,
    in_workspaces: bool,
    /// The workspaces that it names. Empty for all.
    filters: Vec<String>,
    folder: Option<String>,
}

impl Request {
    fn parse(manager: &str, mut rest: &[Field]) -> Option<Self> {
        let mut request = Self::default();
        request.task = loop {
            let word = request.next_word(manager, &mut rest)?;
            match &*word.text {
                _ if request.is_script || request.is_program => break word,
                "workspace" => {
                    let name = request.next_word(manager, &mut rest)?;
                    request.filters.push(name.text);
                }
                "workspaces" | "foreach" | "recursive" => request.in_workspaces = true,
                "run" | "run-script" => request.is_script = true,
                "exec" | "x" | "dlx" => request.is_program = true,
                "t" | "tst" => break Field::plain("test"),
                _ => break word,
            }
        };
        if manager == "npm" {
            // It keeps the options before `--` for itself.
            let mut own;
            (own, rest) = rest.split_at(rest.iter().position(|word| word.text == "--").unwrap_or(rest.len()));
            while let Some(word) = request.next_word(manager, &mut own) {
                request.extra.push(word);
            }
        }
        request.extra.extend(rest.iter().filter(|word| word.text != "--").cloned());
        request.in_workspaces |= !request.filters.is_empty();
        Some(request)
    }

    /// Takes the manager's own options, then one word.
    fn next_word(&mut self, manager: &str, words: &mut &[Field]) -> Option<Field> {
        let filters = if manager == "npm" { "-w --workspace" } else { "-F --filter" };
        let folders = "--prefix -C --dir --cwd";
        let others = "--loglevel --workspace-concurrency --reporter --from --include --exclude -j --jobs";
        let (options, rest) = leading_options(words, &[filters, folders, others].join(" "));
        for (flag, value) in options {
            self.filters.extend(is_listed(filters, flag).then(|| value.to_owned()));
            self.folder = is_listed(folders, flag).then(|| value.to_owned()).or(self.folder.take());
            self.in_workspaces |= is_listed("--workspaces -ws --ws -r --recursive", flag);
        }
        *words = rest.get(1..).unwrap_or_default();
        rest.first().cloned()
    }

    /// A filter that is more than a name or a folder is taken to include the package.
    fn includes(&self, package: &Package, cwd: &Path) -> bool {
        let name = package.text("name").unwrap_or_default();
        let names = |filter: &String| {
            filter.contains(['*', '!', '{', '[', '^'])
                || filter.contains("...")
                || name == filter
                || name.rsplit('/').next() == Some(filter)
                || package.folder.starts_with(files::normalise(&cwd.join(filter)))
        };
        self.filters.is_empty() || self.filters.iter().any(names)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn package_manager(&mut self, manager: &str, args: &[Field], mut environment: Environment) {
        let Some(mut request) = Request::parse(manager, args) else { return };
        if manager == "bun" && request.task.text == "test" && !request.is_script {
            return self.findings.unsupported.push("Bun");
        }
        if let Some(folder) = &request.folder {
            environment.cwd = environment.path(folder);
        }
        let package = if request.in_workspaces {
            let owner = self.workspace(&environment.cwd, &request.task.text);
            let Some(owner) = owner.filter(|owner| request.includes(owner, &environment.cwd)) else { return };
            environment.cwd.clone_from(&owner.folder);
            Some(owner.clone())
        } else {
            Package::enclosing(&environment.cwd).unwrap_or_default().into_iter().next()
        };
        let pattern = request.task.text.strip_prefix('/').and_then(|rest| Regex::new(rest.strip_suffix('/')?).ok());
        match package {
            Some(package) if manager == "pnpm" && pattern.is_some() => {
                for name in package.script_names().filter(|name| pattern.iter().any(|it| it.is_match(name))) {
                    self.script(&package, name, &request.extra, environment.clone());
                }
            }
            Some(package) if !request.is_program && package.script(&request.task.text).is_some() => {
                self.script(&package, &request.task.text, &request.extra, environment);
            }
            _ if request.is_program || manager != "npm" => {
                request.extra.insert(0, request.task);
                self.command(&request.extra, environment);
            }
            _ => {}
        }
    }

    /// turbo and its like run the scripts that their arguments name, in each workspace.
    pub(super) fn task_runner(&mut self, args: &[Field], environment: &Environment) {
        let (own, passed) = args.split_at(args.iter().position(|word| word.text == "--").unwrap_or(args.len()));
        for task in own.iter().filter_map(|word| word.text.rsplit(['=', '#']).next()) {
            if let Some(owner) = self.workspace(&environment.cwd, task) {
                self.script(owner, task, passed.get(1..).unwrap_or_default(), environment.clone());
            }
        }
    }

    pub(super) fn concurrently(&mut self, mut args: &[Field], environment: &Environment) {
        let valued = "-n --names -c --prefix-colors -p --prefix -m --max-processes -s --success";
        while let (_, [task, rest @ ..]) = leading_options(args, valued) {
            match task.text.split_once(':').filter(|(manager, _)| is_listed("npm pnpm yarn", manager)) {
                Some((_, script)) => self.matching_scripts(script, environment),
                None => self.line(&task.text, environment.clone()),
            }
            args = rest;
        }
    }

    /// Reads the scripts that a task such as `test:*` or `"unit -- --silent"` names.
    pub(super) fn matching_scripts(&mut self, task: &str, environment: &Environment) {
        let Ok(Some(package)) = Package::read(&environment.cwd) else { return };
        let mut words = task.split_whitespace();
        let Some(glob) = words.next() else { return };
        let extra: Vec<_> = words.filter(|word| *word != "--").map(Field::plain).collect();
        for name in package.script_names().filter(|name| is_listed(&glob.replace("**", "*"), name)) {
            self.script(&package, name, &extra, environment.clone());
        }
    }

    /// The workspace under `cwd` that holds the test file, preferring one that has the script.
    fn workspace(&self, cwd: &Path, script: &str) -> Option<&'a Package> {
        let mut below = self.owners.iter().filter(|owner| owner.folder != cwd && owner.folder.starts_with(cwd));
        below.clone().find(|owner| owner.script(script).is_some()).or_else(|| below.next())
    }
}
