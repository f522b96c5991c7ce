//! The other files of a suite.

use super::*;

fn siblings(script: &str, config: (&str, &str)) -> String {
    let project = Project::new(script);
    for file in ["test/b.test.js", "test/a.test.js", "test/deep/c.spec.js", "src/d.test.ts"] {
        project.write(file, "it('works', f);");
    }
    project.write("test/hooks.js", "beforeEach(f);").write("test/data.json", "{}").write("src/cart.js", "");
    project.write("e2e/e.spec.js", "import { test } from '@playwright/test';").write(config.0, config.1);
    sibling_files(&project.plan("test/a.test.js").launch).join(" ").replace("test/", "")
}

#[test]
fn mocha_loads_what_its_specs_and_configuration_name_in_their_order() {
    let plain = |script| siblings(script, ("none", ""));
    assert_eq!(plain("mocha"), "a.test.js b.test.js hooks.js");
    assert_eq!(plain("mocha --recursive --ignore 'test/b.*'"), "a.test.js deep/c.spec.js hooks.js");
    assert_eq!(plain("mocha test/hooks test/b.test.js 'test/*.test.js'"), "hooks.js b.test.js a.test.js");
    assert_eq!(plain("mocha --sort test/b.test.js test/a.test.js"), "a.test.js b.test.js");
    for config in [
        (
            ".mocharc.json",
            "\u{feff}{\r\n  // \"spec\": \"x\"\r\n  \"spec\": [\"test/**/*.spec.[jt]s\", \"test/a.*\"]\r\n}",
        ),
        (".mocharc.yml", "reporter: spec\r\nspec:\r\n  - test/**/*.spec.js\r\n  - 'test/a.*'\r\nexit: true"),
        (".mocharc.cjs", "module.exports = { spec: ['test/deep', `test/a.test.js`] };"),
        (
            "package.json",
            r#"{ "scripts": { "test": "mocha" }, "mocha": { "spec": ["test/deep/*.js", "test/a.@(test|x).js"] } }"#,
        ),
    ] {
        assert_eq!(siblings("mocha", config), "deep/c.spec.js a.test.js", "{}", config.0);
    }
}

#[test]
fn other_runners_take_the_test_files_that_their_selectors_allow() {
    let plain = |script| siblings(script, ("none", ""));
    assert_eq!(plain("jest"), "src/d.test.ts a.test.js b.test.js deep/c.spec.js");
    assert_eq!(plain("jest 'test/[ac]' --testPathPattern=deep"), "a.test.js deep/c.spec.js");
    assert_eq!(plain("vitest run test/a src"), "src/d.test.ts a.test.js");
    assert_eq!(plain("node --test test/*.js"), "a.test.js b.test.js");
}
