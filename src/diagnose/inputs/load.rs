//! A slower machine.

use std::time::Duration;

use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::natural::Tendency;
use crate::diagnosis::Kind;
use crate::setting::{Pace, Setting};

/// The most that a real machine is taken to do.
const FACTOR: u32 = 4;
/// A shorter test fits in one turn of the duty cycle, and is not slowed.
const SHORTEST_TEST: Duration = Duration::from_millis(8);

const ADVICE: &str = "The test has too little slack for a busy machine. Raise its timeout or time budget, make it do \
                      less, or assert on the work done rather than the time taken.";

pub fn search(lab: &mut Lab) -> Step<Option<Finding>> {
    if lab.facts().duration < SHORTEST_TEST {
        return Ok(None);
    }
    if !lab.subject.can_slow_down {
        lab.note("A slower machine was not tried: this platform cannot pause a process.".to_owned());
        return Ok(None);
    }
    lab.begin("trying a slower machine");
    let base = lab.base();
    let slow = Setting { pace: Some(Pace::Slowdown { factor: FACTOR }), ..base.clone() };
    if !lab.holds(&slow, Seen::Failed, 2)? {
        return Ok(None);
    }
    let prompt = Setting { pace: Some(Pace::Prompt), ..base.clone() };
    let halves = if lab.tendency() == Tendency::Passes { [base, prompt] } else { [prompt, base] };
    for passing in halves {
        if lab.holds(&passing, Seen::Passed, 2)?
            && let Some(proof) = confirm(lab, Pair::new(slow.clone(), passing, describe))?
        {
            return Ok(Some(proof.finding(Kind::Load, Vec::new(), ADVICE.to_owned())));
        }
    }
    Ok(None)
}

fn describe(setting: &Setting) -> String {
    match setting.pace {
        Some(Pace::Slowdown { factor }) => format!("running {factor} times slower"),
        Some(_) => "with its work taking no time on the clock".to_owned(),
        None => "at full speed".to_owned(),
    }
}
