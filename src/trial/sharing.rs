//! Which trials go to the twins, and when the twins must go.

use std::time::Duration;

use super::ProjectTrials;
use super::protocol::Plan;
use super::twins::Errand;
use crate::diagnose::{Outcome, Trial};
use crate::project::Resolved;

impl ProjectTrials<'_> {
    pub(super) fn learn_to_share(&mut self, trial: &Trial, outcome: &Outcome, took: Duration) {
        self.demand.add(outcome.cost_ahead.unwrap_or(took), &outcome.trace);
        self.rests.learn(&trial.setting, &outcome.trace);
        if trial.is_probe {
            self.twins.learn_from_probe(&trial.setting.order, outcome);
        }
        if outcome.trace.has_woken || trial.is_probe && !self.may_share(&Trial::default()) {
            self.twins.dismiss();
        } else if trial.is_probe {
            self.twins.allow_loading();
        }
    }

    /// Whether the trial may run while another does.
    pub(super) fn may_share(&self, trial: &Trial) -> bool {
        let has_own_ground = match self.has_browser() {
            // A twin is a guest on our stage, and a fresh run would replace that.
            true => self.pool.is_warm() && !trial.is_fresh && !self.options.safe_mode,
            false => self.pool.forks && !self.pool.has_global_setup,
        };
        let is_in_one_process = self.neighbourhood.shares_a_process
            || self.neighbourhood.files_for(&trial.setting.order, &self.resolved).len() == 1;
        has_own_ground && self.options.before_each_run.is_none() && self.twins.may_take(trial) && is_in_one_process
    }

    pub(super) fn share(&mut self, trials: &[Trial]) {
        let count = if self.has_browser() { self.rests.twins(trials) } else { self.demand.twins(trials.len()) };
        if count == 0 || trials.is_empty() || !trials.iter().all(|trial| self.may_share(trial)) {
            return;
        }
        let Resolved { launch, target, .. } = &self.resolved;
        self.twins.start(count, &self.pool, launch, &target.id.file);
        let errand = |trial: &Trial| {
            let plan = Plan { rests_after: self.rests.exchanges_before(trial), ..self.plan_for(trial) };
            (trial.clone(), Errand { plan, is_fresh: trial.is_fresh, hang: self.pool.limits.hang })
        };
        self.twins.foresee(trials.iter().map(errand).collect());
    }

    /// A trial that was not foreseen takes no turn, so it must have the web server to itself.
    pub(super) fn stop_turns_unless_next(&mut self, trial: &Trial) {
        if self.has_browser() && !self.twins.is_next(trial) {
            self.twins.dismiss();
        }
    }

    /// Before another runner starts.
    pub(super) fn make_way(&mut self) {
        if self.has_browser() {
            self.twins.dismiss();
        }
        self.pool.retire();
    }
}
