use std::fs;
use std::path::Path;

use super::*;
use crate::model::TestId;
use crate::project::git::git;

const TESTS: &str = "const sum = require('../src/sum');\n\ntest('old', () => {\n  sum();\n});\n";

fn run(root: &Path, line: &str) {
    let identity = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"];
    git(root, &Vec::from_iter(identity.into_iter().chain(line.split(' ')))).unwrap().unwrap();
}

fn write(root: &Path, file: &str, text: &str) {
    fs::create_dir_all(root.join(file).parent().unwrap()).and_then(|()| fs::write(root.join(file), text)).unwrap();
}

fn repository() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("src/sum.ts", "import './round.js';"),
        ("src/round.ts", ""),
        ("test/sum.test.js", TESTS),
        ("test/alias.test.js", "import '@/round';"),
        ("test/other.test.js", "import 'lodash';"),
    ] {
        write(folder.path(), file, text);
    }
    ["init -q -b trunk", "add .", "commit -qm first", "checkout -qb feature"]
        .iter()
        .for_each(|it| run(folder.path(), it));
    folder
}

#[test]
fn committed_uncommitted_and_untracked_changes_reach_their_importers() {
    let folder = repository();
    let root = folder.path();
    assert!(Changes::since(Some("trunk"), root).unwrap().is_empty());
    write(root, "src/round.ts", "1");
    run(root, "commit -qam second");
    write(root, "test/né w.test.js", "");
    let changes = Changes::since(Some("trunk"), root).unwrap();
    let distances = ["né w", "alias", "sum", "other"].map(|name| changes.distance(&format!("test/{name}.test.js")));
    assert_eq!(distances, [Some(0), Some(1), Some(2), None]);
}

#[test]
fn a_new_test_leaves_the_old_ones_of_its_file_unedited_but_a_new_hook_does_not() {
    let folder = repository();
    let root = folder.path();
    let edited = |text: &str| {
        write(root, "test/sum.test.js", &format!("{TESTS}{text}"));
        let (changes, file) = (Changes::since(Some("trunk"), root).unwrap(), "test/sum.test.js");
        ["old", "cart › new"]
            .map(|name| changes.has_edited(&TestId { name: name.into(), file: file.into(), occurrence: 0 }, file))
    };
    assert_eq!(edited("\ntest('new', () => {\n  sum();\n});\n"), [false, true]);
    assert_eq!(edited("\nbeforeEach(() => {});\n"), [true, true]);
}

/// Commits `before` to the base, and then makes the change.
fn changed(before: &[(&str, &str)], file: &str, text: &str) -> (tempfile::TempDir, Changes) {
    let folder = repository();
    before.iter().for_each(|(file, text)| write(folder.path(), file, text));
    ["add .", "commit -qm base --allow-empty"].iter().for_each(|it| run(folder.path(), it));
    write(folder.path(), file, text);
    let changes = Changes::since(Some("HEAD"), folder.path()).unwrap();
    (folder, changes)
}

