//! What particular runners need in order to write a sound report.

use std::ffi::OsString;
use std::path::Path;

/// Words that show a runner, and how to make it write `{file}`.
const REPORT_FLAGS: [(&str, &str); 13] = [
    ("vitest", "Vitest: --reporter=junit --outputFile={file}"),
    ("jest", "Jest: install jest-junit, and add --reporters=default --reporters=jest-junit"),
    ("mocha", "Mocha: --reporter xunit --reporter-option output={file}"),
    ("--test", "node:test: --test-reporter=junit --test-reporter-destination={file}"),
    ("playwright", "Playwright: --reporter=junit, with PLAYWRIGHT_JUNIT_OUTPUT_FILE={file}"),
    ("pytest", "pytest: --junitxml={file}"),
    ("rspec", "RSpec: install rspec_junit_formatter, and add --format RspecJunitFormatter --out {file}"),
    ("go gotestsum", "Go: gotestsum --junitfile {file} -- -count=1 ./..."),
    ("cargo nextest", "nextest: set junit.path in .config/nextest.toml, and use --reports target/nextest"),
    ("phpunit", "PHPUnit: --log-junit {file}"),
    ("ctest", "ctest: --output-junit {file}"),
    ("mvn mvnw", "Maven: use --reports target/surefire-reports"),
    ("gradle gradlew", "Gradle: run cleanTest test --no-build-cache, and use --reports build/test-results"),
];
const GO_CACHE: &str = "Go does not rerun tests that passed before, so flakes stay hidden. Add -count=1 to go test's \
                        flags: after a -- for gotestsum.";

pub fn names_a_file(reports: &Path) -> bool {
    reports.is_file() || (!reports.is_dir() && reports.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml")))
}

/// Variables for the test command, less those that the user has set. `reports` is absolute.
pub fn environment(reports: &Path) -> impl Iterator<Item = (&'static str, OsString)> {
    let place = if names_a_file(reports) { "JEST_JUNIT_OUTPUT_FILE" } else { "JEST_JUNIT_OUTPUT_DIR" };
    let variables = [
        (place, reports.into()),
        // Without these, tests of one name in two files look alike, and a file that does not load is left out.
        ("JEST_JUNIT_ADD_FILE_ATTRIBUTE", "true".into()),
        ("JEST_JUNIT_REPORT_TEST_SUITE_ERRORS", "true".into()),
        // Without this, a pass on retry looks like any other.
        ("PLAYWRIGHT_JUNIT_INCLUDE_RETRIES", "1".into()),
    ];
    variables.into_iter().filter(|(name, _)| std::env::var_os(name).is_none())
}

/// How to get a report from the runner that the command, or else its output, names. Failing that, from any.
pub fn report_flags(command: &str, output: &str, reports: &Path) -> String {
    let named_in = |text: &str| -> Vec<&str> {
        let is_named = |names: &str| names.split(' ').any(|name| has_word(text, name));
        REPORT_FLAGS.iter().filter(|(names, _)| is_named(names)).map(|(_, flags)| *flags).collect()
    };
    let named = [command, output].into_iter().map(named_in).find(|named| !named.is_empty());
    let flags = named.unwrap_or_else(|| REPORT_FLAGS.map(|(_, flags)| flags).into());
    let file = if names_a_file(reports) { reports.to_owned() } else { reports.join("junit.xml") };
    let mut lines: Vec<String> =
        flags.iter().map(|line| format!("  {}", line.replace("{file}", &file.to_string_lossy()))).collect();
    if has_word(command, "npm") {
        lines.push("npm passes on only the flags that follow a -- of its own: npm test -- <flags>".to_owned());
    }
    lines.join("\n")
}

/// A warning if Go may answer, or did answer, from its cache of test results.
pub fn cache_warning(command: &str, go_flags: &str, output: &str) -> Option<&'static str> {
    let runs_go = has_word(command, "gotestsum") || command.contains("go test");
    let may_cache = runs_go && ![command, go_flags].iter().any(|flags| flags.contains("-count"));
    let says_cached = |line: &str| line.contains("(cached)") && ["ok ", "✓ "].iter().any(|it| line.starts_with(it));
    (may_cache || output.lines().any(says_cached)).then_some(GO_CACHE)
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|part| part.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_for_the_runner_in_the_command_or_its_output() {
        let flags = |command, output| report_flags(command, output, Path::new("out.xml"));
        assert_eq!(flags("python -m pytest", "jest"), "  pytest: --junitxml=out.xml");
        assert_eq!(flags("yarn test", "$ vitest run"), "  Vitest: --reporter=junit --outputFile=out.xml");
        assert_eq!(flags("make check", "").lines().count(), REPORT_FLAGS.len());
        assert!(flags("npm test", "> jest").ends_with("npm test -- <flags>"));
    }

    #[test]
    fn the_go_cache_is_noticed_in_the_command_or_its_output() {
        assert!(cache_warning("gotestsum --junitfile r.xml", "", "").is_some());
        assert!(cache_warning("make test", "", "ok  \tshop/a\t(cached)").is_some());
        assert!(cache_warning("gotestsum -- -count=1", "", "").is_none());
        assert!(cache_warning("gotestsum", "-count=1", "").is_none());
        assert!(cache_warning("npm test", "", "  loads the page (cached)").is_none());
    }
}
