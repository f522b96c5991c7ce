//! What a test already does, so that no advice tells it to.

use std::ops::RangeInclusive;

use regex::{Regex, regex};

use super::outline::{Code, Span, Test};

#[derive(Clone, Debug, Default)]
pub struct Habits {
    /// The packages that its file imports.
    imports: Vec<String>,
    /// Its file without the comments, the strings and the other tests and suites.
    own: String,
    /// The lines of its file that poll.
    polls: Vec<RangeInclusive<u32>>,
    /// Its calls whose promise is dropped, each with its line.
    pub unawaited: Vec<(String, u32)>,
}

pub fn is_poll(callee: &str) -> bool {
    regex!(r"(?:^|\.)(?:waitFor\w*|waitUntil|poll\w*|eventually|retry\w*|find(?:All)?By\w+)$").is_match(callee)
}

/// The name of the call that a statement drops, if that is known to give a promise.
pub fn needs_await<'a>(code: &'a Code, statement: &Span) -> Option<&'a str> {
    let text = &code.bare[statement.clone()];
    let has = |pattern: &Regex| pattern.is_match(&code.text);
    let calls = [
        (regex!(r"^((?:vi\.)?waitFor\w*|\w+\.find(?:All)?By\w+|flushPromises|(?:[\w.]+\.\$)?nextTick)\("), true),
        (regex!(r"^((?:vi|jest)\.\w+Async)\("), true),
        (regex!(r"(?s)^(expect)\(.*\)\s*\.(?:resolves|rejects)\b"), true),
        // Before version 14, which brought `setup`, its calls were synchronous.
        (regex!(r"^(user(?:Event)?\.\w+)\("), has(regex!(r"userEvent\.setup\(|await userEvent\."))),
        (regex!(r"(?s)^\w.*\.(trigger|setValue|setProps|setData)\("), has(regex!("@vue/test-utils"))),
        (regex!(r"^(request|supertest)\("), has(regex!("supertest")) && !regex!(r"\bdone\b").is_match(text)),
    ];
    let is_dropped = !regex!(r"^(?:await|return|const|let|var|void|if|for)\b|\.then\(|\.setup\(").is_match(text);
    let known = calls.into_iter().filter(|(_, applies)| is_dropped && *applies);
    known.into_iter().find_map(|(pattern, _)| Some(pattern.captures(text)?.get(1)?.as_str()))
}

impl Habits {
    pub fn of(code: &Code, test: Option<&Test>) -> Self {
        let import = regex!(r#"(?:from|import|require\()\s*['"]([@\w][^'"\n]*)['"]"#);
        let mut own = code.bare.clone();
        for other in
            code.declarations(regex!(r"^(?:it|test|specify|describe|context|suite)(?:\.(?:only|skip|concurrent))*$"))
        {
            if test.is_some_and(|test| !other.span.contains(&test.span.start) && !test.span.contains(&other.span.start))
            {
                own.replace_range(other.span.clone(), &" ".repeat(other.span.len()));
            }
        }
        let polls = code.calls().filter(|it| is_poll(code.callee(it)));
        let polls = polls.map(|it| code.line_of(it.start)..=code.line_of(it.end));
        let statements = test.into_iter().flat_map(|test| code.all_statements(test.body.clone()));
        let unawaited = statements.filter_map(|it| Some((needs_await(code, &it)?.to_owned(), code.line_of(it.start))));
        Self {
            imports: import.captures_iter(&code.text).map(|it| it[1].to_owned()).collect(),
            own,
            polls: polls.collect(),
            unawaited: unawaited.collect(),
        }
    }

    pub fn imports(&self, package: &str) -> bool {
        self.imports.iter().any(|name| name.starts_with(package))
    }

    pub fn has(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.own)
    }

    pub fn polls_at(&self, line: u32) -> bool {
        self.polls.iter().any(|lines| lines.contains(&line))
    }

    pub fn fakes_timers(&self) -> bool {
        self.has(regex!(
            r"useFakeTimers\(|mock\.timers\.enable\(|\.clock\(\)\s*\.install\(|page\.clock\.|FakeTimers\.install\("
        ))
    }

    pub fn pins_the_clock(&self) -> bool {
        self.has(regex!(
            r"setSystemTime\(|setFixedTime\(|mockDate\(|MockDate\.set\(|(?:useFakeTimers|enable|install)\((?:[^)]*\b(?:now|time)\b|\s*(?:\d|new Date))"
        ))
    }

    pub fn mocks_random(&self) -> bool {
        self.has(regex!(r"(?:spyOn|stub|method)\(\s*(?:global\.)?Math\s*,|Math\.random\s*=[^=]"))
    }

    pub fn seeds(&self) -> bool {
        self.has(regex!(r"\.seed\(|\bseed\s*:"))
    }
}
