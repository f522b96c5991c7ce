//! Makes a race's witness as hard for a changed test as it was for the old one.

use crate::diagnose::margin::beyond;
use crate::model::{CallId, Delay, MarginUnit, Pace, Setting, Trace};

const MOST_MOVES: usize = 6;

/// The slowdown or the delays of a setting, which can be turned up and down.
pub struct Dial<'a>(&'a Setting);

impl<'a> Dial<'a> {
    pub fn of(setting: &'a Setting) -> Option<Self> {
        (setting.slowdown() > 1 || setting.delayed_ms() > 0).then_some(Self(setting))
    }

    pub fn is_a_delay(&self) -> bool {
        self.0.slowdown() <= 1
    }

    pub fn unit(&self) -> MarginUnit {
        if self.is_a_delay() { MarginUnit::Ms } else { MarginUnit::Slowdown }
    }

    pub fn value(&self) -> u32 {
        self.0.delays().iter().map(|delay| delay.ms).max().unwrap_or(self.0.slowdown())
    }

    /// Its value, grown as much as a timer has.
    pub fn scaled(&self, from: u32, to: u32) -> u32 {
        (f64::from(self.value()) * f64::from(to) / f64::from(from)).ceil() as u32
    }

    pub fn at(&self, value: u32) -> Setting {
        let delays = self.0.delays().into_iter().map(|it| Delay { ms: value.min(Delay::LONGEST_MS), ..it });
        let pace = match self.is_a_delay() {
            true => Pace::of(self.0.pace.as_ref().is_some_and(Pace::is_prompt), delays.collect()),
            false => (value > 1).then(|| Pace::Slowdown { factor: value.min(Pace::MOST_SLOWDOWN) }),
        };
        Setting { pace, ..self.0.clone() }
    }

    /// At least that far up, with the runner's limit lifted by as much, so that it hides nothing.
    pub fn lifted_to(&self, value: u32) -> Setting {
        let factor = value.div_ceil(self.value()).saturating_mul(self.0.timeout_factor.unwrap_or(1));
        let timeout_factor = (factor > 1).then(|| factor.min(Pace::MOST_SLOWDOWN));
        Setting { timeout_factor, ..self.at(value.max(self.value())) }
    }
}

/// The setting with delays that outlast every timer that fired after them. None if they do already.
pub fn outlasting(setting: &Setting, trace: &Trace) -> Option<Setting> {
    let delays = setting.delays();
    let first = trace.moments.iter().find(|moment| delays.iter().any(|delay| delay.call == moment.call))?;
    let last = trace.moments.iter().rfind(|it| it.is_end && trace.timers.iter().any(|timer| timer.call == it.call))?;
    let waited_ms = Some(last.at_ms - first.at_ms).filter(|&ms| ms > 0.0)?;
    let ms = beyond(waited_ms);
    let longer = delays.iter().map(|delay| Delay { ms: delay.ms.max(ms), ..delay.clone() }).collect();
    let pace = Pace::of(setting.pace.as_ref()?.is_prompt(), longer);
    delays.iter().any(|delay| delay.ms < ms).then(|| Setting { pace, ..setting.clone() })
}

/// The setting, with the delays of calls that were not made put on others. Those of the same function come first.
pub fn with_calls_moved(setting: &Setting, trace: &Trace) -> Vec<Setting> {
    let (kept, lost): (Vec<_>, Vec<_>) = setting.delays().into_iter().partition(|delay| trace.has_call(&delay.call));
    let function = |call: &CallId| call.as_str().split('@').next().map(String::from);
    let is_prompt = setting.pace.as_ref().is_some_and(Pace::is_prompt);
    let made = trace.moments.iter().filter(|it| !it.is_end && kept.iter().all(|delay| delay.call != it.call));
    let mut moves = Vec::from_iter(made.flat_map(|made| lost.iter().map(move |delay| (delay, &made.call))));
    // A site's first call stands for its later ones, unless the witness held one of those.
    let count = |call: &CallId| call.as_str()[call.site().len()..].to_owned();
    moves.sort_by_key(|(delay, call)| (function(&delay.call) != function(call), count(&delay.call) != count(call)));
    let moved = moves.into_iter().take(MOST_MOVES).map(|(delay, call)| Delay { call: call.clone(), ..delay.clone() });
    let with = |delay| Pace::of(is_prompt, kept.iter().cloned().chain([delay]).collect());
    moved.map(|delay| Setting { pace: with(delay), ..setting.clone() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::facts::is_own_timeout;
    use crate::diagnose::{Outcome, Status};
    use crate::model::{Moment, Timer};

    /// A read at 600 ms, and timers of 100 ms that fire at these times, from one site.
    fn with_timers(times: &[u32]) -> Trace {
        let moment = |call: &str, is_end, at: u32| Moment { call: call.into(), is_end, at_ms: at.into(), caller: None };
        let mut trace = Trace { moments: vec![moment("read.1", false, 600)], ..Trace::default() };
        for &at in times {
            let call = format!("sleep.{at}");
            trace.timers.push(Timer { call: call.as_str().into(), ms: 100, fired: true });
            trace.moments.push(moment(&call, true, at));
        }
        trace
    }

    #[test]
    fn the_delay_of_a_call_that_is_gone_moves_to_its_like_first() {
        let late = |call: &str| Setting {
            pace: Some(Pace::one(crate::model::DelayKind::Late, call.into(), 30)),
            ..Setting::default()
        };
        let made = ["sleep@a.test.js#1.1", "read@new.js#1.1", "read@new.js#1.2"];
        let moment = |call: &str| Moment { call: call.into(), is_end: false, at_ms: 0.0, caller: None };
        let trace = Trace { moments: made.map(moment).into(), ..Trace::default() };
        assert_eq!(with_calls_moved(&late("read@old.js#1.2"), &trace), [2, 1, 0].map(|at| late(made[at])));
        assert_eq!(with_calls_moved(&late(made[1]), &trace), []);
    }

    #[test]
    fn a_delay_outlasts_all_the_sleeps_after_it_and_none_before() {
        let setting = Setting {
            pace: Some(Pace::one(crate::model::DelayKind::Late, "read.1".into(), 100)),
            ..Setting::default()
        };
        let stretched = |times| outlasting(&setting, &with_timers(times)).map(|it| it.delays()[0].ms);
        assert_eq!([stretched(&[700, 800, 1000]), stretched(&[500]), stretched(&[])], [Some(600), None, None]);
    }

    #[test]
    fn a_poll_that_ran_out_is_a_timeout_and_the_same_sleeps_are_not() {
        let run = |times| Outcome {
            is_fork: false,
            status: Status::Passed,
            neighbours: Vec::new(),
            duration: Default::default(),
            trace: with_timers(times),
        };
        let passing = run(&[700, 800]);
        assert!(is_own_timeout(&passing, &run(&[700, 800, 900])));
        assert!(!is_own_timeout(&passing, &passing));
    }
}
