//! Follows a test script through its wrappers and other scripts to the runners that it starts. Nothing is run.

mod managers;
mod runners;
mod scope;
mod shell;
mod wrappers;

use std::path::PathBuf;

use super::flags::is_listed;
use super::package::Package;
use super::{Runner, files};

pub use scope::Scope;
pub use shell::Field;
use shell::Step;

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
    /// The earlier commands that may have prepared something for it.
    pub steps: Vec<String>,
}

/// A command that may start a runner in a way that reading cannot tell.
#[derive(Clone, Debug)]
pub struct Opaque {
    pub scope: Scope,
    pub command: String,
    /// The project's own script that it runs.
    pub file: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub invocations: Vec<Invocation>,
    /// Test frameworks that flakerad cannot control.
    pub unsupported: Vec<&'static str>,
    pub opaque: Vec<Opaque>,
}

impl Findings {
    /// Which opaque command most likely starts the tests, if no runner was seen.
    pub fn hidden_runner(&self) -> Option<usize> {
        let claim = |at: &usize| (self.opaque[*at].command.contains("test"), self.opaque[*at].file.is_some());
        (0..self.opaque.len()).max_by_key(claim).filter(|_| self.invocations.is_empty())
    }
}

/// Scripts that call more scripts than this, or more deeply, are taken to call themselves.
const MAX_LINES: usize = 500;
const MAX_DEPTH: usize = 24;

/// Programs that neither start tests nor prepare anything for them.
const INERT: &str = "eslint oxlint oxfmt prettier biome standard semistandard ts-standard xo jshint tslint stylelint \
    markdownlint* tsd tstyche attw publint knip flow snazzy codecov coveralls echo printf exit true false : tee cat \
    if elif fi done case esac } [ [[ test trap shift";

pub struct Reader<'a> {
    /// The packages that hold the test file, nearest first: where a command for many packages matters.
    owners: &'a [Package],
    lines: usize,
    depth: usize,
    findings: Findings,
}

impl<'a> Reader<'a> {
    /// What a package's script starts.
    pub fn of_script(owners: &'a [Package], package: &Package, name: &str) -> Findings {
        let mut reader = Self { owners, lines: 0, depth: 0, findings: Findings::default() };
        reader.script(package, name, &[], Scope::default());
        reader.findings
    }

    /// What a command starts. A single word is a whole line, quoted.
    pub fn of_command(owners: &'a [Package], words: &[String], scope: Scope) -> Findings {
        let mut reader = Self { owners, lines: 0, depth: 0, findings: Findings::default() };
        match words {
            [line] => reader.line(line, scope),
            _ => reader.command(&words.iter().map(|word| Field::plain(word)).collect::<Vec<_>>(), scope),
        }
        reader.findings
    }

    /// Reads a package's script, with `extra` appended as `npm run script -- extra` does.
    fn script(&mut self, package: &Package, name: &str, extra: &[Field], mut scope: Scope) {
        let Some(script) = package.script(name) else { return };
        scope.enter(package, name);
        if let Some(before) = package.script(&format!("pre{name}")) {
            self.line(before, scope.clone());
        }
        self.line(&format!("{script} {}", shell_words::join(texts(extra))), scope);
    }

    fn line(&mut self, line: &str, scope: Scope) {
        self.lines += 1;
        if self.lines <= MAX_LINES {
            self.steps(&shell::parse(line), scope);
        }
    }

    fn steps(&mut self, steps: &[Step], mut scope: Scope) {
        for step in steps {
            match step {
                Step::Subshell(inner) => self.steps(inner, scope.clone()),
                Step::Command(words) => {
                    let fields = words.iter().flat_map(|word| word.expand(&|name| scope.get(name)));
                    let fields: Vec<_> = fields.skip_while(|word| is_listed("then do else { !", &word.text)).collect();
                    if !scope.apply_builtin(&fields) {
                        self.command(&fields, scope.clone());
                    }
                }
            }
        }
    }

