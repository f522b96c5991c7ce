use std::fs;

use super::*;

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
fn a_new_test_leaves_the_old_ones_of_its_file_unreached_but_a_new_hook_does_not() {
    let folder = repository();
    let root = folder.path();
    let reached = |text: &str| {
        write(root, "test/sum.test.js", &format!("{TESTS}{text}"));
        let (changes, file) = (Changes::since(Some("trunk"), root).unwrap(), "test/sum.test.js".to_owned());
        let test = TestId { name: String::new(), file, occurrence: 0 };
        [3, 7].map(|line| changes.reach(&test, Some(line), root))
    };
    assert_eq!(reached("\ntest('new', () => {\n  sum();\n});\n"), [false, true]);
    assert_eq!(reached("\nbeforeEach(() => {});\n"), [true, true]);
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
