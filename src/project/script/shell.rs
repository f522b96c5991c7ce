//! Splits a package script into commands and words, as `sh` would, without running anything.

use std::iter::Peekable;
use std::str::Chars;

use super::{Environment, Field};

/// Variables inside the default of another.
const MAX_NESTED: usize = 16;

type Input<'a> = Peekable<Chars<'a>>;

/// Reads a command, up to the character that ends it. Bad syntax is no error: the script may be meant for cmd.exe.
pub fn command(input: &mut Input, environment: &Environment) -> Vec<Field> {
    let mut fields = Vec::new();
    loop {
        match input.peek() {
            None | Some(';' | '&' | '|' | '\n' | '(' | ')') => return fields,
            Some(' ' | '\t' | '\r') => drop(input.next()),
            Some('#') => while input.next_if(|c| *c != '\n').is_some() {},
            Some('<' | '>') => {
                while input.next_if(|c| "<>& ".contains(*c)).is_some() {}
                word(input, environment);
            }
            Some(&first) => {
                let word = word(input, environment);
                let is_descriptor = first.is_ascii_digit()
                    && matches!(input.peek(), Some('<' | '>'))
                    && matches!(&word[..], [field] if field.text.parse::<u8>().is_ok());
                if !is_descriptor {
                    fields.extend(word);
                }
            }
        }
    }
}

/// Reads a word and fills in its variables. One outside quotes may make several fields, or none.
fn word(input: &mut Input, environment: &Environment) -> Vec<Field> {
    let assigns = input.clone().find(|c| !is_in_name(c)) == Some('=');
    let (mut fields, mut current, mut in_quotes) = (Vec::new(), None::<Field>, false);
    while let Some(c) = input.next_if(|c| in_quotes || !" \t\r\n;&|()<>".contains(*c)) {
        let (piece, is_quoted) = match c {
            '"' => {
                in_quotes = !in_quotes;
                (Field::default(), in_quotes)
            }
            '\'' if !in_quotes => (Field::plain(&until(input, '\'')), true),
            '\\' => {
                let escaped = input.next_if(|c| !in_quotes || "\"\\$`".contains(*c));
                (Field::plain(&escaped.unwrap_or(c).to_string()), true)
            }
            '`' => (output(&until(input, '`'), environment), true),
            '$' if input.next_if_eq(&'(').is_some() => (output(&bracketed(input, ['(', ')']), environment), true),
            '$' => match variable(input, environment) {
                // A script's arguments stay apart, even in quotes.
                (name, value) if name == "@" => {
                    current.take_if(|field| *field == Field::default());
                    (value, false)
                }
                (_, value) => (value, in_quotes),
            },
            _ => (Field::plain(&c.to_string()), in_quotes),
        };
        if piece.is_computed {
            current.get_or_insert_default().is_computed = true;
        }
        if is_quoted || assigns {
            current.get_or_insert_default().text.push_str(&piece.text);
            continue;
        }
        for c in piece.text.chars() {
            if c.is_whitespace() {
                fields.extend(current.take());
            } else {
                let field = current.get_or_insert_default();
                field.text.push(c);
                field.is_glob |= "*?[".contains(c);
            }
        }
    }
    fields.extend(current);
    fields
}

/// The name and value of the variable that follows a `$`.
fn variable(input: &mut Input, environment: &Environment) -> (String, Field) {
    let inside = match input.next_if(|c| "{@*".contains(*c)) {
        Some('{') => bracketed(input, ['{', '}']),
        Some(_) => "@".to_owned(),
        None => std::iter::from_fn(|| input.next_if(is_in_name)).collect(),
    };
    let (name, rest) = inside.split_at(inside.find(|c| !is_in_name(&c) && c != '@').unwrap_or(inside.len()));
    let value = environment.get(name);
    // With a colon, an empty variable counts as unset.
    let is_set = value.as_ref().is_some_and(|it| !rest.starts_with(':') || !it.text.is_empty() || it.is_computed);
    let operation = rest.strip_prefix(':').unwrap_or(rest);
    let value = match (operation.chars().next(), is_set) {
        _ if inside.is_empty() => Field::plain("$"),
        (None | Some('?'), _) | (Some('-' | '='), true) => value.unwrap_or_default(),
        (Some('+'), false) => Field::default(),
        (Some('-' | '=' | '+'), _) if operation.matches("${").count() <= MAX_NESTED => {
            let fields = command(&mut operation[1..].chars().peekable(), environment);
            let text = Vec::from_iter(fields.iter().map(|field| &*field.text)).join(" ");
            Field { text, is_computed: fields.iter().any(|field| field.is_computed), is_glob: false }
        }
        _ => Field { is_computed: true, ..Field::default() },
    };
    (name.to_owned(), value)
}

/// What a command prints, for the few whose output is known without running them.
fn output(command: &str, environment: &Environment) -> Field {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["pwd"] => environment.get("PWD").unwrap_or_default(),
        ["npm" | "yarn" | "pnpm", "bin"] => Field::plain("node_modules/.bin"),
        ["yarn", "bin", .., program] | ["which", .., program] | ["command", "-v", .., program] => match program {
            "node" => Field::plain(program),
            _ => Field::plain(&format!("node_modules/.bin/{program}")),
        },
        _ => Field { is_computed: true, ..Field::default() },
    }
}

fn until(input: &mut Input, end: char) -> String {
    input.take_while(|c| *c != end).collect()
}

fn bracketed(input: &mut Input, [open, close]: [char; 2]) -> String {
    let mut depth = 1;
    let inside = input.take_while(|c| {
        depth += i32::from(*c == open) - i32::from(*c == close);
        depth > 0
    });
    inside.collect()
}

fn is_in_name(c: &char) -> bool {
    c.is_ascii_alphanumeric() || *c == '_'
}

/// The name and value in `NAME=value`.
pub fn assignment(word: &Field) -> Option<(&str, Field)> {
    let (name, value) = word.text.split_once('=')?;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| is_in_name(&c));
    is_name.then(|| (name, Field { text: value.to_owned(), ..word.clone() }))
}
