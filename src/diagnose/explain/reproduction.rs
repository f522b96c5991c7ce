//! The setting that has given the failure most reliably, for a diagnosis that has no proof.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::diagnose::evidence::{Entry, Seen};
use crate::diagnose::lab::Lab;
use crate::model::{Reproduction, Setting};

/// A run that failed under that setting.
///
/// With no failure to match, one that a control provoked may be the control's own doing, as under a shifted date. It
/// counts only if a pair has shown that it depends on the control's value.
pub fn best_reproduction<'a>(lab: &'a Lab) -> Option<&'a Entry> {
    let it = &lab.evidence;
    let is_failure = |entry: &&Entry| entry.seen == Seen::Failed && entry.trial.can_be_replayed();
    let mut by_setting: IndexMap<&Setting, Vec<&Entry>> = IndexMap::new();
    for entry in it.entries().iter().filter(|entry| entry.trial.can_be_replayed()) {
        by_setting.entry(entry.setting()).or_default().push(entry);
    }
    let merits = by_setting.into_iter().filter_map(|(setting, runs)| {
        let (failure, failed) =
            (runs.iter().copied().find(is_failure)?, runs.iter().copied().filter(is_failure).count());
        let is_suspect = failed > 1 && lab.suspects.iter().any(|(failing, _)| failing == setting);
        // The user's command runs cold.
        let cold = Vec::from_iter(runs.iter().filter(|run| run.trial.is_fresh).map(|run| run.seen));
        let is_warm_only = lab.warm_only.contains(setting) || cold.len() > 1 && !cold.contains(&Seen::Failed);
        // One more pass than it has had keeps a single lucky run from coming first.
        let merit = (!is_warm_only, 1000 * failed / (runs.len() + 1), Reverse(setting.delays().len()));
        (it.sought().is_some() || is_suspect).then_some((merit, failure))
    });
    let best = merits.rev().max_by_key(|(merit, _)| *merit).map(|(_, failure)| failure);
    best.or_else(|| it.forgotten().iter().find(is_failure).filter(|_| it.subject.reported.is_some()))
}

pub fn reproduction(lab: &Lab) -> Option<Reproduction> {
    let (setting, it) = (best_reproduction(lab)?.setting(), &lab.evidence);
    let among = if it.has_failed_under(setting) { it.entries() } else { it.forgotten() };
    let runs = Vec::from_iter(
        among.iter().filter(|it| it.setting() == setting && it.trial.can_be_replayed() && it.outcome.status.counts()),
    );
    let failed = runs.iter().filter(|run| run.seen == Seen::Failed).count() as u32;
    Some(Reproduction {
        runs: runs.len() as u32,
        failed,
        setting: setting.clone(),
        replay: lab.trials().replay_arguments(setting),
    })
}