    fn command(&mut self, words: &[Field], mut scope: Scope) {
        let words = scope.assign(words);
        if !words.is_empty() && self.depth < MAX_DEPTH {
            self.depth += 1;
            self.program(words, scope);
            self.depth -= 1;
        }
    }

    fn program(&mut self, words: &[Field], scope: Scope) {
        let (program, args) = (&words[0], &words[1..]);
        let name = program_name(&program.text);
        let is_own = program.text.contains('/') && !program.text.contains("node_modules") && name != "node";
        if is_own && scope.path(&program.text).starts_with(&scope.cwd) && scope.path(&program.text).is_file() {
            return self.own_script(words, words, scope);
        }
        if let Some(valued) = wrappers::valued_options(name) {
            return self.wrapper(name, valued, args, scope);
        }
        match name {
            "node" | "tsx" => self.node(words, scope),
            "npm" | "pnpm" | "yarn" | "bun" => self.package_manager(name, args, scope),
            "turbo" | "nx" | "lerna" | "wsrun" | "rush" | "moon" => self.task_runner(args, &scope),
            "npm-run-all" | "npm-run-all2" | "run-s" | "run-p" => {
                args.iter().for_each(|task| self.matching_scripts(&task.text, &scope));
            }
            "concurrently" | "conc" => self.concurrently(args, &scope),
            "sh" | "bash" | "zsh" => match leading_options(args, "-o") {
                (options, [line, ..]) if options.iter().any(|(flag, _)| flag.ends_with('c')) => {
                    self.line(&line.text, scope);
                }
                (_, script) => self.own_script(script, words, scope),
            },
            _ if is_listed(INERT, name) || args.iter().any(|word| word.text == "--noEmit") => {}
            _ if self.runner(program, args, scope.clone()) => {}
            _ => self.unknown(words, scope),
        }
    }

    /// Reads a shell script of the project's. `words` begin with its path, and `whole` is the command.
    fn own_script(&mut self, words: &[Field], whole: &[Field], mut scope: Scope) {
        let Some((script, args)) = words.split_first() else { return };
        let path = scope.path(&script.text);
        let text = files::read_searchable(&path).unwrap_or_default();
        let is_shell = script.text.ends_with(".sh") || text.lines().next().is_some_and(|first| first.ends_with("sh"));
        if !is_shell {
            return self.give_up(whole, Some(path), scope);
        }
        let (known, opaque) = (self.findings.invocations.len(), self.findings.opaque.len());
        let outer = scope.clone();
        scope.set_local("@", Field::plain(&texts(args).join(" ")));
        args.iter().zip(1..).for_each(|(word, number)| scope.set_local(&number.to_string(), word.clone()));
        self.line(&text, scope);
        if self.findings.invocations.len() == known {
            self.findings.opaque.truncate(opaque);
            self.give_up(whole, Some(path), outer);
        }
    }

    /// A program such as `doppler run -- jest` still shows the command that it starts.
    fn unknown(&mut self, words: &[Field], scope: Scope) {
        let known = self.findings.invocations.len();
        let after_dashes = words.iter().position(|word| word.text == "--").map(|at| at + 1);
        let by_path = || words.iter().skip(1).position(|word| word.text.contains("node_modules/")).map(|at| at + 1);
        if let Some(start) = after_dashes.or_else(by_path) {
            let (mut inner, opaque) = (scope.clone(), self.findings.opaque.len());
            inner.bypassed.push(words[0].text.clone());
            self.command(&words[start..], inner);
            self.findings.opaque.truncate(opaque);
        }
        if self.findings.invocations.len() == known {
            self.give_up(words, None, scope);
        }
    }

    fn give_up(&mut self, words: &[Field], file: Option<PathBuf>, scope: Scope) {
        self.findings.opaque.push(Opaque { scope, command: texts(words).join(" "), file });
    }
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

fn texts(words: &[Field]) -> Vec<&str> {
    words.iter().map(|word| &*word.text).collect()
}
