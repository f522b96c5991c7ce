//! Recognises the commands that are test runners.

use std::path::PathBuf;

use super::{Field, Invocation, Reader, Scope, program_name};
use crate::project::{Runner, files, flags, source};

impl Reader<'_> {
    pub(super) fn node(&mut self, words: &[Field], mut scope: Scope) {
        let inherited = scope.clone();
        let mut command = flags::node_command(&words[1..]);
        if command.options.iter().any(|option| flags::is_listed("-e --eval -p --print", option)) {
            return;
        }
        if command.options.last().is_some_and(|last| last == "--run") {
            return self.package_manager("pnpm", command.rest, scope);
        }
        if program_name(&words[0].text) == "tsx" {
            scope.node_args.extend(["--import".into(), "tsx".into()]);
            if let Some(at) = command.options.iter().position(|option| option.starts_with("--tsconfig")) {
                flags::values(&command.options, "--tsconfig").for_each(|path| scope.set("TSX_TSCONFIG_PATH", path));
                let end = if command.options[at].contains('=') { at + 1 } else { command.options.len().min(at + 2) };
                command.options.drain(at..end);
            }
            command.options.retain(|option| option != "--no-cache");
        } else if words[0].text.contains(['/', '\\']) {
            scope.node = Some(scope.path(&words[0].text));
        }
        scope.node_args.append(&mut command.options);
        let is_test_file = |script: &Field| {
            let text = files::read_searchable(&scope.path(&script.text)).unwrap_or_default();
            source::framework(&text) == Some(Ok(Runner::Node)) && source::declares_tests(&text)
        };
        if command.runs_tests || command.rest.first().is_some_and(is_test_file) {
            let args: Vec<_> = command.rest.iter().filter(|word| !word.text.starts_with('-')).cloned().collect();
            return self.found(Runner::Node, None, None, &args, scope);
        }
        let [script, args @ ..] = command.rest else { return };
        if !script.text.contains("node_modules") {
            // The wrapper's options matter if it starts the runner in its own process.
            self.give_up(words, Some(scope.path(&script.text)), scope);
        } else if !self.runner(script, args, scope) {
            self.give_up(words, None, inherited);
        }
    }

    /// Whether `program` is a test runner.
    pub(super) fn runner(&mut self, program: &Field, args: &[Field], mut scope: Scope) -> bool {
        let name = program_name(&program.text);
        let subcommand = args.first().map_or("", |word| &word.text);
        let (runner, package) = match (name, subcommand) {
            ("jest", _) => (Runner::Jest, ("jest", "jest")),
            ("vitest", "bench" | "list" | "init" | "typecheck") | ("playwright" | "cypress", "install") => return true,
            ("vitest", _) => (Runner::Vitest, ("vitest", "vitest")),
            ("mocha" | "_mocha", _) => (Runner::Mocha, ("mocha", "mocha")),
            ("ts-mocha", _) => (Runner::Mocha, ("ts-mocha", "ts-mocha")),
            ("react-scripts", "test") => (Runner::Jest, ("react-scripts", "react-scripts")),
            ("craco", "test") => (Runner::Jest, ("@craco/craco", "craco")),
            ("react-app-rewired", "test") => (Runner::Jest, ("react-app-rewired", "react-app-rewired")),
            _ => {
                let framework =
                    source::unsupported(name).or(((name, subcommand) == ("deno", "test")).then_some("Deno"));
                self.findings.unsupported.extend(framework);
                return framework.is_some();
            }
        };
        let mut args = args;
        if runner == Runner::Jest && name != "jest" {
            // These watch otherwise.
            scope.set("CI", "true");
            args = &args[1..];
        }
        let path = program.text.contains(['/', '\\']).then(|| scope.path(&program.text));
        self.found(runner, Some(package), path, args, scope);
        true
    }

    fn found(
        &mut self,
        runner: Runner,
        program: Option<(&'static str, &'static str)>,
        path: Option<PathBuf>,
        args: &[Field],
        scope: Scope,
    ) {
        let steps = self.findings.opaque.iter().map(|step| step.command.clone()).collect();
        self.findings.invocations.push(Invocation { runner, scope, program, path, args: args.to_vec(), steps });
    }
}
