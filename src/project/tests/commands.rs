//! Which of a project's commands runs a file.

use super::*;
use crate::project::package::Package;

const IN_CART: &str = "packages/cart/src/a.test.js";
const NODE_TEST: &str = "import { it } from 'node:test';\nit('works', () => {});";

#[test]
fn a_root_script_is_followed_into_the_workspace_that_owns_the_file() {
    let project = Project::new("");
    project.scripts("packages/cart", json!({ "test": "vitest run --pool threads" }));
    project.scripts("packages/other", json!({ "test": "jest" }));
    project.install("yarn", "1.0.0");
    for script in [
        "npm test --workspaces --if-present",
        "npm run test -w packages/cart",
        "npm --prefix packages/cart test",
        "yarn workspaces foreach -A run test",
        "turbo run build test",
    ] {
        let scripts = json!({ "test": format!("B=1 npm test -w other; A=1 {script}") });
        project.package(".", json!({ "workspaces": ["packages/*"], "scripts": scripts }));
        assert_eq!(project.command(IN_CART), "cd packages/cart && A=1 node vitest run --pool threads", "{script}");
        assert!(project.route(IN_CART).notes.is_empty());
    }
}

#[test]
fn inside_a_package_its_own_script_goes_before_the_roots() {
    let mut project = Project::new("ROOT=1 npm --prefix packages/cart test");
    project.scripts("packages/cart", json!({ "test": "vitest run" }));
    project.selection.cwd = project.root.join("packages/cart");
    assert!(!project.command(IN_CART).contains("ROOT"));
}

#[test]
fn a_command_for_many_packages_keeps_its_other_flags() {
    let project = Project::new("pnpm --color -r --filter='./packages/*' -F !docs run test -- --silent");
    project.scripts("packages/cart", json!({ "test": "vitest" }));
    let owners = Package::enclosing(&project.root.join("packages/cart")).unwrap();
    let substitutes = script::Sketch::of_script(&owners, &owners[1], "test").substitutes;
    assert_eq!(
        substitutes[0].instead.as_ref().unwrap().line,
        "pnpm --filter ./packages/cart --color -r run test -- --silent"
    );
}

#[test]
fn of_two_lock_files_the_one_whose_manager_has_installed_counts() {
    let project = Project::new("jest");
    project.write("yarn.lock", "").write("node_modules/.package-lock.json", "");
    assert_eq!(Package::manager(&project.root), "yarn");
    assert_eq!(Package::manager(&project.write("package-lock.json", "").root), "npm");
}

#[test]
fn a_workspace_uses_its_own_script_or_else_the_roots() {
    let project = Project::new("jest --projects packages/*");
    project.scripts("packages/cart", json!({}));
    assert_eq!(project.command(IN_CART), "node jest --projects packages/cart");
    project.scripts("packages/cart", json!({ "test": "mocha src" }));
    assert_eq!(project.command(IN_CART), "cd packages/cart && node mocha");
}

#[test]
fn a_package_needs_no_root_package_and_no_script() {
    let project = Project::new("");
    std::fs::remove_file(project.root.join("package.json")).unwrap();
    project.package("app", json!({ "devDependencies": { "vitest": "4" } }));
    assert_eq!(project.command("app/a.test.js"), "cd app && node vitest run");
    project.write("app/libs/b/jest.config.ts", "");
    assert_eq!(project.command("app/libs/b/src/b.test.js"), "cd app/libs/b && node jest");
    assert_eq!(detect_runner(&project.root.join("app")), Some(Runner::Vitest));
}

#[test]
fn the_command_that_selects_the_file_wins() {
    let project = Project::new("");
    project.scripts(".", json!({ "test": "A=1 jest src && B=1 mocha 'lib/**/*.js'", "test:slow": "C=1 jest slow" }));
    assert_eq!(project.command("src/a.test.js"), "A=1 node jest");
    assert_eq!(project.command("lib/x/a.test.js"), "B=1 node mocha");
    assert_eq!(project.command("slow/a.test.js"), "C=1 node jest");
}

