//! Which line of a race to change, and how.

use std::time::Duration;

use super::timeline::{Swap, delays, is_own_timer, moments, swap};
use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::explain::wording;
use crate::diagnose::finding::Pair;
use crate::model::{CallSite, DelayKind, Moment, Pace, Source, Thrown, is_listed};

/// Half of what Testing Library and Vitest poll for.
pub const LONG_POLL: Duration = Duration::from_millis(500);

fn is_missing_element(failure: &Thrown) -> bool {
    failure.name == "TestingLibraryElementError" && failure.message.starts_with("Unable to find")
}

/// What is done before a lazy handler has loaded is lost, so waiting at the check would not help.
fn is_import(site: &CallSite) -> bool {
    site.what == "import"
}

/// It polled for long after the delays were over, so what it waited for had come and gone.
fn has_missed_a_state(pair: &Pair, evidence: &Evidence) -> bool {
    let delayed = Duration::from_millis(pair.failing.delayed_ms().into());
    let shortest =
        evidence.runs_of(&pair.failing).filter(|it| it.seen == Seen::Failed).map(|it| it.outcome.duration).min();
    !evidence.seeks_a_timeout()
        && shortest.is_some_and(|took| took > evidence.facts().passing_duration + delayed + LONG_POLL)
}

/// The same on a slower machine: it polled for long after the last of the work had ended.
pub fn has_waited_idle(pair: &Pair, evidence: &Evidence) -> bool {
    let all = moments(&pair.failing, Seen::Failed, evidence);
    let source_of = |it: &Moment| {
        let site = evidence.facts().site_making(&it.call)?;
        Some(site.source).filter(|&source| !site.reads_time() && (source != Source::Timer || !site.is_of_ui_library()))
    };
    let is_pending = |it: &Moment| {
        source_of(it) == Some(Source::Operation) && all.iter().all(|other| other.call != it.call || !other.is_end)
    };
    let idle_ms =
        all.last().zip(all.iter().rfind(|it| source_of(it).is_some())).map(|(end, work)| end.at_ms - work.at_ms);
    idle_ms.is_some_and(|ms| ms > LONG_POLL.as_secs_f64() * 1000.0) && !all.iter().any(is_pending)
}

fn delayed_sites(pair: &Pair, evidence: &Evidence) -> Vec<CallSite> {
    delays(pair).iter().filter_map(|delay| evidence.facts().site_making(&delay.call)).collect()
}

/// The project's own timer that fired too soon, or that a passing run cleared.
fn hasty_timer(swap: Option<&Swap>, evidence: &Evidence) -> Option<CallSite> {
    evidence.facts().site_making(&swap?.early).filter(is_own_timer)
}

/// The first of the project's own timers to fire once the delays have begun.
fn next_own_timer(pair: &Pair, evidence: &Evidence) -> Option<CallSite> {
    let (all, delays) = (moments(&pair.failing, Seen::Failed, evidence), delays(pair));
    let ends = all.iter().skip_while(|it| delays.iter().all(|delay| delay.call != it.call)).filter(|it| it.is_end);
    ends.filter_map(|it| evidence.facts().site_making(&it.call)).find(is_own_timer)
}

/// Whether one of the project's timers comes before other work in the failing half, and after it in the passing one.
pub fn is_overtaken(pair: &Pair, evidence: &Evidence) -> bool {
    hasty_timer(swap(pair, evidence).as_ref(), evidence).is_some()
}

/// Time moves only with timers there, so it is the last to fire before the last read of the clock. A read in the file of
/// the failure goes before any other.
fn measured_timer(pair: &Pair, evidence: &Evidence) -> Option<CallSite> {
    let all = moments(&pair.failing, Seen::Failed, evidence).iter();
    let all = Vec::from_iter(all.filter_map(|it| Some((evidence.facts().site_making(&it.call)?, it.is_end))));
    let failed_in = evidence.last_failure()?.position.as_ref().map(|at| &at.file);
    let reads = all.iter().enumerate().filter(|(_, (site, _))| site.reads_time());
    let (read, _) = reads.max_by_key(|(_, (site, _))| site.position.as_ref().map(|at| &at.file) == failed_in)?;
    let fired = all[..read].iter().rfind(|(site, is_end)| *is_end && site.source == Source::Timer);
    fired.map(|(site, _)| site.clone()).or_else(|| evidence.facts().sites_of(Source::Timer).into_iter().next())
}

