//! Recognises the commands that are test runners.

use std::path::{Path, PathBuf};

use super::{Environment, Field, Invocation, Reader, program_name};
use crate::model::is_listed;
use crate::project::package::Package;
use crate::project::{Runner, files, source};
use crate::runners::{BORP, BUILT_IN, PROFILES, Program, flags, unsupported};

/// Such as `bin/mocha.js`, in Mocha's own repository.
pub(super) fn is_runners_own_program(script: &Path) -> bool {
    let owner = || Package::enclosing(script.parent()?).ok()?.into_iter().next();
    let mut programs = PROFILES.iter().flat_map(|profile| profile.programs);
    programs.any(|program| {
        is_listed(program.names, program_name(&script.to_string_lossy()))
            && owner().is_some_and(|owner| owner.text("name") == Some(program.package))
    })
}

impl Reader<'_> {
    pub(super) fn node(&mut self, words: &[Field], mut environment: Environment) {
        let inherited = environment.clone();
        let mut command = flags::node_command(&words[1..]);
        if command.options.iter().any(|option| is_listed("-e --eval -p --print", option)) {
            return;
        }
        if command.options.last().is_some_and(|last| last == "--run") {
            return self.package_manager("pnpm", command.rest, environment);
        }
        if program_name(&words[0].text) == "tsx" {
            environment.node_args.extend(["--import".into(), "tsx".into()]);
            if let Some(at) = command.options.iter().position(|option| option.starts_with("--tsconfig")) {
                flags::values(&command.options, "--tsconfig")
                    .for_each(|path| environment.set("TSX_TSCONFIG_PATH", path));
                let end = if command.options[at].contains('=') { at + 1 } else { command.options.len().min(at + 2) };
                command.options.drain(at..end);
            }
            command.options.retain(|option| option != "--no-cache");
        } else if words[0].text.contains(['/', '\\']) {
            environment.node = Some(environment.path(&words[0].text));
        }
        environment.node_args.append(&mut command.options);
        environment.shares_process = command.shares_process;
        environment.is_serial = command.is_serial || command.shares_process;
        let is_test_file = |script: &Field| {
            let text = files::read_searchable(&environment.path(&script.text)).unwrap_or_default();
            source::framework(&text) == Some(Ok(BUILT_IN)) && source::declares_tests(&text)
        };
        if command.runs_tests || command.rest.first().is_some_and(is_test_file) {
            let args: Vec<_> = command.rest.iter().filter(|word| !word.text.starts_with('-')).cloned().collect();
            return self.found(BUILT_IN, None, None, &args, environment);
        }
        let [script, args @ ..] = command.rest else { return };
        if !script.text.contains("node_modules") && !is_runners_own_program(&environment.path(&script.text)) {
            // The wrapper's options matter if it starts the runner in its own process.
            self.give_up(words, Some(environment.path(&script.text)), environment);
        } else if !self.runner(script, args, environment) {
            self.give_up(words, None, inherited);
        }
    }

    /// borp compiles a TypeScript project first, and then runs the output.
    fn borp(&mut self, args: &[Field], mut environment: Environment) {
        let sorted = BORP.sort(args);
        let has = |flags| sorted.options.iter().any(|option| is_listed(flags, option));
        environment.node_args.extend(has("-o --only").then(|| "--test-only".to_owned()));
        environment.node_args.extend(has("--expose-gc").then(|| "--expose-gc".to_owned()));
        let words = Vec::from_iter(args.iter().map(|word| word.text.clone()));
        environment.is_serial = flags::values(&words, "--concurrency -c").any(|count| count == "1");
        let has_tsconfig = environment.cwd.ancestors().any(|folder| folder.join("tsconfig.json").is_file());
        let compiles = has_tsconfig && !has("-T --no-typescript");
        if compiles {
            self.give_up(&[Field::plain("tsc")], None, environment.clone());
        }
        let selectors = sorted.selectors.iter().filter(|it| !compiles && !it.text.starts_with('!'));
        let globs = Vec::from_iter(selectors.map(|it| Field::plain(&it.text)));
        self.found(BUILT_IN, None, None, &globs, environment);
    }

    /// Whether `program` is a test runner.
    pub(super) fn runner(&mut self, program: &Field, args: &[Field], mut environment: Environment) -> bool {
        // A runner's package may have several scripts that start it.
        let package = program.text.rsplit_once("node_modules/").and_then(|(_, rest)| rest.split('/').next());
        let is_runner = |name: &&str| PROFILES.iter().any(|it| it.npm.as_ref().is_some_and(|npm| npm.package == *name));
        let name = package.filter(is_runner).unwrap_or_else(|| program_name(&program.text));
        let subcommand = args.first().map_or("", |word| &word.text);
        if name == "borp" {
            self.borp(args, environment);
            return true;
        }
        let is_called =
            |known: &&Program| is_listed(known.names, name) && known.subcommand.is_none_or(|it| it == subcommand);
        let Some((profile, known)) = PROFILES.iter().find_map(|it| Some((it, it.programs.iter().find(is_called)?)))
        else {
            let framework = unsupported::of_command(name, subcommand);
            self.findings.unsupported.extend(framework.filter(|_| !unsupported::is_install(name, subcommand)));
            return framework.is_some();
        };
        if is_listed(profile.flags.other_jobs, subcommand) {
            return true;
        }
        let mut args = args;
        if known.subcommand.is_some() {
            environment.set("CI", "true");
            args = &args[1..];
        }
        let path = program.text.contains(['/', '\\']).then(|| environment.path(&program.text));
        self.found(profile.runner, Some(known), path, args, environment);
        true
    }

    fn found(
        &mut self,
        runner: Runner,
        program: Option<&'static Program>,
        path: Option<PathBuf>,
        args: &[Field],
        environment: Environment,
    ) {
        let steps = self.findings.opaque.iter().map(|step| step.command.clone()).collect();
        self.findings.invocations.push(Invocation { runner, environment, program, path, args: args.to_vec(), steps });
    }
}
