//! Finds the events that swap places between the halves of a race.

use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::finding::Pair;
use crate::model::{CallId, CallSite, Delay, DelayKind, Moment, Setting, Source, Timeline, TimelineEvent};

/// Two calls that end in one order when the test fails, and in the other when it passes.
pub struct Swap {
    /// It ends first when the test fails.
    pub early: CallId,
    /// None if, when the test passes, `early` does not end at all.
    pub late: Option<CallId>,
}

/// The latest run of a half. A half with no pace was not traced, so a probe stands in for it.
pub fn moments<'a>(half: &Setting, seen: Seen, evidence: &'a Evidence) -> &'a [Moment] {
    let mut alike =
        evidence.entries().iter().filter(|it| it.setting().pace == half.pace && it.setting().order == half.order);
    alike
        .rfind(|it| it.seen == seen && !it.outcome.trace.moments.is_empty())
        .map_or(&[], |it| &it.outcome.trace.moments)
}

fn ends(moments: &[Moment]) -> Vec<&CallId> {
    let mut seen = std::collections::HashSet::new();
    moments.iter().filter(|moment| moment.is_end && seen.insert(&moment.call)).map(|moment| &moment.call).collect()
}

/// A timer that the project set, or that a library set for one of the project's lines.
pub fn is_own_timer(site: &CallSite) -> bool {
    site.source == Source::Timer && !site.is_of_ui_library() && (site.library.is_none() || site.position.is_some())
}

pub fn delays(pair: &Pair) -> Vec<Delay> {
    [pair.failing.delays(), pair.passing.delays()].concat()
}

/// The first after the first delay, since the halves may differ before it in ways that do not matter. A slower
/// machine swaps many, and then it is the last that one of the project's timers makes.
pub fn swap(pair: &Pair, evidence: &Evidence) -> Option<Swap> {
    let failing = moments(&pair.failing, Seen::Failed, evidence);
    let (failed, passed, delays) = (ends(failing), ends(moments(&pair.passing, Seen::Passed, evidence)), delays(pair));
    let from =
        failing.iter().position(|moment| delays.is_empty() || delays.iter().any(|delay| delay.call == moment.call))?;
    let late_ones =
        Vec::from_iter(pair.failing.delays().into_iter().filter(|it| it.kind == DelayKind::Late).map(|it| it.call));
    let mut in_order = Vec::from_iter(failed.iter().enumerate().skip(ends(&failing[..from]).len()));
    if pair.failing.slowdown() > 1 {
        in_order.retain(|(_, call)| evidence.facts().site_making(call).is_some_and(|it| is_own_timer(&it)));
        in_order.reverse();
    }
    let candidates = || in_order.iter().copied();
    let overtaken = |at: usize, early: &CallId, is_wanted: &dyn Fn(&CallId) -> bool| {
        let before = &passed[..passed.iter().position(|call| *call == early)?];
        let late = before.iter().find(|call| is_wanted(call) && !failed[..at].contains(call))?;
        Some(Swap { early: early.clone(), late: Some((*late).clone()) })
    };
    let unexpected = || {
        candidates().find(|(_, call)| !passed.contains(call)).map(|(_, &call)| Swap { early: call.clone(), late: None })
    };
    let first =
        |is_wanted: &dyn Fn(&CallId) -> bool| candidates().find_map(|(at, early)| overtaken(at, early, is_wanted));
    first(&|call| late_ones.contains(call)).or_else(|| first(&|_| true)).or_else(unexpected)
}

pub fn timeline(pair: &Pair, evidence: &Evidence) -> Option<Timeline> {
    let event = |call: &CallId, verb: Option<String>| {
        let site = evidence.facts().site_making(call)?;
        let verb = verb.unwrap_or_else(|| match site.source {
            Source::Timer => "fires".to_owned(),
            Source::Immediate | Source::Frame => "runs".to_owned(),
            _ => "completes".to_owned(),
        });
        Some(TimelineEvent { what: format!("{} {verb}", site.label()), at: site.position.map(|at| at.to_string()) })
    };
    let swap = swap(pair, evidence);
    let swapped = |call: &CallId| swap.as_ref().is_some_and(|it| it.early == *call || it.late.as_ref() == Some(call));
    let half = |setting: &Setting, seen, last: TimelineEvent| {
        let (delays, own) = (delays(pair), setting.delays());
        let mut shown = std::collections::HashSet::new();
        let events = moments(setting, seen, evidence)
            .iter()
            .filter(|it| shown.insert((&it.call, it.is_end)))
            .filter_map(|moment| {
                let Moment { call, is_end, .. } = moment;
                let verb = match (own.iter().find(|delay| delay.call == *call), is_end) {
                    (Some(Delay { kind: DelayKind::Late, ms, .. }), false) => Some(format!("is held up for {ms} ms")),
                    (Some(Delay { kind: DelayKind::Split, .. }), false) => Some("arrives in two parts".to_owned()),
                    (Some(Delay { kind: DelayKind::Stall, ms, .. }), true) => Some(format!("fires {ms} ms late")),
                    (Some(Delay { kind: DelayKind::SlowTurn | DelayKind::Pause, ms, .. }), false) => {
                        Some(format!("is called, and the thread pauses for {ms} ms"))
                    }
                    (_, true) if swapped(call) || delays.iter().any(|delay| delay.call == *call) => None,
                    _ => return None,
                };
                event(call, verb)
            });
        events.chain([last]).collect()
    };
    let at = evidence.last_failure()?.position.as_ref().map(ToString::to_string);
    Some(Timeline {
        failing: half(&pair.failing, Seen::Failed, TimelineEvent { what: "the test fails".to_owned(), at }),
        passing: half(&pair.passing, Seen::Passed, TimelineEvent { what: "the test passes".to_owned(), at: None }),
    })
}
