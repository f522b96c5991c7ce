//! fixtures/reports holds what real runners wrote. A folder's `run-1.xml` and `run-2.xml` have the same failures.

use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::*;
use crate::hunt::{Run, analyse, analyse_paths};

fn runners() -> Vec<PathBuf> {
    let reports = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/reports");
    let mut folders: Vec<_> = reports.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|folder| folder.join("run-1.xml").exists());
    folders.sort();
    folders
}

fn describe(result: &TestResult) -> String {
    let marks = [
        (result.passed_on_retry, " on retry"),
        (result.outside_test, " outside"),
        (result.failed_by_subtest, " by subtest"),
    ];
    let marks: String = marks.iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| *mark).collect();
    let message = result.message.as_ref().map(|message| format!("{:?}", text::shortened(message, 60)));
    let parts = [Some(format!("{:?}{marks}", result.status)), Some(result.id.clone()), message, result.site.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" | ")
}

fn read(xml: &str) -> Vec<String> {
    parse(xml).unwrap().iter().map(describe).collect()
}

fn read_cases(cases: &str) -> Vec<String> {
    read(&format!("<testsuite>{cases}</testsuite>"))
}

#[test]
fn what_real_runners_write() {
    let mut lines = Vec::new();
    for folder in runners() {
        lines.push(format!("\n# {}", folder.file_name().unwrap().display()));
        lines.extend(read_path(&folder.join("run-1.xml")).unwrap().results.iter().map(describe));
    }
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn the_same_failure_has_one_signature_in_two_real_runs() {
    let pairs: Vec<_> = runners().into_iter().filter(|folder| folder.join("run-2.xml").exists()).collect();
    assert!(pairs.len() >= 10);
    for folder in pairs {
        let paths = ["run-1.xml", "run-2.xml"].map(|name| folder.join(name));
        let analysis = analyse_paths(&paths, &Default::default()).unwrap();
        let in_full = |run| Run { run, results: read_path(&paths[run as usize - 1]).unwrap().results, exit_code: None };
        assert_eq!(analysis, analyse(&[1, 2].map(in_full)));
        assert!(!analysis.broken.is_empty(), "{folder:?}");
        assert_eq!(analysis.broken.iter().find(|test| test.failures.len() > 1 || test.total < 2), None);
        assert_eq!(analysis.flakes.iter().find(|test| test.retried_runs != [1, 2]), None);
    }
}

#[test]
fn ill_formed_but_complete_reports_are_read() {
    let failure = |inside: &str| read_cases(&format!("<testcase name='a'>{inside}</testcase>")).concat();
    assert_eq!(failure("<failure>1 < 2 && <b> ]]></failure>"), r#"Failed | a | "1 < 2 && <b> ]]>""#);
    assert_eq!(failure("<error message='a > b &#0; &#xD800;'/>"), r#"Failed | a | "a > b &#0; &#xD800;""#);
    assert_eq!(failure("<failure><![CDATA[</failure>]]></failure>"), r#"Failed | a | "</failure>""#);
    assert_eq!(failure("<failure/><error message='late'/>"), r#"Failed | a | "late""#);
    assert_eq!(read("> npm test\n<testsuite><testcase name='a'/></testsuite>\ndone <3"), ["Passed | a"]);
}

#[test]
fn attributes_are_read_however_they_are_spaced_and_quoted() {
    assert_eq!(
        read_cases("<testcase\n\tid=1 classname = '' name=\"it's = 1\"status='skipped' />"),
        ["Skipped | it's = 1"]
    );
    let swallowed = r#"<testsuite><testcase name="a 5" disk"/><testcase name="a 3" disk"/></testsuite>"#;
    assert!(matches!(parse(swallowed), Err(Unreadable::Malformed { line: 1, .. })));
}

#[test]
fn less_common_shapes_are_read() {
    assert_eq!(read_cases("<testcase name='a' status='disabled'/>"), ["Skipped | a"]);
    assert_eq!(read_cases("<testcase name='a'><skipped/><failure/></testcase>"), ["Failed | a"]);
    assert_eq!(read("<testsuite name='db'><error message='down'/></testsuite>"), [r#"Failed outside | db | "down""#]);
    let nested = "<testsuites><testsuite name='a'><testsuite name='b'><testcase name='c'/></testsuite></testsuite>\
                  <testcase name='d'/></testsuites>";
    assert_eq!(read(nested), ["Passed | a › b › c", "Passed | d"]);
}

#[test]
fn only_a_failure_after_a_vitest_files_tests_stands_for_a_describe() {
    let marked = |names: &[&str], detail| {
        let case = |name: &&str| {
            let inside = if *name == "a" {
                "<failure/>"
            } else if name.contains("skipped") {
                "<skipped/>"
            } else {
                ""
            };
            format!("<testcase classname='a.js' name='{name}'>{inside}</testcase>")
        };
        let xml = format!("<testsuite>{}</testsuite>", names.iter().map(case).collect::<String>());
        super::read(&xml, detail).unwrap().results.iter().any(|result| result.outside_test)
    };
    for detail in [Detail::Everything, Detail::Failures] {
        assert!(marked(&["a > passes", "a"], detail));
        assert!(!marked(&["a > skipped", "a", "passes"], detail));
    }
}

#[test]
fn jvm_runners_list_a_retry_as_another_case() {
    let suite = |first: &str| {
        let case = "<testcase classname='shop.CartTest' name='adds'";
        format!("<testsuite name='shop.CartTest'>{case}>{first}</testcase>{case}/></testsuite>")
    };
    assert_eq!(read(&suite("<failure message='no'/>")), [r#"Passed on retry | shop.CartTest › adds | "no""#]);
    let testng = format!("<!-- Generated by org.testng.reporters -->{}", suite("<skipped/>"));
    assert_eq!(read(&testng), ["Passed on retry | shop.CartTest › adds"]);
}

#[test]
fn what_is_not_a_whole_report_is_refused_with_its_cause() {
    let cut_off = |element: &str| Unreadable::CutOff(element.to_owned());
    for (xml, cause) in [
        ("\u{feff} \n", Unreadable::Empty),
        ("{\"tests\": 3}", Unreadable::NotXml),
        ("<\0t\0e\0s\0t\0", Unreadable::Binary),
        ("<coverage><testsuite/></coverage>", Unreadable::OtherRoot("coverage".into())),
        ("<testsuite><testcase name='a'/>", cut_off("testsuite")),
        ("<testsuite><testcase><failure>at", cut_off("failure")),
    ] {
        assert_eq!(parse(xml), Err(cause), "{xml}");
    }
    let begun_again = "<testsuites><testsuite>\n<testsuites><testsuite></testsuite></testsuites>";
    assert_eq!(parse(begun_again), Err(cut_off("testsuite")));
}

#[test]
fn no_entity_is_expanded_or_fetched() {
    let xml = r#"<!DOCTYPE t [<!ENTITY a "aa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "Cargo.toml">]>
                 <testsuite><testcase name="&b;"><failure>&c;</failure></testcase></testsuite>"#;
    assert_eq!(read(xml), [r#"Failed | &b; | "&c;""#]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |depth| "<testsuite>".repeat(depth) + &"</testsuite>".repeat(depth);
    assert_eq!(parse(&nested(MAX_DEPTH)), Ok(Vec::new()));
    assert_eq!(parse(&nested(MAX_DEPTH + 1)), Err(Unreadable::TooDeep));
    assert_eq!(parse(&format!("<testsuite>{}", "<testcase/>".repeat(MAX_CASES))), Err(Unreadable::TooMany));
    let sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.as_file().set_len(MAX_BYTES + 1).unwrap();
    assert!(read_path(sparse.path()).unwrap_err().to_string().contains("larger than the limit of 512 MiB"));
}

#[test]
fn encoding_and_line_ends_do_not_change_the_results() {
    let xml = "<testsuite>\n<testcase name='café' time='1.5'><failure>a\nb</failure></testcase>\n</testsuite>";
    let declared = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{xml}");
    for bytes in [
        format!("\u{feff}{}", xml.replace('\n', "\r\n").replace("1.5", "1,5")).into_bytes(),
        format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        declared.chars().map(|character| character as u8).collect(),
    ] {
        assert_eq!(parse_bytes(&bytes), Ok(parse(xml).unwrap()));
    }
}

#[test]
fn a_time_has_either_decimal_mark() {
    let times = ["0,054", "1,234.56", "1.234,56", "1.7e-05", "-0.000000", "-1", "", "NaN"].map(text::milliseconds);
    assert_eq!(times, [Some(54.0), Some(1_234_560.0), Some(1_234_560.0), Some(0.017), Some(0.0), None, None, None]);
}

#[test]
fn a_test_keeps_its_key_on_another_machine_and_in_another_order() {
    let key = |suite: &str, file: &str| {
        let xml = format!("<testsuite name='{suite}'><testcase classname='a b' name='a b' file='{file}'/></testsuite>");
        parse(&xml).unwrap().remove(0).key
    };
    assert_eq!(key("a", "/home/ci/test/a.js"), key("undefined", r"D:\work\test\a.js"));
    assert_ne!(key("a", "test/a.js"), key("a", "test/b.js"));
}

#[test]
fn other_xml_beside_a_report_is_left_out_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("coverage.xml"), "<coverage/>").unwrap();
    assert!(read_path(folder.path()).unwrap_err().to_string().contains("coverage.xml is not JUnit XML"));
    std::fs::write(folder.path().join("junit.XML"), "<testsuite><testcase/></testsuite>").unwrap();
    let report = read_path(folder.path()).unwrap();
    assert_eq!((report.results.len(), report.warnings.len()), (1, 1));
}

fn markup() -> impl Strategy<Value = String> {
    let piece = r#"</?(testsuites|testsuite|testcase|failure|skipped|system-out)( name=["'][a/é>]*["'])?/?>|<!\[CDATA\[|\]\]>|&#?x?[0-9]*;?|<!--|-->|[<>"\n\u{feff}é ]"#;
    prop::collection::vec(prop::string::string_regex(piece).unwrap(), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_real_report_cut_anywhere_is_refused(runner in prop::sample::select(runners()), at: prop::sample::Index) {
        let bytes = std::fs::read(runner.join("run-1.xml")).unwrap();
        let whole = bytes.trim_ascii_end();
        prop_assert!(parse_bytes(&whole[..at.index(whole.len())]).is_err());
    }

    #[test]
    fn names_and_messages_survive_escaping(name in "a[ -~é日😀]*z", message in "a[ -Z\\]-~\né😀]*z") {
        let escaped = [&name, &message].map(|text| quick_xml::escape::escape(text.as_str()));
        let xml = format!("<testsuite><testcase name='{}'><error message='{}'/></testcase></testsuite>", escaped[0], escaped[1]);
        let result = parse(&xml).unwrap().remove(0);
        prop_assert_eq!((result.id, result.message), (name, Some(message)));
    }

    #[test]
    fn jumbled_markup_never_gives_more_results_than_it_has_cases_and_failures(inside in markup()) {
        let results = parse(&format!("<testsuite>{inside}</testsuite>")).unwrap_or_default();
        prop_assert!(results.len() <= inside.matches("<testcase").count() + inside.matches("<failure").count());
    }
}
