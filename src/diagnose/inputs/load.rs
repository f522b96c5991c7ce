//! A slower machine.

use std::time::Duration;

use fastrand::Rng;

use crate::diagnose::{Blame, Evidence, Experiment, Explanation, Input, Pair, Proposal, Seen, Tendency};
use crate::model::{CallSite, Kind, Pace, Setting};

/// The most that a real machine is taken to do.
pub const SLOWDOWN: u32 = 4;
/// A shorter test fits in one turn of the duty cycle, and is not slowed.
pub const SHORTEST_SLOWED: Duration = Duration::from_millis(8);

const ADVICE: &str = "The test has too little slack for a busy machine. Raise its timeout or time budget, make it do \
                      less, or assert on the work done rather than the time taken.";

const ACTIVITY: &str = "trying a slower machine";

pub struct Load;

impl Load {
    /// Whether that much slower a machine would take the test past its runner's limit.
    pub fn is_likely(evidence: &Evidence) -> bool {
        evidence.facts().timeout.is_some_and(|limit| evidence.facts().duration * SLOWDOWN > limit)
    }
}

impl Input for Load {
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal {
        if evidence.facts().duration < SHORTEST_SLOWED {
            return Proposal::none("no slower machine: the test is too short to be slowed");
        }
        if !evidence.natural().knows_a_failure() && evidence.entries().iter().any(|entry| entry.seen == Seen::Failed) {
            // Enough slowness times any test out, which would bury the failure that is not yet explained.
            return Proposal::none("no slower machine: it has failed in another way, which is the better lead");
        }
        if evidence.has_browser() && evidence.tendency() != Tendency::Passes {
            return Proposal::none("no slower machine: it fails at full speed, and a prompt page cures a race too");
        }
        if !evidence.subject.can_slow_down {
            let note = "A slower machine was not tried: this platform cannot pause a process.";
            return Proposal::last(ACTIVITY, [Experiment::Note(note.to_owned())]);
        }
        let base = evidence.base(rng);
        let slow = Setting { pace: Some(Pace::Slowdown { factor: SLOWDOWN }), ..base.clone() };
        let prompt = Setting { pace: Some(Pace::Prompt), ..base.clone() };
        let halves = if evidence.tendency() == Tendency::Passes { [base, prompt] } else { [prompt, base] };
        let pairs = halves.map(|half| Experiment::when(&half, Seen::Passed, 2, [Experiment::confirm(&slow, &half)]));
        Proposal::last(ACTIVITY, [Experiment::when(&slow, Seen::Failed, 2, pairs)])
    }

    fn describe(&self, half: &Setting, _: &Pair, _: &Evidence) -> String {
        match half.pace {
            Some(Pace::Slowdown { factor }) => format!("running {factor} times slower"),
            Some(_) => "with its work taking no time on the clock".to_owned(),
            None => "at full speed".to_owned(),
        }
    }

    /// No call of a page's was late, so the check that it was too slow for is the place.
    fn blame(&self, _: &Pair, evidence: &Evidence) -> Blame {
        let failure = evidence.last_failure().filter(|_| evidence.has_browser());
        Blame::These(Vec::from_iter(failure.map(|it| CallSite::of_failure("The check that a slower page fails", it))))
    }

    fn explain(&self, _: &Pair, _: &[CallSite], _: &Evidence) -> Option<Explanation> {
        Explanation::of(Kind::Load, ADVICE)
    }
}
