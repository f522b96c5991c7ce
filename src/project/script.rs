//! Follows a test script through its wrappers and other scripts to the runners that it starts.

use std::path::{Path, PathBuf};

use super::flags::{self, is_listed};
use super::package::Package;
use super::shell::{self, Field, Step};
use super::{Runner, files, source};

/// What a command inherits.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
    pub node: Option<PathBuf>,
    pub node_args: Vec<String>,
}

/// A runner, as a script starts it.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub runner: Runner,
    pub scope: Scope,
    /// The package and program to start. None for node:test.
    pub program: Option<(&'static str, &'static str)>,
    /// The script that the command names by path.
    pub path: Option<PathBuf>,
    pub args: Vec<Field>,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub invocations: Vec<Invocation>,
    /// Test frameworks that flakerad cannot control.
    pub unsupported: Vec<&'static str>,
    /// Commands that may start a runner in a way that reading cannot tell.
    pub opaque: Vec<(Scope, Vec<String>)>,
}

/// Scripts that call scripts deeper than this are taken to call themselves.
const MAX_DEPTH: usize = 12;

/// Programs that run the rest of their arguments as a command, with their options that take a value.
const WRAPPERS: [(&str, &str); 9] = [
    ("cross-env env exec time command nice xvfb-run corepack then do else { ! sudo", "-u -n -s"),
    ("npx pnpx", "-p --package"),
    (
        "nyc c8",
        "-r --reporter -x --exclude -n --include -e --extension -i --require -o --report-dir --reports-dir -t \
         --temp-dir --temp-directory --lines --branches --functions --statements --src -c --config --nycrc-path --cwd \
         --cache-dir",
    ),
    ("dotenv", "-e -v -c"),
    ("dotenvx", "-f --env-file -e --env"),
    ("env-cmd", "-f --file -e --environments -r --rc-file"),
    ("timeout", "-s -k"),
    ("cross-env-shell", ""),
    ("istanbul", "-x --report --dir"),
];

impl Scope {
    pub fn at(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        if name == "PWD" {
            return Some(self.cwd.to_string_lossy().into_owned());
        }
        let set = self.env.iter().find(|(key, _)| key == name);
        set.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.retain(|(key, _)| key != name);
        self.env.push((name.to_owned(), value.to_owned()));
    }

    /// Sets what a package manager sets for a script.
    pub fn enter(&mut self, package: &Package, script: &str) {
        self.cwd.clone_from(&package.folder);
        self.set("npm_lifecycle_event", script);
        for key in ["name", "version"] {
            package.text(key).inspect(|value| self.set(&format!("npm_package_{key}"), value));
        }
        for (key, value) in package.manifest["config"].as_object().into_iter().flatten() {
            self.set(
                &format!("npm_package_config_{key}"),
                &value.as_str().map_or_else(|| value.to_string(), Into::into),
            );
        }
        let programs = package.folder.ancestors().map(|folder| folder.join("node_modules").join(".bin"));
        let inherited = self.get("PATH").unwrap_or_default();
        let folders = programs.filter(|folder| folder.is_dir()).chain(std::env::split_paths(&inherited));
        if let Ok(path) = std::env::join_paths(folders) {
            self.set("PATH", &path.to_string_lossy());
        }
    }
}

pub struct Reader<'a> {
    /// The packages that hold the test file, nearest first: where a command for many packages matters.
    owners: &'a [Package],
    depth: usize,
    pub findings: Findings,
}

impl<'a> Reader<'a> {
    pub fn new(owners: &'a [Package]) -> Self {
        Self { owners, depth: 0, findings: Findings::default() }
    }

    /// Reads a package's script, with `extra` appended as `npm run script -- extra` does.
    pub fn script(&mut self, package: &Package, name: &str, extra: &[Field], mut scope: Scope) {
        let Some(script) = package.script(name) else { return };
        scope.enter(package, name);
        self.line(&format!("{script} {}", shell_words::join(extra.iter().map(|word| &word.text))), scope);
    }

