//! Makes a race's witness as hard for a changed test as it was for the old one.

use crate::model::{Delay, Pace, Setting, Trace};

/// A delay this many times a sleep outlasts it, whatever came between them.
const FACTOR: u32 = 2;
/// The most that `--delay-ms` takes.
const LONGEST_MS: u32 = 60_000;

/// The setting with delays that outlast the longest timer that fired. None if they do already.
pub fn outlasting(setting: &Setting, trace: &Trace) -> Option<Setting> {
    let longest = trace.timers.iter().filter(|timer| timer.fired).map(|timer| timer.ms).max()?;
    let (ms, delays) = (longest.saturating_mul(FACTOR).min(LONGEST_MS), setting.delays());
    let longer = delays.iter().map(|delay| Delay { ms: delay.ms.max(ms), ..delay.clone() }).collect();
    let pace = Pace::of(setting.pace.as_ref()?.is_prompt(), longer);
    delays.iter().any(|delay| delay.ms < ms).then(|| Setting { pace, ..setting.clone() })
}

/// Whether a timer fired that the passing run set but never let fire.
pub fn is_own_timeout(passing: &Trace, failing: &Trace) -> bool {
    failing.timers.iter().filter(|timer| timer.fired).any(|timer| {
        let mut alike =
            passing.timers.iter().filter(|it| it.call.site() == timer.call.site() && it.ms == timer.ms).peekable();
        alike.peek().is_some() && alike.all(|it| !it.fired)
    })
}
