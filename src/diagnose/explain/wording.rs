//! The parts of the advice that depend on what the test already does, and on the libraries that it uses.

use regex::regex;

use crate::diagnose::evidence::Evidence;
use crate::model::{CallSite, Source};

/// Whether the line that failed is in a poll.
pub fn already_polls(it: &Evidence) -> bool {
    let (subject, failure) = (it.subject, it.last_failure().or(it.sought().map(|it| &it.error)));
    let at = failure.and_then(|it| it.position.as_ref()).filter(|at| at.file == subject.test.id.file);
    // In a helper of another file, only the failure's words can tell.
    at.map_or_else(
        || failure.is_some_and(|it| it.mentions_timeout() || it.tells_of_a_wait()),
        |at| subject.habits.polls_at(at.line),
    )
}

/// Follows "poll with".
pub fn poll(it: &Evidence) -> &'static str {
    match &it.subject.habits {
        habits if habits.imports("@testing-library/") || habits.has(regex!(r"\bscreen\.")) => "await waitFor(() => …)",
        _ => it.idioms().poll,
    }
}

/// A sentence with a space in front, or nothing if the test polls already.
pub fn to_poll(it: &Evidence) -> String {
    match it.facts().timers().sleeps_ms[..] {
        _ if already_polls(it) => String::new(),
        [] => format!(" Or poll for the result with {}.", poll(it)),
        _ => format!(" In place of a sleep, poll with {}.", poll(it)),
    }
}

/// A whole sentence.
pub fn to_fake_timers(it: &Evidence) -> String {
    let (habits, fake_timers) = (&it.subject.habits, it.idioms().fake_timers);
    if habits.fakes_timers() {
        return "That timer is a real one, though the test fakes others: fake them before the code that sets it runs."
            .into();
    }
    // Its own pauses would never end.
    let user_event = if habits.imports("@testing-library/user-event") && !habits.has(regex!(r"advanceTimers\s*:")) {
        ", and give userEvent.setup the advanceTimers option"
    } else {
        ""
    };
    format!("Drive the timers from the test with {fake_timers}{user_event}.")
}

/// A whole sentence.
pub fn to_pin_the_clock(it: &Evidence) -> String {
    match &it.subject.habits {
        habits if habits.pins_the_clock() => {
            "That read gets past the test's fake clock: it may come as the module loads, or in another process. Pass the time in.".into()
        }
        habits if habits.fakes_timers() => "Its fake timers start at the real time: give them a fixed date to start at.".into(),
        _ => format!("Pin the clock with {}, or pass the time in.", it.idioms().fake_clock),
    }
}

/// For a promise that the test drops before the line that fails.
pub fn to_await(it: &Evidence) -> Option<String> {
    let failed_at = it.last_failure()?.position.as_ref().filter(|at| at.file == it.subject.test.id.file);
    let (call, line) =
        it.subject.habits.unawaited.iter().rfind(|(_, line)| failed_at.is_none_or(|at| *line <= at.line))?;
    let what = match &call[..] {
        "request" | "supertest" => "A supertest request is over only once it has been awaited",
        "trigger" | "setValue" | "setProps" | "setData" => "Vue updates the DOM only after that call has returned",
        _ => "It gives a promise, and the test goes on without it",
    };
    Some(format!("Await {call}() on line {line}. {what}."))
}

/// Why a library's answer comes later than its users expect. A sentence with a space after it, or nothing.
pub fn about_its_library(it: &Evidence, late: Option<&CallSite>) -> &'static str {
    let (habits, library) = (&it.subject.habits, late.and_then(|site| site.library.as_deref()).unwrap_or_default());
    let is_a_request = late.is_some_and(|site| site.what == "fetch" || site.what.starts_with("socket."));
    let is_on_a_timer = late.is_none_or(|site| matches!(site.source, Source::Timer | Source::Frame));
    if library.starts_with("@apollo/") || habits.imports("@apollo/client/testing") && is_on_a_timer {
        "Apollo's mocks answer on a timer, which act() does not wait for. "
    } else if library.contains("msw") || habits.imports("msw") && is_a_request {
        "msw answers no sooner than a real server would. "
    } else if library.starts_with("super")
        || habits.imports("supertest") && late.is_some_and(|it| it.source == Source::Operation)
    {
        "supertest waits for the response, but not for what the handler does after sending it. "
    } else if habits.has(regex!(r"\b(?:flushPromises|nextTick)\("))
        && (habits.imports("vue") || habits.imports("@vue/"))
    {
        "nextTick and flushPromises wait for no timer, transition or I/O. "
    } else {
        ""
    }
}
