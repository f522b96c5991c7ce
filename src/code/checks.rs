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
        retried: own.iter().filter(|&&at| is_retried(code, test, at)).count() as u32,
        source: failing.map(|it| shorten(&Vec::from_iter(code.text[it].split_whitespace()).join(" "), MOST_CHARACTERS)),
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
        _ if now.retried > before.retried && !may_wait => FixKind::Retried,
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

/// Where each begins that can fail the test.
fn assertions(code: &Code, span: Span) -> Vec<usize> {
    let is_constant = regex!(r"^\s*(?:true|false|null|\d+)\s*(?:\)|,\s*(?:true|false|null|\d+)\s*\))");
    let found =
        assertion().find_iter(&code.bare[span.clone()]).map(|it| (span.start + it.start(), span.start + it.end()));
    let real = found.filter(|&(start, end)| !is_constant.is_match(&code.bare[end..]) && !is_dead(code, start));
    real.map(|(start, _)| start).collect()
}

/// It is never reached, or its error is caught and dropped.
fn is_dead(code: &Code, at: usize) -> bool {
    let block = code.block_around(at);
    let is_a_switch = regex!(r"\bswitch\s*\(").is_match(line_up_to(code, block.start));
    let is_return = |it: &Span| it.end <= at && regex!(r"^return\b").is_match(&code.bare[it.clone()]);
    let has_returned = !is_a_switch && code.statements(block).iter().any(is_return);
    let is_swallowed = |inside: Span| {
        let handler = regex!(r"^\}\s*catch\s*(?:\([^()]*\))?\s*\{").find(&code.bare[inside.end..]);
        let handler = handler.and_then(|it| Some(inside.end..code.close_of(inside.end + it.end() - 1)?));
        handler.is_some_and(|it| {
            !regex!(r"\b(?:throw|expect|assert|done|reject|fail)\b|\w\s*=[^=>]").is_match(&code.bare[it])
        })
    };
    let is_switched_off = |inside: Span| regex!(r"if\s*\((?:false|0)\)\s*\{$").is_match(line_up_to(code, inside.start));
    has_returned || code.around(at).any(|it| is_swallowed(it.clone()) || is_switched_off(it))
}

fn line_up_to(code: &Code, at: usize) -> &str {
    &code.bare[code.line(code.line_of(at)).map_or(at, |line| line.start)..at]
}

/// The marks on it and on its suites, and the statements that end it early.
fn skips(code: &Code, test: &Test) -> u32 {
    let mark = regex!(
        r"\.(?:skip|skipIf|runIf|todo|fixme|failing|fails|fail)\b|\b(?:skip|todo|fails)\s*:|\bx(?:it|describe|test)\b"
    );
    let suites = code.around(test.span.start).filter_map(|it| code.declared_by(it));
    let marks = suites.chain([test.clone()]).filter(|it| mark.is_match(&code.bare[it.span.start..it.function])).count();
    let leaves = regex!(
        r"^(?:if\s*\([^;]*\)\s*\{?\s*)?(?:return\s*(?:;|\}|$)|(?:return )?(?:\w+\.)?(?:skip|todo|fixme|pending)\()"
    );
    (marks
        + code.statements(test.body.clone()).into_iter().filter(|it| leaves.is_match(&code.bare[it.clone()])).count())
        as u32
}

/// It is in a poll, or in a `try` in a loop.
fn is_retried(code: &Code, test: &Test, at: usize) -> bool {
    let blocks = Vec::from_iter(code.around(at).take_while(|it| it.start > test.body.start));
    let is_in = |header: &Regex| blocks.iter().any(|it| header.is_match(line_up_to(code, it.start)));
    blocks.iter().any(|it| is_poll(code.callee(it)))
        || is_in(regex!(r"\btry\s*\{$")) && is_in(regex!(r"\b(?:for|while|do)\b.*\{$"))
}
