//! Finds which of several random draws or clock reads decide the outcome.

use crate::diagnose::confirm::Pair;
use crate::diagnose::lab::{Lab, Seen};
use crate::diagnose::minimise::minimise;
use crate::diagnose::trials::{Trial, Variation};
use crate::trace::{CallSite, Source};

/// The fewest sites that make the failing half pass when they get the passing half's values. None, if the budget ends
/// first: the cause is proved either way.
pub fn deciding_sites(lab: &mut Lab, pair: &Pair, source: Source) -> Vec<CallSite> {
    lab.begin("finding the line");
    lab.reserve = 0;
    let sites = lab.facts().sites_of(source);
    let deciding = minimise(&sites, |some| {
        let sites = some.iter().map(|site| site.id.clone()).collect();
        let variation = Some(Variation::Split { sites, other: pair.passing.setting.clone() });
        lab.see_trial(&Trial { variation, ..pair.failing.setting.clone().into() }).map(|seen| seen == Seen::Passed)
    });
    deciding.unwrap_or_default()
}
