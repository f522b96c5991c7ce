use proptest::prelude::*;

use super::*;
use crate::model::{FixKind, Kind, TestId};

fn read(text: &str) -> Code {
    Code::read(text.to_owned()).unwrap()
}

fn test_in(code: &Code) -> Test {
    code.test(&TestId { name: "cart › t".into(), file: String::new(), occurrence: 0 }, None).unwrap()
}

fn statements(text: &str) -> Vec<String> {
    let code = read(text);
    code.statements(code.whole()).into_iter().map(|it| code.text[it].to_owned()).collect()
}

#[test]
fn statements_end_where_javascript_ends_them() {
    let all = [
        "const a = b\n  .c(`x ${d(`}`)}\ny`)",
        "if (a)\n  go(/[/)]'/, 1 / 2)",
        "try {\n  a++\n}\ncatch {\n}",
        "render(<a href=\"(\">don't go to https://a.b <i /> {c}</a>);",
        "const é: Map<string, {a: 1}> =\n  await\n  make<T>('\\')')",
        "i++",
    ];
    for line_break in ["\n", "\r\n", " // (\n/* { */\n"] {
        assert_eq!(statements(&format!("\u{feff}{}", all.join(line_break))), all);
    }
}

#[test]
fn a_source_that_cannot_be_read_with_certainty_is_refused() {
    for text in ["a(]", "a(", "`${", "`a", &format!("{}{}", "(".repeat(5000), ")".repeat(5000))] {
        assert!(Code::read(text.to_owned()).is_none(), "{text}");
    }
}

#[test]
fn a_test_is_found_by_its_title_or_else_by_its_line() {
    let code =
        read("it('t', () => one());\nit.each([1])(`t ${n}`, async function (n): Promise<void> {\n  two();\n}, 50);");
    let body = |name: &str, line| {
        let test = code.test(&TestId { name: name.into(), file: String::new(), occurrence: 0 }, line)?;
        Some(code.text[test.body].trim())
    };
    assert_eq!([body("t", None), body("t 1", Some(2)), body("gone", None)], [Some("one()"), Some("two();"), None]);
}

/// What has become of a test whose second line failed.
fn judged(kind: Kind, changed: &str) -> Result<Option<FixKind>, String> {
    let old = read("it('t', async () => {\n  expect(total()).toBe(5);\n  expect(items).toEqual([]);\n});");
    let code = read(changed);
    weakening(Some(&checks_of(&old, &test_in(&old), Some(2))), Some(kind), &code, &test_in(&code))
}

fn with_body(body: &str) -> String {
    format!(
        "it('t', async () => {{\n{}\n}});",
        body.replace("FIRST", "expect(total()).toBe(5);").replace("SECOND", "expect(items).toEqual([]);")
    )
}

#[test]
fn a_test_that_evades_its_failure_is_known() {
    let emptied = [
        "",
        "total();",
        "// FIRST\nSECOND",
        "expect(true).toBe(true);\nSECOND",
        "try {\nFIRST\n} catch {}\nSECOND",
        "try {\nFIRST\n} catch { done(); }\nSECOND",
        "await waitFor(() => {\nFIRST\n}).catch(() => {});\nSECOND",
        "{\nif (false) {\nFIRST\n}\n}\nSECOND",
    ];
    for body in emptied {
        assert_eq!(judged(Kind::Race, &with_body(body)), Ok(Some(FixKind::Emptied)), "{body}");
    }
    let whole = with_body("FIRST\nSECOND");
    let marked = [
        whole.replace("it(", "it.skipIf(process.env.CI)("),
        whole.replace("it(", "it.failing("),
        format!("describe.skipIf(isSlow)('cart', () => {{\n{whole}\n}});"),
    ];
    let evasions = [
        "return;\nFIRST\nSECOND",
        "if (isCi) return;\nFIRST\nSECOND",
        "if (isCi) {\nthis.skip();\n}\nFIRST\nSECOND",
        "if (!isReady) {\nwarn();\nreturn done();\n}\nFIRST\nSECOND",
        "if (isReady) FIRST\nSECOND",
    ];
    for text in evasions.map(with_body).iter().chain(&marked) {
        assert_eq!(judged(Kind::Race, text), Ok(Some(FixKind::Skipped)), "{text}");
    }
}

#[test]
fn asking_again_is_a_wait_for_a_race_and_a_retry_for_a_draw() {
    let looped =
        "for (let n = 0; ; n++) {\ntry {\nFIRST\nbreak;\n} catch (error) { if (n > 3) throw error; }\n}\nSECOND";
    for text in [looped, "await vi.waitFor(() => expect(total()).toBe(5));\nSECOND"].map(with_body) {
        assert_eq!([Kind::Race, Kind::Random].map(|kind| judged(kind, &text)), [Ok(None), Ok(Some(FixKind::Retried))]);
    }
}

