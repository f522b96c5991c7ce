//! The advice fits what the test already does.

use std::time::Duration;

use super::model::{Model, fails_at, fails_if};
use crate::code::{Code, Habits};
use crate::diagnose::Status;
use crate::model::{Source, Verdict};

fn advice(mut model: Model, source: &str) -> String {
    let code = Code::read(source.to_owned()).unwrap();
    model.subject.habits = Habits::of(&code, code.test(&model.subject.test.id, None).as_ref());
    model.source = source.to_owned();
    model.diagnose().remediation
}

/// For a test that fails on its third line when a read is late.
fn for_a_race(imports: &str, second: &str, third: &str) -> String {
    let model = Model::new(1, |run| if run.is_late("fetch.1") { fails_at(3) } else { Status::Passed });
    let model = model.touching(Source::Operation, &["fetch"]);
    advice(model, &format!("{imports}; it('t', async () => {{\n{second};\n{third};\n}});"))
}

#[test]
fn a_test_that_polls_is_not_told_to() {
    let library = "import { screen } from '@testing-library/react'";
    assert!(for_a_race(library, "load()", "expect(a).toBe(1)").contains("await waitFor("));
    for polling in
        ["await waitFor(() => expect(a).toBe(1))", "await screen.findByText('a')", "await expect.poll(a).toBe(1)"]
    {
        let advice = for_a_race(library, "load()", polling);
        assert!(advice.contains("does wait") && !advice.contains("poll") && !advice.contains("findBy"), "{advice}");
    }
}

#[test]
fn it_knows_the_libraries_that_a_test_uses() {
    let cases = [
        ("const user = userEvent.setup()", "user.click(a)", "Await user.click() on line 2"),
        ("import { mount } from '@vue/test-utils'", "wrapper.trigger('click')", "Vue updates the DOM"),
        ("import { mount } from '@vue/test-utils'", "await flushPromises()", "wait for no timer"),
        ("import request from 'supertest'", "request(app).get('/')", "A supertest request"),
        ("import request from 'supertest'", "await request(app).get('/')", "after sending it"),
        ("import { http } from 'msw'", "load()", "msw answers"),
    ];
    for (imports, line, words) in cases {
        assert!(for_a_race(imports, line, "expect(a).toBe(1)").contains(words), "{words}");
    }
}

#[test]
fn a_leaked_handler_is_undone_by_its_own_library() {
    let for_a_culprit = |body: &str| {
        advice(Model::new(1, |run| fails_if(run.follows("a"))).in_file("a t"), &format!("it('a', () => {{ {body} }});"))
    };
    let handler = for_a_culprit("server.use(http.get('/', vi.fn().mockReturnValue(1)));");
    assert!(handler.contains("server.resetHandlers()") && !handler.contains("Mocks"), "{handler}");
    assert!(for_a_culprit("items.push(1);").starts_with("Look for what the two share"));
}

#[test]
fn a_test_that_mocks_its_draws_is_not_told_to() {
    let for_a_draw = |source| {
        advice(
            Model::new(1, |run| fails_if(run.draw("Math.random") < 0.4)).touching(Source::Random, &["Math.random"]),
            source,
        )
    };
    assert!(for_a_draw("it('t', () => {})").contains("mock it"));
    assert!(for_a_draw("it('t', () => { vi.spyOn(Math, 'random'); })").contains("gets past the test's mock"));
}

#[test]
fn when_the_time_runs_out_it_keeps_the_given_failure_and_has_a_lead() {
    let mut model = Model::new(1, |_| Status::Passed).touching_everything().reported();
    model.time_left = Duration::from_millis(450);
    let diagnosis = model.diagnose();
    assert_eq!((diagnosis.verdict, diagnosis.failure.map(|it| it.count)), (Verdict::Inconclusive, Some(0)));
    assert_eq!(diagnosis.hints[0], "It waits a fixed 10 ms, in sleep() at a.js:12.");
    assert!(diagnosis.remediation.starts_with("If that is a sleep"));
}

#[test]
fn hints_leave_out_what_is_new_in_each_run() {
    let mut model = Model::new(1, |run| fails_if(run.outside < 0.5));
    model.trace.writes = vec![String::new(), ".cache".into()];
    model.trace.connections = vec!["127.0.0.1:41873".into(), "localhost:5432".into()];
    assert_eq!(model.diagnose().hints, ["It wrote .cache.", "It connected to localhost:5432."]);
}
