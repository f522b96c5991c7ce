//! Which line of a race in a browser to change, and how. It goes by what the test did while the late call was held up.

use super::timeline::{delays, moments};
use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::finding::Pair;
use crate::model::{CallSite, Source, is_listed};

/// The calls that give what is there at that moment.
const READS: &str = "count all* textContent innerText innerHTML inputValue getAttribute boundingBox is* evaluate* $* title \
    content screenshot";
/// Those that miss an event that came before them.
const LISTENERS: &str = "waitForResponse waitForRequest waitForEvent waitForNavigation";

/// A call of the failing half, with the places of its start and its end among the moments.
struct Span {
    site: CallSite,
    start: usize,
    end: usize,
    is_late: bool,
}

impl Span {
    fn is(&self, methods: &str) -> bool {
        calls(&self.site, methods)
    }

    fn is_sleep(&self) -> bool {
        self.site.source == Source::Timer && !self.site.is_in_page()
    }
}

fn calls(site: &CallSite, methods: &str) -> bool {
    site.source == Source::Action && is_listed(methods, site.what.rsplit('.').next().unwrap_or_default())
}

/// Whether it does something to the page that is there.
pub fn is_act(site: &CallSite) -> bool {
    site.source == Source::Action && !calls(site, READS) && !calls(site, "waitFor* goto")
}

pub fn is_script(site: &CallSite) -> bool {
    site.source == Source::Request && regex::regex!(r"\.(?:[cm]?[jt]sx?|vue|svelte)$| /@").is_match(&site.what)
}

fn spans(pair: &Pair, evidence: &Evidence) -> Vec<Span> {
    let (all, delays) = (moments(&pair.failing, Seen::Failed, evidence), delays(pair));
    let starts = all.iter().enumerate().filter(|(_, moment)| !moment.is_end);
    let spans = starts.filter_map(|(start, moment)| {
        let end = all.iter().position(|it| it.is_end && it.call == moment.call).unwrap_or(all.len());
        let is_late = delays.iter().any(|delay| delay.call == moment.call);
        Some(Span { site: evidence.facts().site_making(&moment.call)?, start, end, is_late })
    });
    spans.collect()
}

/// The line to change and then the late call, with the advice. None if no call of a page or to one was late.
pub fn explain(pair: &Pair, evidence: &Evidence) -> Option<(Vec<CallSite>, String)> {
    let (spans, failure) = (spans(pair, evidence), evidence.last_failure()?);
    let late = spans.iter().find(|it| {
        it.is_late && (it.site.is_in_page() || it.site.source == Source::Action || it.site.what.starts_with("page."))
    })?;
    let meanwhile = || spans.iter().filter(|it| late.site.is_in_page() && it.end > late.start && it.end < late.end);
    let last_call = spans.iter().rfind(|it| it.site.source == Source::Action);
    let acts = || meanwhile().filter(|it| is_act(&it.site));
    let undone = spans.iter().find(|it| it.is_late && it.start > late.start && is_act(&it.site));
    let what = late.site.label();

    let (site, advice) = if let Some(listener) =
        last_call.filter(|it| it.is(LISTENERS) && it.site.position == failure.position)
    {
        let advice = "What it waits for can happen before it starts to wait. Make the promise before the action that causes it, and await it afterwards.";
        (&listener.site, advice.to_owned())
    } else if let Some(sleep) = meanwhile().rfind(|it| it.is_sleep()) {
        let advice = match pair.failing.delays().is_empty() {
            true => format!(
                "What it checks lasts only until {what} has ended. In place of a fixed wait, keep the response back in page.route until the check has passed."
            ),
            false => format!(
                "No fixed wait is long enough for {what}. Wait for its result, with a web-first assertion or page.waitForResponse."
            ),
        };
        (&sleep.site, advice)
    } else if let Some(act) = acts().find(|it| is_script(&late.site) && !it.is("reload go*")) {
        (&act.site, "The element is there before the script that makes it work. Keep it disabled until the page is hydrated, or wait for a sign of that.".to_owned())
    } else if let Some(read) = meanwhile().rfind(|it| it.is(READS)).filter(|_| !failure.tells_of_a_wait()) {
        (
            &read.site,
            format!(
                "{} does not wait. Use a web-first assertion, such as await expect(locator).toHaveText(…), or expect.poll.",
                read.site.label()
            ),
        )
    } else if let Some(rival) = meanwhile()
        .find(|it| it.site.source == Source::Request && it.site.what == late.site.what && it.start > late.start)
    {
        (&rival.site, "Responses can come in any order. Have the page drop or abort a stale one, or let the first arrive before the test goes on.".to_owned())
    } else if let Some(act) = undone.or_else(|| acts().find(|it| it.start > late.start)) {
        (&act.site, format!("The test acts before {what} has ended. Wait first for what that changes on the page."))
    } else {
        let check = CallSite::of_failure("The check that comes too late", failure);
        let advice = "What it checks lasts only a moment. Check it first, or hold it there: keep the response back in page.route, or stop the timers with page.clock.";
        let sites = [check, late.site.clone()];
        return Some((sites.into(), advice.to_owned()));
    };
    Some((vec![site.clone(), late.site.clone()], advice))
}
