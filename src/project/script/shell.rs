//! Splits a package script into commands and words, as `sh` would, without running anything.

use std::iter::Peekable;
use std::str::Chars;

use crate::model::shell::Field;

#[derive(Debug, PartialEq)]
pub enum Step {
    Command(Vec<Word>),
    /// In parentheses, so that its `cd` and `export` end with it.
    Subshell(Vec<Step>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Word(Vec<Piece>);

#[derive(Debug, PartialEq)]
enum Piece {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        default: String,
        quoted: bool,
    },
    /// The output of a command.
    Output(String),
}

/// Deeper parentheses than this are read as if they were not there.
const MAX_DEPTH: usize = 16;

type Input<'a> = Peekable<Chars<'a>>;

pub fn parse(script: &str) -> Vec<Step> {
    steps(&mut script.replace("\r\n", "\n").replace("\\\n", "").chars().peekable(), 0)
}

fn steps(input: &mut Input, depth: usize) -> Vec<Step> {
    let mut found = Vec::new();
    let mut words = Vec::new();
    loop {
        let next = input.peek().copied();
        match next {
            Some(' ' | '\t' | '\r') => drop(input.next()),
            Some('#') => while input.next_if(|c| *c != '\n').is_some() {},
            Some('<' | '>') => {
                while input.next_if(|c| "<>& ".contains(*c)).is_some() {}
                word(input);
            }
            None | Some(';' | '&' | '|' | '\n' | '(' | ')') => {
                input.next();
                if !words.is_empty() {
                    found.push(Step::Command(std::mem::take(&mut words)));
                }
                match next {
                    Some('(') if depth < MAX_DEPTH => found.push(Step::Subshell(steps(input, depth + 1))),
                    Some(')') if depth > 0 => return found,
                    None => return found,
                    _ => {}
                }
            }
            Some(_) => {
                let word = word(input);
                let is_descriptor = matches!(input.peek(), Some('<' | '>'))
                    && matches!(&word.0[..], [Piece::Text { text, quoted: false }] if text.parse::<u8>().is_ok());
                if !is_descriptor {
                    words.push(word);
                }
            }
        }
    }
}

fn word(input: &mut Input) -> Word {
    let mut word = Word::default();
    while let Some(c) = input.next_if(|c| !" \t\r\n;&|()<>".contains(*c)) {
        match c {
            '\'' => word.push(&until(input, '\''), true),
            '"' => double_quoted(input, &mut word),
            '\\' => word.push(&input.next().map(String::from).unwrap_or_default(), true),
            '$' | '`' => substitution(c, input, &mut word, false),
            _ => word.push(c.encode_utf8(&mut [0; 4]), false),
        }
    }
    word
}

fn double_quoted(input: &mut Input, word: &mut Word) {
    word.push("", true);
    while let Some(c) = input.next() {
        match c {
            '"' => return,
            '\\' => word.push(&input.next_if(|c| "\"\\$`".contains(*c)).unwrap_or('\\').to_string(), true),
            '$' | '`' => substitution(c, input, word, true),
            _ => word.push(c.encode_utf8(&mut [0; 4]), true),
        }
    }
}

fn substitution(opener: char, input: &mut Input, word: &mut Word, quoted: bool) {
    let piece = if opener == '`' {
        Piece::Output(until(input, '`'))
    } else if input.next_if_eq(&'(').is_some() {
        let mut depth = 1;
        let inside = input.by_ref().take_while(|c| {
            depth += i32::from(*c == '(') - i32::from(*c == ')');
            depth > 0
        });
        Piece::Output(inside.collect())
    } else if input.next_if_eq(&'{').is_some() {
        let inside = until(input, '}');
        let (name, default) = inside.split_once(['-', '=']).unwrap_or((&inside, ""));
        let default = default.trim_matches(['"', '\'']).to_owned();
        Piece::Variable { name: name.trim_end_matches(':').to_owned(), default, quoted }
    } else if input.next_if(|c| "@*".contains(*c)).is_some() {
        Piece::Variable { name: "@".to_owned(), default: String::new(), quoted: false }
    } else {
        let name: String = std::iter::from_fn(|| input.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect();
        if name.is_empty() {
            return word.push("$", quoted);
        }
        Piece::Variable { name, default: String::new(), quoted }
    };
    word.0.push(piece);
}

fn until(input: &mut Input, end: char) -> String {
    input.by_ref().take_while(|c| *c != end).collect()
}

/// The name and value in `NAME=value`.
pub fn assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

impl Word {
    fn push(&mut self, more: &str, in_quotes: bool) {
        match self.0.last_mut() {
            Some(Piece::Text { text, quoted }) if *quoted == in_quotes => text.push_str(more),
            _ => self.0.push(Piece::Text { text: more.to_owned(), quoted: in_quotes }),
        }
    }

    /// Fills in variables. One outside quotes may make several fields, or none.
    pub fn expand(&self, variable: &dyn Fn(&str) -> Option<Field>) -> Vec<Field> {
        let assigns = matches!(self.0.first(), Some(Piece::Text { text, .. }) if assignment(text).is_some());
        let mut fields = Vec::new();
        let mut current: Option<Field> = None;
        for piece in &self.0 {
            let (text, quoted) = match piece {
                Piece::Text { text, quoted } => (text.clone(), *quoted),
                Piece::Variable { name, default, quoted } => {
                    let value = variable(name).unwrap_or_default();
                    if value.is_computed {
                        current.get_or_insert_default().is_computed = true;
                    }
                    (if value.text.is_empty() { default.clone() } else { value.text }, *quoted)
                }
                Piece::Output(command) => match command.trim() {
                    "pwd" => (variable("PWD").unwrap_or_default().text, true),
                    "npm bin" | "yarn bin" | "pnpm bin" => ("node_modules/.bin".to_owned(), true),
                    found if ["yarn bin ", "which ", "command -v "].iter().any(|asks| found.starts_with(asks)) => {
                        match found.rsplit(' ').next().unwrap_or_default() {
                            "node" => ("node".to_owned(), true),
                            program => (format!("node_modules/.bin/{program}"), true),
                        }
                    }
                    _ => {
                        current.get_or_insert_default().is_computed = true;
                        continue;
                    }
                },
            };
            if quoted || assigns {
                current.get_or_insert_default().text.push_str(&text);
                continue;
            }
            for c in text.chars() {
                if c.is_whitespace() {
                    fields.extend(current.take());
                } else {
                    let field = current.get_or_insert_default();
                    field.text.push(c);
                    field.is_glob |= "*?[".contains(c);
                }
            }
        }
        let is_no_arguments = |field: &Field| {
            field.text.is_empty()
                && self.0.iter().any(|piece| matches!(piece, Piece::Variable { name, .. } if name == "@"))
        };
        fields.extend(current.filter(|field| !is_no_arguments(field)));
        fields
    }
}
