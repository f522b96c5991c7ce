//! A slower machine.

use std::time::Duration;

use crate::diagnose::evidence::{Evidence, Seen, Tendency};
use crate::diagnose::explain::load;
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::Lab;
use crate::diagnose::leads::always_shows;
use crate::diagnose::proof::prove;
use crate::model::{Kind, Pace, Setting};

/// The most that a real machine is taken to do, unless it is known to have timed the test out.
pub const EVERYDAY_SLOWDOWN: u32 = 4;
/// The most that real timeouts have needed.
const MOST_SLOWDOWN: u32 = 100;
/// A shorter test fits in one turn of the duty cycle, and is not slowed.
pub const SHORTEST_SLOWED: Duration = Duration::from_millis(8);

/// How many times its time the runner allows the test.
fn room(evidence: &Evidence) -> Option<f64> {
    Some(evidence.time_limit()?.div_duration_f64(evidence.facts().passing_duration))
}

pub fn is_near_its_limit(evidence: &Evidence) -> bool {
    room(evidence).is_some_and(|room| room < EVERYDAY_SLOWDOWN.into())
}

pub fn search(lab: &mut Lab) -> Found {
    let it = &lab.evidence;
    // Enough slowness times any test out, which would bury a failure that is not yet explained.
    let has_a_better_lead = it.sought().is_none() && it.entries().iter().any(|entry| entry.seen == Seen::Failed);
    // It has timed out at full speed, with time to spare: it hangs.
    let hangs = it.seeks_a_timeout() && it.failure_rate() > 0.0 && !is_near_its_limit(it);
    // The page would be on time in the passing half, which cures a race too.
    let may_be_a_race = it.facts().drives_a_page() && it.tendency() != Tendency::Passes;
    if it.facts().duration < SHORTEST_SLOWED || has_a_better_lead || hangs || may_be_a_race {
        return Ok(None);
    }
    if !it.subject.can_slow_down {
        lab.note("A slower machine was not tried: this platform cannot pause a process.");
        return Ok(None);
    }
    let (base, most) = (it.base(), if it.seeks_a_timeout() { MOST_SLOWDOWN } else { EVERYDAY_SLOWDOWN });
    let mut factor = room(it).map_or(0, |room| (room * 2.0).ceil() as u32).max(EVERYDAY_SLOWDOWN);
    if factor > 2 * MOST_SLOWDOWN && it.seeks_a_timeout() {
        return Ok(None);
    }
    // A runner gets quicker as it warms up, so a factor that has failed may stop doing so.
    loop {
        let slow = Setting { pace: Some(Pace::Slowdown { factor: factor.min(most) }), ..base.clone() };
        let has_failed = lab.try_new(slow.clone())? == Some(Seen::Failed);
        if has_failed && (factor >= most || always_shows(lab, &slow, Seen::Failed, 2)?) {
            match prove_slowdown(lab, &slow, &base)? {
                None => lab.add_false_lead(),
                finding => return Ok(finding),
            }
        }
        if factor >= most {
            return Ok(None);
        }
        factor *= 2;
    }
}

fn prove_slowdown(lab: &mut Lab, slow: &Setting, base: &Setting) -> Found {
    let prompt = Setting { pace: Some(Pace::Prompt), ..base.clone() };
    let halves = if lab.evidence.tendency() == Tendency::Passes { [base, &prompt] } else { [&prompt, base] };
    for passing in halves {
        // Being on time cures a race too, and then a slower machine fails no more often than this one.
        if let Some(proof) = prove(lab, Pair { failing: slow.clone(), passing: passing.clone() }, describe)?
            && (passing == base || proof.scores[0].misses == 0)
        {
            let sites = load::sites(&proof.failure, &lab.evidence);
            return Ok(Some(proof.explained(Kind::Load, sites, load::ADVICE)));
        }
    }
    Ok(None)
}

fn describe(half: &Setting, _: &Lab) -> String {
    match half.pace {
        Some(Pace::Slowdown { factor }) => format!("running {factor} times slower"),
        Some(_) => "with its work taking no time on the clock".to_owned(),
        None => "at full speed".to_owned(),
    }
}
