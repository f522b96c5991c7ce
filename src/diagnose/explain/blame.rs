//! Finds the calls that decide a proved pair. Each gives none if the time ends first: the cause is proved either way.

use crate::diagnose::evidence::{Purpose, Seen};
use crate::diagnose::finding::Pair;
use crate::diagnose::lab::{Attempt, Lab};
use crate::diagnose::minimise::minimise;
use crate::diagnose::trials::{Trial, Variation};
use crate::model::{CallSite, Setting, Source};

/// The fewest sites of this source that make the failing half pass when they get the passing half's values.
pub fn deciding(lab: &mut Lab, source: Source, Pair { failing, passing }: &Pair) -> Vec<CallSite> {
    // A run that dies cannot say where its calls are.
    if lab.evidence.facts().sites_of(source).iter().any(|site| site.position.is_none() && site.library.is_none()) {
        _ = lab.run(Trial::probe(passing.clone()), Purpose::Blame);
    }
    let cures = |lab: &mut Lab, some: &[CallSite]| {
        let variation =
            Some(Variation::Split { sites: some.iter().map(|site| site.id.clone()).collect(), other: passing.clone() });
        lab.run(Trial { variation, ..failing.clone().into() }, Purpose::Blame).map(|run| run.has_passed())
    };
    let mut all = lab.evidence.facts().sites_of(source);
    // Either of two writes that tie would do, and the second is the one to change.
    if source == Source::FileTime {
        all.reverse();
    }
    let sites = minimise(&all, usize::MAX, |some| cures(lab, some)).unwrap_or_default();
    sites.into_iter().map(|site| lab.evidence.facts().outside_its_helper(site)).collect()
}

/// The neighbours' timers and operations that come due while the target runs, if it needs them to fail.
pub fn leaked(lab: &mut Lab, failing: &Setting) -> Vec<CallSite> {
    let may_leak = [Source::Timer, Source::Operation].into_iter().any(|it| lab.evidence.neighbours_touch(it));
    if may_leak { find_leaks(lab, failing).unwrap_or_default() } else { Vec::new() }
}

/// A polluter may also leave harmless work pending. Then the test fails without that work too.
fn find_leaks(lab: &mut Lab, failing: &Setting) -> Attempt<Vec<CallSite>> {
    let mut leaks = lab.run(Trial::probe(failing.clone()), Purpose::Blame)?.outcome.trace.leaks.clone();
    if leaks.is_empty() && !lab.evidence.neighbours_touch(Source::Operation) {
        return Ok(Vec::new());
    }
    let cured =
        lab.run(Trial { variation: Some(Variation::WithoutLeaks), ..Trial::probe(failing.clone()) }, Purpose::Blame)?;
    if cured.seen == Seen::Failed || leaks.is_empty() && cured.seen != Seen::Passed {
        return Ok(Vec::new());
    }
    // An operation may also end between the two tests. Then only holding it back shows it.
    if leaks.is_empty() {
        leaks.clone_from(&cured.outcome.trace.leaks);
    }
    Ok(leaks.into_iter().inspect(|leak| tracing::debug!(?leak.test, leak.site.what)).map(|leak| leak.site).collect())
}
