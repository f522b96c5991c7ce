//! Finds the file that the user gave a path to.

use std::path::Path;

use super::explain::{list, refusal};
use super::{Selection, files};
use crate::model::{Error, Result, one_line};

/// Turns a path that the user gave, from the current folder or the root, into a test's `file`.
pub fn locate(selection: &Selection, file: &Path) -> Result<String> {
    let (cwd, root) = selection.folders();
    let given = file.to_string_lossy().replace('\\', "/");
    let given = without_position(&given);
    let shown = one_line(given);
    let places = [&cwd, &root].map(|folder| files::normalise(&folder.join(given)));
    if let Some(path) = places.iter().find(|path| path.is_file()) {
        if !files::is_script(path) {
            return Err(refusal(format!("{shown} is not a JavaScript or TypeScript file.")));
        }
        let real = files::real_path(path);
        if !real.starts_with(&root) && !path.starts_with(&root) && root.join(".git").exists() {
            let root = root.display();
            return Err(Error::new(format!(
                "{shown} is outside the repository at {root}. Run flakerad in its project."
            )));
        }
        let stays_a_link = path.starts_with(&root) && !real.starts_with(&root);
        return Ok(files::relative(if stays_a_link { path } else { &real }, &root));
    }
    if places.iter().any(|path| path.is_dir()) {
        return Err(Error::new(format!("{shown} is a folder. Give --file the test's own file, or leave it out.")));
    }
    // A runner in a workspace prints paths from its own package, and CI prints them from another machine's root.
    let all: Vec<_> = files::scripts_under(&root).iter().map(|path| files::relative(path, &root)).collect();
    let tail = format!("/{}", given.trim_start_matches("./"));
    let from_elsewhere = all.iter().filter(|file| given.starts_with('/') && tail.ends_with(&format!("/{file}")));
    let mut near: Vec<_> = all.iter().filter(|file| file.ends_with(&tail)).collect();
    near.extend(from_elsewhere.max_by_key(|file| file.len()));
    if let [only] = near[..] {
        return Ok(only.clone());
    }
    if near.is_empty() {
        near = all.iter().filter(|file| strsim::normalized_levenshtein(file, given) > 0.8).collect();
    }
    let advice = if near.is_empty() {
        format!("Give --file a path from the current folder or from {}.", root.display())
    } else {
        format!("Did you mean:{}", list(near.iter().map(|file| one_line(file))))
    };
    Err(Error::new(format!("there is no file {shown}. {advice}")))
}

/// `a.test.js`, of `a.test.js:12:3`.
pub fn without_position(path: &str) -> &str {
    match path.rsplit_once(':') {
        Some((rest, number)) if number.parse::<u32>().is_ok() => without_position(rest),
        _ => path,
    }
}
