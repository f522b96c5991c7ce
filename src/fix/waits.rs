//! Makes a test wait for its work: a missing `await`, a query that waits, or a poll around the assertion that failed.

use regex::regex;

use super::edit::{Change, Edit, Source, insert};
use super::imports;
use crate::code::{Span, is_assertion, needs_await};

/// A poll gives up after a second, so it cannot stand in for a longer sleep.
const LONGEST_DROPPED_SLEEP_MS: u32 = 250;
const MOST_AWAITS: usize = 2;

/// The calls that are known to give a promise, all at once. Then each that leads to the blamed line, the nearest first.
pub fn awaits(source: &Source) -> Vec<Change> {
    let end =
        source.failing_line().filter(|_| source.diagnosis.culprits.is_empty()).and_then(|it| source.code.line(it));
    let mut statements = source.code.all_statements(source.test.body.clone());
    statements.retain(|it| source.is_direct(it.start) && end.as_ref().is_none_or(|line| it.start < line.end));
    let (known, others): (Vec<_>, Vec<_>) =
        statements.into_iter().partition(|it| needs_await(&source.code, it).is_some());
    let blamed = Vec::from_iter(
        source.diagnosis.sites.iter().filter(|it| it.file != source.file).filter_map(|it| (source.read)(&it.file)),
    );
    let may_give_a_promise = |statement: &Span| {
        let call = regex!(r"^(?:[\w$]+\.)*([\w$]+)\(").captures(source.bare(statement));
        let is_plain =
            regex!(r"^(?:expect|assert|if|for|while|switch|console|vi|jest|t|set(?:Timeout|Interval|Immediate))\b");
        let Some(name) = call.filter(|_| !is_plain.is_match(source.bare(statement))) else { return false };
        // A test that makes a call twice may be about the two overlapping.
        if source.bare(&source.test.body).matches(&name[0]).count() > 1
            || source.code.is_in_a_loop(statement.start, &source.test)
        {
            return false;
        }
        let lines = source.code.line_of(statement.start)..=source.code.line_of(statement.end);
        let is_declared_in =
            |text: &str| text.contains(&format!("{}(", &name[1])) || text.contains(&format!("{} =", &name[1]));
        source.own_sites().any(|site| lines.contains(&site.line)) || blamed.iter().any(|it| is_declared_in(&it.bare))
    };
    let likely = others.into_iter().rev().filter(may_give_a_promise).take(MOST_AWAITS).map(|it| vec![it]);
    let awaited = |all: Vec<Span>| {
        source.changed(all.iter().map(|it| insert(it.start, "await ")).chain(source.making_it_async()))
    };
    Some(known).filter(|it| !it.is_empty()).into_iter().chain(likely).map(awaited).collect()
}

/// With the sleep before the failing line gone, where that is safe, and then with it kept.
pub fn polls(source: &Source) -> Vec<Change> {
    let failing = source.failing_line().and_then(|line| source.code.statement_at(line));
    let Some(failing) = failing.filter(|it| source.is_direct(it.start)) else { return Vec::new() };
    let block = source.code.statements(source.code.block_around(failing.start));
    let previous = block.iter().rfind(|it| it.end <= failing.start);
    let sleep = previous.filter(|it| is_only_for(source, it, &failing)).map(|it| source.without(it));
    let ways = [waiting_query(source, &failing), polled(source, &failing, previous)].into_iter().flatten();
    let changed = |edits: Vec<Edit>| source.changed(edits.into_iter().chain(source.making_it_async()));
    let sleepless = |edits: &[Edit]| {
        let must_fail = Some(source.changed([sleep.clone()?]).after);
        Some(Change { must_fail, ..changed([edits, sleep.as_slice()].concat()) })
    };
    ways.flat_map(|edits| [sleepless(&edits), Some(changed(edits))]).flatten().collect()
}

/// Whether it is a sleep that only gives the work time. One before a count or a "not" also shows that no more comes.
fn is_only_for(source: &Source, statement: &Span, failing: &Span) -> bool {
    let sleep = regex!(
        r"(?x)^await\s(?: (?:sleep|delay|wait|pause|setTimeout)\((\d+)\)
            | new\sPromise(?:<void>)?\(\s*\(?\w+\)?\s*=>\s*setTimeout\(\w+,\s*(\d+)\),?\s*\) );?$"
    );
    let ms =
        sleep.captures(source.bare(statement)).and_then(|it| it.get(1).or(it.get(2))?.as_str().parse::<u32>().ok());
    let absence = regex!(
        r"(?i)not|null|undefined|false|falsy|times|once|count|calls|length|size|query|empty|\d|\[|\{\s*\}|\x22\x22"
    );
    let is_last = source.code.bare[failing.end..source.test.body.end].trim().is_empty();
    ms.is_some_and(|ms| ms <= LONGEST_DROPPED_SLEEP_MS) && is_last && !absence.is_match(source.bare(failing))
}