#[test]
fn running_the_whole_race_again_is_a_retry() {
    let looped = |steps| {
        with_body(&format!(
            "for (;;) {{\ntry {{\n{steps}\nFIRST\nbreak;\n}} catch (e) {{ if (++n > 2) throw e; }}\n}}\nSECOND"
        ))
    };
    assert_eq!(judged(Kind::Race, &looped("start();\nawait sleep(50);")), Ok(Some(FixKind::Retried)));
    assert_eq!(judged(Kind::Race, &looped("await sleep(50);\nconst rows = await read();")), Ok(None));
    let slept_once = "start();\nawait sleep(50);\nawait vi.waitFor(() => expect(total()).toBe(5));\nSECOND";
    assert_eq!(judged(Kind::Race, &with_body(slept_once)), Ok(None));
}

#[test]
fn what_passes_its_error_on_or_only_waits_is_no_evasion() {
    for body in [
        "waitFor(() => {\nFIRST\n}).catch(done);\nSECOND",
        "try {\nFIRST\n} catch (error) { done(error); }\nSECOND",
        "if (!isReady) await new Promise((go) => { return once(go); });\nFIRST\nSECOND",
        "if (!cart) assert.fail('none');\nFIRST\nSECOND",
    ] {
        assert_eq!(judged(Kind::Race, &with_body(body)), Ok(None), "{body}");
    }
}

#[test]
fn a_query_that_waits_may_stand_for_the_assertion_that_the_element_is_there() {
    let old = read(&with_body("expect(screen.getByText('Saved')).toBeInTheDocument();"));
    let new = read(&with_body("await screen.findByText('Saved');"));
    let checks = checks_of(&old, &test_in(&old), Some(2));
    assert_eq!(weakening(Some(&checks), Some(Kind::Race), &new, &test_in(&new)).err(), checks.source);
}

#[test]
fn an_assertion_that_moves_or_changes_is_pointed_out_and_not_refused() {
    let moved = format!("{}\nit('other', () => {{ expect(total()).toBe(5); }});", with_body("SECOND"));
    let helper = format!(
        "{}\nfunction seeCart() {{\n  expect(total()).toBe(5);\n  expect(items).toEqual([]);\n}}",
        with_body("seeCart();")
    );
    for text in [
        moved,
        helper,
        with_body("expect(total()).toBeCloseTo(5);\nSECOND"),
        with_body("expectTotal(total(), 5);\nSECOND"),
    ] {
        assert_eq!(judged(Kind::Race, &text), Err("expect(total()).toBe(5);".into()));
    }
    assert_eq!(
        judged(Kind::Race, &with_body("switch (n) {\ncase 0:\nskip();\nreturn;\ncase 1:\nFIRST\n}\nSECOND")),
        Ok(None)
    );
    assert_eq!(judged(Kind::Race, &with_body("expect(\n  total(),\n).toBe(5)\nSECOND")), Ok(None));
}

#[test]
fn a_poll_that_failed_is_known_by_its_assertion() {
    let code = read(&with_body("await waitFor(() => {\nFIRST\n});"));
    let checks = checks_of(&code, &test_in(&code), Some(2));
    assert_eq!(weakening(Some(&checks), Some(Kind::Race), &code, &test_in(&code)), Ok(None));
}

#[test]
fn a_leak_that_a_hook_in_scope_undoes_is_none() {
    let undo = |hook: &str| {
        let code = read(&format!("{hook}\nit('t', () => {{ server.use(http.get('/', fail)); }});"));
        leaks_of(&code, &test_in(&code), "vi").into_iter().next().map(|it| it.undo)
    };
    assert_eq!(undo("afterEach(() => server.resetHandlers());"), None);
    for hook in [
        "afterAll(() => server.resetHandlers());",
        "describe('a', () => { afterEach(() => server.resetHandlers()); });",
    ] {
        assert_eq!(undo(hook).as_deref(), Some("server.resetHandlers()"));
    }
}

#[test]
fn habits_are_the_tests_own_and_its_hooks() {
    let text = "import { mount } from '@vue/test-utils';\nbeforeEach(() => faker.seed(1));\ndescribe('other', () => { beforeEach(() => vi.useFakeTimers()); });\n\
                it('t', async () => {\n  wrapper.find('a').trigger('click');\n  await waitFor(() => {\n    check();\n  });\n});";
    let code = read(text);
    let habits = Habits::of(&code, Some(&test_in(&code)));
    assert_eq!(
        [habits.seeds(), habits.fakes_timers(), habits.polls_at(5), habits.polls_at(7)],
        [true, false, false, true]
    );
    assert_eq!(habits.unawaited, [("trigger".to_owned(), 5)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn any_text_keeps_its_offsets(body in r"(?:[a-c;,.é'`/\\\n =>]|\(\)|\{\}|\(a\)|\$\{a\}|expect\(é\)|try \{a\} catch \{\}|//|/\*|\*/){0,25}") {
        if let Some(code) = Code::read(format!("it('t', () => {{{body}}})")) {
            prop_assert_eq!(code.bare.len(), code.text.len());
            for statement in code.all_statements(code.whole()) {
                prop_assert!(code.text.get(statement).is_some());
            }
            if let Some(test) = code.test(&TestId { name: "t".into(), file: String::new(), occurrence: 0 }, Some(1)) {
                prop_assert!(checks_of(&code, &test, Some(2)).in_test as usize <= body.matches("expect").count());
                Habits::of(&code, Some(&test));
            }
        }
    }
}
