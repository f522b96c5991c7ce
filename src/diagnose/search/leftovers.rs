//! Work that the test leaves pending, and that fails once the test or its environment is gone.

use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::finding::{Finding, Found, Pair, Proof};
use crate::diagnose::lab::{Lab, Stop};
use crate::diagnose::proof::prove;
use crate::model::{CallId, CallSite, DelayKind, Kind, Pace, Setting, Source, Trace};

/// Long enough for a toast or a debounce. A longer timer is most often a guard.
pub const LINGER_MS: u32 = 3000;
/// Longer than a teardown.
pub const OUTLIVING_MS: u32 = 100;
/// The search of delays may yet show an operation that nothing waits for, so this one comes back after its turns.
const TURNS: u32 = 3;

pub fn search(lab: &mut Lab) -> Found {
    let mut paces = paces(&lab.evidence);
    paces.truncate(lab.budget.candidates as usize / 3 + 1);
    for pace in paces {
        let passing = Setting { pace, ..lab.evidence.base() };
        let failing = Setting { linger: Some(LINGER_MS), ..passing.clone() };
        if lab.try_new(failing.clone())?.is_some()
            && let Some(site) = outlived(&lab.evidence, &failing).cloned()
            && let Some(proof) = prove(lab, Pair { failing, passing }, describe)?
        {
            return Ok(Some(explained(proof, site)));
        }
    }
    if lab.turn.number + 1 < TURNS { Err(Stop::TurnOver) } else { Ok(None) }
}

/// The paces under which a passing run has left work that ends soon after it: its own, then one late operation.
fn paces(evidence: &Evidence) -> Vec<Option<Pace>> {
    let is_soon = |trace: &Trace, call: &CallId| trace.timers.iter().all(|it| it.call != *call || it.ms <= LINGER_MS);
    let passed = evidence.entries().iter().filter(|it| it.has_passed() && it.setting().order == *evidence.context());
    let (mut leaves_work, mut late) = (false, indexmap::IndexSet::new());
    for (setting, trace) in passed.map(|it| (it.setting(), &it.outcome.trace)) {
        leaves_work |= setting.pace.is_none() && trace.leftovers.iter().any(|call| is_soon(trace, call));
        let delays =
            setting.delays().into_iter().filter(|it| it.kind == DelayKind::Late && trace.leftovers.contains(&it.call));
        late.extend(delays.map(|delay| delay.call));
    }
    let late = late.into_iter().map(|call| Some(Pace::one(DelayKind::Late, call, OUTLIVING_MS)));
    leaves_work.then_some(None).into_iter().chain(late).collect()
}

/// Where the work was started whose error failed a run under `setting`, after the test.
pub fn outlived<'a>(evidence: &'a Evidence, setting: &'a Setting) -> Option<&'a CallSite> {
    evidence.runs_of(setting).rfind(|it| it.seen == Seen::Failed)?.outcome.trace.outlived.as_ref()
}

fn describe(half: &Setting, _: &Lab) -> String {
    match (half.linger, &half.pace) {
        (None, _) => "when the run ended first",
        (_, Some(_)) => "when an operation that it does not wait for ended after the teardown",
        _ => "when the work that it leaves went on after the teardown",
    }
    .to_owned()
}

pub fn explained(proof: Proof, site: CallSite) -> Finding {
    let advice = if site.source == Source::Timer {
        "Clear that timer when its owner is done, and have the test unmount or close the owner. Or let the timer fire \
         inside the test."
    } else {
        "Have the code return its promise, and await that in the test. Or cancel the work before the teardown."
    };
    proof.explained(Kind::OutlivesTest, vec![site], advice)
}
