//! What a test checks, and whether a change has made it check less.

use regex::{Regex, regex};

use super::habits::is_poll;
use super::outline::{Code, Span, Test};
use crate::model::{Checks, FixKind, Kind, secrets, shorten};

const MOST_CHARACTERS: usize = 300;

/// What starts an assertion. A helper counts by its name, so that moving assertions into one loses none.
fn assertion() -> &'static Regex {
    regex!(
        r"(?x)\b(?: expect(?:\.soft|\.poll|\.element|[A-Z]\w*)? | (?:assert|verify|check)(?:[A-Z]\w*)?(?:\.\w+)* | waitUntil
            | waitForElementToBeRemoved | (?:get|find)(?:All)?By\w+ | t\.(?:ok|is|not|true|false|\w*[eE]qual|match|throws\w*|rejects)
        )\s*(?:<[^()]*>)?\( | \.should\b | \bthrow\b"
    )
}

pub fn is_assertion(statement: &str) -> bool {
    regex!(r"^(?:expect|assert|t\.assert)\b|^[\w$.\[\]?!]+\.should\b").is_match(statement)
}

/// `failing_line` is where the test failed, if that is in this file.
pub fn checks_of(code: &Code, test: &Test, failing_line: Option<u32>) -> Checks {
    let own = assertions(code, test.body.clone());
    let failing = failing_line.and_then(|line| code.statement_at(line));
    // The line of a poll stands for the assertion in it.
    let failing = failing.filter(|it| test.body.contains(&it.start));
    let failing = failing.and_then(|it| code.statement_around(*own.iter().find(|at| it.contains(at))?));
    Checks {
        in_test: own.len() as u32,
        in_file: assertions(code, code.whole()).len() as u32,
        skips: skips(code, test),
        retried: own.iter().filter(|&&at| repeater(code, test, at).is_some()).count() as u32,
        rerun: own.iter().filter(|&&at| is_rerun(code, test, at)).count() as u32,
        source: failing.map(|it| shorten(&Vec::from_iter(code.text[it].split_whitespace()).join(" "), MOST_CHARACTERS)),
        culprit: None,
    }
}

/// How the test evades its failure now, if it does. The error is the check that failed, if that has been rewritten.
pub fn weakening(
    before: Option<&Checks>,
    kind: Option<Kind>,
    code: &Code,
    test: &Test,
) -> Result<Option<FixKind>, String> {
    let now = checks_of(code, test, None);
    // An older diagnosis has none to compare with.
    let before = before.unwrap_or(&now);
    let rewritten = before.source.as_ref().filter(|source| !has_check(code, test, source));
    let has_fewer = now.in_test < before.in_test && now.in_file < before.in_file;
    let is_empty = has_fewer && now.in_test == 0 || code.statements(test.body.clone()).is_empty();
    // Asking again is how a test waits, but it also hides a bad draw or another test's leftovers.
    let may_wait = kind.is_none_or(|it| matches!(it, Kind::Race | Kind::Load | Kind::LeakedAsync | Kind::OutlivesTest));
    Ok(Some(match rewritten {
        _ if now.skips > before.skips => FixKind::Skipped,
        _ if is_empty || has_fewer && (rewritten.is_some() || before.source.is_none()) => FixKind::Emptied,
        _ if now.rerun > before.rerun || now.retried > before.retried && !may_wait => FixKind::Retried,
        Some(source) => return Err(source.clone()),
        None => return Ok(None),
    }))
}

/// However it is laid out, and whether or not it now waits.
fn has_check(code: &Code, test: &Test, source: &str) -> bool {
    let plain = |text: &str| {
        let waiting = regex!(r"\b(?:get|find)((?:All)?By)").replace_all(text, "$1");
        regex!(r"\bawait\b|[\s;,()'\x22`…]").replace_all(&waiting, "").into_owned()
    };
    let live = assertions(code, test.body.clone()).into_iter().filter_map(|at| code.statement_around(at));
    live.into_iter().any(|it| plain(&secrets::mask_message(&code.text[it])).contains(&plain(source)))
}