/// The line to change comes first.
pub fn sites(pair: &Pair, evidence: &Evidence) -> Vec<CallSite> {
    let mut sites = delayed_sites(pair, evidence);
    if pair.failing.pace == Some(Pace::Early) {
        return Vec::from_iter(measured_timer(pair, evidence));
    }
    sites.retain(|site| !site.is_of_ui_library() && site.position.is_some());
    let swap = swap(pair, evidence);
    if let Some(timer) = hasty_timer(swap.as_ref(), evidence) {
        // An operation that the sleep's own file started could be awaited in its place.
        let file = |site: &CallSite| site.position.as_ref().map(|at| at.file.clone());
        let overtaken = swap.and_then(|swap| evidence.facts().site_making(&swap.late?));
        let is_only_the_timer = sites.iter().all(|site| site.id == timer.id);
        sites.splice(
            0..0,
            overtaken.filter(|it| is_only_the_timer && it.source == Source::Operation && file(it) == file(&timer)),
        );
        // Nobody can await another's frame, task or interval, so the sleep must go.
        let is_first =
            sites.iter().all(|it| matches!(it.source, Source::Frame | Source::Immediate) || it.what == "setInterval");
        sites.insert(if is_first { 0 } else { sites.len() }, timer);
    }
    if sites.is_empty() && has_missed_a_state(pair, evidence) {
        sites.extend(next_own_timer(pair, evidence));
    }
    if let Some(failure) = evidence.last_failure().filter(|failure| {
        sites.is_empty() || is_missing_element(failure) && !has_missed_a_state(pair, evidence) && !is_import(&sites[0])
    }) {
        sites.insert(0, CallSite::of_failure("The check that comes too soon", failure));
    }
    let mut seen = std::collections::HashSet::new();
    sites.retain(|site| seen.insert(site.position.as_ref().map(ToString::to_string)));
    sites
}

/// Pauses after reads of the clock make no two events swap places. They only make the work take longer.
pub fn bounds_a_duration(pair: &Pair, evidence: &Evidence) -> bool {
    let sites = delayed_sites(pair, evidence);
    !sites.is_empty() && sites.iter().all(|it| it.reads_time() && !it.is_of_ui_library())
}

pub fn for_a_duration(evidence: &Evidence) -> String {
    format!(
        "A thread can pause between any two lines, so a tight bound on a duration fails. Assert on the work done. {}",
        wording::to_pin_the_clock(evidence)
    )
}

fn for_a_missed_state(evidence: &Evidence) -> String {
    format!(
        "What it waits for lasts only until the next timer, and a busy machine skips it. Let the test trigger each step, \
         once it has checked the one before. Fake timers are one way. {}",
        wording::to_fake_timers(evidence)
    )
}

pub fn advice(pair: &Pair, sites: &[CallSite], evidence: &Evidence) -> String {
    let delayed = delayed_sites(pair, evidence);
    let own = match (delayed.first(), delays(pair).first()) {
        (Some(site), Some(delay)) => for_a_delay(site, delay.kind, pair, sites, evidence),
        _ => for_a_pace(pair, evidence),
    };
    let is_about_waiting = pair.failing.pace != Some(Pace::Early) && !evidence.seeks_a_timeout();
    let library = if is_about_waiting { wording::about_its_library(evidence, delayed.first()) } else { "" };
    wording::to_await(evidence).filter(|_| is_about_waiting).unwrap_or_else(|| format!("{library}{own}"))
}