#[test]
fn a_change_reaches_a_test_that_does_not_import_it() {
    let test = "test/other.test.js";
    let script = r#"{ "scripts": { "test": "runner --require ./tools/env -c tools/unit.config.js", "build": "node tools/build.js" } }"#;
    let config =
        "export default { setupFiles: ['<rootDir>/tools/env.js'], roots: ['./src'], exclude: ['src/main.js'] }";
    for (before, file, is_reached) in [
        (&[(".mocharc.yml", "file:\n  - ./tools/env.js")][..], "tools/env.js", true),
        (&[("jest.config.js", config), ("tools/env.js", "require('./db')")], "tools/db.js", true),
        (&[("jest.config.js", config)], "src/main.js", false),
        (&[("jest.config.js", config)], "src/index.js", false),
        (&[("package.json", script)], "tools/env.js", true),
        (&[("package.json", script), ("tools/unit.config.js", "['./db.js']")], "tools/db.js", true),
        (&[("package.json", script)], "tools/build.js", false),
        (
            &[("package.json", r#"{ "scripts": { "test": "npm run unit", "unit": "run -r ./tools/env" } }"#)],
            "tools/env.js",
            true,
        ),
        (&[("package.json", r##"{ "imports": { "#cart": "./src/basket.js" } }"##)], "src/basket.js", true),
        (&[(test, "require('../src/my cart')")], "src/my cart.js", true),
        (&[(test, "import a from '@utils'")], "src/utils/index.ts", true),
        (&[(test, "emit('utils')")], "src/utils/index.ts", false),
        (&[], "vitest.config.ts", true),
        (&[], "yarn.lock", true),
        (&[("app/package.json", "{}")], "app/vitest.config.ts", false),
        (&[], "test/fixtures/users/1.json", true),
        (&[], "test/__snapshots__/other.test.js.snap", true),
        (&[], "test/__snapshots__/sum.test.js.snap", false),
        (&[], "__mocks__/lodash.js", true),
        (&[(test, "import '../src/Cart.vue'"), ("src/Cart.vue", "import './price'")], "src/price.ts", true),
        (&[(test, "test('a', async ({ page }) => {})"), ("package.json", "{}")], "src/price.ts", true),
        (&[], "README.md", false),
    ] {
        assert_eq!(
            changed(before, file, "// changed").1.distance(test).is_some(),
            is_reached,
            "{file} with {before:?}"
        );
    }
}

#[test]
fn a_manifest_reaches_tests_only_by_what_can_change_them() {
    let is_empty = |text| changed(&[("package.json", r#"{ "version": "1" }"#)], "package.json", text).1.is_empty();
    assert!(is_empty(r#"{ "version": "2", "scripts": { "lint": "oxlint" } }"#));
    assert!(!is_empty(r#"{ "scripts": { "test": "other" } }"#) && !is_empty(r#"{ "dependencies": { "a": "2" } }"#));
}

#[test]
fn a_build_that_is_older_than_the_change_is_named() {
    let test = "test/other.test.js";
    let before =
        [("package.json", "{}"), (".gitignore", "dist"), ("dist/all.js", ""), (test, "import '../dist/all.js'")];
    let (folder, changes) = changed(&before, "src/price.ts", "");
    let edited_at = |seconds| {
        let file = fs::File::options().write(true).open(folder.path().join("src/price.ts")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)).unwrap();
        changes.stale_build(test, test)
    };
    assert_eq!((changes.distance(test), edited_at(1)), (Some(1), None));
    assert!(changes.is_changed_build("dist/") && !changed(&before, test, "// a comment").1.is_changed_build("dist/"));
    assert!(edited_at(u32::MAX.into()).unwrap().contains("older than src/price.ts"));
}

#[test]
fn a_submodule_is_followed_and_copied_at_its_old_commit_and_one_that_is_behind_is_named() {
    let (library, (folder, _)) = (repository(), changed(&[], "test/other.test.js", "import '../vendor/src/round'"));
    let root = folder.path();
    let from = library.path().to_string_lossy();
    git(root, &["-c", "protocol.file.allow=always", "submodule", "add", "-q", &from, "vendor"]).unwrap().unwrap();
    run(root, "commit -qam add");
    write(root, "vendor/src/round.ts", "new");
    run(&root.join("vendor"), "commit -qam bump");
    run(root, "commit -qam bump");
    let changes = Changes::since(Some("HEAD~1"), root).unwrap();
    assert_eq!((changes.distance("test/other.test.js"), changes.stale_submodules.len()), (Some(1), 0));
    assert_eq!(
        fs::read_to_string(BaseCopy::of(&changes, &|| false).unwrap().root.join("vendor/src/round.ts")).unwrap(),
        ""
    );
    run(&root.join("vendor"), "checkout -q HEAD~1");
    assert_eq!(Changes::since(Some("HEAD~1"), root).unwrap().stale_submodules, ["vendor"]);
}

#[cfg(unix)]
#[test]
fn the_bases_copy_has_its_own_workspace_and_none_of_the_branchs_build_and_the_checkout_is_as_it_was() {
    let ignored = [".env", "dist/round.js", "node_modules/lodash/index.js", "node_modules/.cache/a"];
    let before =
        Vec::from_iter([(".gitignore", ".env\ndist\nnode_modules")].into_iter().chain(ignored.map(|it| (it, "kept"))));
    let (folder, _) = changed(&before, "src/round.ts", "new");
    let root = folder.path();
    std::os::unix::fs::symlink("../src", root.join("node_modules/own")).unwrap();
    run(root, "mv test/sum.test.js test/total.test.js");
    write(root, "test/other.test.js", "import 'lodash';");
    let state = || (git(root, &["status", "--porcelain"]).unwrap(), fs::read(root.join(".git/index")).unwrap());
    let (was, changes) = (state(), Changes::since(Some("HEAD"), root).unwrap());
    let copy = BaseCopy::of(&changes, &|| false).unwrap();
    assert_eq!(ignored.map(|it| copy.root.join(it).exists()), [true, false, true, false]);
    assert_eq!(fs::read_to_string(copy.root.join("node_modules/own/round.ts")).unwrap(), "");
    assert_eq!(changes.renames["test/total.test.js"], "test/sum.test.js");
    fs::write(copy.root.join(ignored[2]), "generated").unwrap();
    drop(copy);
    assert!(state() == was && ignored.iter().all(|it| fs::read_to_string(root.join(it)).unwrap() == "kept"));
}

#[test]
fn a_shallow_clone_says_what_to_fetch_and_then_works() {
    let (origin, clone) = (repository(), tempfile::tempdir().unwrap());
    write(origin.path(), "test/other.test.js", "");
    run(origin.path(), "commit -qam second");
    let (root, from) = (clone.path(), origin.path().to_string_lossy());
    git(root, &["clone", "-q", "--no-local", "--depth=1", &from, "."]).unwrap().unwrap();
    let error = Changes::since(Some("trunk"), root).unwrap_err().to_string();
    assert!(error.contains("git fetch origin trunk:refs/remotes/origin/trunk"), "{error}");
    run(root, "fetch -q --depth=1 origin trunk:refs/remotes/origin/trunk");
    let changes = Changes::since(Some("trunk"), root).unwrap();
    assert_eq!((changes.distance("test/other.test.js"), changes.note.is_some()), (Some(0), true));
}