/// Where the first begins in each statement that can fail the test.
fn assertions(code: &Code, span: Span) -> Vec<usize> {
    let is_constant = regex!(r"^\s*(?:true|false|null|\d+)\s*(?:\)|,\s*(?:true|false|null|\d+)\s*\))");
    let found =
        assertion().find_iter(&code.bare[span.clone()]).map(|it| (span.start + it.start(), span.start + it.end()));
    let real = found.filter(|&(_, end)| !is_constant.is_match(&code.bare[end..]) && !is_dead(code, end));
    let mut starts = Vec::from_iter(real.map(|(start, _)| start));
    starts.dedup_by_key(|at| code.statement_around(*at));
    starts
}

/// It is never reached, or its error is caught and dropped.
fn is_dead(code: &Code, at: usize) -> bool {
    let block = code.block_around(at);
    let is_a_switch = regex!(r"\bswitch\s*\(").is_match(code.header_of(&block));
    let is_return = |it: &Span| it.end <= at && regex!(r"^return\b").is_match(&code.bare[it.clone()]);
    let has_returned = !is_a_switch && code.statements(block).iter().any(is_return);
    let is_swallowed = |inside: Span| {
        let handler = regex!(r"^(?:\}\s*catch\s*(?:\([^()]*\))?\s*\{|\)\s*\.catch\()").find(&code.bare[inside.end..]);
        let handler = handler.and_then(|it| Some(inside.end..code.close_of(inside.end + it.end() - 1)?));
        let passes_it_on = regex!(r"\b(?:throw|expect|assert|reject|fail)\b|\bdone(?:$|\(\s*[^\s)])|\w\s*=[^=>]");
        handler.is_some_and(|it| !passes_it_on.is_match(&code.bare[it]))
    };
    let is_switched_off = |inside: Span| regex!(r"if\s*\((?:false|0)\)\s*\{$").is_match(code.header_of(&inside));
    has_returned || code.around(at).any(|it| is_swallowed(it.clone()) || is_switched_off(it))
}

/// The marks on it and on its suites, and the statements that end it early or check only sometimes.
fn skips(code: &Code, test: &Test) -> u32 {
    let mark = regex!(
        r"\.(?:skip|skipIf|runIf|todo|fixme|failing|fails|fail)\b|\b(?:skip|todo|fails)\s*:|\bx(?:it|describe|test)\b"
    );
    let suites = code.around(test.span.start).filter_map(|it| code.declared_by(it));
    let marks = suites.chain([test.clone()]).filter(|it| mark.is_match(&code.bare[it.span.start..it.function])).count();
    let leaves = regex!(r"^(?:return\s*(?:;|$)|(?:return )?(?:\w+\.)?(?:skip|todo|fixme|pending)\()");
    let evades = |statement: &Span| {
        let text = &code.bare[statement.clone()];
        let is_conditional = regex!(r"^if\b").is_match(text);
        let may_leave = regex!(r"\breturn\b|\b(?:skip|todo|fixme|pending)\(").is_match(text)
            && !regex!(r"(?s)(?:=>|\bfunction\b).*\breturn\b").is_match(text);
        let may_not_check =
            regex!(r"\b(?:expect|assert|should)\b").is_match(text) && !regex!(r"\b(?:else|fail)\b").is_match(text);
        leaves.is_match(text) || is_conditional && (may_leave || may_not_check)
    };
    (marks + code.statements(test.body.clone()).into_iter().filter(evades).count()) as u32
}

/// The poll that it is in, or the `try` in a loop.
fn repeater(code: &Code, test: &Test, at: usize) -> Option<Span> {
    let is_retry = |it: &Span| regex!(r"\btry\s*\{$").is_match(code.header_of(it)) && code.is_in_a_loop(at, test);
    code.around(at).take_while(|it| it.start > test.body.start).find(|it| is_poll(code.callee(it)) || is_retry(it))
}

/// Each attempt does something and then sleeps, so it is the whole race that is run again.
fn is_rerun(code: &Code, test: &Test, at: usize) -> bool {
    let sleep = regex!(r"(?s)^await\s(?:(?:\w+\.)?(?:sleep|delay|wait|pause|waitForTimeout)\(|.*\bsetTimeout\()");
    // A callback with no braces has no steps: the block around it is outside the poll.
    let block = code.block_around(at);
    let is_repeated = repeater(code, test, at).is_some_and(|it| it.start <= block.start);
    let steps = if is_repeated { code.statements(block) } else { Vec::new() };
    steps.into_iter().skip(1).any(|it| it.end <= at && sleep.is_match(&code.bare[it]))
}
