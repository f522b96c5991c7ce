//! Finds and reads `.flakeradrc.json`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::model::{Context, Error, Result};
use crate::project;

pub const FILE_NAME: &str = ".flakeradrc.json";
const MAX_BYTES: u64 = 1 << 20;

/// The folder and content of the nearest file, from `cwd` up to the repository's root.
pub fn find<T: DeserializeOwned>(cwd: &Path) -> Result<Option<(PathBuf, T)>> {
    let root = project::root(cwd);
    for folder in cwd.ancestors().take_while(|folder| folder.starts_with(root)) {
        let path = folder.join(FILE_NAME);
        let name = path.display();
        let bytes = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            Ok(file) if file.len() > MAX_BYTES => {
                return Err(Error::new(format!("{name} is over the limit of 1 MiB. Run flakerad init --force.")));
            }
            _ => std::fs::read(&path).context(format_args!("cannot read {name}"))?,
        };
        let (text, _, replaced) = encoding_rs::UTF_8.decode(&bytes);
        if replaced || text.contains('\0') {
            return Err(Error::new(format!("{name} is not in UTF-8. Save it as UTF-8.")));
        }
        let config = parse(&text).map_err(|fault| Error::new(format!("{name}:{}: {}", fault.place, fault.cause)))?;
        return Ok(Some((folder.to_owned(), config)));
    }
    Ok(None)
}

#[derive(Debug)]
pub struct Fault {
    /// As `line:column`.
    pub place: String,
    pub cause: String,
}

/// Reads a JSON object of options. A fault names the key at fault, and the nearest right spelling.
pub fn parse<T: DeserializeOwned>(text: &str) -> std::result::Result<T, Fault> {
    let value: serde_json::Value = serde_json::from_str(text).map_err(|error| explain(&error, ""))?;
    if !value.is_object() {
        // serde would take an array's items as the keys in order.
        return Err(Fault {
            place: "1:1".into(),
            cause: "expected an object, such as { \"runner\": \"jest\" }".into(),
        });
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| explain(error.inner(), &error.path().to_string()))
}

fn explain(error: &serde_json::Error, key: &str) -> Fault {
    let full = error.to_string();
    let message = full.rsplit_once(" at line ").map_or(&*full, |(message, _)| message);
    // serde puts the wrong word, then each right one, between backticks.
    let words: Vec<&str> = message.split('`').skip(1).step_by(2).filter(|word| *word != "$schema").collect();
    let cause = match (error.classify(), &words[..]) {
        (Category::Data, [given, known @ ..]) if message.starts_with("unknown field") => {
            format!("unknown key \"{key}\". {}", suggest(given, known, "keys"))
        }
        (Category::Data, [given, known @ ..]) if message.starts_with("unknown variant") => {
            format!("\"{key}\" cannot be \"{given}\". {}", suggest(given, known, "choices"))
        }
        (Category::Data, _) if key == "." => message.replace("field", "key"),
        (Category::Data, _) => format!("\"{key}\": {}", message.replace("missing field", "missing key")),
        _ if key.is_empty() => {
            format!("not valid JSON: {message}. JSON needs double quotes, and has no comments or trailing commas.")
        }
        _ => format!("\"{key}\": expected a string"),
    };
    Fault { place: format!("{}:{}", error.line(), error.column().max(1)), cause }
}

fn suggest(given: &str, known: &[&str], noun: &str) -> String {
    let likeness = |word: &str| strsim::jaro_winkler(&given.to_lowercase(), &word.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let guess = nearest.filter(|word| likeness(word) > 0.7).map(|word| format!("Did you mean \"{word}\"? "));
    format!("{}The {noun} are {}.", guess.unwrap_or_default(), known.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::config::Config;

    #[test]
    fn the_schema_has_the_keys_that_are_read() {
        let schema: serde_json::Value =
            serde_json::from_str(include_str!("../../../npm/lib/config.schema.json")).unwrap();
        for (object, probe) in [(&schema, r#"{"?":1}"#), (&schema["properties"]["model"], r#"{"model":{"?":1}}"#)] {
            let message = serde_json::from_str::<Config>(probe).unwrap_err().to_string();
            let read: Vec<_> = message.split('`').skip(3).step_by(2).collect();
            assert_eq!(object["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), read);
        }
    }

    #[test]
    fn each_fault_names_its_place_and_the_way_out() {
        let faults = [
            "{\n  \"rerun\": 4\n}",
            r#"{ "timeout": 4 }"#,
            r#"{ "runner": "jset" }"#,
            r#"{ "runner": 3 }"#,
            r#"{ "reruns": "8" }"#,
            r#"{ "reruns": 0 }"#,
            r#"{ "fast": "yes" }"#,
            r#"{ "fast": true, "fast": false }"#,
            r#"{ "command": 7 }"#,
            r#"{ "model": { "name": "m" } }"#,
            r#"{ "model": { "url": "localhost:80", "name": "m" } }"#,
            r#"{ "model": { "url": "http://me:secret@127.0.0.1", "name": "m" } }"#,
            r#"{ "model": { "apiKey": "secret" } }"#,
            "{\n  \"fast\": true,\n}",
            "[]",
            "",
        ]
        .map(|text| parse::<Config>(text).unwrap_err())
        .map(|fault| format!("{}: {}", fault.place, fault.cause));
        insta::assert_snapshot!(faults.join("\n"));
    }
}
