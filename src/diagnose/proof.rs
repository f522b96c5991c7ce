//! Proves a pair: Fisher's exact test on a shuffled schedule, and then the replay command, cold.
//!
//! The size is fixed and the sequence shuffled before any run. That is what makes the stated confidence hold whatever
//! the disk or the machine's load does meanwhile.

use tracing::debug;

use super::evidence::{Purpose, Seen};
use super::failure::{Likeness, Sought};
use super::finding::{Pair, Proof};
use super::lab::{Attempt, Lab, Stop};
use super::leads::shows;
use super::statistics::{ALPHA, Score, fisher, runs_to_see};
use crate::model::{Setting, Thrown};

/// The chance by luck that a proof must beat, if it is long enough to. 7 of 8 against 0 of 8 does.
const LEVEL: f64 = 0.001;
const MOST_PROOFS: u32 = 10;
/// Of one pair. Each is sized by what the ones before it saw.
const MOST_SCHEDULES: u32 = 3;
/// A proof may shrink to this when the time is nearly up.
const HURRIED_A_SIDE: u32 = 4;
const MOST_A_SIDE: u32 = 32;
const FEWEST_REPLAYS: u32 = 3;
/// Of the time that the replay command leaves. Runs vary, and the line is still to be found.
const SCHEDULE_SHARE: f64 = 0.7;

/// The chance by luck that a schedule of this size must beat.
fn level(a_side: u32) -> f64 {
    let all = Score { hits: a_side, misses: 0 };
    fisher(all, all.reversed()).max(LEVEL)
}

/// One minus the chance that luck gave as good a split in any of the proofs that a diagnosis is allowed.
pub fn confidence(a_side: u32, chance: f64, spent: f64) -> f64 {
    let allowed = (ALPHA / level(a_side) + 1e-9).floor().min(MOST_PROOFS.into());
    1.0 - (chance * allowed).max(spent + chance)
}

/// `describe` says what sets a half apart.
pub fn prove(lab: &mut Lab, pair: Pair, describe: impl Fn(&Setting, &Lab) -> String) -> Attempt<Option<Proof>> {
    let descriptions = [&pair.failing, &pair.passing].map(|half| describe(half, lab));
    for _ in 0..MOST_SCHEDULES {
        if !shows(lab, &pair.failing, Seen::Failed)? || !shows(lab, &pair.passing, Seen::Passed)? {
            break;
        }
        let Some(a_side) = size(lab, &pair) else { break };
        let spent: f64 = lab.proofs.iter().sum();
        lab.suspects
            .push((pair.failing.clone(), format!("it failed {}, and passed {}", descriptions[0], descriptions[1])));
        if lab.proofs.len() as u32 == MOST_PROOFS || spent + level(a_side) > ALPHA + 1e-9 {
            return Err(Stop::OutOfProofs);
        }
        lab.proofs.push(level(a_side));
        debug!(a_side, ?descriptions, "proving");
        let Some(scores) = run_schedule(lab, &pair, a_side)? else { continue };
        let confidence = confidence(a_side, fisher(scores[0], scores[1]), spent);
        let failure = replay(lab, &pair.failing, scores[0], &descriptions[0])?;
        return Ok(failure.map(|failure| Proof { pair, descriptions, scores, confidence, failure }));
    }
    Ok(None)
}

/// Each half must also have its outcome more often than the opposite, and in at least half of its runs.
fn is_proof([failing, passing]: [Score; 2], a_side: u32) -> bool {
    [failing, passing.reversed()].iter().all(|half| half.hits > half.misses && 2 * half.hits >= a_side)
        && fisher(failing, passing) <= level(a_side)
}

