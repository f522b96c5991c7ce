//! A browser's failing run mostly waits out its timeout. Once it has done with the web server, the next run can begin.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::diagnose::Trial;
use crate::model::{Setting, Trace};

const SHORTEST_MS: f64 = 1000.0;
/// A twin and its browser take a few seconds to start.
const REST_FOR_EACH_TWIN: Duration = Duration::from_secs(8);

/// One run's time with the web server. It is over when the run ends, or rests.
#[derive(Clone, Debug, Default)]
pub struct Turn(Arc<AtomicBool>);

impl Turn {
    pub fn begin() -> Self {
        Self(Arc::new(true.into()))
    }

    pub fn end(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    pub fn is_under_way(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

struct Rest {
    setting: Setting,
    /// With the web server, all of them before the rest.
    exchanges: u32,
    length: Duration,
}

/// The settings whose latest run ended in a long idle wait.
#[derive(Default)]
pub struct Rests {
    known: Vec<Rest>,
    /// A run went back to the server after the next had begun.
    is_misleading: bool,
}

impl Rests {
    pub fn learn(&mut self, setting: &Setting, trace: &Trace) {
        self.is_misleading |= trace.has_woken;
        if self.is_misleading {
            return self.known.clear();
        }
        self.known.retain(|rest| rest.setting != *setting);
        let idle_ms = trace.idle_ms.filter(|&ms| ms >= SHORTEST_MS && trace.exchanges > 0);
        let rest = |length| Rest { setting: setting.clone(), exchanges: trace.exchanges, length };
        self.known.extend(idle_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok()).map(rest));
    }

    fn of(&self, trial: &Trial) -> Option<&Rest> {
        self.known.iter().find(|rest| rest.setting == trial.setting)
    }

    pub fn exchanges_before(&self, trial: &Trial) -> Option<u32> {
        self.of(trial).map(|rest| rest.exchanges)
    }

    /// How many twins these trials are worth.
    pub fn twins(&self, trials: &[Trial]) -> usize {
        let resting: Duration = trials.iter().filter_map(|trial| Some(self.of(trial)?.length)).sum();
        resting.div_duration_f64(REST_FOR_EACH_TWIN) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(traces: &[Trace]) -> (Option<u32>, usize) {
        let mut rests = Rests::default();
        traces.iter().for_each(|trace| rests.learn(&Setting::default(), trace));
        let other = Trial::from(Setting { seed: Some(1), ..Setting::default() });
        assert_eq!(rests.exchanges_before(&other), None);
        (rests.exchanges_before(&Trial::default()), rests.twins(&vec![Trial::default(); 8]))
    }

    fn idle(ms: f64, exchanges: u32) -> Trace {
        Trace { idle_ms: Some(ms), exchanges, ..Trace::default() }
    }

    #[test]
    fn a_setting_rests_if_its_latest_run_was_counted_and_long_idle() {
        assert_eq!(after(&[idle(1500.0, 3)]), (Some(3), 1));
        assert_eq!(after(&[idle(1500.0, 3), idle(5000.0, 4)]), (Some(4), 5));
        assert_eq!(after(&[idle(1500.0, 3), idle(200.0, 3)]), (None, 0));
        assert_eq!(after(&[idle(1500.0, 0)]), (None, 0));
    }

    #[test]
    fn nothing_rests_once_a_run_has_woken() {
        assert_eq!(after(&[Trace { has_woken: true, ..idle(1500.0, 3) }, idle(1500.0, 3)]), (None, 0));
    }
}
