//! Who owns a file, by the `CODEOWNERS` of GitHub or GitLab.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use indexmap::{IndexMap, IndexSet};
use regex::regex;

use super::files;

const PLACES: [&str; 4] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

/// The rules of each section. GitHub's file is one section.
#[derive(Default)]
pub struct Owners(IndexMap<String, Vec<Rule>>);

struct Rule {
    globs: Vec<GlobMatcher>,
    owners: Vec<String>,
    /// No other rule of its section then counts.
    is_exclusion: bool,
}

impl Owners {
    pub fn read(root: &Path) -> Self {
        PLACES
            .iter()
            .find_map(|it| files::read_searchable(&root.join(it)))
            .map(|it| Self::parse(&it))
            .unwrap_or_default()
    }

    fn parse(text: &str) -> Self {
        let owners_in = |rest: &str| {
            let words = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
            Vec::from_iter(words.filter(|word| word.contains('@')).map(String::from))
        };
        let (mut all, mut section, mut defaults) = (Self::default(), String::new(), Vec::new());
        for line in text.split(['\r', '\n']).map(str::trim).filter(|line| !line.starts_with('#')) {
            if let Some(heading) = regex!(r"^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*|)$").captures(line) {
                (section, defaults) = (heading[1].to_lowercase(), owners_in(&heading[2]));
            } else if let Some(rule) = regex!(r"^(!?)((?:\\.|\S)+)(.*)$").captures(line) {
                let owners = Some(owners_in(&rule[3])).filter(|own| !own.is_empty()).unwrap_or(defaults.clone());
                let rule = Rule { globs: globs(&rule[2]), owners, is_exclusion: !rule[1].is_empty() };
                all.0.entry(section.clone()).or_default().push(rule);
            }
        }
        all
    }

    /// Those of each section's last rule that matches. `file` is from the root.
    pub fn of(&self, file: &str) -> Vec<String> {
        let last = |rules: &Vec<Rule>| {
            let matching = rules.iter().filter(|rule| rule.globs.iter().any(|glob| glob.is_match(file)));
            let rule = matching.max_by_key(|rule| rule.is_exclusion).filter(|rule| !rule.is_exclusion);
            rule.map(|rule| rule.owners.clone()).unwrap_or_default()
        };
        Vec::from_iter(IndexSet::<String>::from_iter(self.0.values().flat_map(last)))
    }
}

/// As in `.gitignore`, except that `docs/*` stops at that folder, and that brackets and braces are only text.
fn globs(pattern: &str) -> Vec<GlobMatcher> {
    let path = regex!(r"\\?([\[\]{}])").replace_all(pattern.trim_matches('/'), r"\$1");
    let is_anchored = pattern.trim_end_matches('/').contains('/');
    let own = if is_anchored { path.into_owned() } else { format!("**/{path}") };
    let inside = (!pattern.ends_with("/*")).then(|| format!("{own}/**").replace("**//", ""));
    let built = |glob: String| GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok();
    inside.into_iter().chain([own]).filter_map(built).map(|glob| glob.compile_matcher()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_that_matches_decides() {
        let owners = Owners::parse(
            "* @all\r\n*.spec.js @qa # and @nobody\r\n/docs/* @docs\r\ncart/ @cart a@example.com\r\n/app/[id]/ @pages\r\n\
             /my\\ tests @spaces\r\n/vendor\r\n",
        );
        for (file, expected) in [
            ("a.js", "@all"),
            ("src/a.spec.js", "@qa"),
            ("docs/a.js", "@docs"),
            ("docs/deep/a.js", "@all"),
            ("src/cart/test/a.spec.js", "@cart a@example.com"),
            ("app/[id]/a.js", "@pages"),
            ("my tests/a.js", "@spaces"),
            ("vendor/a.js", ""),
        ] {
            assert_eq!(owners.of(file).join(" "), expected, "{file}");
        }
    }

    #[test]
    fn each_section_adds_its_owners() {
        let owners = Owners::parse("* @all\n^[Tests][2] @qa\n!/test/old/\n/test/\n/test/cart/ @cart\n");
        let of = |file| owners.of(file).join(" ");
        assert_eq!(["test/a.js", "test/cart/a.js", "test/old/a.js"].map(of), ["@all @qa", "@all @cart", "@all"]);
    }
}