#[test]
fn a_files_imports_choose_between_runners() {
    let project = Project::new("node --test && jest && vitest run");
    let command = |text: &str| project.write("a.test.js", text).command("a.test.js");
    assert_eq!(command(NODE_TEST), "node --test");
    assert_eq!(command("const test = require(\"node:test\")"), "node --test");
    assert_eq!(command("import {\r\n  it,\r\n} from 'vitest'"), "node vitest run");
    assert_eq!(command("import { mock } from 'node:test';\nit('a', f);"), "node jest");
    assert_eq!(command("it('a', () => write(`\nimport test from 'ava';\n`));"), "node jest");
}

#[test]
fn the_next_command_is_tried_when_a_configuration_leaves_the_file_out() {
    let mut project = Project::new("jest -c unit.js && jest -c db.js");
    project.tests("db/a.test.js", &["saves"]).runner.needs_argument.insert("db/a.test.js".into(), "db.js".into());
    assert_eq!(project.resolve("saves").unwrap().launch.args, ["-c", "db.js"]);
}

#[test]
fn the_user_may_give_the_command_or_the_runner() {
    let mut project = Project::new("B=1 jest");
    assert_eq!(project.give(&["npx", "mocha", "-t", "9", "other.js"]).command("a.test.js"), "node mocha -t 9");
    assert_eq!(project.give(&["A=1 npm test -- --silent"]).command("a.test.js"), "A=1 B=1 node jest --silent");
    project.give(&[]).selection.runner = Some(Runner::Vitest);
    assert_eq!(project.command("a.test.js"), "node vitest run");
}

#[test]
fn a_name_in_the_source_leads_to_the_compiled_file() {
    for script in ["tsc && node --test dist/*/*.js", "tsc && node --test", "tsc && mocha --recursive dist"] {
        let mut project = Project::new(script);
        project.install_program("tsc", "5.0.0", "");
        let text = if script.contains("mocha") { "it('works', f);" } else { NODE_TEST };
        project.write(".gitignore", "dist").write("src/cart/a.test.ts", text);
        project.generated("dist/other/a.test.js", text, &["other"]).generated("dist/cart/a.test.js", text, &["works"]);
        let resolved = project.resolve("works").unwrap();
        assert_eq!(resolved.target.id.file, "dist/cart/a.test.js", "{script}");
        assert_has(&resolved.notes.concat(), "dist/cart/a.test.js is compiled output, from src/cart/a.test.ts.");
    }
}

#[test]
fn compiled_output_is_built_by_the_script_and_may_be_stale_without_one() {
    let mut project = Project::new("tsc -b && node --test dist/*.js");
    let build = "fs.mkdirSync('dist'); fs.copyFileSync('src/a.test.ts', 'dist/a.test.js');";
    project.install_program("tsc", "5.0.0", &format!("const fs = require('node:fs'); {build}"));
    project.write("src/a.test.ts", NODE_TEST).write(".gitignore", "dist");
    project.runner.tests.push(listed("dist/a.test.js", "works"));
    assert_eq!(project.found("works"), "dist/a.test.js: works");

    project.scripts(".", json!({ "test": "node --test dist/*.js" }));
    let output = std::fs::File::options().write(true).open(project.root.join("dist/a.test.js")).unwrap();
    output.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_has(&project.resolve("works").unwrap().notes.concat(), "is older than src/a.test.ts");
}

#[test]
fn a_source_that_the_runner_compiles_itself_is_run_as_it_is() {
    for script in ["tsc && jest", "tsc && node --import ./loader.mjs --test"] {
        let project = Project::new(script);
        project.install_program("tsc", "5.0.0", "").write("loader.mjs", "");
        let text = if script.contains("jest") { "it('works', f);" } else { NODE_TEST };
        project.write("src/a.test.ts", text).write("dist/a.test.js", text);
        assert_eq!(project.route("src/a.test.ts").file, "src/a.test.ts");
    }
}
