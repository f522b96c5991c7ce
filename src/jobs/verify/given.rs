//! The diagnoses that `--witness` brings from another machine.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use serde_json::Value;

use crate::model::{Context, Delay, Diagnosis, Error, FORMAT_VERSION, Neighbour, Order, Pace, Result, one_line, shell};
use crate::process::Cancel;
use crate::project::{self, Pattern};

const MOST_BYTES: u64 = 64 << 20;
const MOST_LISTED: usize = 10;
const WAY_OUT: &str = "Give what `flakerad watch --json`, `ci --json` or `scan --json` printed.";

/// The one that `pattern` and `file` name. `-` is the standard input.
pub fn read(
    path: &Path,
    pattern: Option<&str>,
    file: Option<&Path>,
    root: &Path,
    cancel: &Cancel,
) -> Result<Diagnosis> {
    let (name, owned) =
        (if path == "-" { "the standard input".into() } else { one_line(&path.to_string_lossy()) }, path.to_owned());
    let bytes = cancel.wait_for(move || bytes_of(&owned)).context(format_args!("cannot read {name}"))?;
    // PowerShell's `>` writes UTF-16.
    let diagnosis = chosen(&encoding_rs::UTF_8.decode(&bytes).0, pattern, file);
    let is_test_file =
        |file: &str| project::is_test_file(file, &project::read_text(&root.join(file)).unwrap_or_default(), root);
    diagnosis
        .and_then(|it| check(&it, &is_test_file).map(|()| it))
        .map_err(|cause| Error::new(format!("{name} {cause}")))
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let source: std::io::Result<Box<dyn Read>> =
        if path == "-" { Ok(Box::new(std::io::stdin())) } else { File::open(path).map(|it| Box::new(it) as _) };
    source.and_then(|it| it.take(MOST_BYTES + 1).read_to_end(&mut bytes)).map_err(|it| Error::new(it.to_string()))?;
    if bytes.len() as u64 > MOST_BYTES {
        Err(Error::new("it is over 64 MiB. Give the one diagnosis alone."))
    } else {
        Ok(bytes)
    }
}

fn chosen(text: &str, pattern: Option<&str>, file: Option<&Path>) -> std::result::Result<Diagnosis, String> {
    let mut all = Vec::new();
    // A history has one on each line.
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        collect(value.map_err(|cause| format!("is not JSON ({cause}). {WAY_OUT}"))?, &mut all)?;
    }
    if all.is_empty() {
        return Err(format!("has no diagnosis in it. {WAY_OUT}"));
    }
    all.retain(|it| it.failing_setting().is_some());
    if all.is_empty() {
        return Err(
            "has no witness: no diagnosis in it made its test fail. Run `flakerad watch` before the fix.".into()
        );
    }
    all.sort_by_key(|it| std::cmp::Reverse((it.witness.is_some(), it.started_at)));
    let mut seen = std::collections::HashSet::new();
    all.retain(|it| seen.insert(it.test.id.clone()));
    let is_named = |it: &&Diagnosis| {
        pattern.is_none_or(|text| Pattern::new(text).matches(&it.test.id.name, &it.test.id.file))
            && file.is_none_or(|file| {
                file.ends_with(&it.test.id.file)
                    || Path::new(&it.test.id.file).ends_with(file.strip_prefix(".").unwrap_or(file))
            })
    };
    let mut named = Vec::from_iter(all.iter().filter(is_named));
    if named.iter().any(|it| Some(&*it.test.id.name) == pattern) {
        named.retain(|it| Some(&*it.test.id.name) == pattern);
    }
    match named[..] {
        [only] => Ok(only.clone()),
        [] => Err(format!("has no witness for that test. It has:{}", listed(all.iter()))),
        _ => Err(format!("has the witnesses of several tests. Name one:{}", listed(named.into_iter()))),
    }
}

