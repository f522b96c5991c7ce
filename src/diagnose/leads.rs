//! What is done with a setting that has changed the outcome once: repeat it, and narrow it down.

use super::evidence::{Seen, score_of};
use super::lab::{Attempt, Lab};
use super::minimise::minimise;
use super::statistics::Score;
use crate::model::{Order, Setting};

/// Of one setting, to tell its effect from luck.
const MOST_REPEATS: u32 = 8;
/// A setting that works 7 times in 10 misses this many runs in a row 3% of the time.
const NOISY_TRIES: u32 = 3;

/// Whether more runs still leave room for a proof.
fn can_spare_a_run(lab: &Lab, setting: &Setting) -> bool {
    lab.has_runs_for(1 + lab.budget.proof_runs()) && lab.runs_left(setting) > lab.budget.proof_runs() / 2 + 3
}

/// Repeats a setting until it has clearly given `effect`, or clearly not. The runs that it has had count.
pub fn shows(lab: &mut Lab, setting: &Setting, effect: Seen) -> Attempt<bool> {
    let order = if setting.order == Order::Declared { Order::Declared } else { Order::Alone };
    let by_itself = score_of(lab.evidence.plain(order), effect);
    // Where the test goes both ways by itself, one run says little.
    let is_noisy = by_itself.hits > 0 && by_itself.misses > 0;
    let (lead, floor) = if is_noisy { (3, 0) } else { (1 + i64::from(!lab.proofs.is_empty()), -1) };
    loop {
        let (runs, Score { hits, misses }) =
            (lab.evidence.runs_of(setting).count() as u32, lab.evidence.score(setting, effect));
        let balance = i64::from(hits) - i64::from(misses);
        let is_hopeless =
            balance <= floor && hits + misses >= if is_noisy { 1 } else { 2 } || hits == 0 && runs >= NOISY_TRIES;
        if balance >= lead || is_hopeless || runs >= MOST_REPEATS {
            return Ok(hits > 0 && balance > floor);
        }
        if !can_spare_a_run(lab, setting) {
            return Ok(balance >= 0);
        }
        lab.check(setting.clone())?;
    }
}

/// Whether a setting has given `effect` this many times, and never the opposite.
pub fn always_shows(lab: &mut Lab, setting: &Setting, effect: Seen, times: u32) -> Attempt<bool> {
    loop {
        let (runs, score) = (lab.evidence.runs_of(setting).count() as u32, lab.evidence.score(setting, effect));
        if score.misses > 0
            || score.hits >= times
            || runs >= score.hits + NOISY_TRIES
            || runs > 0 && !can_spare_a_run(lab, setting)
        {
            return Ok(score.misses == 0 && score.hits > 0);
        }
        lab.check(setting.clone())?;
    }
}

/// The setting with the fewest of `items` that still gives `effect`, if at most `most` do. All of them have given it.
pub fn narrow<T: Clone>(
    lab: &mut Lab,
    items: &[T],
    most: usize,
    effect: Seen,
    with: impl Fn(&[T]) -> Setting,
) -> Attempt<Option<Setting>> {
    let whole = with(items);
    // One unlucky run sends a bisection the wrong way. So one that ends on the wrong items is done again, with repeats.
    for tries in [1, NOISY_TRIES] {
        if !shows(lab, &whole, effect)? {
            break;
        }
        if tries == 1 && lab.evidence.score(&whole, effect).misses > 0 {
            continue;
        }
        let mut few = minimise(items, most, |some| gives_within(lab, &with(some), effect, tries))?;
        // An unlucky run also makes an innocent item look needed.
        if (2..=most).contains(&few.len())
            && can_spare_a_run(lab, &whole)
            && lab.runs_left(&whole) > 3 * lab.budget.proof_runs()
        {
            few = minimise(&few, most, |some| gives_within(lab, &with(some), effect, NOISY_TRIES))?;
        }
        if few.len() <= most && shows(lab, &with(&few), effect)? {
            return Ok(Some(with(&few)));
        }
        if few.len() > most && always_shows(lab, &whole, effect, 2)? {
            break;
        }
    }
    Ok(None)
}

/// A run that fails in some other way is repeated, if the test does that by itself.
fn gives_within(lab: &mut Lab, setting: &Setting, effect: Seen, tries: u32) -> Attempt<bool> {
    let spare = if lab.evidence.is_noisy() { NOISY_TRIES } else { 0 };
    loop {
        let (runs, score) = (lab.evidence.runs_of(setting).count() as u32, lab.evidence.score(setting, effect));
        if score.hits > 0 || score.misses >= tries || runs >= tries + spare {
            return Ok(score.hits > 0);
        }
        lab.check(setting.clone())?;
    }
}