/// The runs a side that would do with somewhat worse luck than the pair has had so far. None if too many are needed.
fn size(lab: &Lab, Pair { failing, passing }: &Pair) -> Option<u32> {
    let pessimistic = |half: &Setting, effect, a_side: u32| {
        let (score, runs) = (lab.evidence.score(half, effect), lab.evidence.runs_of(half).count() as u32);
        let unlucky =
            |count: f64, rate: f64| (count * rate - (count * rate * (1.0 - rate)).sqrt() + 1e-9).floor().max(0.0);
        let counted =
            if runs == 0 { a_side.into() } else { unlucky(a_side.into(), f64::from(score.runs()) / f64::from(runs)) };
        let hits = if score.runs() == 0 { counted } else { unlucky(counted, score.rate()) };
        Score { hits: hits as u32, misses: (counted - hits) as u32 }
    };
    let would_do = |&a_side: &u32| {
        let passed = pessimistic(passing, Seen::Passed, a_side);
        fisher(pessimistic(failing, Seen::Failed, a_side), passed.reversed()) <= level(a_side)
    };
    let usual = lab.budget.a_side;
    let most = if lab.budget.most_executions.is_some() { usual } else { MOST_A_SIDE.max(usual) };
    let needed = (usual..=most).find(would_do).filter(|_| {
        lab.evidence.score(failing, Seen::Failed).rate() >= 0.5 || lab.evidence.latest(failing).is_none()
    })?;
    let (failing_cost, passing_cost) = (lab.cost_of(failing), lab.cost_of(passing));
    let time = lab.time_left().saturating_sub(lab.trials().start_time() * 2 + failing_cost).mul_f64(SCHEDULE_SHARE);
    let affordable = (time.div_duration_f64(failing_cost + passing_cost) as u32).max(HURRIED_A_SIDE);
    // A noisy pair would only waste a short schedule.
    (needed == usual || 2 * affordable >= needed).then_some(needed.min(affordable))
}

/// Gives up as soon as the rest could not make a proof, which makes none likelier.
fn run_schedule(lab: &mut Lab, Pair { failing, passing }: &Pair, a_side: u32) -> Attempt<Option<[Score; 2]>> {
    let mut sides = [0, 1].repeat(a_side as usize);
    lab.rng.shuffle(&mut sides);
    let perfect = Score { hits: a_side, misses: 0 };
    let mut at_best = [perfect, perfect];
    for side in sides {
        let (setting, expected) = [(failing, Seen::Failed), (passing, Seen::Passed)][side];
        let seen = lab.run(setting.clone(), Purpose::Proof)?.seen;
        if seen != expected {
            at_best[side].hits -= 1;
            at_best[side].misses += u32::from(seen != Seen::Other);
            if !is_proof([at_best[0], at_best[1].reversed()], a_side) {
                return Ok(None);
            }
        }
    }
    Ok(Some([at_best[0], at_best[1].reversed()]))
}

/// The failure, if the command that the user is given has it too.
fn replay(lab: &mut Lab, failing: &Setting, score: Score, description: &str) -> Attempt<Option<Thrown>> {
    let warm = lab.evidence.runs_of(failing).rfind(|it| it.seen == Seen::Failed).and_then(|it| it.failure().cloned());
    let Some(warm) = warm else { return Ok(None) };
    let sought = Sought::seen(&warm, lab.evidence.subject.runner);
    let tries = runs_to_see(score.hits, score.runs()).max(FEWEST_REPLAYS);
    let (mut passes, mut others) = (0, 0);
    while passes < tries && others < 2 * tries {
        match lab.replay(failing)? {
            Some(cold) if sought.compare(&cold) != Likeness::Different => return Ok(Some(warm)),
            Some(_) => others += 1,
            None => passes += 1,
        }
    }
    lab.suspects.retain(|(suspect, _)| suspect != failing);
    // A failure that the user has had is no invention of a fork's, so another setting may give it cold.
    if lab.evidence.rests_on_forks() && lab.evidence.subject.reported.is_none() {
        return Err(lab.begin_again_without_forks());
    }
    lab.warm_only.push(failing.clone());
    let there = if others > passes { "in another way" } else { "not" };
    lab.note(format!("It failed {description} in a reused process, but {there} in the replay command."));
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(failed: u32, a_side: u32) -> [Score; 2] {
        [Score { hits: failed, misses: a_side - failed }, Score { hits: 0, misses: a_side }]
    }

    #[test]
    fn the_modes_have_their_published_confidence() {
        let stated = |(failed, a_side)| {
            let [failing, passing] = split(failed, a_side);
            format!("{:.4}", confidence(a_side, fisher(failing, passing), 0.0))
        };
        assert_eq!([(8, 8), (7, 8), (4, 4), (3, 3)].map(stated), ["0.9992", "0.9930", "0.9571", "0.9500"]);
    }

    #[test]
    fn a_short_schedule_must_split_perfectly_and_a_long_one_need_not() {
        let proves = |(failed, a_side)| is_proof(split(failed, a_side), a_side);
        assert_eq!([(4, 4), (7, 8), (11, 16)].map(proves), [true; 3]);
        assert_eq!([(3, 4), (6, 8), (16, 32)].map(proves), [false; 3]);
    }
}