fn for_a_pace(pair: &Pair, evidence: &Evidence) -> String {
    let (to_poll, to_fake_timers) = (wording::to_poll(evidence), wording::to_fake_timers(evidence));
    match pair.failing.pace {
        Some(Pace::Early) => {
            "Node may fire a timer 1 ms early by the clock. Allow for that in the comparison.".to_owned()
        }
        Some(Pace::Slowdown { .. }) if has_waited_idle(pair, evidence) => for_a_missed_state(evidence),
        Some(Pace::Slowdown { .. }) if to_poll.is_empty() => {
            format!("On a slow machine that timer fires before the other work has ended. {to_fake_timers}")
        }
        Some(Pace::Slowdown { .. }) => {
            format!(
                "On a slow machine that timer fires before the other work has ended. Wait for the work itself.{to_poll}"
            )
        }
        _ if to_poll.is_empty() => format!("On a fast machine, it acts before a timer has fired. {to_fake_timers}"),
        _ => format!(
            "On a fast machine, it checks before a timer has fired. Wait for the result with {}.",
            wording::poll(evidence)
        ),
    }
}

fn for_a_delay(site: &CallSite, kind: DelayKind, pair: &Pair, sites: &[CallSite], evidence: &Evidence) -> String {
    let (to_poll, to_fake_timers) = (wording::to_poll(evidence), wording::to_fake_timers(evidence));
    let checks_too_soon = sites.first().is_some_and(|site| site.source == Source::Failure);
    let swap = swap(pair, evidence);
    let is_debounce =
        swap.as_ref().is_some_and(|swap| swap.late.is_none()) && hasty_timer(swap.as_ref(), evidence).is_some();
    match kind {
        _ if has_missed_a_state(pair, evidence) && site.source == Source::Timer => for_a_missed_state(evidence),
        DelayKind::Late if is_import(site) => {
            "That import can end late. Wait for what it sets up before the test acts, or import the module at the top of \
             the file.".to_owned()
        }
        _ if evidence.seeks_a_timeout() => {
            "It waits for an event that may already have come. Start to listen before the work that causes it, and await \
             that afterwards.".to_owned()
        }
        DelayKind::Late if wording::already_polls(evidence) && sites.first().is_some_and(is_own_timer) => for_a_missed_state(evidence),
        DelayKind::Late if wording::already_polls(evidence) => format!(
            "The failing line does wait, so a longer wait would not help: an earlier step can act before {} has ended. \
             Before that step, wait for a sign that it has.",
            site.label()
        ),
        _ if evidence.last_failure().is_some_and(is_missing_element) && !wording::already_polls(evidence) => {
            "The element is not there yet. Wait for it: await screen.findBy… in place of getBy….".to_owned()
        }
        _ if is_debounce => {
            format!("A timer that is meant to be cleared in time fires on a slow machine. {to_fake_timers}")
        }
        _ if checks_too_soon && site.is_of_ui_library() && !wording::already_polls(evidence) => {
            "An effect may run after its render is visible, so what the test waited for can come first. Move the failing \
             assertion into the wait before it.".to_owned()
        }
        DelayKind::Late if matches!(site.source, Source::Frame | Source::Immediate) => {
            format!("No fixed wait is sure to outlast a frame or a scheduled task.{to_poll}")
        }
        DelayKind::Late if site.what.ends_with("spawnSync") => {
            "A child can take long to start, and what runs beside it does not wait. Have that wait for a signal from the \
             test, in place of a timer.".to_owned()
        }
        DelayKind::Split => {
            "A stream may deliver its data in any number of chunks. Collect it before you compare.".to_owned()
        }
        DelayKind::Late
            if site.id.starts_with("thread") || site.id.starts_with("child") || site.what.contains("orker") =>
        {
            format!("Another thread or process is still at work. Wait for its last event.{to_poll}")
        }
        DelayKind::Late if is_listed("socket.* fetch", &site.what) => {
            format!("Await that reply before the test goes on or ends. Replies can come in any order.{to_poll}")
        }
        DelayKind::Late => format!(
            "Wait for that call to finish, or for the event that it leads to. Parallel calls can finish in any order.{to_poll}"
        ),
        _ => format!("Real timers run late on a busy machine. {to_fake_timers}{to_poll}"),
    }
}
