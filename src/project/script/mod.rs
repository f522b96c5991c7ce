//! Follows a test script through its wrappers and other scripts to the runners that it starts. Nothing is run.

mod environment;
mod managers;
mod runners;
mod shell;
mod wrappers;

use std::path::PathBuf;

use super::package::Package;
use super::{Runner, files};
use crate::model::is_listed;

pub use crate::model::Field;
use crate::runners::Program;
pub use environment::Environment;

/// A runner, as a script starts it.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub runner: Runner,
    pub environment: Environment,
    /// None for the runner that is built into Node.
    pub program: Option<&'static Program>,
    /// The script that the command names by path.
    pub path: Option<PathBuf>,
    pub args: Vec<Field>,
    /// The earlier commands that may have prepared something for it.
    pub steps: Vec<String>,
}

/// A command that may start a runner in a way that reading cannot tell.
#[derive(Clone, Debug)]
pub struct Opaque {
    pub environment: Environment,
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
        reader.script(package, name, &[], Environment::default());
        reader.findings
    }

    /// What a command starts. A single word is a whole line, quoted.
    pub fn of_command(owners: &'a [Package], words: &[String], environment: Environment) -> Findings {
        let mut reader = Self { owners, lines: 0, depth: 0, findings: Findings::default() };
        match words {
            [line] => reader.line(line, environment),
            _ => reader.command(&words.iter().map(|word| Field::plain(word)).collect::<Vec<_>>(), environment),
        }
        reader.findings
    }

    /// Reads a package's script, with `extra` appended as `npm run script -- extra` does.
    fn script(&mut self, package: &Package, name: &str, extra: &[Field], mut environment: Environment) {
        let Some(script) = package.script(name) else { return };
        environment.enter(package, name);
        if let Some(before) = package.script(&format!("pre{name}")) {
            self.line(before, environment.clone());
        }
        self.line(&format!("{script} {}", shell_words::join(texts(extra))), environment);
    }

    fn line(&mut self, line: &str, mut environment: Environment) {
        self.lines += 1;
        if self.lines > MAX_LINES {
            return;
        }
        let line = line.replace("\r\n", "\n").replace("\\\n", "");
        let (mut input, mut outer) = (line.chars().peekable(), Vec::new());
        loop {
            let words = shell::command(&mut input, &environment);
            let words: Vec<_> =
                words.into_iter().skip_while(|word| is_listed("then do else { !", &word.text)).collect();
            if !environment.apply_builtin(&words) {
                self.command(&words, environment.clone());
            }
            match input.next() {
                // A `cd` or `export` in parentheses ends with them.
                Some('(') if outer.len() < MAX_DEPTH => outer.push(environment.clone()),
                Some(')') => environment = outer.pop().unwrap_or(environment),
                Some(_) => {}
                None => return,
            }
        }
    }

    fn command(&mut self, words: &[Field], mut environment: Environment) {
        let words = environment.assign(words);
        if !words.is_empty() && self.depth < MAX_DEPTH {
            self.depth += 1;
            self.program(words, environment);
            self.depth -= 1;
        }
    }

    fn program(&mut self, words: &[Field], environment: Environment) {
        let (program, args) = (&words[0], &words[1..]);
        let name = program_name(&program.text);
        let is_own = program.text.contains('/') && !program.text.contains("node_modules") && name != "node";
        if is_own
            && environment.path(&program.text).starts_with(&environment.cwd)
            && environment.path(&program.text).is_file()
            && !runners::is_runners_own_program(&environment.path(&program.text))
        {
            return self.own_script(words, words, environment);
        }
        if let Some(valued) = wrappers::valued_options(name) {
            return self.wrapper(name, valued, args, environment);
        }
        match name {
            "node" | "tsx" => self.node(words, environment),
            "npm" | "pnpm" | "yarn" | "bun" => self.package_manager(name, args, environment),
            "turbo" | "nx" | "lerna" | "wsrun" | "rush" | "moon" => self.task_runner(args, &environment),
            "npm-run-all" | "npm-run-all2" | "run-s" | "run-p" => {
                args.iter().for_each(|task| self.matching_scripts(&task.text, &environment));
            }
            "concurrently" | "conc" => self.concurrently(args, &environment),
            "sh" | "bash" | "zsh" => match leading_options(args, "-o") {
                (options, [line, ..]) if options.iter().any(|(flag, _)| flag.ends_with('c')) => {
                    self.line(&line.text, environment);
                }
                (_, script) => self.own_script(script, words, environment),
            },
            _ if is_listed(INERT, name) || args.iter().any(|word| word.text == "--noEmit") => {}
            _ if self.runner(program, args, environment.clone()) => {}
            _ => self.unknown(words, environment),
        }
    }

    /// Reads a shell script of the project's. `words` begin with its path, and `whole` is the command.
    fn own_script(&mut self, words: &[Field], whole: &[Field], mut environment: Environment) {
        let Some((script, args)) = words.split_first() else { return };
        let path = environment.path(&script.text);
        let text = files::read_searchable(&path).unwrap_or_default();
        let is_shell = script.text.ends_with(".sh") || text.lines().next().is_some_and(|first| first.ends_with("sh"));
        if !is_shell {
            return self.give_up(whole, Some(path), environment);
        }
        let (known, opaque) = (self.findings.invocations.len(), self.findings.opaque.len());
        let outer = environment.clone();
        environment.set_local("@", Field::plain(&texts(args).join(" ")));
        args.iter().zip(1..).for_each(|(word, number)| environment.set_local(&number.to_string(), word.clone()));
        self.line(&text, environment);
        if self.findings.invocations.len() == known {
            self.findings.opaque.truncate(opaque);
            self.give_up(whole, Some(path), outer);
        }
    }

    /// A program such as `doppler run -- jest` still shows the command that it starts.
    fn unknown(&mut self, words: &[Field], environment: Environment) {
        let known = self.findings.invocations.len();
        let after_dashes = words.iter().position(|word| word.text == "--").map(|at| at + 1);
        let by_path = || words.iter().skip(1).position(|word| word.text.contains("node_modules/")).map(|at| at + 1);
        if let Some(start) = after_dashes.or_else(by_path) {
            let (mut inner, opaque) = (environment.clone(), self.findings.opaque.len());
            inner.bypassed.push(words[0].text.clone());
            self.command(&words[start..], inner);
            self.findings.opaque.truncate(opaque);
        }
        if self.findings.invocations.len() == known {
            self.give_up(words, None, environment);
        }
    }

    fn give_up(&mut self, words: &[Field], file: Option<PathBuf>, environment: Environment) {
        self.findings.opaque.push(Opaque { environment, command: texts(words).join(" "), file });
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