    pub fn line(&mut self, line: &str, scope: Scope) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.steps(&shell::parse(line), scope);
            self.depth -= 1;
        }
    }

    fn steps(&mut self, steps: &[Step], mut scope: Scope) {
        for step in steps {
            let words = match step {
                Step::Subshell(inner) => {
                    self.steps(inner, scope.clone());
                    continue;
                }
                Step::Command(words) => words,
            };
            let fields: Vec<_> = words.iter().flat_map(|word| word.expand(&|name| scope.get(name))).collect();
            match &fields[..] {
                [cd, folder] if cd.text == "cd" => scope.cwd = files::normalise(&scope.cwd.join(&folder.text)),
                [export, rest @ ..] if is_listed("export set", &export.text) => {
                    assign(rest, &mut scope);
                }
                _ if fields.iter().all(|field| shell::assignment(&field.text).is_some()) => {
                    assign(&fields, &mut scope);
                }
                _ => self.command(&fields, scope.clone()),
            }
        }
    }

    pub fn command(&mut self, words: &[Field], mut scope: Scope) {
        let words = assign(words, &mut scope);
        let [program, args @ ..] = words else { return };
        let name = program_name(&program.text);
        if let Some((_, valued)) = WRAPPERS.iter().find(|(names, _)| is_listed(names, name)) {
            return self.wrapper(name, valued, args, scope);
        }
        match name {
            "node" | "tsx" => self.node(words, scope),
            "npm" | "pnpm" | "yarn" | "bun" => self.package_manager(name, args, scope),
            "turbo" | "nx" | "lerna" | "wsrun" | "rush" => {
                for task in args.iter().map(|word| word.text.rsplit(['=', '#']).next().unwrap_or_default()) {
                    self.in_owner(task, &[], scope.clone());
                }
            }
            "npm-run-all" | "npm-run-all2" | "run-s" | "run-p" => {
                args.iter().for_each(|task| self.matching_scripts(&task.text, &scope));
            }
            "concurrently" | "conc" => {
                for task in args {
                    match task.text.split_once(':').filter(|(manager, _)| is_listed("npm pnpm yarn", manager)) {
                        Some((_, script)) => self.matching_scripts(script, &scope),
                        None => self.line(&task.text, scope.clone()),
                    }
                }
            }
            "sh" | "bash" if args.len() > 1 && args[0].text == "-c" => self.line(&args[1].text, scope),
            _ => {
                if !self.runner(program, args, scope.clone()) {
                    self.findings.opaque.push((scope, texts(words)));
                }
            }
        }
    }

    fn wrapper(&mut self, name: &str, valued: &str, mut args: &[Field], mut scope: Scope) {
        if is_listed("dotenvx timeout istanbul", name) {
            args = args.get(1..).unwrap_or_default();
        }
        let (options, command) = leading_options(args, valued);
        let values = |flags: &'static str| {
            options.iter().filter(move |(flag, _)| is_listed(flags, flag)).map(|(_, value)| *value)
        };
        match name {
            "cross-env-shell" => {
                let command = assign(command, &mut scope);
                return self.line(&texts(command).join(" "), scope);
            }
            "nyc" => {
                scope.node_args.extend(values("-i --require").flat_map(|module| ["--require".into(), module.into()]))
            }
            _ => {}
        }
        self.command(command, scope);
    }

    fn node(&mut self, words: &[Field], mut scope: Scope) {
        let inherited = scope.clone();
        let mut command = flags::node_command(&words[1..]);
        if program_name(&words[0].text) == "tsx" {
            scope.node_args.extend(["--import".into(), "tsx".into()]);
        } else if words[0].text.contains(['/', '\\']) {
            scope.node = Some(files::normalise(&scope.cwd.join(&words[0].text)));
        }
        if command.options.last().is_some_and(|last| last == "--run") {
            return self.package_manager("pnpm", command.rest, scope);
        }
        scope.node_args.append(&mut command.options);
        let is_test_file = |script: &Field| {
            let text = files::read_text(&scope.cwd.join(&script.text)).unwrap_or_default();
            source::framework(&text) == Some(Ok(Runner::Node)) && source::is_test_file(&script.text, &text)
        };
        if command.runs_tests || command.rest.first().is_some_and(is_test_file) {
            let args = command.rest.iter().filter(|word| !word.text.starts_with('-')).cloned().collect();
            self.findings.invocations.push(Invocation { runner: Runner::Node, scope, program: None, path: None, args });
        } else if let [script, args @ ..] = command.rest
            && !(script.text.contains("node_modules") && self.runner(script, args, scope))
        {
            self.findings.opaque.push((inherited, texts(words)));
        }
    }

    /// Whether `program` is a test runner.
    fn runner(&mut self, program: &Field, args: &[Field], mut scope: Scope) -> bool {
        let name = program_name(&program.text);
        let subcommand = args.first().map_or("", |word| &word.text);
        let (runner, package) = match (name, subcommand) {
            ("jest", _) => (Runner::Jest, ("jest", "jest")),
            ("vitest", "bench" | "list" | "init" | "typecheck") => return true,
            ("vitest", _) => (Runner::Vitest, ("vitest", "vitest")),
            ("mocha" | "_mocha", _) => (Runner::Mocha, ("mocha", "mocha")),
            ("ts-mocha", _) => (Runner::Mocha, ("ts-mocha", "ts-mocha")),
            ("react-scripts", "test") => (Runner::Jest, ("react-scripts", "react-scripts")),
            ("craco", "test") => (Runner::Jest, ("@craco/craco", "craco")),
            ("react-app-rewired", "test") => (Runner::Jest, ("react-app-rewired", "react-app-rewired")),
            _ => {
                let framework = source::unsupported(name);
                self.findings.unsupported.extend(framework);
                return framework.is_some();
            }
        };
        if runner == Runner::Jest && name != "jest" {
            // These watch otherwise.
            scope.set("CI", "true");
        }
        let path = program.text.contains(['/', '\\']).then(|| files::normalise(&scope.cwd.join(&program.text)));
        self.findings.invocations.push(Invocation { runner, scope, program: Some(package), path, args: args.to_vec() });
        true
    }

    fn package_manager(&mut self, manager: &str, args: &[Field], mut scope: Scope) {
        let valued = match manager {
            "npm" => "-w --workspace --prefix -C --loglevel",
            _ => {
                "-F --filter -C --dir --cwd --workspace-concurrency --reporter --loglevel --from --include --exclude -j"
            }
        };
        let mut options = Vec::new();
        let mut next_word = |args: &mut &[Field]| {
            let (found, rest) = leading_options(args, valued);
            options.extend(found.into_iter().map(|(flag, value)| (flag.to_owned(), value.to_owned())));
            *args = rest.get(1..).unwrap_or_default();
            rest.first().cloned()
        };
        let mut rest = args;
        let (mut in_workspaces, mut is_script, mut is_program) = (false, false, false);
        let task = loop {
            let Some(word) = next_word(&mut rest) else { return };
            match &*word.text {
                _ if is_script || is_program => break word,
                "workspace" => in_workspaces = next_word(&mut rest).is_some(),
                "workspaces" | "foreach" | "recursive" => in_workspaces = true,
                "run" | "run-script" => is_script = true,
                "exec" | "x" | "dlx" => is_program = true,
                "test" if manager == "bun" => return self.findings.unsupported.push("Bun"),
                "t" | "tst" => break Field::plain("test"),
                _ => break word,
            }
        };
        // npm keeps the options before `--` for itself.
        let mut extra = rest.to_vec();
        if manager == "npm" {
            let (mut own, passed) = rest.split_at(rest.iter().position(|word| word.text == "--").unwrap_or(rest.len()));
            extra = std::iter::from_fn(|| next_word(&mut own)).chain(passed.iter().cloned()).collect();
        }
        extra.retain(|word| word.text != "--");
        for (flag, value) in &options {
            if is_listed("--prefix -C --dir --cwd", flag) {
                scope.cwd = files::normalise(&scope.cwd.join(value));
            }
            in_workspaces |= is_listed("--workspace --workspaces -ws --ws -r --recursive -F --filter", flag)
                || manager == "npm" && flag == "-w";
        }
        let here = Package::enclosing(&scope.cwd).unwrap_or_default().into_iter().next();
        let package = if in_workspaces { self.owner_below(&scope.cwd, &task.text).cloned() } else { here };
        match package {
            Some(package) if !is_program && package.script(&task.text).is_some() => {
                self.script(&package, &task.text, &extra, scope);
            }
            Some(package) if is_program || manager != "npm" => {
                if in_workspaces {
                    scope.cwd = package.folder;
                }
                extra.insert(0, task);
                self.command(&extra, scope);
            }
            _ => {}
        }
    }

    /// The workspace under `cwd` that holds the test file, preferring one that has the script.
    fn owner_below(&self, cwd: &Path, script: &str) -> Option<&'a Package> {
        let mut below = self.owners.iter().filter(|owner| owner.folder != cwd);
        below.clone().find(|owner| owner.script(script).is_some()).or_else(|| below.next())
    }

    fn in_owner(&mut self, script: &str, extra: &[Field], scope: Scope) {
        if let Some(owner) = self.owner_below(&scope.cwd, script) {
            self.script(owner, script, extra, scope);
        }
    }

    /// Reads the scripts that a task such as `test:*` or `"unit -- --silent"` names.
    fn matching_scripts(&mut self, task: &str, scope: &Scope) {
        let Ok(Some(package)) = Package::read(&scope.cwd) else { return };
        let mut words = task.split_whitespace();
        let Some(glob) = words.next() else { return };
        let extra: Vec<_> = words.filter(|word| *word != "--").map(Field::plain).collect();
        for name in package.script_names().filter(|name| is_listed(&glob.replace("**", "*"), name)) {
            self.script(&package, name, &extra, scope.clone());
        }
    }
}

/// Applies the leading `NAME=value` words, and returns the others.
fn assign<'a>(mut words: &'a [Field], scope: &mut Scope) -> &'a [Field] {
    while let Some((name, value)) = words.first().and_then(|word| shell::assignment(&word.text)) {
        scope.set(name, value);
        words = &words[1..];
    }
    words
}

/// The options before the first other word, each with its value, and the words from there on.
fn leading_options<'a>(mut words: &'a [Field], valued: &str) -> (Vec<(&'a str, &'a str)>, &'a [Field]) {
    let mut options = Vec::new();
    while let Some((first, rest)) = words.split_first().filter(|(first, _)| first.text.starts_with('-')) {
        words = rest;
        match rest.first() {
            Some(value) if is_listed(valued, &first.text) && !value.text.starts_with('-') => {
                options.push((&*first.text, &*value.text));
                words = &rest[1..];
            }
            _ => options.push(first.text.split_once('=').unwrap_or((&first.text, ""))),
        }
    }
    (options, words)
}

/// `jest`, of `node_modules/jest/bin/jest.js` and of `jest@29`.
fn program_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    name.split(['.', '@']).next().unwrap_or(name)
}

fn texts(words: &[Field]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}