/// From a diagnosis, a list of them, or the result of `ci` or `scan`.
fn collect(value: Value, all: &mut Vec<Diagnosis>) -> std::result::Result<(), String> {
    if value["version"].as_u64().is_some_and(|it| it > FORMAT_VERSION.into()) {
        return Err("is in a newer format. Update flakerad.".into());
    }
    match value {
        Value::Array(items) => items.into_iter().try_for_each(|item| collect(item, all)),
        Value::Object(ref keys) if keys.contains_key("verdict") => {
            let fault = |cause| {
                format!("has a diagnosis that cannot be read ({cause}). If a later flakerad made it, update this one.")
            };
            serde_path_to_error::deserialize(value).map(|it| all.push(it)).map_err(fault)
        }
        Value::Object(mut keys) => ["diagnoses", "tolerated", "diagnosis"]
            .iter()
            .filter_map(|key| keys.remove(*key))
            .try_for_each(|it| collect(it, all)),
        _ => Ok(()),
    }
}

/// Whoever wrote the file chooses what is loaded, so that must be a test of the project's, under a setting that we could make.
fn check(diagnosis: &Diagnosis, is_test_file: &dyn Fn(&str) -> bool) -> std::result::Result<(), String> {
    let Some((setting, ..)) = diagnosis.failing_setting() else { return Ok(()) };
    let others = match &setting.order {
        Order::After { tests } => Vec::from_iter(tests.iter().map(Neighbour::file)),
        Order::Beside { test, .. } => vec![&*test.file],
        Order::Alone | Order::Declared => Vec::new(),
    };
    let is_own =
        |file: &&str| Path::new(file).components().all(|it| matches!(it, Component::Normal(_))) && is_test_file(file);
    if let Some(file) = others.into_iter().chain([&*diagnosis.test.id.file]).find(|file| !is_own(file)) {
        return Err(format!(
            "names {}, which is not a test file of this project. Is this the right checkout?",
            one_line(file)
        ));
    }
    let is_in_range = (1..=Pace::MOST_SLOWDOWN).contains(&setting.slowdown())
        && setting.delays().iter().all(|it| it.ms <= Delay::LONGEST_MS);
    if is_in_range { Ok(()) } else { Err(format!("has a slowdown or a delay that is out of range. {WAY_OUT}")) }
}

fn listed<'a>(diagnoses: impl Iterator<Item = &'a Diagnosis>) -> String {
    let line = |it: &Diagnosis| format!("\n  {}", shell::command([&it.test.id.name, "--file", &it.test.id.file]));
    diagnoses.take(MOST_LISTED).map(line).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::samples;

    fn name_in(text: &str, pattern: Option<&str>) -> String {
        chosen(text, pattern, None).map_or_else(|cause| cause, |it| it.test.id.name)
    }

    #[test]
    fn a_witness_is_found_in_a_diagnosis_a_history_and_a_builds_result() {
        let [gift, empty, none] =
            [samples::random(), samples::polluter(), samples::not_reproduced()].map(|it| json!(it));
        for text in
            [gift.to_string(), format!("{none}\r\n{gift}\n{gift}"), json!({ "diagnoses": [none, gift] }).to_string()]
        {
            assert_eq!(name_in(&text, None), "cart › picks a gift");
        }
        let both = json!({ "diagnoses": [gift], "tolerated": [empty] }).to_string();
        assert_eq!(name_in(&both, Some("starts empty")), "cart › starts empty");
        assert!(name_in(&both, None).contains("several tests"));
        assert!(name_in(&both, Some("totals")).contains("no witness for that test"));
        assert!(name_in(&none.to_string(), None).contains("has no witness"));
    }

    #[test]
    fn bad_input_is_refused_with_its_cause() {
        let cases =
            [("", "no diagnosis"), ("{}", "no diagnosis"), ("FAIL a.js", "not JSON"), (r#"{"version":2}"#, "newer")];
        for (text, cause) in cases.into_iter().chain([(&*"[".repeat(100_000), "not JSON")]) {
            assert!(name_in(text, None).contains(cause), "{cause}");
        }
    }

    #[test]
    fn it_can_have_nothing_run_but_a_test_of_the_project() {
        let with = |sample: Diagnosis, old, new| {
            let changed = chosen(&json!(sample).to_string().replace(old, new), None, None).unwrap();
            check(&changed, &|file| file.ends_with(".test.js")).is_ok()
        };
        let files = ["test/b.test.js", "../b.test.js", "/b.test.js", "deploy.js"];
        assert_eq!(files.map(|file| with(samples::polluter(), "test/cart.test.js", file)), [true, false, false, false]);
        assert!(!with(samples::timeout(), r#""factor":60"#, r#""factor":0"#));
    }
}
