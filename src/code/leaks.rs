//! What a test changes for the tests after it, and does not undo.

use regex::regex;

use super::outline::{Code, Span, Test};

pub struct Leak {
    /// The call or the assignment.
    pub span: Span,
    /// Such as `an msw handler`.
    pub what: &'static str,
    /// The code that undoes it.
    pub undo: String,
    pub how: Undo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undo {
    /// In an `afterEach`, where it can harm nothing.
    Hook,
    /// By this method of the mock.
    Restore(&'static str),
    /// It may also undo a mock that keeps the tests from the real thing, so only a person can add it.
    ByHand,
}

/// The likeliest first. `mocks` is the runner's object for them, such as `vi`.
pub fn leaks_of(code: &Code, test: &Test, mocks: &str) -> Vec<Leak> {
    let kinds = [
        (
            regex!(r"\b(\w+)\.use\(\s*(?:http|rest|graphql|\.\.\.|\w*[hH]andler)"),
            "an msw handler",
            "$1.resetHandlers()",
            Undo::Hook,
        ),
        (regex!(r"\b(vi|jest)\.(?:useFakeTimers|setSystemTime)\("), "fake timers", "$1.useRealTimers()", Undo::Hook),
        (regex!(r"\b(localStorage|sessionStorage)\.setItem\("), "a stored item", "$1.clear()", Undo::Hook),
        (regex!(r"\b(vi|jest)\.spyOn\("), "a spy", "$1.restoreAllMocks()", Undo::Restore("mockRestore")),
        (
            regex!(r"\b(sinon|sandbox)\.(?:stub|spy|useFakeTimers)\("),
            "a stub",
            "$1.restore()",
            Undo::Restore("restore"),
        ),
        (regex!(r"\bnock\("), "a nock interceptor", "nock.cleanAll()", Undo::ByHand),
        (regex!(r"\bvi\.stubEnv\("), "a stubbed variable", "vi.unstubAllEnvs()", Undo::ByHand),
        (regex!(r"\bvi\.stubGlobal\("), "a stubbed global", "vi.unstubAllGlobals()", Undo::ByHand),
        (
            regex!(r"\.mock(?:Return|Resolved|Rejected|Implementation)\w*\("),
            "a mock's behaviour",
            "MOCKS.resetAllMocks()",
            Undo::ByHand,
        ),
        (regex!(r"\bprocess\.env\.(\w+)\s*=[^=]"), "an environment variable", "delete process.env.$1", Undo::ByHand),
        (regex!(r"\battachTo\s*:"), "a component in the document", "wrapper.unmount()", Undo::ByHand),
        (
            regex!(r"\b(\w*[cC]lient)\.(?:query|mutate|writeQuery)\(\s*\{\s*(?:query|mutation)\b"),
            "data in Apollo's cache",
            "await $1.clearStore()",
            Undo::ByHand,
        ),
    ];
    let hooks = code.declarations(regex!(r"^(?:\w+\.)?(?:after|before)Each$"));
    let in_scope = hooks.iter().filter(|hook| code.block_around(hook.span.start).contains(&test.span.start));
    let cleaning = Vec::from_iter(in_scope.chain([test]).map(|it| &code.bare[it.body.clone()]));
    let found = kinds.into_iter().filter_map(|(pattern, what, template, how)| {
        let parts = pattern.captures(&code.bare[test.body.clone()])?;
        let (mut undo, whole) = (String::new(), parts.get_match());
        parts.expand(&template.replace("MOCKS", mocks), &mut undo);
        let is_undone = cleaning.iter().any(|text| {
            text.contains(undo.trim_end_matches(')'))
                || matches!(how, Undo::Restore(method) if text.contains(&format!(".{method}(")))
        });
        (!is_undone).then(|| Leak {
            span: test.body.start + whole.start()..test.body.start + whole.end(),
            what,
            undo,
            how,
        })
    });
    found.collect()
}
