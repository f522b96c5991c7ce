//! Turns a pair of settings into proof, or rejects it.

use super::lab::{Lab, Seen, Step, Stop};
use crate::diagnosis::Kind;
use crate::setting::Setting;
use crate::signature::Thrown;
use crate::test_id::TestId;
use crate::trace::CallSite;

/// Two settings that differ in one input.
#[derive(Clone, Debug)]
pub struct Pair {
    pub failing: Half,
    pub passing: Half,
}

#[derive(Clone, Debug)]
pub struct Half {
    pub setting: Setting,
    /// Ends the sentence "It failed …", as in `with seed 7`.
    pub description: String,
}

/// A confirmed pair.
#[derive(Debug)]
pub struct Proof {
    pub pair: Pair,
    pub failure: Thrown,
}

#[derive(Debug)]
pub struct Finding {
    pub kind: Kind,
    pub proof: Proof,
    pub culprits: Vec<TestId>,
    pub sites: Vec<CallSite>,
    pub advice: String,
}

impl Pair {
    pub fn new(failing: Setting, passing: Setting, describe: impl Fn(&Setting) -> String) -> Self {
        let half = |setting| Half { description: describe(&setting), setting };
        Self { failing: half(failing), passing: half(passing) }
    }
}

impl Proof {
    pub fn finding(self, kind: Kind, sites: Vec<CallSite>, advice: String) -> Finding {
        Finding { kind, proof: self, culprits: Vec::new(), sites, advice }
    }
}

pub fn confirm(lab: &mut Lab, pair: Pair) -> Step<Option<Proof>> {
    if lab.pairs_tried == lab.budget.pairs() {
        return Err(Stop::OutOfPairs);
    }
    let Pair { failing, passing } = &pair;
    lab.suspect = Some(format!("it failed {}, and passed {}", failing.description, passing.description));
    // Pairs are few. With plenty left, the confirmation is its own rehearsal, since it gives up at the first surprise.
    let is_scarce = lab.pairs_tried > 0 || lab.budget.pairs() < 5;
    let should_rehearse = is_scarce && lab.afford(4).is_ok();
    if should_rehearse
        && !(lab.holds(&failing.setting, Seen::Failed, 2)? && lab.holds(&passing.setting, Seen::Passed, 2)?)
    {
        lab.suspect = None;
        return Ok(None);
    }
    lab.pairs_tried += 1;
    lab.begin("confirming");
    let reserve = std::mem::take(&mut lab.reserve);
    let failure = run_schedule(lab, &pair)?;
    lab.reserve = reserve;
    lab.suspect = None;
    Ok(failure.map(|failure| Proof { pair, failure }))
}

/// The size is fixed and the schedule shuffled before any run, and only a perfect split will do. That is what makes
/// the stated confidence hold whatever the disk or the machine's load does meanwhile.
fn run_schedule(lab: &mut Lab, Pair { failing, passing }: &Pair) -> Step<Option<Thrown>> {
    let halves = [(&failing.setting, Seen::Failed), (&passing.setting, Seen::Passed)];
    let mut schedule = halves.repeat(lab.budget.a_side as usize);
    lab.rng.shuffle(&mut schedule);
    for (setting, expected) in schedule {
        if lab.see(setting)? != expected {
            return Ok(None);
        }
    }
    lab.afford(1)?;
    if !lab.trials.replay(&failing.setting).map_err(|error| lab.stop_for(error))? {
        lab.note(format!("It always failed {} in a warm runner, but not in the replay command.", failing.description));
        return Ok(None);
    }
    Ok(lab.last_failure.clone())
}