/// `getBy` becomes `findBy`.
fn waiting_query(source: &Source, failing: &Span) -> Option<Vec<Edit>> {
    source.diagnosis.failure.as_ref().filter(|it| it.message.starts_with("Unable to find"))?;
    let line = source.code.line(source.failing_line()?)?;
    let query = regex!(r"\.get(?:All)?By\w+\(")
        .find_iter(&source.code.bare[..failing.end])
        .filter(|it| it.start() >= line.start.max(failing.start));
    let query = query.into_iter().next().filter(|it| source.is_direct(it.start()))?;
    let (start, end) = (source.code.start_of_chain(query.start() + 1), source.code.close_of(query.end() - 1)? + 1);
    if source.code.bare[failing.start..start].contains("=>") {
        return None;
    }
    let (open, close) =
        if source.code.bare[end..].trim_start().starts_with(['.', '[']) { ("(await ", ")") } else { ("await ", "") };
    Some(vec![insert(start, open), (query.start() + 1..query.start() + 4, "find".to_owned()), insert(end, close)])
}

/// The assertion goes into the poll before it, or gets one of its own.
fn polled(source: &Source, failing: &Span, previous: Option<&Span>) -> Option<Vec<Edit>> {
    // Repeating it would repeat an action, or wait until enough time has passed.
    let has_effects = regex!(
        r"await|\+\+|--|\.(?:shift|pop|splice|next|now|read)\(|hrtime|new Date\(\)|[sS]napshot|resolves|rejects"
    );
    if !is_assertion(source.bare(failing)) || has_effects.is_match(source.bare(failing)) {
        return None;
    }
    let (indent, step, end) = (source.indent_at(failing.start), source.step(), source.semicolon());
    let text = source.text(&source.with_its_comment(failing));
    // A template's lines are part of its value.
    let nested = if text.contains('`') { text.to_owned() } else { text.replace('\n', &format!("\n{step}")) };
    let poll_before = previous.and_then(|it| {
        let start = regex!(r"^await (?:vi\.)?waitFor\(\s*\(\)\s*=>\s*\{").find(source.bare(it))?.end() + it.start;
        let last = source.code.statements(start..source.code.close_of(start - 1)?).pop()?;
        Some(insert(source.end_of(&last), format!("\n{}{nested}", source.indent_at(last.start))))
    });
    if let Some(edit) = poll_before {
        return Some(vec![edit, source.without(failing)]);
    }
    let (poll, needed) = poll_for(source)?;
    let wrapped = format!("await {poll}(() => {{\n{indent}{step}{nested}\n{indent}}}){end}");
    Some(needed.into_iter().chain([(source.with_its_comment(failing), wrapped)]).collect())
}

/// Testing Library's, the runner's, or else one that is added to the file.
fn poll_for(source: &Source) -> Option<(&'static str, Option<Edit>)> {
    let is_library = |it: &imports::Import| {
        regex!(r"^@testing-library/(?:dom|react|preact|vue|svelte|angular)").is_match(&it.package)
            || it.binds(&source.code, "screen")
    };
    let all = imports::all(&source.code);
    if all.iter().any(|it| is_library(it) && it.binds(&source.code, "waitFor")) {
        return Some(("waitFor", None));
    }
    let is_taken = |name: &str| source.code.bare.contains(name);
    let added =
        all.iter().filter(|it| is_library(it) && !is_taken("waitFor")).find_map(|it| it.adding(source, "waitFor"));
    if added.is_some() {
        return Some(("waitFor", added));
    }
    if let Some(poll) = source.diagnosis.runner.profile().idioms.wait_for {
        return Some((poll, imports::of_runner(source, poll.split('.').next()?)));
    }
    (!is_taken("eventually")).then(|| ("eventually", Some(insert(source.code.text.trim_end().len(), helper(source)))))
}

fn helper(source: &Source) -> String {
    let check = if regex!(r"\.[cm]?tsx?$").is_match(source.file) { "check: () => void" } else { "check" };
    let text = format!(
        "\n\n/** Repeats a check until it passes, for about a second. */\nasync function eventually({check}) {{\n\
         \tfor (let tries = 0; tries < 100; tries++) {{\n\t\ttry {{\n\t\t\treturn check()$\n\t\t}} catch {{\n\
         \t\t\tawait new Promise((resolve) => setTimeout(resolve, 10))$\n\t\t}}\n\t}}\n\treturn check()$\n}}"
    );
    text.replace('\t', source.step()).replace('$', source.semicolon())
}
